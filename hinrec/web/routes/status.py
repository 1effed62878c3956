"""The state of the service. These routes run on the event loop, so they wait for no other work."""

from fastapi import APIRouter, Request

from hinrec.web import responses
from hinrec.web.responses import Json
from hinrec.web.routes.topics import topic_model

router = APIRouter(tags=["Service"])


@router.get("/health", response_model=responses.Health)
async def health(request: Request) -> Json:
    """Answers while the service is up. It needs no token."""
    registry = request.app.state.registry
    stale = registry.problem or any(each.problem for each in registry)
    return Json({"status": "stale" if stale else "ok"})


@router.get("/models")
async def models(request: Request) -> list[responses.ModelInfo]:
    """The models being served."""
    registry = request.app.state.registry
    return [
        responses.ModelInfo(
            name=each.name,
            kind=each.model.scorer.name,
            target=each.model.target.name(each.base.network.schema),
            source_label=each.model.target.start,
            target_label=each.model.target.end,
            has_topics=topic_model(each.model) is not None,
            version=each.version,
            loaded=each.loaded,
            problem=each.problem,
            caught_up=registry.caught_up,
            graph_problem=registry.problem,
            refit_due=each.base.refit_due,
        )
        for each in registry
    ]
