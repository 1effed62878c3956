"""PLSI for one word-like feature (section 5.1): φ by EM, θ by projected gradient on the simplex.

θ is nodes × topics and φ is words × topics. The priors α and β are pseudo-counts, as in the
paper's updates. A node without words has a θ of zeros.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from hinrec.linalg.svd import main_directions
from hinrec.mfhlt.kernels.ridge import dots

_HALVINGS = 8
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Pull:
    """What the ratings want of θ: the cost ½ |wanted_i − f_i θ_i A|² of each node i."""

    wanted: np.ndarray
    weights: np.ndarray
    transform: np.ndarray

    def misses(self, theta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.wanted[rows] - self.weights[rows, None] * (theta @ self.transform)


@dataclass(frozen=True, eq=False)
class Corpus:
    counts: csr_array
    alpha: float
    beta: float

    @property
    def described(self) -> np.ndarray:
        """The nodes that have words."""
        return np.flatnonzero(np.diff(self.counts.indptr))

    def start(self, topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Topics that lean toward the main directions of the data.

        From there EM needs far fewer steps than from noise, and ends in better optima.
        """
        random = np.random.default_rng(seed)
        places = main_directions(self.counts, topics, random)
        places /= np.linalg.norm(places, axis=1, keepdims=True) + _TINY
        theta = np.exp(4 * places @ _centres(places, topics, random).T)
        theta = _shares(theta * (np.diff(self.counts.indptr) > 0)[:, None], axis=1)
        return theta, self.phi(self.counts.T @ theta)

    def fit(self, theta: np.ndarray, phi: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """EM on the words alone."""
        for _ in range(steps):
            by_node, by_word = self.assign(theta, phi)
            theta, phi = _shares(by_node, axis=1), self.phi(by_word)
        return theta, phi

    def fold_in(self, phi: np.ndarray, steps: int = 30) -> np.ndarray:
        """θ for these nodes under topics that stay as they are."""
        theta = np.ones((self.counts.shape[0], phi.shape[1]), dtype=np.float32)
        for _ in range(steps):
            theta = _shares(self.assign(theta, phi)[0], axis=1)
        return theta

    def assign(self, theta: np.ndarray, phi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The E step, p(z) ∝ θ φ, summed by node (with α added) and by word."""
        starts, words = (
            a.astype(np.int32, copy=False) for a in (self.counts.indptr, self.counts.indices)
        )
        by_node, by_word = _assign(starts, words, self.counts.data, theta, phi)
        return by_node * theta + np.float32(self.alpha) * (np.diff(starts) > 0)[
            :, None
        ], by_word * phi

    def phi(self, by_word: np.ndarray) -> np.ndarray:
        return _shares(by_word + np.float32(self.beta), axis=0)

    def log_posterior(self, theta: np.ndarray, phi: np.ndarray) -> float:
        from scipy.special import xlogy

        entries = self.counts.tocoo()
        words = xlogy(entries.data, dots(theta, phi, entries.row, entries.col))
        terms = words, xlogy(self.alpha, theta[self.described]), xlogy(self.beta, phi)
        return float(sum(term.sum(dtype=np.float64) for term in terms))


def gradient(theta: np.ndarray, assigned: np.ndarray, pull: Pull, rows: np.ndarray) -> np.ndarray:
    """∂L/∂θ = (α + Σ p(z)) / θ + f Aᵀ(wanted − f A θ), for these rows."""
    toward = pull.misses(theta, rows) @ pull.transform.T
    return assigned / theta + pull.weights[rows, None] * toward


def ascend(theta: np.ndarray, assigned: np.ndarray, pull: Pull, rows: np.ndarray) -> np.ndarray:
    """One step of scaled gradient projection (Bertsekas), halved for each row until it gains.

    The scaling makes the step EM's own where there is no pull.
    """

    def gain(own: np.ndarray, rows: np.ndarray) -> np.ndarray:
        words = (assigned[rows] * np.log(np.maximum(own, _TINY))).sum(axis=1)
        return words - (pull.misses(own, rows) ** 2).sum(axis=1) / 2

    now = theta[rows]
    slope = gradient(now, assigned[rows], pull, rows)
    stiffness = pull.weights[rows, None] ** 2 * (pull.transform**2).sum(axis=1)
    scale = 1 / (assigned[rows].sum(axis=1, keepdims=True) / now + stiffness)
    step = scale * (slope - np.average(slope, axis=1, weights=scale, keepdims=True))
    theta, before = theta.copy(), gain(now, rows)
    for _ in range(_HALVINGS):
        tried = now + step
        better = (tried > 0).all(axis=1) & (gain(tried, rows) >= before)
        theta[rows[better]] = _shares(tried[better], axis=1)
        rows, now, step, before = (each[~better] for each in (rows, now, step / 2, before))
    return theta


def _shares(amounts: np.ndarray, axis: int) -> np.ndarray:
    totals = amounts.sum(axis=axis, keepdims=True, dtype=np.float64).astype(np.float32)
    return np.ascontiguousarray(amounts / np.maximum(totals, _TINY), dtype=np.float32)


def _centres(places: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Rows of unit length that lie far apart, drawn as in k-means++."""
    distances, chosen = (places**2).sum(axis=1).astype(float), []
    for _ in range(count):
        odds = np.maximum(distances, 1e-6) ** 2
        chosen.append(places[random.choice(len(places), p=odds / odds.sum())])
        distances = np.minimum(distances, 1 - places @ chosen[-1])
    return np.array(chosen)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _assign(
    starts: np.ndarray, words: np.ndarray, counts: np.ndarray, theta: np.ndarray, phi: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    by_node, by_word = np.zeros(theta.shape, np.float32), np.zeros(phi.shape, np.float32)
    for node in range(len(theta)):
        for entry in range(starts[node], starts[node + 1]):
            word, chance = np.uint32(words[entry]), np.float32(1e-20)
            for topic in range(phi.shape[1]):
                chance += theta[node, topic] * phi[word, topic]
            share = counts[entry] / chance
            for topic in range(phi.shape[1]):
                by_node[node, topic] += share * phi[word, topic]
            for topic in range(phi.shape[1]):
                by_word[word, topic] += share * theta[node, topic]
    return by_node, by_word
