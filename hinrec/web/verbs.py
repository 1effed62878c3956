"""The routes for a model's verbs. Ids travel in the query or the body, so any text can be one."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from hinrec.model.base import Model
from hinrec.model.explanation import Node, Part
from hinrec.web import answers, layout, questions
from hinrec.web.answers import Json, rows
from hinrec.web.shelf import Served

_QUICK_TARGETS = 50_000

router = APIRouter(tags=["Ask"])


def served(request: Request, question: questions.Question) -> Served:
    return request.app.state.shelf[question.model]


@router.get(
    "/recommend",
    response_model=answers.Recommendations,
    openapi_extra={"parameters": questions.FewLists.parameters()},
)
async def recommend(request: Request) -> Json:
    """The best unseen targets for one source or a few. Filters apply before the cut."""
    question = questions.FewLists.from_query(request.query_params)
    model = served(request, question).model
    if _is_quick(model, question):
        return _lists(model, question.source, question, [])
    return await run_in_threadpool(_lists, model, question.source, question, [])


@router.post("/recommend", response_model=answers.Recommendations)
def recommend_many(request: Request, question: questions.ManyLists) -> Json:
    """Lists for many sources, with long allow and deny lists, or with `new` users and items."""
    model, unknown = _with_new_nodes(request, question)
    return _lists(model, question.sources, question, unknown)


@router.post("/predict", response_model=answers.Predictions)
def predict(request: Request, question: questions.ManyPairs) -> Json:
    """A rating or score for every pair, known or not."""
    model, unknown = _with_new_nodes(request, question)
    predictions = model.predict((pair.source, pair.target) for pair in question.pairs)
    return Json({"predictions": rows(predictions), "unknown": unknown})


@router.get("/explain", response_model=answers.Reasons)
def explain(request: Request, question: Annotated[questions.OnePair, Query()]) -> Json:
    """A pair's score, split into parts that add up to it, with the walks behind each."""
    return _reasons(served(request, question).model, question, [])


@router.post("/explain", response_model=answers.Reasons)
def explain_new(request: Request, question: questions.OneNewPair) -> Json:
    """The same for a pair with a `new` user or item."""
    model, unknown = _with_new_nodes(request, question)
    return _reasons(model, question, unknown)


@router.get("/similar", response_model=list[answers.Entry])
def similar(request: Request, question: Annotated[questions.Similar, Query()]) -> Json:
    """The targets most like one target, or the sources most like one source."""
    return _alike(served(request, question).model, question)


@router.post("/similar", response_model=list[answers.Entry])
def similar_new(request: Request, question: questions.SimilarToNew) -> Json:
    """The same for a `new` user or item."""
    return _alike(_with_new_nodes(request, question)[0], question)


def _alike(model: Model, question: questions.Similar) -> Json:
    alike = model.similar(question.id, question.n, label=question.label, where=question.where)
    return Json(rows(alike))


def _is_quick(model: Model, question: questions.FewLists) -> bool:
    """One plain list of a known source costs about as much as handing it to a thread would."""
    plain = len(question.source) == 1 and not (question.where or question.allow or question.deny)
    small = len(model.targets) <= _QUICK_TARGETS
    return plain and small and model.sources.find(question.source)[0] >= 0


def _with_new_nodes(request: Request, question: questions.WithNewNodes) -> tuple[Model, list[str]]:
    model, unknown = served(request, question).model, []
    for node in question.new:
        model, missing = model.add(node.label, node.id, node.profile)
        unknown += missing
    return model, unknown


def _lists(model: Model, ids: list[str], question: questions.Filtered, unknown: list[str]) -> Json:
    lists = model.lists(
        ids,
        question.n,
        where=question.where,
        allow=question.allow,
        deny=question.deny,
        popular_if_unknown=question.popular_if_unknown,
    )
    return Json({"recommendations": rows(lists), "unknown": unknown})


def _reasons(model: Model, pair: questions.Pair, unknown: list[str]) -> Json:
    explanation = model.explain(pair.source, pair.target)
    in_favour = [part for part in explanation.parts if part.value > 0]
    return Json(
        {
            "source": explanation.source,
            "target": explanation.target,
            "score": explanation.score,
            "parts": [_reason(model, part, explanation.target) for part in explanation.parts],
            "drawing": layout.draw_parts(in_favour, explanation.target),
            "cypher": explanation.cypher,
            "unknown": unknown,
        }
    )


def _reason(model: Model, part: Part, target: Node) -> dict[str, Any]:
    walks = [
        {"path": walk.path.name(model.network.schema), "text": str(walk), "nodes": walk.nodes}
        for walk in part.walks
    ]
    return {
        "name": part.name,
        "value": float(part.value),
        "reason": part.reason,
        "walks": walks,
        "drawing": layout.draw_parts([part], target),
    }
