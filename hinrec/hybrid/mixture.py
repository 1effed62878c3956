"""Components as a mixture of distributions over targets: p(i|u) = Σ_j w_j p_j(i|u).

Its weights need only the held-out pairs' own scores, and they hold over all targets. They depend
on how active the source is. The same likelihood gives each component's gain for the task.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec.hybrid.config import HybridConfig
from hinrec.linalg.matrices import inverse
from hinrec.model.queries import Queries
from hinrec.scorers.stack import Stack

_PRIOR_PAIRS = 1.0
"""Each component starts with this many pairs to its name, so that no weight is ever 0."""
_FROM_OTHER_BANDS = 0.03
"""What a pair of another activity band counts for, so that an empty band has weights too."""
_ROUNDS = 25
"""Of expectation-maximisation. The weights have settled by then."""


def bands(queries: Queries, config: HybridConfig) -> np.ndarray:
    """Each query's activity band."""
    lengths = queries.edges(queries.training.target).degrees
    return np.searchsorted(config.activity_bands, lengths, side="right")


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """How likely each component found some held-out pairs."""

    ratios: np.ndarray
    """Pairs × components: p_j(i|u), over what a uniform guess gives."""
    active: np.ndarray
    """Pairs × components: whether it had any scores at all for the pair's source."""
    counts: np.ndarray
    """What each pair counts for. Every source counts for 1."""
    bands: np.ndarray

    @classmethod
    def of(
        cls, stack: Stack, queries: Queries, truth: csr_array, config: HybridConfig
    ) -> Likelihoods:
        most = config.selection.pairs_per_source
        sizes, places = np.diff(truth.indptr)[:, None], np.arange(most)
        spread = places * np.maximum(sizes, most) // most
        wanted = truth.indices[truth.indptr[:-1, None] + spread % sizes].astype(np.int32)
        rows, columns = np.nonzero(places < sizes)
        encoded = stack.encode(queries)
        scales = inverse(stack.totals(encoded))[rows] * truth.shape[1]
        ratios = stack.at(encoded, wanted)[rows, :, columns].clip(min=0) * scales
        return cls(ratios, scales > 0, 1 / np.bincount(rows)[rows], bands(queries, config)[rows])

    @classmethod
    def empty(cls, components: int) -> Likelihoods:
        nothing = np.zeros((0, components))
        return cls(nothing, nothing, np.zeros(0), np.zeros(0, int))

    @classmethod
    def joined(cls, parts: Sequence[Likelihoods]) -> Likelihoods:
        columns = ((each.ratios, each.active, each.counts, each.bands) for each in parts)
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def only(self, components: Sequence[int] | np.ndarray) -> Likelihoods:
        ratios, active = self.ratios[:, components], self.active[:, components]
        return Likelihoods(ratios, active, self.counts, self.bands)

    def weights(self, bands: int) -> np.ndarray:
        """Bands × components. Each band borrows a little from the others."""
        own = self.bands == np.arange(bands)[:, None]
        return self._fitted(np.where(own, 1, _FROM_OTHER_BANDS) * self.counts)[0][:, :-1]

    def bits(self) -> float:
        """How many bits the best mixture saves on a held-out pair, beside a uniform guess."""
        _, likelihoods = self._fitted(self.counts[None])
        return float(np.log2(likelihoods[0]) @ self.counts / max(self.counts.sum(), 1))

    def task_gains(self) -> np.ndarray:
        """The bits that each component saves when it is mixed with the first."""
        alone = self.only([0]).bits()
        together = [self.only([0, other]).bits() for other in range(1, self.ratios.shape[1])]
        return np.maximum(np.array([alone, *together]) - alone, 0)

    def _fitted(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Expectation-maximisation, for each row of `counts`: weights, and each pair's likelihood.

        A uniform guess joins as the last component, and takes the pairs that none predicted.
        """
        ratios, active = (
            np.pad(each.astype(float), ((0, 0), (0, 1)), constant_values=1)
            for each in (self.ratios, self.active)
        )
        size = ratios.shape[1]
        weights = np.full((len(counts), size), 1 / size)
        for _ in range(_ROUNDS):
            earned = weights * (counts / (weights @ ratios.T) @ ratios)
            exposed = counts / (weights @ active.T) @ active
            weights = (earned + _PRIOR_PAIRS) / (exposed + _PRIOR_PAIRS * size)
            weights /= weights.sum(axis=1, keepdims=True)
        return weights, (weights @ ratios.T) / (weights @ active.T)
