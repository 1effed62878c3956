"""Factorisations of the target together with the other relations at its two ends.

The relations form one matrix, so that a source is placed by its friends and its other sites as
well as by its targets, and a target by its attributes as well as by its sources:

                   targets   friends   other sites' items
    sources      [ history   links     links ]
    attributes   [ links     0         0     ]
"""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import block_array, csr_array

from hinrec import compute
from hinrec.components import reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.scorers import Dots
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.linalg.matrices import inverse, scaled
from hinrec.linalg.solvers import least_squares
from hinrec.linalg.svd import leading
from hinrec.model.file import stored

SIDE_WEIGHT = 0.5
"""What an edge of another relation counts for, at most. One with many edges counts for less."""
CONFIDENCE = 4.0
SHRINKAGE = 0.5
SWEEPS = 4
RANK = 128


@dataclass(frozen=True)
class _Latent(Component):
    """`paths` holds the target, then the other hops from its sources and those to its targets.

    It learns `rows` and `columns`: one array of vectors for each block of the matrix.
    """

    source_sides: int

    retrieves = False

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        arriving = [step.reversed for step in task.target_sides]
        yield cls((task.target, *task.source_sides, *arriving), len(task.source_sides))

    def narrowed(self, useful: Collection[Relation]) -> Self:
        leaving, arriving = (
            [step for step in steps[1:] if step.hops[0].relation in useful]
            for steps in (self._across, self._down)
        )
        return replace(self, paths=(self.paths[0], *leaving, *arriving), source_sides=len(leaving))

    def name(self, task: Task) -> str:
        name, sides = self.paths[0].name(task.network.schema), len(self.paths) - 1
        return f"{self.kind} {name}" + f" and {sides} more" * bool(sides)

    @abstractmethod
    def factorised(self, matrix: csr_array, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
        """Vectors for the rows and for the columns, and a number that `placed` needs."""

    @abstractmethod
    def placed(
        self, matrix: csr_array, new: slice, other: np.ndarray, setting: float
    ) -> np.ndarray:
        """Vectors for the `new` rows of the matrix, given those of its columns."""

    def learn(self, task: Task) -> Learned:
        matrix = self._matrix(task)
        compute.require(16 * RANK * sum(matrix.shape), f"The {self.kind} component")
        rows, columns, setting = self.factorised(matrix, task.seed)
        heights, widths = self._sizes(task)
        return {
            "rows": np.split(rows, np.cumsum(heights)[:-1]),
            "columns": np.split(columns, np.cumsum(widths)[:-1]),
            "setting": setting,
        }

    def extend(self, task: Task, learned: Learned) -> Learned:
        matrix, setting = self._matrix(task), learned["setting"]
        rows, columns = (
            [np.pad(own, ((0, size - len(own)), (0, 0))) for own, size in zip(*pair, strict=True)]
            for pair in zip((learned["rows"], learned["columns"]), self._sizes(task), strict=True)
        )
        if (new := slice(len(learned["rows"][0]), task.shape[0])).start < new.stop:
            rows[0][new] = self.placed(matrix, new, np.concatenate(columns), setting)
        if (new := slice(len(learned["columns"][0]), task.shape[1])).start < new.stop:
            columns[0][new] = self.placed(matrix.T.tocsr(), new, np.concatenate(rows), setting)
        return {"rows": rows, "columns": columns, "setting": setting}

    def scorer(self, task: Task, learned: Learned) -> Dots:
        return Dots(learned["rows"][0], learned["columns"][0])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        vectors = learned["columns"][0]
        alike = vectors @ vectors[target] * inverse(np.linalg.norm(vectors, axis=1))
        link = task.target.reversed + task.target
        sentence, walks = reasons.through_history(task, source, target, link, alike)
        return sentence or "It was compared with the tastes that the graph as a whole shows", walks

    @property
    def _across(self) -> tuple[Metapath, ...]:
        return self.paths[: 1 + self.source_sides]

    @property
    def _down(self) -> tuple[Metapath, ...]:
        return self.paths[0], *self.paths[1 + self.source_sides :]

    def _sizes(self, task: Task) -> tuple[list[int], list[int]]:
        heights = [task.links(step).shape[0] for step in self._down]
        return heights, [task.links(step).shape[1] for step in self._across]

    def _matrix(self, task: Task) -> csr_array:
        def side(step: Metapath) -> csr_array:
            links = task.network[step.hops[0]].matrix
            share = min(1, task.history.nnz / max(links.nnz, 1))
            return links * np.float32(SIDE_WEIGHT * share**0.5)

        first = [task.history, *map(side, self._across[1:])]
        below = [[side(step), *[None] * self.source_sides] for step in self._down[1:]]
        matrix = block_array([first, *below], format="csr", dtype=np.float32)
        matrix.eliminate_zeros()
        return matrix


@stored("factors")
@dataclass(frozen=True)
class LeastSquares(_Latent):
    """Implicit alternating least squares, penalised in step with the matrix's own spectrum."""

    kind = "factors"

    def factorised(self, matrix: csr_array, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
        values, columns = leading(matrix, _rank(matrix, RANK), seed, passes=1)
        penalty = SHRINKAGE * (1 + CONFIDENCE) * float(values[-1]) if len(values) else 1.0
        columns *= np.sqrt(values)
        rows = np.zeros((matrix.shape[0], len(values)), np.float32)
        extra = matrix * np.float32(CONFIDENCE)
        back = extra.T.tocsr()
        for _ in range(SWEEPS):
            rows = least_squares(extra, columns, rows, penalty, steps=2)
            columns = least_squares(back, rows, columns, penalty, steps=2)
        return least_squares(extra, columns, rows, penalty, steps=3), columns, penalty

    def placed(
        self, matrix: csr_array, new: slice, other: np.ndarray, setting: float
    ) -> np.ndarray:
        extra = matrix[new] * np.float32(CONFIDENCE)
        start = np.zeros((extra.shape[0], other.shape[1]), np.float32)
        return least_squares(extra, other, start, setting, steps=10)


@stored("spectral")
@dataclass(frozen=True)
class Spectral(_Latent):
    """A low-pass graph filter: the matrix, rebuilt from the top of its normalised spectrum."""

    kind = "spectral"

    def factorised(self, matrix: csr_array, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
        heights, widths = _root_degrees(matrix)
        normal = scaled(matrix, 1 / heights, 1 / widths)
        values, columns = leading(normal, _rank(matrix, RANK // 2), seed, passes=3)
        columns *= values
        return normal @ columns * heights[:, None], columns * widths[:, None], 0.0

    def placed(
        self, matrix: csr_array, new: slice, other: np.ndarray, setting: float
    ) -> np.ndarray:
        """The columns' vectors, averaged as one step of the subspace iteration would."""
        return matrix[new] @ (other / _root_degrees(matrix)[1][:, None] ** 2)


def _root_degrees(matrix: csr_array) -> tuple[np.ndarray, np.ndarray]:
    return np.sqrt(matrix.sum(axis=1) + 1), np.sqrt(matrix.sum(axis=0) + 1)


def _rank(matrix: csr_array, most: int) -> int:
    """A small matrix supports few factors."""
    return int(np.clip(np.sqrt(matrix.nnz) * most / 500, 2, most))
