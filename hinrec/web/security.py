"""Access control and size limits for every request, and security headers on every response."""

import secrets
from functools import lru_cache
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4 << 20
MAX_QUERY_BYTES = 32 << 10

_PUBLIC_PATHS = {"/", "/docs", "/health", "/openapi.json"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


@lru_cache(64)
def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine. Nothing is looked up."""
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def error_response(
    status: int, message: str, headers: dict[str, str] | None = None
) -> JSONResponse:
    """An error as JSON. `message` may quote input that is not valid Unicode."""
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)


class SecurityMiddleware:
    """Requires the bearer token or, if there is none, a loopback name in the Host header.

    The Host check stops a web page that points its own domain at 127.0.0.1 (DNS rebinding).
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self._rejection(scope) or self.app
        return await app(scope, _size_limited(receive), send_with_headers)

    def _rejection(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self.token is None and not is_loopback(_without_port(headers.get("host", ""))):
            return error_response(
                400,
                "The Host header must be localhost or a loopback address. "
                "To answer under another name, start the service with a token.",
            )
        if self.token and not _is_public(scope["path"]) and not has_token(headers, self.token):
            message = "The token is missing or wrong. Send the header Authorization: Bearer TOKEN."
            return error_response(401, message, {"WWW-Authenticate": "Bearer"})
        if len(scope["query_string"]) > MAX_QUERY_BYTES:
            return error_response(
                414, f"The query string is over {MAX_QUERY_BYTES >> 10} KiB. Use POST."
            )
        return None


def _without_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return name if port.isdigit() else host


def _is_public(path: str) -> bool:
    """The pages, their files and the health check hold no data."""
    return path in _PUBLIC_PATHS or path.startswith("/static/")


def has_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())


def _size_limited(receive: Receive) -> Receive:
    """Count the body as it arrives, whatever length it declares."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise HTTPException(
                413, f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send it in parts."
            )
        return message

    return counted
