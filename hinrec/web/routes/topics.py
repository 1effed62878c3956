"""An MFHLT model's topics, and how they match."""

from typing import Annotated, Any

from fastapi import Query

from hinrec.errors import RequestError
from hinrec.mfhlt import Mfhlt
from hinrec.model.base import Model
from hinrec.web import requests, responses
from hinrec.web.responses import rows
from hinrec.web.routing import Served, model_router

router = model_router("Topics (MFHLT)")


@router.get("/features", response_model=list[responses.Feature])
def features(served: Served, request: Annotated[requests.ScoringRequest, Query()]) -> Any:
    """The content features that the model has topics for."""
    return rows(_mfhlt(served).features())


@router.get("/topics", response_model=list[responses.TopicWord])
def topics(served: Served, request: Annotated[requests.TopicsQuery, Query()]) -> Any:
    """The likeliest words of a feature's topics, the commonest topic first."""
    words = _mfhlt(served).topics(request.feature, request.n)
    kept = request.topic or words["topic"].unique()[: request.most]
    return rows(words[words["topic"].isin(kept)])


@router.get("/matches", response_model=list[responses.Match])
def matches(served: Served, request: Annotated[requests.MatchesQuery, Query()]) -> Any:
    """Which topics of a user feature go with which of an item feature, the strongest first."""
    found = _mfhlt(served).matches(request.feature, request.other, word=request.word)
    best = {side: found[side].unique()[: request.most] for side in ("topic", "other_topic")}
    return rows(found[found[list(best)].isin(best).all(axis=1)])


@router.get("/tastes", response_model=list[responses.Taste])
def tastes(served: Served, request: Annotated[requests.TastesQuery, Query()]) -> Any:
    """The topics that one user or item matches best."""
    model = _mfhlt(served)
    return rows(model.tastes(request.id, request.feature, label=request.label, n=request.n))


def topic_model(model: Model) -> Mfhlt | None:
    return model if isinstance(model, Mfhlt) else None


def _mfhlt(served: Served) -> Mfhlt:
    if model := topic_model(served.model):
        return model
    raise RequestError(f"{served.name} has no topics. Only `hinrec fit mfhlt` finds them.")
