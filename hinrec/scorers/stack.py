"""Many scorers evaluated together, so that a query costs a few calls however many they are."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hinrec.linalg.kernels import ALL, Rows
from hinrec.linalg.matrices import inverse, pruned_with_ties
from hinrec.memo import cached_property
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer, checked_scores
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


class Encoded(NamedTuple):
    """A batch of queries, one step short of their scores."""

    queries: Queries
    sparse: Rows
    """For each sparse product in turn, a row per query, to be multiplied by its last factor."""
    dense: np.ndarray
    """Queries × the factors of all the dense scorers, side by side."""
    others: dict[int, np.ndarray]
    """The scores of each retrieving scorer that is not linear, by its place."""


class Depth(NamedTuple):
    """How much of each scorer `Stack.best` reads. It then costs the same on any catalogue."""

    sparse: int = ALL
    """The largest entries of a row of a last factor, with all that tie with them."""
    dense: int = ALL
    """The targets with the longest dense factors, beyond as many as are seen or asked for."""


WHOLE = Depth()


class Stack:
    """Scores in two steps, so that the first is shared: `encode`, then any other method.

    Only the first `retrievers` scorers (by default all) take part in `totals` and `mixed`. There,
    the negative scores of one that is not linear count as 0.
    """

    def __init__(
        self,
        scorers: Sequence[Scorer],
        targets: int,
        retrievers: int | None = None,
        depth: Depth = WHOLE,
    ):
        self.size, self.targets, self.depth = len(scorers), targets, depth
        self.retrievers = len(scorers) if retrievers is None else retrievers
        sparse, dense, self._others = {}, {}, {}
        for place, scorer in enumerate(scorers):
            if not isinstance(scorer, LinearScorer):
                self._others[place] = scorer
            elif isinstance(weights := scorer.weights(), SparseProduct):
                sparse[place] = scorer, weights
            else:
                dense[place] = scorer, weights
        self._sparse = _Sparse(sparse, targets, self.retrievers, depth.sparse)
        self._dense = _Dense(dense, targets, self.retrievers)

    def encode(self, queries: Queries) -> Encoded:
        others = {
            place: np.nan_to_num(checked_scores(scorer, queries).astype(np.float32), neginf=0)
            for place, scorer in self._others.items()
            if place < self.retrievers
        }
        return Encoded(queries, self._sparse.encode(queries), self._dense.encode(queries), others)

    def totals(self, encoded: Encoded) -> np.ndarray:
        """Queries × retrievers: the scores, summed over all targets, without negative weights."""
        dense, sparse = self._dense, self._sparse
        totals = encoded.dense[:, : len(dense.owners)] @ dense.sums
        kernels.fill_totals(encoded.sparse, sparse.row_sums, sparse.retrievers, totals)
        for place, scores in encoded.others.items():
            totals[:, place] = scores.clip(min=0).sum(axis=1)
        return totals

    def mixed(self, encoded: Encoded, scales: np.ndarray) -> np.ndarray:
        """Queries × targets: the scores' sum, given float32 scales in the shape of `totals`."""
        mixed, sparse = self._dense_part(encoded, scales, self._dense.by_factor), self._sparse
        unpruned, own = np.zeros_like(sparse.retrievers), scales.take(sparse.retrievers, axis=1)
        kernels.add_products(encoded.sparse, sparse.stack, unpruned, own, 0, mixed)
        return mixed

    def best(
        self,
        encoded: Encoded,
        scales: np.ndarray,
        groups: np.ndarray,
        quotas: Sequence[int],
        exact: bool = False,
    ) -> np.ndarray:
        """Each query's unseen targets with the highest `mixed` scores, in order of position.

        Here `scales` has a column for every scorer, so a sparse one that does not retrieve can add
        to the scores too. `groups` is a uint8 for each target, or a row of them for each query.
        Group g gets `quotas[g - 1]` places, and group 0 none. A short row ends in -1.
        Unless `exact`, it reads no further than the stack's `depth`.
        """
        dense, sparse, seen = self._dense, self._sparse, encoded.queries.seen
        groups, size = np.atleast_2d(groups), min(sum(quotas), self.targets)
        if groups.shape[1] != self.targets or len(groups) not in (1, len(scales)):
            raise ValueError("the groups do not fit the queries and the targets")
        if exact or encoded.others or self.depth.dense + size >= self.targets:
            (head, by_factor), sizes = dense.by_position, np.full(len(scales), self.targets)
        else:
            sizes = np.minimum(seen.degrees + np.int64(self.depth.dense + size), self.targets)
            head, by_factor = dense.by_length
            by_factor = by_factor[:, : sizes.max(initial=0)]
        found = np.full((len(scales), size), -1, np.int32)
        kernels.fill_best(
            encoded.sparse,
            sparse.stack,
            sparse.shifts * (not exact),
            scales.take(sparse.places, axis=1),
            head,
            self._dense_part(encoded, scales, by_factor),
            sizes,
            seen.indptr,
            seen.indices,
            groups,
            np.array(quotas),
            found,
        )
        found.view(np.uint32).sort(axis=1)
        return found

    def at(self, encoded: Encoded, candidates: np.ndarray) -> np.ndarray:
        """Queries × scorers × each query's own row of candidates. Those of -1 score 0."""
        if len(candidates) != len(encoded.dense) or candidates.max(initial=-1) >= self.targets:
            raise ValueError("the candidates do not fit the queries and the targets")
        dense, sparse, wanted = self._dense, self._sparse, np.maximum(candidates, 0, dtype=np.int32)
        scores = np.empty((len(wanted), self.size, wanted.shape[1]), np.float32)
        kernels.fill_products(
            encoded.sparse,
            sparse.stack,
            *sparse.by_target,
            wanted.view(np.uint32),
            sparse.places,
            scores,
        )
        kernels.fill_dense_dots(
            encoded.dense, dense.targets, dense.bounds, wanted, dense.places, scores
        )
        for place, scorer in self._others.items():
            if place in encoded.others:
                scores[:, place] = np.take_along_axis(encoded.others[place], wanted, axis=1)
            else:
                scores[:, place] = np.nan_to_num(scorer.score_candidates(encoded.queries, wanted))
        if candidates.min(initial=0) < 0:
            scores *= (candidates >= 0)[:, None]
        return scores

    def _dense_part(
        self, encoded: Encoded, scales: np.ndarray, by_factor: np.ndarray
    ) -> np.ndarray:
        """What the retrievers that are not sparse products add to the mixture."""
        owners = self._dense.owners
        part = (encoded.dense[:, : len(owners)] * scales[:, owners]) @ by_factor
        for place, scores in encoded.others.items():
            part += scales[:, place, None] * scores.clip(min=0)
        return part


class _Sparse:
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
            own = slice(factor.starts[0], factor.starts[-1])
            if own.stop - own.start > _SHORT_COLUMNS * targets:
                continue
            counts = np.bincount(factor.columns[own], minlength=targets)
            if counts @ counts <= _SHORT_COLUMNS * counts.sum():
                starts = factor.starts - factor.starts[0]
                found = (
                    Rows(starts, factor.columns[own], factor.values[own], targets)
                    .matrix()
                    .T.tocsr()
                )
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


class _Dense:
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
