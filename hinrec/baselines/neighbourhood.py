"""Neighbourhood baselines: item kNN, user kNN and RP3beta."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec import compute
from hinrec.baselines.base import Baseline, Range
from hinrec.linalg import kernels
from hinrec.linalg.matrices import inverse, pruned, stochastic
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training

_NEIGHBOURS = Range(5, 1000)
_SHRINKAGE = Range(0.1, 1000.0)


class ItemKnnBaseline(Baseline):
    """Item kNN with the asymmetric cosine (Aiolli, 2013) and shrinkage.

    An item i adds |i ∩ j| / (|i|^a |j|^(1 - a) + shrinkage) to j, if i is among j's nearest.
    """

    neighbours: int = 200
    shrinkage: float = 10.0
    asymmetry: float = 0.5
    """The exponent a. One half gives the cosine."""
    weights: csr_array = learned()

    title = "item kNN"
    space = frozendict(
        neighbours=_NEIGHBOURS, shrinkage=_SHRINKAGE, asymmetry=Range(0.0, 1.0, False)
    )

    def fit(self, training: Training) -> Self:
        sizes, history = training.popularity.astype(float), training.history
        norms = sizes ** (1 - self.asymmetry), sizes**self.asymmetry, self.shrinkage
        return replace(
            self, weights=_item_weights(history, history, norms, self.neighbours).T.tocsr()
        )

    def personal_scores(self, queries: Queries) -> np.ndarray:
        return (queries.history @ self.weights).toarray()


class Rp3BetaBaseline(Baseline):
    """A three-step random walk, divided by the target's popularity^β (Paudel and others, 2016)."""

    neighbours: int = 200
    alpha: float = 0.7
    """The exponent of each step's probability."""
    beta: float = 0.3
    weights: csr_array = learned()

    title = "RP3beta"
    space = frozendict(
        neighbours=_NEIGHBOURS, alpha=Range(0.2, 1.5, False), beta=Range(0.0, 1.0, False)
    )

    def fit(self, training: Training) -> Self:
        sizes, history = training.popularity.astype(float), training.history
        to_targets = stochastic(history).power(self.alpha)
        norms = sizes**self.alpha, sizes**self.beta, 0.0
        return replace(self, weights=_item_weights(history, to_targets, norms, self.neighbours))

    def personal_scores(self, queries: Queries) -> np.ndarray:
        return (queries.history @ self.weights).toarray()


class UserKnnBaseline(Baseline):
    """User kNN: the histories of the most similar sources, weighted by a power of their cosine."""

    neighbours: int = 100
    shrinkage: float = 1.0
    exponent: float = 1.0
    """Above one, close neighbours count for more (Aiolli, 2013)."""

    title = "user kNN"
    space = frozendict(neighbours=_NEIGHBOURS, shrinkage=_SHRINKAGE, exponent=Range(0.5, 4.0))

    def fit(self, training: Training) -> Self:
        return self

    def personal_scores(self, queries: Queries) -> np.ndarray:
        training, own = queries.training, queries.history
        shared = (own @ training.links(training.target.reversed)).toarray()
        norms = np.sqrt(np.outer(np.diff(own.indptr), training.activity))
        cosines = (shared * inverse(norms + self.shrinkage)).astype(np.float32)
        known = np.flatnonzero(queries.sources >= 0)
        cosines[known, queries.sources[known]] = 0
        nearest = kernels.largest(cosines, self.neighbours).matrix().power(self.exponent)
        return (nearest @ training.history).toarray()


type _Norms = tuple[np.ndarray, np.ndarray, float]
"""Entry (i, j) is divided by the first array's i times the second's j, plus the number."""


def _item_weights(left: csr_array, right: csr_array, norms: _Norms, k: int) -> csr_array:
    """Targets × targets: `left.T @ right`, normalised, and cut to the k largest of each row."""
    left = left.T.tocsr()
    blocks = compute.row_blocks(left.shape[0], 8 * right.shape[1], most=512)
    rows = compute.map_blocks(_nearest, (left, right, norms, k), blocks)
    return vstack(list(rows), format="csr")


def _nearest(shared: tuple[csr_array, csr_array, _Norms, int], block: slice) -> csr_array:
    left, right, (of_rows, of_columns, shrinkage), k = shared
    products = left[block] @ right
    rows = np.repeat(np.arange(block.start, block.stop), np.diff(products.indptr))
    products.data /= of_rows[rows] * of_columns[products.indices] + shrinkage
    products.data[rows == products.indices] = 0
    products.eliminate_zeros()
    return pruned(products, k)
