"""Components for what comes next: they favour the latest edges, of everyone or of the source."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.components import clock, reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.classic import TEMPERING
from hinrec.components.scorers import Chain, Dots
from hinrec.components.timing import Period, Session
from hinrec.components.traits import Trait
from hinrec.graph.metapath import Metapath
from hinrec.model.file import stored

SPANS = (0.3, 0.05, 0.01)
NEWCOMERS_SPAN = 0.1
MEMORIES = (2, 10)
MOMENTS = 64
_FORGOTTEN = 6
"""An edge is left out once its weight has fallen by e this many times."""
_YOUNGEST = 0.02


@stored("recent")
@dataclass(frozen=True)
class Recent(Component):
    """s(u, i) = Σ exp(-age / span) over i's edges. An age is the share of edges that came later."""

    span: float
    for_newcomers: bool = False
    """Whether it speaks only of sources with no dated edge, who are taken to have just arrived."""

    kind = "recent"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if clock.timed(task):
            yield from (cls((task.target,), span) for span in SPANS)

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        if task.split == "time":
            yield from cls.propose(task)
        elif task.split == "random" and clock.timed(task):
            yield cls((task.target,), NEWCOMERS_SPAN, for_newcomers=True)

    @property
    def indispensable(self) -> bool:
        return self.for_newcomers

    def name(self, task: Task) -> str:
        return f"{super().name(task)}, last {self.span:.0%}" + " for newcomers" * self.for_newcomers

    def scorer(self, task: Task, learned: Learned) -> Dots:
        sources, targets, _ = clock.dated(task, task.target)
        votes = np.exp(-np.minimum(clock.ages(task) / self.span, 50))
        scores = np.bincount(targets, votes * task.voices(TEMPERING)[sources], task.shape[1])
        served = np.isinf(clock.last_seen(task)) | (not self.for_newcomers)
        return Dots(served[:, None].astype(np.float32), scores[:, None])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        latest = clock.dated(task, task.target).targets[clock.ages(task) < self.span]
        return f"It has {(latest == target).sum():,} of the latest {len(latest):,} edges", ()


@stored("novelty")
@dataclass(frozen=True)
class Novelty(Trait):
    """How lately a target got its first edge. One that has none is the newest."""

    kind = "novelty"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if clock.timed(task):
            yield cls((task.target.reversed,))

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        return cls.propose(task) if task.split == "time" else iter(())

    def values(self, task: Task) -> np.ndarray:
        return 1 / (_first_ages(task) + _YOUNGEST)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        if not task.popularity[target]:
            return "Nobody has it yet", ()
        return f"{_first_ages(task)[target]:.0%} of the edges came after its first", ()


@stored("moment")
@dataclass(frozen=True)
class Moment(Period):
    """`Period`, at the time of the source's latest edge alone. With none, that time is now."""

    kind = "moment"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if clock.timed(task):
            yield cls((task.target,), MOMENTS)

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        return cls.propose(task) if task.split == "last" else iter(())

    def activity(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        now = clock.dated(task, task.target).times.max(initial=0)
        return np.arange(task.shape[0]), np.nan_to_num(clock.last_seen(task), neginf=now)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        name = task.network.nodes[task.target.start].names[source]
        return f"Others chose it around the time when {name} was last active", ()


@stored("sequel")
@dataclass(frozen=True)
class Sequel(Session):
    """`Session`, in which a target of the history counts for exp(-later ones / memory)."""

    memory: int

    kind = "sequel"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if clock.timed(task):
            yield from (cls((task.target.reversed,), memory) for memory in MEMORIES)

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        return cls.propose(task) if task.split != "random" else iter(())

    def name(self, task: Task) -> str:
        return f"{super().name(task)}, last {self.memory}"

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([self._remembered(task), learned["neighbours"]])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        cosines = learned["neighbours"][:, [target]].toarray()[:, 0]
        strengths = cosines * self._remembered(task)[[source]].toarray()[0]
        sentence, walks = reasons.through_history(task, source, target, self.link, strengths)
        return sentence and f"Of late, {sentence}, who chose both", walks

    def _remembered(self, task: Task) -> csr_array:
        history, fading = task.history, task.shared(_later_ones, task.target) / self.memory
        weights = np.exp(-fading, where=fading < _FORGOTTEN, out=np.zeros(len(fading), np.float32))
        found = csr_array((weights, history.indices, history.indptr), history.shape, copy=True)
        found.eliminate_zeros()
        return found


def _first_ages(task: Task) -> np.ndarray:
    """An edge with no time is as old as any."""
    targets, oldest = clock.dated(task, task.target).targets, np.zeros(task.shape[1], np.float32)
    np.maximum.at(oldest, targets, clock.ages(task))
    return np.where(np.bincount(targets, minlength=len(oldest)) < task.popularity, 1, oldest)


def _later_ones(task: Task, step: Metapath) -> np.ndarray:
    """For each edge, how many of its source's came later. One with no time is the earliest."""
    edges = task.network[step.hops[0]]
    times = pd.Series(edges.valued("time", blank=-np.inf).data).groupby(edges.sources)
    return times.rank(method="min", ascending=False).to_numpy(np.float32) - 1
