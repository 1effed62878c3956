"""The ASGI application: routes, pages, and errors that name their cause."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from hinrec.errors import HinrecError, NotFoundError
from hinrec.web import answers, browsing, topics, verbs
from hinrec.web.guard import Guard, refusal
from hinrec.web.shelf import Shelf

_STATIC = Path(__file__).with_name("static")
_FAULTS_SHOWN = 5


def create_app(paths: Iterable[str | PathLike[str]], token: str | None = None) -> FastAPI:
    """Load the model files and build their service. It follows the files while it runs."""
    app = FastAPI(
        title="hinrec",
        summary="Explained recommendations from heterogeneous networks.",
        version=version("hinrec"),
        docs_url=None,  # the stock pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_watching,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": answers.Refusal, "description": "Refused, with the cause."}},
        dependencies=[Security(HTTPBearer(auto_error=False))] if token else [],  # for /docs
        exception_handlers={HinrecError: _refused, RequestValidationError: _invalid},
    )
    app.state.shelf = Shelf(map(Path, paths))
    app.add_middleware(Guard, token=token or None)
    for routes in (verbs, browsing, topics):
        app.include_router(routes.router)
    app.add_route("/", lambda request: FileResponse(_STATIC / "index.html"))
    app.add_route("/docs", lambda request: FileResponse(_STATIC / "docs.html"))
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


@asynccontextmanager
async def _watching(app: FastAPI) -> AsyncIterator[None]:
    with app.state.shelf.watching():
        yield


async def _refused(request: Request, error: HinrecError) -> Response:
    return refusal(404 if isinstance(error, NotFoundError) else 422, str(error))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return refusal(415, "Send JSON, with the header Content-Type: application/json.")
    return refusal(422, " ".join(map(_fault, error.errors()[:_FAULTS_SHOWN])))


def _fault(fault: Mapping[str, Any]) -> str:
    place = ".".join(str(step)[:50] for step in fault["loc"])
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}."
