"""Lists, predictions, explanations and similar nodes.

Ids go in the query or the body, never in the path, so that any text can be an id.
"""

from typing import Annotated, Any

from fastapi import Query

from hinrec.model.base import Model
from hinrec.model.explanation import Explanation, Node, Part
from hinrec.model.rules import Rules
from hinrec.web import layout, lookup, requests, responses
from hinrec.web.responses import rows
from hinrec.web.routing import Served, model_router
from hinrec.web.rules import rules_of

_LIST_OPTIONS = {"popular_if_unknown", "reasons", "name_friends"}

router = model_router("Recommendations")


@router.get("/recommend", response_model=responses.Recommendations)
def recommend(served: Served, request: Annotated[requests.RecommendQuery, Query()]) -> Any:
    """The best unseen targets for one source or a few. Rules apply before the top n is taken."""
    return _lists(served.model, request.source, request, [])


@router.post("/recommend", response_model=responses.Recommendations)
def recommend_many(served: Served, request: requests.RecommendBody) -> Any:
    """Lists for many sources, with long allow and deny lists, or with `new` users and items."""
    model, unknown = _with_new_nodes(served.model, request)
    return _lists(model, request.sources, request, unknown)


@router.post("/recommend-group", response_model=responses.Recommendations)
def recommend_group(served: Served, request: requests.GroupBody) -> Any:
    """One list for several sources together."""
    model, unknown = _with_new_nodes(served.model, request)
    rules = rules_of(request)
    listed = model.recommend_group(
        request.sources, request.n, strategy=request.strategy, rules=rules
    )
    return {"recommendations": rows(listed), "unknown": unknown + _unknown_ids(model, rules)}


@router.post("/predict", response_model=responses.Predictions)
def predict(served: Served, request: requests.PredictBody) -> Any:
    """A rating or score for every pair, known or not."""
    model, unknown = _with_new_nodes(served.model, request)
    predictions = model.predict([(pair.source, pair.target) for pair in request.pairs])
    return {"predictions": rows(predictions), "unknown": unknown}


@router.get("/explain", response_model=responses.Explained)
def explain(served: Served, request: Annotated[requests.ExplainQuery, Query()]) -> Any:
    """A pair's score, split into parts that add up to it, with the walks behind each."""
    explanation = served.model.explain(request.source, request.target)
    return _explanation(served.model, explanation) | {"unknown": []}


@router.post("/explain", response_model=responses.Explained)
def explain_new(served: Served, request: requests.ExplainBody) -> Any:
    """The same for a pair with a `new` user or item."""
    model, unknown = _with_new_nodes(served.model, request)
    return _explanation(model, model.explain(request.source, request.target)) | {"unknown": unknown}


@router.get("/why-not", response_model=responses.WhyNot)
def why_not(served: Served, request: Annotated[requests.WhyNotQuery, Query()]) -> Any:
    """Why a target is not in a list: already had, filtered out by which rule, or ranked where."""
    return _why_not(served.model, request, [])


@router.post("/why-not", response_model=responses.WhyNot)
def why_not_new(served: Served, request: requests.WhyNotBody) -> Any:
    """The same with a `new` user or item."""
    model, unknown = _with_new_nodes(served.model, request)
    return _why_not(model, request, unknown)


@router.get("/similar", response_model=list[responses.Entry])
def similar(served: Served, request: Annotated[requests.SimilarQuery, Query()]) -> Any:
    """The targets most like one target, a basket or a sentence, or the sources like one source."""
    return _similar(served.model, request)


@router.post("/similar", response_model=list[responses.Entry])
def similar_new(served: Served, request: requests.SimilarBody) -> Any:
    """The same for a `new` user or item."""
    return _similar(_with_new_nodes(served.model, request)[0], request)


@router.get("/audience", response_model=list[responses.ScoredSource])
def audience(served: Served, request: Annotated[requests.AudienceQuery, Query()]) -> Any:
    """Whom to offer a target to: of those who have similar ones, who scores it highest."""
    return rows(lookup.audience(served.model, request.target, request.n))


def _similar(model: Model, request: requests.SimilarQuery | requests.SimilarBody) -> Any:
    options: dict[str, Any] = {
        "label": request.label,
        "text": request.text,
        "rules": rules_of(request),
    }
    return rows(model.similar(request.id or None, request.n, **options))


def _with_new_nodes(model: Model, request: requests.WithNewNodes) -> tuple[Model, list[str]]:
    unknown = []
    for node in request.new:
        profile = node.model_dump(include={"profile"})["profile"] | node.vectors
        model, missing = model.add(node.label or model.target.start, node.id, profile)
        unknown += missing
    return model, unknown


def _lists(model: Model, ids: list[str], request: requests.ListOptions, unknown: list[str]) -> Any:
    rules, options = rules_of(request), request.model_dump(include=_LIST_OPTIONS)
    lists = model.lists(ids, request.n, rules=rules, **options)
    return {"recommendations": rows(lists), "unknown": unknown + _unknown_ids(model, rules)}


def _unknown_ids(model: Model, rules: Rules | None) -> list[str]:
    return model.unknown_ids(rules) if rules else []


def _why_not(model: Model, request: Any, unknown: list[str]) -> Any:
    rules = rules_of(request)
    answer = model.why_not(request.source, request.target, request.n, rules=rules)
    explanation = answer.explanation and _explanation(model, answer.explanation)
    unknown = unknown + _unknown_ids(model, rules)
    return vars(answer) | {"explanation": explanation, "unknown": unknown}


def _explanation(model: Model, explanation: Explanation) -> dict[str, Any]:
    in_favour = [part for part in explanation.parts if part.value > 0]
    return {
        "source": explanation.source,
        "target": explanation.target,
        "score": explanation.score,
        "parts": [_part(model, part, explanation.target) for part in explanation.parts],
        "drawing": layout.draw_parts(in_favour, explanation.target),
        "cypher": explanation.cypher,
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
