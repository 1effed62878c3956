"""Popularity among sources that are alike in their other relations."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import hstack

from hinrec.linalg.kernels import dense_product
from hinrec.linalg.matrices import half_precision, scaled
from hinrec.linalg.svd import leading
from hinrec.memo import cached_property
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.scorers import encodings
from hinrec.scorers.citations import Citation, Pair, listing
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import SegmentPopularityConfig


class _Projection(NamedTuple):
    axes: list[np.ndarray]
    """For each path, its end nodes × factors."""
    centre: np.ndarray
    spread: np.ndarray
    known: np.ndarray
    """Every source of the training data, encoded."""


class SegmentPopularity(Component):
    """s(u, i) = popularity(i) (1 + t_u · m_i), for soft segments t and their mean m on i.

    The segments are the leading singular vectors of the sources' other relations, such as friends
    and other sites. It learns so little per target that it works where histories are very short.
    """

    config: SegmentPopularityConfig = SegmentPopularityConfig()
    axes: list[np.ndarray] = learned()

    kind = "segment-popularity"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        sides = tuple(search.training.source_sides)
        return [cls(sides, search.config.segment_popularity)] if sides else []

    @property
    def name(self) -> str:
        return f"{self.kind} by " + listing(list(dict.fromkeys(path.end for path in self.paths)))

    def learn(self) -> dict[str, Any]:
        """The first singular vector only measures degree, and is left out."""
        blocks = [self.training.links(step) for step in self.paths]
        rows = (np.sum([np.diff(block.indptr) for block in blocks], axis=0) + 1.0) ** -0.5
        joined = hstack(
            [scaled(b, rows, (b.sum(axis=0) + 1) ** -0.5) for b in blocks], format="csr"
        )
        _, axes = leading(joined, self.config.factors + 1, self.training.seed, passes=6)
        widths = np.cumsum([block.shape[1] for block in blocks])
        return {"axes": np.split(half_precision(axes[:, 1:]), widths[:-1])}

    def relearn(self, change: Change) -> dict[str, Any]:
        pairs = zip(self.paths, self.axes, strict=True)
        return {"axes": [change.rows(step.end, axes) for step, axes in pairs]}

    def encode(self, queries: Queries) -> np.ndarray:
        axes, centre, spread, known = self._projection
        if not len(queries.changed):
            return known.take(queries.sources, axis=0)
        return self._segments((self._projected(queries, axes) - centre) / spread)

    def weights(self) -> np.ndarray:
        training, config = self.training, self.config
        weights = training.source_weights(config.activity_discount)
        sums = training.history.T @ (self._projection.known * weights[:, None])
        popularity = sums[:, :1]
        means = _shortened(sums[:, 1:] / (popularity + config.damping), 0.99 / config.max_norm)
        return np.hstack([popularity, means * popularity])

    def cite(self, pair: Pair) -> Citation:
        count = self.training.popularity[pair.target]
        return (
            f"It is in {count:,} of the histories, weighted by likeness to {pair.source_name}",
            (),
        )

    @cached_property
    def _projection(self) -> _Projection:
        training = self.training
        axes = [
            (own * (training.links(step).sum(axis=0)[:, None] + 1) ** -0.5).astype(np.float32)
            for step, own in zip(self.paths, self.axes, strict=True)
        ]
        projected = self._projected(Queries.everyone(training), axes)
        weights = training.source_weights(self.config.activity_discount)
        shares = weights * training.activity / max(training.history.nnz, 1)
        centre = shares @ projected
        spread = np.sqrt(shares @ (projected - centre) ** 2) + 1e-6
        return _Projection(axes, centre, spread, self._segments((projected - centre) / spread))

    def _segments(self, standard: np.ndarray) -> np.ndarray:
        encoded = np.ones((len(standard), 1 + standard.shape[1]), np.float32)
        encoded[:, 1:] = _shortened(standard, self.config.max_norm)
        return encoded

    def _projected(self, queries: Queries, axes: list[np.ndarray]) -> np.ndarray:
        sums, degrees = (
            np.zeros((len(queries), axes[0].shape[1]), np.float32),
            np.ones(len(queries)),
        )
        for step, own in zip(self.paths, axes, strict=True):
            dense_product(encodings.ones(queries, step), own, sums)
            degrees += queries.edges(step).degrees
        return sums / np.sqrt(degrees)[:, None]


def _shortened(vectors: np.ndarray, length: float) -> np.ndarray:
    """No longer than `length`."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)) / length, 1)[:, None]
