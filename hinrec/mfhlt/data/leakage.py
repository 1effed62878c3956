"""Finding features that were computed from the ratings, such as a site's average stars.

Such a feature holds the ratings that are to be predicted. It gives itself away by knowing their
noise: an honest feature can at best tell a node's true mean rating, so the observed means must
still scatter around its predictions by their sampling error. If they scatter less, the feature has
seen them. This is the lower tail of the F test of a nested analysis of variance, and it holds for
any form of the feature: a number on any scale, bands, a category or a neighbour.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
lazy from scipy.linalg import pinvh
lazy from scipy.special import fdtr

from hinrec.linalg.matrices import stochastic
from hinrec.mfhlt.config import LeakageConfig

_LEADING_NUMBER = r"^\W{0,3}(\d+(?:\.\d+)?)"


@dataclass(frozen=True, eq=False)
class MeanRatings:
    """The mean rating of each user of a site, or of each of its items."""

    means: np.ndarray
    counts: np.ndarray
    sampling_variances: np.ndarray
    """Of each mean, times its count."""
    degrees_of_freedom: int
    """Of the pooled variance within nodes."""
    spread: float
    """The standard deviation of all ratings."""

    @classmethod
    def of(cls, ratings: csr_array) -> Self:
        """From a matrix with a row per node."""
        counts = np.diff(ratings.indptr)
        means = ratings.sum(axis=1) / np.maximum(counts, 1)
        freedom = ratings.nnz - np.count_nonzero(counts)
        within = np.square(ratings.data - np.repeat(means, counts)).sum() / max(freedom, 1)
        # The finite population correction: what all nodes rated adds no scatter between them.
        shared = np.bincount(ratings.indices, minlength=ratings.shape[1]) / np.count_nonzero(counts)
        rated = csr_array((np.ones(ratings.nnz), ratings.indices, ratings.indptr), ratings.shape)
        variances = within * (1 - rated @ shared / np.maximum(counts, 1))
        return cls(means, counts, variances, int(freedom), float(ratings.data.std()))

    def known_to(self, words: csr_array, config: LeakageConfig, linear: bool) -> bool:
        """Whether a feature, as nodes × words, tells the means better than their noise allows.

        Unless it is `linear`, what counts is which words a node has, and their shares.
        """
        commonest = np.argsort(-np.bincount(words.indices, minlength=words.shape[1]), kind="stable")
        design = words[:, commonest[: config.words]]
        described = np.diff(design.indptr) > 0
        if not linear:
            weighted = np.diff(design.indptr).max(initial=0) > 1 and np.ptp(design.data) > 0
            design = hstack([design.sign(), stochastic(design)]) if weighted else design.sign()
        design = hstack([design, np.ones((len(described), 1))], format="csr", dtype=float)
        groups = (
            np.flatnonzero(among & (self.counts > 0) & (self.counts <= most))
            for among in (described, True)
            for most in (*config.rating_counts, np.inf)
        )
        distinct = {nodes.tobytes(): nodes for nodes in groups if len(nodes) > 2}.values()
        samples = (nodes[:: -(-len(nodes) // config.nodes)] for nodes in distinct)
        return any(self._scatters_too_little(design[nodes], nodes, config) for nodes in samples)

    def tracked_by(self, values: np.ndarray, config: LeakageConfig) -> bool:
        """Whether a number per node follows the means.

        It catches a rounded average of many ratings, in which rounding hides the noise.
        """
        both = np.isfinite(values) & (self.counts > 0)
        if both.sum() < 3:
            return False
        values, means = values[both], self.means[both]
        (variance, covariance), (_, other) = np.cov(values, means, aweights=self.counts[both])
        on_scale = abs(values - means).mean() < self.spread
        least = config.correlation_on_scale if on_scale else config.correlation
        return bool(covariance > least * np.sqrt(variance * other) > 0)

    def _scatters_too_little(
        self, design: csr_array, nodes: np.ndarray, config: LeakageConfig
    ) -> bool:
        means, counts = self.means[nodes], self.counts[nodes]
        means = means - np.average(means, weights=counts)
        weighted = design.T * counts
        inverse, rank = pinvh((weighted @ design).toarray(), rtol=1e-9, return_rank=True)
        errors, freedom = means - design @ (inverse @ (weighted @ means)), len(nodes) - rank
        # A group whose means are all alike to begin with proves nothing.
        expected = min(self.sampling_variances[nodes].mean(), counts @ means**2 / (len(nodes) - 1))
        if freedom < 1 or expected < 1e-9 * self.spread**2 or not expected:
            return False
        ratio = counts @ errors**2 / freedom / expected
        chance = fdtr(freedom, self.degrees_of_freedom, ratio)
        return bool(ratio < config.max_variance_ratio and chance < config.significance)


def named_numbers(words: csr_array, names: np.ndarray) -> np.ndarray:
    """For each node, the number that its one word begins with, as in "3.5–4" or "4 stars"."""
    numbers = pd.Series(names, dtype="str").str.extract(_LEADING_NUMBER)[0]
    values = words.sign() @ pd.to_numeric(numbers, errors="coerce").to_numpy(float)
    return np.where(np.diff(words.indptr) == 1, values, np.nan)
