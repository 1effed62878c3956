"""Running the service on an address, in one process or several."""

import errno
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from hinrec import compute, progress
from hinrec.errors import RequestError
from hinrec.web.app import create_app
from hinrec.web.security import is_loopback

MIN_TOKEN_LENGTH = 16
MAX_CONNECTIONS = 1000
SHUTDOWN_SECONDS = 10
WORKER_START_SECONDS = 120


def serve(
    paths: Iterable[str | PathLike[str]],
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    *,
    workers: int = 1,
) -> None:
    """Serve model files until interrupted. Port 0 takes any free one.

    The `workers` are processes, which divide the threads and memory of `hinrec.using` among them.
    """
    check_access(host, token)
    paths, resources = list(map(Path, paths)), compute.resources()
    threads, memory = max(resources.threads // workers, 1), resources.memory // workers
    factory = partial(_worker_app, threads, memory, paths, token)
    with suppress(KeyboardInterrupt), listen(host, port) as listener:
        app = factory()  # also with several workers, so that a bad file is reported once
        names, url = ", ".join(each.name for each in app.state.registry), address(listener)
        progress.note(f"Serving {names} at {url} (API: {url}/docs). Stop with Ctrl-C.")
        if workers == 1:
            uvicorn.Server(uvicorn_config(app)).run([listener])
        else:
            del app
            Multiprocess(uvicorn_config(factory, factory=True, workers=workers), [listener]).run()


def _worker_app(threads: int, memory: int, *arguments: Any) -> FastAPI:
    with compute.using(threads=threads, memory=memory):
        return create_app(*arguments)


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


def uvicorn_config(app: Any, **options: Any) -> uvicorn.Config:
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
        timeout_worker_healthcheck=WORKER_START_SECONDS,
        **options,
    )
