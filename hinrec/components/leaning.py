"""Popularity, tilted by a few broad traits that a source shows in its other relations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from hinrec.components import reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.classic import TEMPERING
from hinrec.components.scorers import Dots
from hinrec.linalg.matrices import scaled
from hinrec.linalg.svd import leading
from hinrec.model.file import stored

TRAITS = 8
DAMPING = 15
_REACH = 3.0


@stored("leaning")
@dataclass(frozen=True)
class Leaning(Component):
    """s(u, i) = popularity(i) (1 + t_u · m_i): traits t, and their damped mean m over i's sources.

    It learns so little for each target that it holds where histories are too short for neighbours.
    """

    tempering: float = 0.0
    """As for `Popularity`."""

    kind = "leaning"

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        if task.source_sides:
            yield cls(tuple(task.source_sides), TEMPERING)

    def name(self, task: Task) -> str:
        return f"{self.kind} by " + reasons.listing(list(dict.fromkeys(p.end for p in self.paths)))

    def learn(self, task: Task) -> Learned:
        """The traits are the leading singular vectors of the relations, after the trivial first."""
        blocks = self._normalised(task)
        _, axes = leading(hstack(blocks, format="csr"), TRAITS + 1, task.seed, passes=6)
        widths = np.cumsum([block.shape[1] for block in blocks])
        return {"axes": np.split(axes[:, 1:].copy(), widths[:-1])}

    def scorer(self, task: Task, learned: Learned) -> Dots:
        pairs = zip(self._normalised(task), learned["axes"], strict=True)
        traits = np.sum([block[:, : len(axes)] @ axes for block, axes in pairs], axis=0)
        voices = task.voices(self.tempering)
        shares, votes = voices * task.activity / max(task.history.nnz, 1), voices @ task.history
        traits = traits - shares @ traits
        traits = _within(traits / (np.sqrt(shares @ traits**2) + 1e-6), _REACH)
        means = task.history.T @ (traits * voices[:, None]) / (votes + DAMPING)[:, None]
        own, its = (
            np.pad(each, ((0, 0), (1, 0)), constant_values=1)
            for each in (traits, _within(means, 0.99 / _REACH))
        )
        return Dots(own, its * votes[:, None])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        name = task.network.nodes[task.target.start].names[source]
        count = task.popularity[target]
        return f"It is in {count:,} of the histories, weighed by how like {name} they are", ()

    def _normalised(self, task: Task) -> list[csr_array]:
        blocks = [task.links(step) for step in self.paths]
        degrees = np.sum([np.diff(block.indptr) for block in blocks], axis=0)
        return [scaled(b, (degrees + 1.0) ** -0.5, (b.sum(axis=0) + 1) ** -0.5) for b in blocks]


def _within(vectors: np.ndarray, length: float) -> np.ndarray:
    """No longer than `length`, which keeps every score positive."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True) / length, 1)
