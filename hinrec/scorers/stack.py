"""Many scorers evaluated together, so that a query costs a few calls however many they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinrec.linalg.kernels import ALL, Rows
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer, checked_scores
from hinrec.scorers import stack_kernels as kernels
from hinrec.scorers.weights import DenseWeights, LinearScorer, SparseProduct, SparseWeights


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
    """How much of each scorer `Stack.best` reads, so that hubs and large catalogues cost little."""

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
        self.sparse = SparseWeights(sparse, targets, self.retrievers, depth.sparse)
        self.dense = DenseWeights(dense, targets, self.retrievers)

    def encode(self, queries: Queries) -> Encoded:
        others = {
            place: np.nan_to_num(checked_scores(scorer, queries).astype(np.float32), neginf=0)
            for place, scorer in self._others.items()
            if place < self.retrievers
        }
        return Encoded(queries, self.sparse.encode(queries), self.dense.encode(queries), others)

    def totals(self, encoded: Encoded) -> np.ndarray:
        """Queries × retrievers: the scores, summed over all targets, without negative weights."""
        dense, sparse = self.dense, self.sparse
        totals = encoded.dense[:, : len(dense.owners)] @ dense.sums
        kernels.fill_totals(encoded.sparse, sparse.row_sums, sparse.retrievers, totals)
        for place, scores in encoded.others.items():
            totals[:, place] = scores.clip(min=0).sum(axis=1)
        return totals

    def mixed(self, encoded: Encoded, scales: np.ndarray) -> np.ndarray:
        """Queries × targets: the scores' sum, given float32 scales in the shape of `totals`."""
        mixed, sparse = self._dense_part(encoded, scales, self.dense.by_factor), self.sparse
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
        dense, sparse, seen = self.dense, self.sparse, encoded.queries.seen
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
        dense, sparse, wanted = self.dense, self.sparse, np.maximum(candidates, 0, dtype=np.int32)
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
        owners = self.dense.owners
        part = (encoded.dense[:, : len(owners)] * scales[:, owners]) @ by_factor
        for place, scores in encoded.others.items():
            part += scales[:, place, None] * scores.clip(min=0)
        return part
