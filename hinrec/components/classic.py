"""The four kinds of component in the WHyLDR paper (section 2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec.components import reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.matrices import padded
from hinrec.components.neighbours import nearest, unit_rows
from hinrec.components.scorers import Chain, Dots
from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.model.file import stored

NEIGHBOURS = 100


@stored("user-knn")
@dataclass(frozen=True)
class UserKnn(Component):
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

    def learn(self, task: Task) -> Learned:
        return {"neighbours": _neighbours(task.factors(self.paths[0]), task.activity)}

    def extend(self, task: Task, learned: Learned) -> Learned:
        known = learned["neighbours"]
        if known.shape[0] == task.shape[0]:
            return learned
        return {"neighbours": _neighbours(task.factors(self.paths[0]), task.activity, known)}

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([learned["neighbours"], task.history])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        (path,), cosines = self.paths, learned["neighbours"][[source]].toarray()[0]
        return reasons.through_peers(task, source, target, path + path.reversed, cosines)


@stored("item-knn")
@dataclass(frozen=True)
class ItemKnn(Component):
    """s(u, i) = Σ cos(i, j), over those of the source's targets j that have i as a neighbour."""

    kind = "item-knn"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        back = task.target.reversed
        return cls.along(task, [*task.steps(task.target.end), back + task.target + back])

    @classmethod
    def essentials(cls, task: Task) -> Iterator[Self]:
        return (cls((step,)) for step in task.steps(task.target.end))

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        return (cls((path,)) for path in paths if path.start == task.target.end)

    def profiles(self, task: Task) -> tuple[csr_array, ...]:
        return task.factors(self.paths[0])

    def learn(self, task: Task) -> Learned:
        return {"neighbours": _neighbours(self.profiles(task), task.popularity)}

    def extend(self, task: Task, learned: Learned) -> Learned:
        """A new target also becomes a neighbour of its own neighbours."""
        known = learned["neighbours"]
        if known.shape[0] == task.shape[1]:
            return learned
        found = _neighbours(self.profiles(task), task.popularity, known)
        new = found - padded(known, found.shape)
        return {"neighbours": found.maximum(new.T.tocsr())}

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([task.history, learned["neighbours"]])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        (path,), cosines = self.paths, learned["neighbours"][:, [target]].toarray()[:, 0]
        return reasons.through_history(task, source, target, path + path.reversed, cosines)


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

    kind = "popularity"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        yield cls(())

    @classmethod
    def along(cls, task: Task, paths: Sequence[Metapath]) -> Iterator[Self]:
        return cls.propose(task)

    def scorer(self, task: Task, learned: Learned) -> Dots:
        return Dots.for_everyone(task.shape[0], task.popularity)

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


def _neighbours(
    profiles: factored.Factors, degrees: np.ndarray, known: csr_array | None = None
) -> csr_array:
    """Each node's neighbours, or those `known` and the newcomers'. Ties go to the higher degree."""
    order = np.argsort(-degrees, kind="stable")
    place = np.argsort(order)
    first, *rest = profiles
    asked = None if known is None else place[known.shape[0] :]
    found = nearest([first[order], *rest], NEIGHBOURS, asked)
    found.indices = order.astype(found.indices.dtype)[found.indices]
    if known is None:
        return found[place]
    return vstack([padded(known, (known.shape[0], len(order))), found], format="csr")
