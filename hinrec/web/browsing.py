"""The routes for looking around: what is served, what its network holds, and what a fit found."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from hinrec.mfhlt import Mfhlt
from hinrec.web import answers, layout, lookup, questions
from hinrec.web.answers import Json, rows
from hinrec.web.verbs import served

router = APIRouter(tags=["Look around"])


@router.get("/health", response_model=answers.Health)
async def health(request: Request) -> Json:
    """Answers while the service does. It needs no token."""
    stale = any(each.problem for each in request.app.state.shelf)
    return Json({"status": "stale" if stale else "ok"})


@router.get("/models")
def models(request: Request) -> list[answers.ModelInfo]:
    """The models being served."""
    return [
        answers.ModelInfo(
            name=each.name,
            kind=type(each.model).__name__,
            target=each.model.target.name(each.model.network.schema),
            source_label=each.model.target.start,
            target_label=each.model.target.end,
            has_topics=isinstance(each.model, Mfhlt),
            loaded=each.loaded,
            problem=each.problem,
        )
        for each in request.app.state.shelf
    ]


@router.get("/search", response_model=list[answers.Found])
def search(request: Request, question: Annotated[questions.Search, Query()]) -> Json:
    """Find nodes by name, in any letter case and with or without accents, or by id."""
    chosen = served(request, question)
    label = question.label or chosen.model.target.start
    return Json(chosen.directory.search(label, question.q, question.n))


@router.get("/history", response_model=answers.History)
def history(request: Request, question: Annotated[questions.History, Query()]) -> Json:
    """What a source already has: the best rated, heaviest and latest first."""
    seen = lookup.history(served(request, question).model, question.source)
    return Json({"total": len(seen), "history": rows(seen[question.offset :][: question.n])})


@router.get("/nodes", response_model=list[answers.Description])
def nodes(request: Request, question: Annotated[questions.Described, Query()]) -> Json:
    """Nodes' names, properties and a few neighbours of each kind, such as their categories."""
    model = served(request, question).model
    return Json(lookup.describe(model, question.label or model.target.end, question.id))


@router.get("/schema", response_model=answers.Schema)
def schema(request: Request, question: Annotated[questions.Question, Query()]) -> Json:
    """The labels and relations that the model was fitted on."""
    shape = served(request, question).model.network.schema
    labels = [
        {"label": label, "count": count, "properties": shape.properties[label]}
        for label, count in sorted(shape.labels.items())
    ]
    relations = [
        {**asdict(relation), "count": count, "properties": shape.properties[relation]}
        for relation, count in sorted(shape.relations.items())
    ]
    return Json({"labels": labels, "relations": relations, "drawing": layout.draw_schema(shape)})


@router.get("/summary", response_model=list[dict[str, Any]])
def summary(request: Request, question: Annotated[questions.Question, Query()]) -> Json:
    """What the fit chose. For a hybrid: each component's gain and weight."""
    return Json(rows(served(request, question).model.summary()))
