"""Linear scorers, and the weights of many of them laid out for compiled loops."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hinrec.linalg.kernels import ALL, Rows, take_rows
from hinrec.linalg.matrices import inverse, pruned_with_ties
from hinrec.memo import cached_property
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.scorers import stack_kernels as kernels

_SHORT_COLUMNS = 16
"""If a factor's targets have about so few entries each, it is cheaper to read it by target."""


@dataclass(frozen=True, eq=False)
class SparseProduct:
    """Sparse matrices that lead to the targets. Before each, a query keeps its `beam` largest."""

    factors: Sequence[csr_array]
    beam: int = ALL


class LinearScorer(Scorer):
    """A scorer of the form `encode(queries) @ weights`."""

    @abstractmethod
    def encode(self, queries: Queries) -> Any:
        """A row per query: `Rows` for a `SparseProduct`, or else a dense array."""

    @abstractmethod
    def weights(self) -> SparseProduct | np.ndarray:
        """A product of sparse matrices, or a dense array of targets × factors."""


class SparseWeights:
    """Each distinct factor stands once in one tall matrix, and a product is a route through it."""

    def __init__(
        self,
        parts: dict[int, tuple[LinearScorer, SparseProduct]],
        targets: int,
        retrievers: int,
        depth: int,
    ) -> None:
        self.scorers = [scorer for scorer, _ in parts.values()]
        products = [each for _, each in parts.values()]
        factors: list[csr_array] = []
        self.routes = np.full((len(parts), max((len(p.factors) for p in products), default=1)), -1)
        for route, each in zip(self.routes, products, strict=True):
            heights = [factor.shape[0] for factor in each.factors[1:]]
            if [factor.shape[1] for factor in each.factors] != [*heights, targets]:
                raise ValueError("the factors of a product do not fit together")
            for step, factor in enumerate(each.factors):
                same = (number for number, known in enumerate(factors) if known is factor)
                route[step] = next(same, len(factors))
                factors += [factor] * int(route[step] == len(factors))
        self.places = np.array(list(parts), np.int64)
        self.retrievers = self.places[self.places < retrievers]
        self.lasts = [int(route[route >= 0][-1]) for route in self.routes]
        stand_ins = {}
        for number in dict.fromkeys(self.lasts[: len(self.retrievers)]):
            if (shorter := pruned_with_ties(factors[number], depth)).nnz < factors[number].nnz:
                stand_ins[number] = len(factors)
                factors.append(shorter)
        self.stack = Rows.stacked(factors, targets)
        self.row_sums = kernels.row_sums(self.stack)
        self.bounds = np.cumsum([0, *(factor.shape[0] for factor in factors)])
        self.shifts = (
            self.bounds[[stand_ins.get(n, n) for n in self.lasts]] - self.bounds[self.lasts]
        )
        """For each product, the rows from its last factor to that factor's pruned copy."""
        self.beams = np.array([each.beam for each in products], np.int64)
        self.widths = [each.factors[0].shape[0] for each in products]

    def factor(self, number: int, width: int) -> Rows:
        """One of the factors, which shares the stack's entries."""
        starts = self.stack.starts[self.bounds[number] : self.bounds[number + 1] + 1]
        return self.stack._replace(starts=starts, width=width)

    @cached_property
    def by_target(self) -> tuple[Rows, np.ndarray]:
        """The transposes of the last factors that have short columns, and each product's row."""
        targets, firsts = self.stack.width, {}
        transposes: list[csr_array] = []
        for number in dict.fromkeys(self.lasts):
            factor = self.factor(number, targets)
            if factor.starts[-1] - factor.starts[0] > _SHORT_COLUMNS * targets:
                continue
            found = take_rows(factor, np.arange(len(factor.starts) - 1)).matrix().T.tocsr()
            counts = np.diff(found.indptr).astype(np.int64)
            if counts @ counts <= _SHORT_COLUMNS * found.nnz:
                found.indices += self.bounds[number]
                firsts[number] = len(transposes) * targets
                transposes.append(found)
        rows = np.array([firsts.get(number, -1) for number in self.lasts], np.int64)
        return Rows.stacked(transposes, len(self.stack.starts) - 1), rows

    def encode(self, queries: Queries) -> Rows:
        rows = [scorer.encode(queries) for scorer in self.scorers]
        if [each.width for each in rows] != self.widths:
            raise ValueError("the queries are of another network than the scorers")
        starts = np.array([each.starts for each in rows], np.uint32).reshape(-1, len(queries) + 1)
        columns = np.concatenate([self.stack.columns[:0], *(each.columns for each in rows)])
        values = np.concatenate([self.stack.values[:0], *(each.values for each in rows)])
        return kernels.up_to_last_factor(
            starts, columns, values, self.stack, self.bounds, self.routes, self.beams
        )


class DenseWeights:
    """All the targets' factors stand side by side."""

    def __init__(
        self, parts: dict[int, tuple[LinearScorer, np.ndarray]], targets: int, retrievers: int
    ) -> None:
        self.scorers = [scorer for scorer, _ in parts.values()]
        ranks = [factors.shape[1] for _, factors in parts.values()]
        self.places, self.bounds = np.array(list(parts), np.int64), np.cumsum([0, *ranks])
        self.targets = _side_by_side(targets, [factors for _, factors in parts.values()])
        owners = np.repeat(self.places, ranks)
        self.owners = owners[owners < retrievers]
        self.by_factor = self.targets[:, : len(self.owners)].T.copy()
        owned = self.owners[:, None] == np.arange(retrievers)
        self.sums = owned * self.by_factor.sum(axis=1, keepdims=True)
        self.by_position = np.arange(targets, dtype=np.uint32), self.by_factor

    @cached_property
    def by_length(self) -> tuple[np.ndarray, np.ndarray]:
        """The targets, and their columns of `by_factor`, from the longest to the shortest."""
        shares = self.by_factor * inverse(np.abs(self.by_factor).sum(axis=1, keepdims=True))
        order = np.argsort(-np.abs(shares).sum(axis=0), kind="stable").astype(np.uint32)
        return order, np.ascontiguousarray(self.by_factor[:, order])

    def encode(self, queries: Queries) -> np.ndarray:
        encoded = _side_by_side(len(queries), [each.encode(queries) for each in self.scorers])
        if encoded.shape[1] != self.targets.shape[1]:
            raise ValueError("the queries and the targets have different numbers of factors")
        return encoded


def _side_by_side(height: int, blocks: list[np.ndarray]) -> np.ndarray:
    joined = np.concatenate([np.empty((height, 0)), *blocks], axis=1, dtype=np.float32)
    return np.ascontiguousarray(joined)
