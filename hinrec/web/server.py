"""Running the service on an address."""

import errno
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike

import uvicorn
from starlette.types import ASGIApp

from hinrec import compute, progress
from hinrec.errors import RequestError
from hinrec.web.app import create_app
from hinrec.web.guard import is_loopback

MIN_TOKEN_LENGTH = 16
MAX_CONNECTIONS = 1000
SECONDS_TO_FINISH = 10


def serve(
    paths: Iterable[str | PathLike[str]],
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
) -> None:
    """Serve model files until interrupted. Port 0 takes any free one."""
    check_access(host, token)
    with suppress(KeyboardInterrupt), listen(host, port) as listener:
        app = create_app(paths, token)
        names = ", ".join(each.name for each in app.state.shelf)
        url = address(listener)
        progress.note(f"Serving {names} at {url} (API: {url}/docs). Stop with Ctrl-C.")
        with compute.one_blas_thread:
            server_for(app).run([listener])


def check_access(host: str, token: str | None) -> None:
    """Refuse to show data beyond this machine with no token, or with a feeble one."""
    if token is None and not is_loopback(host):
        raise RequestError(
            f"Other machines can reach {host!r}, so it needs a token. "
            "Put one in HINREC_TOKEN, or in a file named by --token-file."
        )
    if token is not None and not re.fullmatch(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}", token):
        raise RequestError(
            f"A token needs {MIN_TOKEN_LENGTH} or more ASCII characters, with no blanks. "
            'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
        )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise RequestError(
                f"Port {port} is in use. Stop what holds it, or choose another with --port."
            ) from None
        raise RequestError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer waits 40 ms
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    """There is no access log: requests name people."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)
