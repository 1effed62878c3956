"""Running the service on an address, in one process or several."""

import errno
import os
import re
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike

import uvicorn
from fastapi import FastAPI

from hinrec import compute, progress
from hinrec.errors import RequestError
from hinrec.web.app import create_app
from hinrec.web.security import is_loopback
from hinrec.web.workers import run_workers
lazy from hinrec.api.graph import Graph

MIN_TOKEN_LENGTH = 16
MAX_CONNECTIONS = 1000
SHUTDOWN_SECONDS = 10


def serve(
    paths: Iterable[str | PathLike[str]],
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    *,
    workers: int = 1,
    live: Callable[[], Graph] | None = None,
) -> None:
    """Serve model files until interrupted. Port 0 takes any free one.

    The `workers` are processes, which divide the threads and memory of `hinrec.using` among them.
    `live` opens the graph to follow, as in `create_app`.
    """
    check_access(host, token)
    _check_workers(workers, live is not None)
    total = compute.resources()
    with suppress(KeyboardInterrupt), listen(host, port) as listener:
        with compute.using(
            threads=max(total.threads // workers, 1), memory=total.memory // workers
        ):
            app = create_app(paths, token, live=live)
        names, url = ", ".join(each.name for each in app.state.registry), address(listener)
        progress.note(f"Serving {names} at {url} (API: {url}/docs). Stop with Ctrl-C.")
        if workers == 1:
            uvicorn.Server(uvicorn_config(app)).run([listener])
        else:
            run_workers(uvicorn_config(app), listener, workers)


def _check_workers(workers: int, live: bool) -> None:
    if not (isinstance(workers, int) and workers >= 1):
        raise RequestError(f"workers must be a whole number of 1 or more, not {workers!r}.")
    if workers > 1 and live:
        raise RequestError(
            "--live needs a single worker: another one would not see an event in the next request. "
            "Leave out --workers."
        )
    if workers > 1 and not hasattr(os, "fork"):
        raise RequestError("This system cannot fork workers. Leave out --workers.")


def check_access(host: str, token: str | None) -> None:
    """Refuse to listen beyond this machine without a token, and refuse a weak token."""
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
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a response waits 40 ms
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def uvicorn_config(app: FastAPI) -> uvicorn.Config:
    """There is no access log, because requests name people."""
    return uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
