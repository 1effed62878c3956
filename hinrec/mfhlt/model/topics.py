"""One feature as the model holds it: θ, φ, the transformation A and the personal weights f."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec.graph.network import Network
from hinrec.linalg.ranking import top
from hinrec.memo import cached_property
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.kernels.plsi import Corpus, Pull, ascend
from hinrec.model.file import stored

EM_STEPS = 15
_EXTRA_WORDS = 5.0
_PROFILE_RIDGE = 2


@stored("mfhlt.detail")
@dataclass(frozen=True, eq=False)
class Detail:
    """B x: what a feature's words add to its topics, which tell only so much about each."""

    loadings: np.ndarray
    """B, a vector per word."""
    vectors: np.ndarray
    """B x, a vector per node."""


@stored("mfhlt.topics")
@dataclass(frozen=True, eq=False)
class Topics:
    feature: Feature
    theta: np.ndarray | csr_array
    """Nodes × topics, with zeros for a node that lacks the feature. Sparse for a category."""
    phi: np.ndarray | None
    """Words × topics. Without it, each word is a topic of its own."""
    transform: np.ndarray
    """The paper's A, transposed: a latent vector per topic."""
    weights: np.ndarray
    """The paper's f, one per node."""
    alpha: float
    detail: Detail | None = None
    profile: np.ndarray | None = None
    """Where features overlap, A holds only each one's share. This is each topic's whole vector."""

    @classmethod
    def start(cls, feature: Feature, corpus: Corpus, count: int, seed: int) -> Self:
        """The topics of the words alone. A is still empty."""
        nodes, words = corpus.counts.shape
        if feature.kind == "words":
            theta, phi = corpus.fit(*corpus.start(min(count, words), seed), EM_STEPS)
        else:
            theta, phi = _proportions(feature, corpus.counts), None
        transform = np.zeros((theta.shape[1], 0), dtype=np.float32)
        return cls(feature, theta, phi, transform, np.ones(nodes, np.float32), corpus.alpha)

    def reread(self, corpus: Corpus) -> Self:
        """Catch up with a corpus that has gained some words."""
        if self.phi is None:
            return replace(self, theta=_proportions(self.feature, corpus.counts))
        theta, phi = corpus.fit(self.theta + np.float32(0.01), self.phi, 2)
        return replace(self, theta=theta, phi=phi)

    def vectors(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """f A θ: what the feature adds to these nodes' latent vectors."""
        theta = self.theta if isinstance(rows, slice) else self.theta[rows]
        vectors = self.weights[rows, None] * (theta @ self.transform)
        return vectors + self.detail.vectors[rows] if self.detail else vectors

    @cached_property
    def average(self) -> np.ndarray:
        """Of `vectors`."""
        return self.vectors().mean(axis=0, dtype=float)

    @property
    def meanings(self) -> np.ndarray:
        """The vector by which each topic is matched with others."""
        return self.transform if self.profile is None else self.profile

    def regressed(self, wanted: np.ndarray, ridge: float) -> np.ndarray:
        """The A that brings f A θ nearest to `wanted`: (Σ wanted f θᵀ) (Σ f θ f θᵀ + ridge I)⁻¹."""
        design = self.theta * self.weights[:, None]
        gram, totals = design.T @ design, design.T @ wanted
        if isinstance(self.theta, csr_array):  # one-hot, so diagonal
            return (totals / (gram.diagonal()[:, None] + ridge)).astype(np.float32)
        return np.linalg.solve(gram + ridge * np.eye(len(gram)), totals).astype(np.float32)

    def profiled(self, vectors: np.ndarray) -> Self:
        """With the profile that best tells the nodes' vectors from this feature alone."""
        return replace(self, profile=self.regressed(vectors - vectors.mean(axis=0), _PROFILE_RIDGE))

    def proportions(self, rows: np.ndarray) -> np.ndarray:
        """f θ of these nodes, dense."""
        theta = self.theta[rows]
        return self.weights[rows, None] * (
            theta.toarray() if isinstance(theta, csr_array) else theta
        )

    @cached_property
    def shares(self) -> np.ndarray:
        """How common each topic is."""
        totals = self.theta.sum(axis=0, dtype=float)
        return totals / (totals.sum() or 1)

    def top_words(self, topics: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Each of these topics' `n` likeliest words and their probabilities, a row per topic."""
        if self.phi is None:
            return topics[:, None], np.ones((len(topics), 1))
        chances = self.phi.T[topics]
        return top(chances, n, csr_array(chances.shape))

    def stepped(self, corpus: Corpus, wanted: np.ndarray, root: np.ndarray) -> Self:
        """One joint update of θ and φ, with f A θ drawn to `wanted` by the precision root rootᵀ."""
        if self.phi is None:
            return self
        by_node, by_word = corpus.assign(self.theta, self.phi)
        pull = Pull(wanted @ root, self.weights, self.transform @ root)
        theta = ascend(self.theta, by_node, pull, corpus.described)
        return replace(self, theta=theta, phi=corpus.phi(by_word))

    def steered(self, corpus: Corpus, wanted: np.ndarray, root: np.ndarray) -> Self:
        """As `stepped`, but the pull reaches φ alone."""
        assert self.phi is not None
        pulled = self.stepped(corpus, wanted, root)
        _, phi = corpus.fit(pulled.theta, self.phi, 1)
        return replace(self, theta=corpus.fit(self.theta, phi, 1)[0], phi=phi)

    def extended(self, network: Network, rows: np.ndarray, weight: float) -> Self:
        """With θ for new nodes, under the same topics."""
        counts = counts_of(self.feature, network, rows)
        if self.phi is None:
            new = _proportions(self.feature, counts)
        else:
            new = Corpus(counts, self.alpha, 0).fold_in(self.phi)
        stack = vstack if isinstance(new, csr_array) else np.vstack
        weights = np.r_[self.weights, np.full(len(rows), weight, dtype=np.float32)]
        if detail := self.detail:
            vectors = np.vstack([detail.vectors, word_design(counts) @ detail.loadings])
            detail = replace(detail, vectors=vectors)
        return replace(self, theta=stack([self.theta, new]), weights=weights, detail=detail)


def word_design(counts: csr_array) -> csr_array:
    """x: damped counts, each node's at about unit length, or less if it has few words."""
    design = counts.log1p()
    lengths = np.sqrt(design.power(2).sum(axis=1) + _EXTRA_WORDS)
    design.data /= np.repeat(lengths, np.diff(design.indptr))
    return design


def counts_of(feature: Feature, network: Network, rows: np.ndarray) -> csr_array:
    return feature.counts(network, rows).astype(np.float32)


def _proportions(feature: Feature, counts: csr_array) -> np.ndarray | csr_array:
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    shares = csr_array((counts.data / totals, counts.indices, counts.indptr), counts.shape)
    return shares.toarray() if feature.kind == "number" else shares
