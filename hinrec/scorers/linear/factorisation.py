"""Collective factorisations of the target together with the other relations at its two ends.

The relations form one matrix, so that a source is placed by its friends and its other sites as
well as by its targets, and a target by its attributes as well as by its sources:

                   targets   friends   other sites' items
    sources      [ history   links     links ]
    attributes   [ links     0         0     ]
"""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import replace
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.sparse import block_array, csr_array

from hinrec import compute
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.linalg.kernels import Rows, dense_product, side_by_side
from hinrec.linalg.matrices import half_precision, inverse, scaled
from hinrec.linalg.solvers import LeastSquares
from hinrec.linalg.svd import leading
from hinrec.memo import cached_property
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import FactorisationConfig
from hinrec.scorers.neighbourhood.knn import regrown


class Factorisation(Component):
    """`paths` holds the target, then the other hops from its sources, then those to its targets."""

    config: FactorisationConfig = FactorisationConfig()
    source_sides: int = 0
    """How many of the `paths` after the target leave its sources."""
    columns: list[np.ndarray] = learned()
    """The factors of the targets, and of each further block of columns."""

    retrieves = False

    @abstractmethod
    def factorise(self) -> dict[str, Any]:
        """The values of the `learned` fields."""

    @abstractmethod
    def fold_in(self, rows: Rows) -> np.ndarray:
        """The factors of sources, from their rows of the matrix."""

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training, config = search.training, search.config.factorisation
        if training.history.nnz <= config.max_pairs_to_grow:
            growth = np.clip(training.shape[1] / config.grow_from_targets, 1, 2)
            config = replace(
                config, factors=int(config.factors * growth), sweeps=ceil(config.sweeps / growth)
            )
        arriving = [step.reversed for step in training.target_sides]
        paths = (training.target, *training.source_sides, *arriving)
        return [cls(paths, config, len(training.source_sides))]

    def restricted(self, useful: Collection[Relation]) -> Self:
        leaving, arriving = (
            [step for step in steps[1:] if step.hops[0].relation in useful]
            for steps in (self.across, self.down)
        )
        return replace(self, paths=(self.paths[0], *leaving, *arriving), source_sides=len(leaving))

    def fit(self, training: Training) -> Self:
        alone = self if self.paths else replace(self, paths=(training.target,))
        return Component.fit(alone, training)

    def learn(self) -> dict[str, Any]:
        key = type(self), self.paths, self.source_sides, self.config
        return self.training.once(key, self.factorise)

    @property
    def name(self) -> str:
        if self.training is None:
            return self.kind
        name, sides = self.paths[0].name(self.training.network.schema), len(self.paths) - 1
        return f"{self.kind} {name}" + f" and {sides} more" * bool(sides)

    def encode(self, queries: Queries) -> np.ndarray:
        blocks = [encodings.ones(queries, step) for step in self.across]
        return self.fold_in(side_by_side(blocks, self._block_weights))

    def weights(self) -> np.ndarray:
        return self.columns[0]

    def cite(self, pair: Pair) -> Citation:
        vectors, target = self.columns[0], self.training.target
        alike = vectors @ vectors[pair.target] * inverse(np.linalg.norm(vectors, axis=1))
        sentence, walks = citations.through_history(pair, target.reversed + target, alike)
        return sentence or "Its latent factors were compared with those of the source", walks

    @property
    def across(self) -> tuple[Metapath, ...]:
        """The blocks of the sources' rows."""
        return self.paths[: 1 + self.source_sides]

    @property
    def down(self) -> tuple[Metapath, ...]:
        """The blocks of the targets' columns."""
        return self.paths[0], *self.paths[1 + self.source_sides :]

    def matrix(self) -> csr_array:
        def side(step: Metapath) -> csr_array:
            return self.training.links(step) * np.float32(self._side_weight(step))

        first = [self.training.history, *map(side, self.across[1:])]
        below = [[side(step), *[None] * self.source_sides] for step in self.down[1:]]
        matrix = block_array([first, *below], format="csr", dtype=np.float32)
        matrix.eliminate_zeros()
        compute.require(16 * self.config.factors * sum(matrix.shape), f"The {self.kind} component")
        return matrix

    def split(self, factors: np.ndarray, axis: int) -> list[np.ndarray]:
        """The factors of all rows (axis 0) or columns (axis 1), cut into the matrix's blocks."""
        sizes = [self.training.links(step).shape[axis] for step in (self.down, self.across)[axis]]
        return np.split(half_precision(factors), np.cumsum(sizes)[:-1])

    def renumbered_columns(self, change: Change) -> list[np.ndarray]:
        pairs = zip(self.across, self.columns, strict=True)
        return [change.rows(step.end, factors) for step, factors in pairs]

    def _side_weight(self, step: Metapath) -> float:
        share = self.training.history.nnz / max(self.training.links(step).nnz, 1)
        return self.config.side_weight * min(1, share) ** 0.5

    @cached_property
    def _block_weights(self) -> list[float]:
        return [1.0, *map(self._side_weight, self.across[1:])]


