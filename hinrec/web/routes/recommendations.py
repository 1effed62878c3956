"""Lists, predictions, explanations and similar nodes.

Ids go in the query or the body, never in the path, so that any text can be an id.
"""

from typing import Annotated, Any

from fastapi import Query

from hinrec.model.base import Model
from hinrec.model.explanation import Node, Part
from hinrec.web import layout, lookup, requests, responses
from hinrec.web.responses import rows
from hinrec.web.routing import Served, model_router

router = model_router("Recommendations")


@router.get("/recommend", response_model=responses.Recommendations)
def recommend(served: Served, request: Annotated[requests.RecommendQuery, Query()]) -> Any:
    """The best unseen targets for one source or a few. Filters apply before the top n is taken."""
    return _lists(served.model, request.source, request, [])


@router.post("/recommend", response_model=responses.Recommendations)
def recommend_many(served: Served, request: requests.RecommendBody) -> Any:
    """Lists for many sources, with long allow and deny lists, or with `new` users and items."""
    model, unknown = _with_new_nodes(served.model, request)
    return _lists(model, request.sources, request, unknown)


@router.post("/predict", response_model=responses.Predictions)
def predict(served: Served, request: requests.PredictBody) -> Any:
    """A rating or score for every pair, known or not."""
    model, unknown = _with_new_nodes(served.model, request)
    predictions = model.predict([(pair.source, pair.target) for pair in request.pairs])
    return {"predictions": rows(predictions), "unknown": unknown}


@router.get("/explain", response_model=responses.Explanation)
def explain(served: Served, request: Annotated[requests.ExplainQuery, Query()]) -> Any:
    """A pair's score, split into parts that add up to it, with the walks behind each."""
    return _explanation(served.model, request, [])


@router.post("/explain", response_model=responses.Explanation)
def explain_new(served: Served, request: requests.ExplainBody) -> Any:
    """The same for a pair with a `new` user or item."""
    model, unknown = _with_new_nodes(served.model, request)
    return _explanation(model, request, unknown)


@router.get("/similar", response_model=list[responses.Entry])
def similar(served: Served, request: Annotated[requests.SimilarQuery, Query()]) -> Any:
    """The targets most like one target, or the sources most like one source."""
    return _similar(served.model, request)


@router.post("/similar", response_model=list[responses.Entry])
def similar_new(served: Served, request: requests.SimilarBody) -> Any:
    """The same for a `new` user or item."""
    return _similar(_with_new_nodes(served.model, request)[0], request)


@router.get("/audience", response_model=list[responses.ScoredSource])
def audience(served: Served, request: Annotated[requests.AudienceQuery, Query()]) -> Any:
    """Whom to offer a target to: of those who have similar ones, who scores it highest."""
    return rows(lookup.audience(served.model, request.target, request.n))


def _similar(model: Model, request: requests.SimilarQuery) -> Any:
    return rows(model.similar(request.id, request.n, label=request.label, where=request.where))


def _with_new_nodes(model: Model, request: requests.WithNewNodes) -> tuple[Model, list[str]]:
    unknown = []
    for node in request.new:
        profile = node.model_dump(include={"profile"})["profile"] | node.vectors
        model, missing = model.add(node.label or model.target.start, node.id, profile)
        unknown += missing
    return model, unknown


def _lists(model: Model, ids: list[str], request: requests.ListOptions, unknown: list[str]) -> Any:
    lists = model.lists(
        ids,
        request.n,
        where=request.where,
        allow=request.allow,
        deny=request.deny,
        popular_if_unknown=request.popular_if_unknown,
    )
    return {"recommendations": rows(lists), "unknown": unknown}


def _explanation(model: Model, pair: requests.Pair, unknown: list[str]) -> Any:
    explanation = model.explain(pair.source, pair.target)
    in_favour = [part for part in explanation.parts if part.value > 0]
    return {
        "source": explanation.source,
        "target": explanation.target,
        "score": explanation.score,
        "parts": [_part(model, part, explanation.target) for part in explanation.parts],
        "drawing": layout.draw_parts(in_favour, explanation.target),
        "cypher": explanation.cypher,
        "unknown": unknown,
    }


def _part(model: Model, part: Part, target: Node) -> dict[str, Any]:
    walks = [
        {
            "path": walk.path.name(model.training.network.schema),
            "text": str(walk),
            "nodes": walk.nodes,
        }
        for walk in part.walks
    ]
    return {
        "name": part.name,
        "value": float(part.value),
        "reason": part.reason,
        "walks": walks,
        "drawing": layout.draw_parts([part], target),
    }
