"""The routes for an MFHLT model's topics, and how they match."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from hinrec.errors import RequestError
from hinrec.mfhlt import Mfhlt
from hinrec.web import answers, questions
from hinrec.web.answers import Json, rows
from hinrec.web.verbs import served

router = APIRouter(tags=["Topics (MFHLT)"])


@router.get("/features", response_model=list[answers.Feature])
def features(request: Request, question: Annotated[questions.Question, Query()]) -> Json:
    """The content features that the model has topics for."""
    return Json(rows(_mfhlt(request, question).features()))


@router.get("/topics", response_model=list[answers.TopicWord])
def topics(request: Request, question: Annotated[questions.Topics, Query()]) -> Json:
    """The likeliest words of a feature's topics, the commonest topic first."""
    words = _mfhlt(request, question).topics(question.feature, question.n)
    return Json(rows(words[words["topic"].isin(words["topic"].unique()[: question.most])]))


@router.get("/matches", response_model=list[answers.Match])
def matches(request: Request, question: Annotated[questions.Matches, Query()]) -> Json:
    """Which topics of a user feature go with which of an item feature, the strongest first."""
    model = _mfhlt(request, question)
    found = model.matches(question.feature, question.other, word=question.word, most=question.most)
    return Json(rows(found))


@router.get("/tastes", response_model=list[answers.Taste])
def tastes(request: Request, question: Annotated[questions.Tastes, Query()]) -> Json:
    """The topics that one user or item matches best."""
    model = _mfhlt(request, question)
    found = model.tastes(question.id, question.feature, label=question.label, n=question.n)
    return Json(rows(found))


def _mfhlt(request: Request, question: questions.Question) -> Mfhlt:
    chosen = served(request, question)
    if not isinstance(chosen.model, Mfhlt):
        raise RequestError(f"{chosen.name} has no topics. Only `hinrec fit mfhlt` finds them.")
    return chosen.model
