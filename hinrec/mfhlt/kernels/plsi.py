"""PLSI (Hofmann, 1999) for one feature, as in section 5.1: φ by EM, θ by projected gradient.

θ is nodes × topics and φ is words × topics. The priors α and β are pseudo-counts, as in the
paper's updates. A node without words has a θ of zeros.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.special import xlogy

from hinrec.jit import njit
from hinrec.linalg.svd import main_directions
from hinrec.mfhlt.kernels.checks import check_csr
from hinrec.mfhlt.kernels.ridge import dots

_HALVINGS = 8
"""A step that still gains nothing at 1/256 of its length is not taken."""
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class RatingTerm:
    """The part of the objective that ties θ to the ratings: ½ |target_i − f_i θ_i A|² per node."""

    targets: np.ndarray
    weights: np.ndarray
    transform: np.ndarray

    def errors(self, theta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.targets[rows] - self.weights[rows, None] * (theta @ self.transform)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Nodes × words, with the pseudo-counts of θ and of φ."""

    counts: csr_array
    alpha: float
    beta: float

    @property
    def described(self) -> np.ndarray:
        """The nodes that have words."""
        return np.flatnonzero(np.diff(self.counts.indptr))

    def start(self, topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """θ and φ from a spectral clustering of the nodes.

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

    def fold_in(self, theta: np.ndarray, phi: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """θ after each node's number of EM `steps`, with φ fixed."""
        return _fold_in(*self._arrays, np.array(theta, np.float32), phi, self.alpha, steps)

    def assign(self, theta: np.ndarray, phi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The E step, p(z) ∝ θ φ, summed by node (with α added) and by word."""
        by_node, by_word = _assign(*self._arrays, theta, phi)
        prior = np.float32(self.alpha) * (np.diff(self.counts.indptr) > 0)
        return by_node * theta + prior[:, None], by_word * phi

    def phi(self, by_word: np.ndarray) -> np.ndarray:
        return _shares(by_word + np.float32(self.beta), axis=0)

    def log_posterior(self, theta: np.ndarray, phi: np.ndarray) -> float:
        entries = self.counts.tocoo()
        words = xlogy(entries.data, dots(theta, phi, entries.row, entries.col))
        terms = words, xlogy(self.alpha, theta[self.described]), xlogy(self.beta, phi)
        return float(sum(term.sum(dtype=np.float64) for term in terms))

    @property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        indptr, words = (np.asarray(a, np.int32) for a in (self.counts.indptr, self.counts.indices))
        return indptr, words, self.counts.data


def gradient(
    theta: np.ndarray, assigned: np.ndarray, term: RatingTerm, rows: np.ndarray
) -> np.ndarray:
    """∂L/∂θ = (α + Σ p(z)) / θ + f Aᵀ(targets − f A θ), for these rows."""
    toward = term.errors(theta, rows) @ term.transform.T
    return assigned / theta + term.weights[rows, None] * toward


def ascend(
    theta: np.ndarray, assigned: np.ndarray, term: RatingTerm, rows: np.ndarray
) -> np.ndarray:
    """One step of scaled gradient projection (Bertsekas), halved for each row until it gains.

    The scaling makes the step EM's own where there are no ratings.
    """

    def gain(own: np.ndarray, rows: np.ndarray) -> np.ndarray:
        words = (assigned[rows] * np.log(np.maximum(own, _TINY))).sum(axis=1)
        return words - (term.errors(own, rows) ** 2).sum(axis=1) / 2

    now = theta[rows]
    slope = gradient(now, assigned[rows], term, rows)
    stiffness = term.weights[rows, None] ** 2 * (term.transform**2).sum(axis=1)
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
    indptr: np.ndarray, words: np.ndarray, counts: np.ndarray, theta: np.ndarray, phi: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    _check(indptr, words, counts, theta, phi)
    by_node, by_word = np.zeros(theta.shape, np.float32), np.zeros(phi.shape, np.float32)
    for node in range(len(theta)):
        for entry in range(indptr[node], indptr[node + 1]):
            word = np.uint32(words[entry])
            share = counts[entry] / _probability(theta, node, phi, word)
            for topic in range(phi.shape[1]):
                by_node[node, topic] += share * phi[word, topic]
            for topic in range(phi.shape[1]):
                by_word[word, topic] += share * theta[node, topic]
    return by_node, by_word


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _fold_in(
    indptr: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    phi: np.ndarray,
    alpha: float,
    steps: np.ndarray,
) -> np.ndarray:
    _check(indptr, words, counts, theta, phi)
    if len(steps) != len(theta):
        raise ValueError("each node needs a number of steps")
    sums = np.empty(phi.shape[1], np.float32)
    for node in range(len(theta)):
        prior = alpha * (indptr[node + 1] > indptr[node])
        for _ in range(steps[node]):
            sums[:], total = 0, _TINY
            for entry in range(indptr[node], indptr[node + 1]):
                word = np.uint32(words[entry])
                share = counts[entry] / _probability(theta, node, phi, word)
                for topic in range(len(sums)):
                    sums[topic] += share * phi[word, topic]
            for topic in range(len(sums)):
                sums[topic] = sums[topic] * theta[node, topic] + prior
                total += sums[topic]
            for topic in range(len(sums)):
                theta[node, topic] = sums[topic] / total
    return theta


@njit(inline="always")
def _probability(theta: np.ndarray, node: int, phi: np.ndarray, word: np.uint32) -> np.float32:
    total = np.float32(1e-20)
    for topic in range(phi.shape[1]):
        total += theta[node, topic] * phi[word, topic]
    return total


@njit(nogil=True, cache=True)
def _check(
    indptr: np.ndarray, words: np.ndarray, counts: np.ndarray, theta: np.ndarray, phi: np.ndarray
) -> None:
    check_csr(indptr, words, len(counts), len(phi))
    if theta.shape != (len(indptr) - 1, phi.shape[1]):
        raise ValueError("θ does not fit the counts and φ")