class Ials(Factorisation):
    """Implicit alternating least squares (Hu, Koren and Volinsky, 2008, equation 3)."""

    rows: list[np.ndarray] = learned()
    """The factors of the sources, and of each further block of rows."""
    penalty: float = learned()

    kind = "ials"

    def factorise(self) -> dict[str, Any]:
        config, matrix = self.config, self.matrix()
        values, columns = leading(
            matrix, _rank(matrix, config.factors), self.training.seed, passes=1
        )
        penalty = (
            config.penalty * (1 + config.confidence) * float(values[-1]) if len(values) else 1.0
        )
        columns *= np.sqrt(values)
        rows = np.zeros((matrix.shape[0], len(values)), np.float32)
        extra = matrix * np.float32(config.confidence)
        back = extra.T.tocsr()
        for _ in range(config.sweeps):
            rows = LeastSquares(columns, penalty).improve(extra, rows, steps=2)
            columns = LeastSquares(rows, penalty).improve(back, columns, steps=2)
        rows = LeastSquares(columns, penalty).improve(extra, rows, steps=3)
        return {"rows": self.split(rows, 0), "columns": self.split(columns, 1), "penalty": penalty}

    def relearn(self, change: Change) -> dict[str, Any]:
        """One half sweep over the targets that have changed markedly, and one over the sources."""
        target, extra = self.training.target, self.matrix() * np.float32(self.config.confidence)
        rows = [change.rows(s.start, own) for s, own in zip(self.down, self.rows, strict=True)]
        columns = self.renumbered_columns(change)
        if len(stale := regrown(change, target.reversed, self.config.stale_growth)):
            solver = LeastSquares(np.concatenate(rows), self.penalty)
            found = solver.improve(extra[:, stale].T.tocsr(), columns[0][stale], steps=10)
            columns[0][stale] = half_precision(found)
        if len(stale := change.touched(target.start)):
            solver = LeastSquares(np.concatenate(columns), self.penalty)
            rows[0][stale] = half_precision(solver.improve(extra[stale], rows[0][stale], steps=5))
        return {"rows": rows, "columns": columns}

    def encode(self, queries: Queries) -> np.ndarray:
        """Stored factors are looked up. Those of a new or changed source are solved for."""
        factors = self.rows[0].take(queries.sources, axis=0)
        if len(changed := queries.changed):
            factors[changed] = super().encode(queries)[changed]
        return factors

    def fold_in(self, rows: Rows) -> np.ndarray:
        extra = rows._replace(values=rows.values * np.float32(self.config.confidence))
        return self._solver.solve(extra, steps=10)

    @cached_property
    def _solver(self) -> LeastSquares:
        return LeastSquares(np.concatenate(self.columns), self.penalty)


class Svd(Factorisation):
    """The degree-normalised matrix, rebuilt from its top singular vectors: a low-pass filter."""

    kind = "svd"

    def factorise(self) -> dict[str, Any]:
        matrix = self.matrix()
        heights, widths = np.sqrt(matrix.sum(axis=1) + 1), np.sqrt(matrix.sum(axis=0) + 1)
        rank, normal = (
            _rank(matrix, self.config.factors // 2),
            scaled(matrix, 1 / heights, 1 / widths),
        )
        values, columns = leading(normal, rank, self.training.seed, passes=3)
        return {"columns": self.split(columns * values * widths[:, None], 1)}

    def relearn(self, change: Change) -> dict[str, Any]:
        """A new target gets the mean factors of its sources and attributes."""
        columns, matrix = self.renumbered_columns(change), self.matrix()
        if len(new := change.added(self.training.target.end)):
            rows = matrix @ (np.concatenate(columns) / (matrix.sum(axis=0) + 1)[:, None])
            means = matrix[:, new].T @ (rows / (matrix.sum(axis=1) + 1)[:, None])
            columns[0][new] = half_precision(means)
        return {"columns": columns}

    def fold_in(self, rows: Rows) -> np.ndarray:
        factors = np.zeros((len(rows.starts) - 1, self._normalised.shape[1]), np.float32)
        dense_product(rows, self._normalised, factors)
        return factors

    @cached_property
    def _normalised(self) -> np.ndarray:
        degrees = self.matrix().sum(axis=0) + 1
        return np.ascontiguousarray(np.concatenate(self.columns) / degrees[:, None], np.float32)


def _rank(matrix: csr_array, most: int) -> int:
    """A small matrix supports few factors."""
    return int(np.clip(np.sqrt(matrix.nnz) * most / 500, 2, max(most, 2)))
