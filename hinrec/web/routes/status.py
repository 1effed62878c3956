"""The state of the service. These routes run on the event loop, so they wait for no other work."""

from fastapi import APIRouter, Request

from hinrec.web import responses
from hinrec.web.responses import Json
from hinrec.web.routes.topics import topic_model

router = APIRouter(tags=["Service"])


@router.get("/health", response_model=responses.Health)
async def health(request: Request) -> Json:
    """Answers while the service is up. It needs no token."""
    stale = any(each.problem for each in request.app.state.registry)
    return Json({"status": "stale" if stale else "ok"})


@router.get("/models")
async def models(request: Request) -> list[responses.ModelInfo]:
    """The models being served."""
    return [
        responses.ModelInfo(
            name=each.name,
            kind=type(each.model).__name__,
            target=each.model.target.name(each.model.network.schema),
            source_label=each.model.target.start,
            target_label=each.model.target.end,
            has_topics=topic_model(each.model) is not None,
            version=each.version,
            loaded=each.loaded,
            problem=each.problem,
        )
        for each in request.app.state.registry
    ]
