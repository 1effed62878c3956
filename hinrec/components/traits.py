"""What sets a target apart for everyone: how connected it is, how it is rated, and by whom."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.scorers import Dots
from hinrec.graph.schema import Relation
from hinrec.model.file import stored

_DAMPING = 4
"""A mean over few sources is drawn to the overall one as if by this many more."""


@dataclass(frozen=True)
class Trait(Component):
    """Gives a target the same score for every source."""

    retrieves = False

    @abstractmethod
    def values(self, task: Task) -> np.ndarray:
        """A number of no less than 0 for each target."""

    def narrowed(self, useful: Collection[Relation]) -> Self | None:
        return self if self.within(useful) else None

    def scorer(self, task: Task, learned: Learned) -> Dots:
        return Dots.for_everyone(task.shape[0], self.values(task))


@stored("degree")
@dataclass(frozen=True)
class Degree(Trait):
    """The total weight of a target's edges in one of its other relations."""

    kind = "degree"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        return (cls((step,)) for step in task.target_sides)

    def values(self, task: Task) -> np.ndarray:
        return abs(task.network[self.paths[0].hops[0]].valued("weight")).sum(axis=1)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        relation = self.paths[0].hops[0].relation
        return f"Its {relation.type} edges come to {self.values(task)[target]:,.0f}", ()


@stored("esteem")
@dataclass(frozen=True)
class Esteem(Trait):
    """How highly a target's sources rate or weight it, beside their other targets."""

    kind = "esteem"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if task.strengths(task.target) is not task.history:
            yield cls((task.target.reversed,))

    def values(self, task: Task) -> np.ndarray:
        return _damped_mean(task, np.log(task.strengths(task.target).data) * 2)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        side = "above" if self.values(task)[target] > 1 else "no higher than"
        return _of_holders(task, target, f"put it {side} their usual")


@stored("audience")
@dataclass(frozen=True)
class Audience(Trait):
    """How active a target's sources are: it tells a connoisseur's choice from everyone's."""

    kind = "audience"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        yield cls((task.target.reversed,))

    def values(self, task: Task) -> np.ndarray:
        activity = np.log(np.repeat(task.activity, task.activity))
        return _damped_mean(task, activity - activity.sum() / max(len(activity), 1))

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        side = "more" if self.values(task)[target] > 1 else "no more"
        return _of_holders(task, target, f"are {side} active than is usual")


def _of_holders(task: Task, target: int, what: str) -> Reason:
    return f"Those who have it {what}" if task.popularity[target] else "Nobody has it yet", ()


def _damped_mean(task: Task, deviations: np.ndarray) -> np.ndarray:
    """e to the mean of each target's edges' deviations."""
    sums = np.bincount(task.history.indices, deviations, task.shape[1])
    return np.exp(sums / (task.popularity + _DAMPING))
