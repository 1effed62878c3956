"""The four kinds of component in the WHyLDR paper (section 2)."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec.components import reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.scorers import Chain, Dots
from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.linalg.matrices import padded
from hinrec.linalg.neighbours import nearest_by_degree, unit_rows
from hinrec.model.file import stored

NEIGHBOURS = 100
TEMPERING = 0.5


@dataclass(frozen=True)
class Knn(Component):
    """Learns the nearest neighbours of each node at the start of its path."""

    @abstractmethod
    def degrees(self, task: Task) -> np.ndarray:
        """Of two equally near neighbours, the one with the higher degree is taken."""

    def profiles(self, task: Task) -> factored.Factors:
        return task.factors(self.paths[0])

    def learn(self, task: Task) -> Learned:
        return {"neighbours": self._nearest(task)}

    def extend(self, task: Task, learned: Learned) -> Learned:
        known, count = learned["neighbours"], len(self.degrees(task))
        if known.shape[0] == count:
            return learned
        new = self._nearest(task, np.arange(known.shape[0], count))
        return {"neighbours": vstack([padded(known, (known.shape[0], count)), new], format="csr")}

    @property
    def link(self) -> Metapath:
        """The path from a node to its neighbours."""
        return self.paths[0] + self.paths[0].reversed

    def _nearest(self, task: Task, nodes: np.ndarray | None = None) -> csr_array:
        return nearest_by_degree(self.profiles(task), NEIGHBOURS, self.degrees(task), nodes)


@stored("user-knn")
@dataclass(frozen=True)
class UserKnn(Knn):
    """s(u, i) = Σ cos(u, v), over those of the source's nearest neighbours v that have i."""

    kind = "user-knn"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        loops = [task.target + step + step.reversed for step in task.target_sides]
        return cls.along(task, _source_profiles(task) + loops)

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        yield cls((task.target,))

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        return (cls((path,)) for path in paths if path.start == task.target.start)

    def degrees(self, task: Task) -> np.ndarray:
        return task.activity

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([learned["neighbours"], task.history])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        cosines = learned["neighbours"][[source]].toarray()[0]
        return reasons.through_peers(task, source, target, self.link, cosines)


@stored("item-knn")
@dataclass(frozen=True)
class ItemKnn(Knn):
    """s(u, i) = Σ cos(i, j), over those of the target's nearest neighbours j that u has."""

    kind = "item-knn"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        back = task.target.reversed
        return cls.along(task, [*task.steps(task.target.end), back + task.target + back])

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        return iter(())

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        return (cls((path,)) for path in paths if path.start == task.target.end)

    def degrees(self, task: Task) -> np.ndarray:
        return task.popularity

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([task.history, learned["neighbours"].T.tocsr()])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        cosines = learned["neighbours"][[target]].toarray()[0]
        return reasons.through_history(task, source, target, self.link, cosines)


@stored("cosine")
@dataclass(frozen=True)
class Cosine(Component):
    """s(u, i) = cos(u, i), for a source profile and a target profile that end at one label."""

    kind = "cosine"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        return cls._pairs(task, _source_profiles(task), task.steps(task.target.end))

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        return iter(())

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        return cls._pairs(task, paths, paths)

    @classmethod
    def _pairs(cls, task: Task, own: Sequence[Metapath], its: Sequence[Metapath]) -> Iterator[Self]:
        for first, second in product(own, its):
            ends = (first.start, second.start) == (task.target.start, task.target.end)
            if ends and first.end == second.end:
                yield cls((first, second))

    def scorer(self, task: Task, learned: Learned) -> Chain:
        own, its = (unit_rows(task.factors(path)) for path in self.paths)
        return Chain([*own, *factored.transposed(its)])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        return reasons.through_shared(task, source, target, *self.paths)


@stored("popularity")
@dataclass(frozen=True)
class Popularity(Component):
    """s(u, i) = the number of sources that have i."""

    tempering: float = 0.0
    """Above 0, active sources count for less: they go further off the beaten track."""

    kind = "popularity"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        yield cls(())

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        return cls.propose(task)

    def scorer(self, task: Task, learned: Learned) -> Dots:
        return Dots.for_everyone(task.shape[0], task.voices(self.tempering) @ task.history)

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        count = task.popularity[target]
        place = 1 + (task.popularity > count).sum()
        return f"It is in {count:,} of the histories, number {place:,} by popularity", ()


def _source_profiles(task: Task) -> list[Metapath]:
    """Each hop from a source, its targets' attributes, and its friends' targets."""
    steps = task.steps(task.target.start)
    attributes = [task.target + step for step in task.target_sides]
    friends = [step + task.target for step in steps if step.end == step.start]
    return list(dict.fromkeys(steps + attributes + friends))
