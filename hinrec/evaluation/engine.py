"""The comparison engine: fit each model on each fold, and collect its answers to held-out pairs.

A `Task` says what is asked (lists or ratings) and how answers are measured. An `Entrant` is one
model. Every study of both `compare` commands is built from these two.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypedDict

import numpy as np
import pandas as pd

from hinrec.errors import RequestError
from hinrec.evaluation.experiment import Experiment, Job, timed
from hinrec.evaluation.protocol import Fold, Holdout
from hinrec.model.base import Model

type Response = tuple[np.ndarray, dict[str, float]]
"""A rank or a prediction for each held-out pair, and figures that belong to no single pair."""


class Entrant(ABC):
    """A model in a comparison. Subclasses are frozen dataclasses, so that equal ones run once."""

    user_code: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def role(self) -> str:
        """default, paper, yours, baseline or component."""

    @abstractmethod
    def fit(self, holdout: Holdout) -> Model:
        """Fit on `holdout.split.train` alone."""

    def details(self, model: Model) -> dict[str, Any]:
        """What the fit chose, if a study shows it."""
        return {}


class Task(ABC):
    """What the models of a comparison are asked, and how their answers are measured."""

    column: ClassVar[str]
    """What a held-out pair's answer is called."""
    best: ClassVar[Literal["min", "max"]]
    unit: ClassVar[str]
    """What the target's edges are called in tables."""

    @property
    @abstractmethod
    def headline(self) -> list[str]:
        """The main metrics. Models are ordered and tested by the first."""

    @abstractmethod
    def held_out(self, holdout: Holdout) -> pd.DataFrame:
        """The pairs to answer: source, target, rating, and each end's number of training pairs."""

    def training(self, holdout: Holdout) -> Holdout:
        """What the models are fitted on."""
        return holdout

    @abstractmethod
    def ask(self, holdout: Holdout, model: Model, name: str) -> tuple[Response, float]:
        """The model's response, and the seconds that it took."""

    @abstractmethod
    def measure(self, pairs: pd.DataFrame, every: bool) -> tuple[dict[str, float], pd.DataFrame]:
        """The headline metrics, or `every` one; and each source's additive share of each."""


class Answer(TypedDict):
    """One model's response in one fold, as plain values that can be stored."""

    model: str
    role: str
    response: Response
    seconds: dict[str, float]
    details: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Result:
    """An `Answer` beside the pairs that it answers."""

    fold: Fold
    model: str
    role: str
    pairs: pd.DataFrame
    figures: Mapping[str, float]
    seconds: Mapping[str, float]
    details: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Engine:
    experiment: Experiment
    task: Task

    @property
    def folds(self) -> list[Fold]:
        """The runs of the first setting, which every study but the main one uses."""
        plan = self.experiment.protocol.plan()
        return [fold for fold in plan if fold.setting == plan[0].setting]

    def jobs(self, entrants: Sequence[Entrant], folds: Iterable[Fold] = ()) -> list[Job]:
        return [
            Job(_fit_and_ask, fold, (self.task, entrant), entrant.user_code)
            for fold in folds or self.folds
            for entrant in entrants
        ]

    def results(self, jobs: Sequence[Job], description: str) -> list[Result]:
        """Run jobs that each return a list of answers. The results are in the jobs' order."""
        pairs = {job.fold: Job(_held_out, job.fold, (self.task,)) for job in jobs}
        done = self.experiment.run([*pairs.values(), *jobs], description)
        return [
            Result(
                job.fold,
                answer["model"],
                answer["role"],
                done[pairs[job.fold]].assign(**{self.task.column: answer["response"][0]}),
                answer["response"][1],
                answer["seconds"],
                answer["details"],
            )
            for job in jobs
            for answer in done[job]
        ]


def check_names(names: Iterable[str]) -> None:
    """Refuse to mix up the figures of two models."""
    index = pd.Index(list(names))
    if index.has_duplicates:
        raise RequestError(
            f"Your model {index[index.duplicated()][0]!r} is named like a built-in one. Rename it."
        )


def _held_out(holdout: Holdout, task: Task) -> pd.DataFrame:
    return task.held_out(holdout)


def _fit_and_ask(holdout: Holdout, task: Task, entrant: Entrant) -> list[Answer]:
    model, fitting = timed(entrant.fit, task.training(holdout))
    response, asking = task.ask(holdout, model, entrant.name)
    return [
        Answer(
            model=entrant.name,
            role=entrant.role,
            response=response,
            seconds={"fit seconds": fitting, "list seconds": asking},
            details=entrant.details(model),
        )
    ]
