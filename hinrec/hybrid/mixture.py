"""Components as a mixture of distributions over targets: p(i|u) = Σ_j w_j p_j(i|u).

Its weights need only the held-out pairs' own scores, and they hold over all targets. They depend
on how active the source is. The same likelihood gives a gain that knows the task.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec.components.panel import Panel
from hinrec.linalg.matrices import inverse

ACTIVITY_BANDS = np.array([1, 2, 8, 24, 64])
"""The history sizes at which the weights change."""
PAIRS_PER_SOURCE = 12
_PRIOR_PAIRS = 1.0
_FROM_OTHER_BANDS = 0.03
_ROUNDS = 25


def bands(activity: np.ndarray) -> np.ndarray:
    return np.searchsorted(ACTIVITY_BANDS, activity, side="right")


@dataclass(frozen=True, eq=False)
class Evidence:
    """What each component made of some held-out pairs."""

    chances: np.ndarray
    """Pairs × components: p_j(i|u), over what a uniform guess gives."""
    spoke: np.ndarray
    """Pairs × components: whether it had any scores at all for the pair's source."""
    counts: np.ndarray
    """What each pair counts for. Every source counts for 1."""
    bands: np.ndarray

    @classmethod
    def of(
        cls, panel: Panel, sources: np.ndarray, truth: csr_array, activity: np.ndarray
    ) -> Evidence:
        sizes, places = np.diff(truth.indptr)[:, None], np.arange(PAIRS_PER_SOURCE)
        spread = places * np.maximum(sizes, PAIRS_PER_SOURCE) // PAIRS_PER_SOURCE
        wanted = truth.indices[truth.indptr[:-1, None] + spread % sizes].astype(np.int32)
        rows, columns = np.nonzero(places < sizes)
        vectors = panel.vectors(sources)
        scales = inverse(panel.totals(vectors))[rows] * truth.shape[1]
        chances = panel.at(vectors, wanted)[rows, :, columns] * scales
        return cls(chances, scales > 0, 1 / np.bincount(rows)[rows], bands(activity[sources])[rows])

    @classmethod
    def empty(cls, components: int) -> Evidence:
        return cls(
            np.zeros((0, components)), np.zeros((0, components)), np.zeros(0), np.zeros(0, int)
        )

    @classmethod
    def joined(cls, parts: Sequence[Evidence]) -> Evidence:
        columns = ((each.chances, each.spoke, each.counts, each.bands) for each in parts)
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def only(self, components: Sequence[int] | np.ndarray) -> Evidence:
        chances, spoke = self.chances[:, components], self.spoke[:, components]
        return Evidence(chances, spoke, self.counts, self.bands)

    def weights(self) -> np.ndarray:
        """Bands × components. Each band leans a little on the others."""
        own = self.bands == np.arange(len(ACTIVITY_BANDS) + 1)[:, None]
        return self._fitted(np.where(own, 1, _FROM_OTHER_BANDS) * self.counts)[0][:, :-1]

    def bits(self) -> float:
        """How many bits the best mixture saves on a held-out pair, beside a uniform guess."""
        _, likelihoods = self._fitted(self.counts[None])
        return float(np.log2(likelihoods[0]) @ self.counts / max(self.counts.sum(), 1))

    def task_gains(self) -> np.ndarray:
        """The bits that each component saves when it is mixed with the first."""
        alone = self.only([0]).bits()
        together = [self.only([0, other]).bits() for other in range(1, self.chances.shape[1])]
        return np.maximum(np.array([alone, *together]) - alone, 0)

    def _fitted(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Expectation-maximisation, for each row of `counts`: weights, and each pair's likelihood.

        A uniform guess joins as the last component, and takes the pairs that nothing foresaw.
        """
        chances, spoke = (
            np.pad(each.astype(float), ((0, 0), (0, 1)), constant_values=1)
            for each in (self.chances, self.spoke)
        )
        size = chances.shape[1]
        weights = np.full((len(counts), size), 1 / size)
        for _ in range(_ROUNDS):
            earned = weights * (counts / (weights @ chances.T) @ chances)
            exposed = counts / (weights @ spoke.T) @ spoke
            weights = (earned + _PRIOR_PAIRS) / (exposed + _PRIOR_PAIRS * size)
            weights /= weights.sum(axis=1, keepdims=True)
        return weights, (weights @ chances.T) / (weights @ spoke.T)
