"""The ASGI application: its routes, pages and error responses."""

import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from fastapi import FastAPI, Request, Response, Security
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from hinrec import compute, progress
from hinrec.errors import HinrecError, NotFoundError
from hinrec.web import responses
from hinrec.web.batching import ListBatcher
from hinrec.web.examples import with_examples
from hinrec.web.pools import Pool, Work
from hinrec.web.registry import ModelRegistry
from hinrec.web.routes import network, recommendations, status, topics
from hinrec.web.security import SecurityMiddleware, error_response, has_token
lazy from hinrec.api.graph import Graph
lazy from hinrec.web.live import LiveRegistry
lazy from hinrec.web.routes.events import events_router

_STATIC = Path(__file__).with_name("static")
_THREAD_SWITCH_SECONDS = 0.0005
"""A cheap request waits this long each time it needs the GIL from a batch. The default is 5 ms."""


def create_app(
    paths: Iterable[str | PathLike[str]],
    token: str | None = None,
    *,
    live: Callable[[], Graph] | None = None,
) -> FastAPI:
    """Load the model files and build their service, which reloads a file when it changes.

    `live` is a function that opens a graph, such as `hinrec.connect`. The service then takes in
    events and follows that graph. Requests run under the `hinrec.using` settings
    that hold during this call.
    """
    app = FastAPI(
        title="hinrec",
        summary="Explained recommendations from heterogeneous networks.",
        version=version("hinrec"),
        openapi_url=None,  # the stock pages load scripts from a CDN, and their document is fixed
        redirect_slashes=False,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": {"model": responses.Error, "description": "Refused, with the cause."},
            503: {"model": responses.Error, "description": "Try again after Retry-After seconds."},
        },
        dependencies=[Security(HTTPBearer(auto_error=False))] if token else [],  # for /docs
        exception_handlers={HinrecError: _refused},
    )
    if live:
        app.state.registry = LiveRegistry(map(Path, paths), live)
        app.include_router(events_router(app.state.registry))
    else:
        app.state.registry = ModelRegistry(map(Path, paths))
    with progress.muted():  # a response says what a note would, and the log must name nobody
        app.state.pools = {work: Pool(work) for work in Work}
        app.state.batcher = ListBatcher()
    app.add_middleware(SecurityMiddleware, token=token or None)
    for routes in (recommendations, status, network, topics):
        app.include_router(routes.router)
    app.add_route("/events", _not_live, ["POST"])
    app.add_route("/openapi.json", partial(_openapi, token=token))
    app.add_route("/", lambda request: FileResponse(_STATIC / "index.html"))
    app.add_route("/docs", lambda request: FileResponse(_STATIC / "docs.html"))
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    try:
        with compute.one_blas_thread, app.state.registry.running():
            yield
    finally:
        sys.setswitchinterval(interval)


async def _openapi(request: Request, token: str | None) -> Response:
    """The document is public, but its examples name users, so they need the token."""
    app = request.app
    document = await app.state.pools[Work.LOOKUP].run(app.openapi)
    if not token or has_token(request.headers, token):
        add_examples = partial(with_examples, document, app.state.registry)
        document = await app.state.pools[Work.SINGLE].run(add_examples)
    return responses.Json(document)


async def _not_live(request: Request) -> Response:
    return error_response(404, "This service takes no events. Start it with --live.")


async def _refused(request: Request, error: HinrecError) -> Response:
    return error_response(404 if isinstance(error, NotFoundError) else 422, str(error))
