"""How a request reaches its route: validated, given its model, and run on the right pool.

A route is a function `(served, request)` that returns plain data. FastAPI reads its signature for
the OpenAPI document, but does not call it: solving dependencies takes longer than ranking a list.
"""

import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from hinrec.errors import RequestError
from hinrec.web.pools import Work
from hinrec.web.registry import ServedModel
from hinrec.web.requests import ModelRequest, RecommendQuery
from hinrec.web.responses import Json

LARGE_BODY_BYTES = 64 << 10
"""Parsing more than this takes a millisecond or more, which is too long for the event loop."""
INVALID_FIELDS_SHOWN = 5

Served = Annotated[ServedModel, Depends(lambda: None)]
"""The model that the request names. `Depends` keeps the argument out of the OpenAPI document."""


def model_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=ModelRoute)


class ModelRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Awaitable[Response]]:  # type: ignore[override]
        return partial(_handle, self.endpoint, get_type_hints(self.endpoint)["request"])


async def _handle(route: Callable[..., Any], kind: type[ModelRequest], http: Request) -> Response:
    registry, pools = http.app.state.registry, http.app.state.pools
    if http.method != "POST":
        request = _validated(kind.from_query, http.query_params, "query")
    else:
        if int(http.headers.get("content-length", 0)) > LARGE_BODY_BYTES:
            pools[Work.BATCH].check_room()
        body = await _body(http)
        work = Work.BATCH if len(body) > LARGE_BODY_BYTES else Work.INSTANT
        request = await pools[work].run(
            lambda: _validated(kind.model_validate, _parsed(body), "body")
        )
    served = registry[request.model]
    headers = {"Model-Version": served.version}
    work = request.work(served.model)
    if work is Work.INSTANT and isinstance(request, RecommendQuery):
        entries = await http.app.state.batcher.entries(served.model, request.source[0], request.n)
        return Json({"recommendations": entries, "unknown": []}, headers=headers)
    return await pools[work].run(lambda: Json(route(served, request), headers=headers))


def _validated[T](validate: Callable[[Any], T], given: Any, part: str) -> T:
    try:
        return validate(given)
    except ValidationError as error:
        messages = []
        for each in error.errors(include_url=False)[:INVALID_FIELDS_SHOWN]:
            place = ".".join(str(step)[:50] for step in (part, *each["loc"]))
            messages.append(f"{place}: {each['msg'].removeprefix('Value error, ')}.")
        raise RequestError(" ".join(messages)) from None


async def _body(http: Request) -> bytes:
    """A foreign page can post a form here without the browser's consent, but not JSON."""
    if http.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    return await http.body()


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (UnicodeError, RecursionError) as error:
        raise HTTPException(400, "The body is not UTF-8, or is nested too deeply.") from error
    except ValueError as error:
        raise HTTPException(422, f"The body is not valid JSON: {error}.") from None
