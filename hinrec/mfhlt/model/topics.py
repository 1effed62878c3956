"""One feature as the model holds it: θ, φ, the transformation A and the personal weights f."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec.linalg.matrices import half_precision, stochastic
from hinrec.linalg.ranking import top
from hinrec.mfhlt.config import FeatureConfig
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.kernels.plsi import Corpus, RatingTerm, ascend
from hinrec.model.file import stored
from hinrec.model.queries import Queries

type Matrix = np.ndarray | csr_array

_REVIVAL = np.float32(0.01)
"""Added to θ before EM goes on with more words, since EM cannot leave a proportion of zero."""


class Description(NamedTuple):
    """One feature of some nodes, with a row per node."""

    counts: csr_array
    theta: Matrix
    weights: np.ndarray
    vectors: np.ndarray
    """f A θ + B x: what the feature adds to their latent vectors."""

    @property
    def proportions(self) -> np.ndarray:
        """f θ, dense."""
        theta = self.theta.toarray() if isinstance(self.theta, csr_array) else self.theta
        return self.weights[:, None] * theta


@stored("mfhlt.feature-topics")
@dataclass(frozen=True, eq=False)
class Topics:
    feature: Feature
    config: FeatureConfig
    theta: Matrix
    """Nodes × topics, with zeros for a node that lacks the feature. Sparse for a category."""
    phi: np.ndarray | None
    """Words × topics. Without it each word is a topic, and θ is read off the counts, not kept."""
    transform: np.ndarray
    """The paper's A, transposed: a latent vector per topic."""
    weights: np.ndarray
    """The paper's f, one per node."""
    word_loadings: np.ndarray | None = None
    """B, a latent vector per word, for what the word tells beyond its topics."""
    profile: np.ndarray | None = None
    """Each topic's regression on the whole of q. Where features overlap, A holds only a share."""

    @classmethod
    def start(cls, feature: Feature, corpus: Corpus, config: FeatureConfig, seed: int) -> Self:
        """The topics of the words alone. A is still empty."""
        nodes, words = corpus.counts.shape
        if feature.kind == "words":
            theta, phi = corpus.fit(*corpus.start(min(config.topics, words), seed), config.em_steps)
        else:
            theta, phi = _proportions(feature, corpus.counts), None
        transform = np.zeros((theta.shape[1], 0), dtype=np.float32)
        return cls(feature, config, theta, phi, transform, np.ones(nodes, np.float32))

    def describe(
        self, queries: Queries, stale: np.ndarray | None = None, new_weight: float = 1.0
    ) -> Description:
        """Look the queries up. θ is inferred for the `stale` rows, by default the changed ones."""
        counts, known = self.feature.read(queries), queries.sources >= 0
        weights = np.where(known, self.weights[queries.sources], np.float32(new_weight))
        if self.phi is None:
            theta = _proportions(self.feature, counts)
        else:
            theta, steps = self.theta[queries.sources] * known[:, None], np.zeros(len(known), int)
            if len(stale := queries.changed if stale is None else stale):
                config, warm = self.config, theta[stale].any(axis=1)
                steps[stale] = np.where(warm, config.refresh_steps, config.fold_in_steps)
                theta[stale] += _REVIVAL
                theta = Corpus(counts, config.alpha, config.beta).fold_in(theta, self.phi, steps)
        vectors = weights[:, None] * (theta @ self.transform)
        if self.word_loadings is not None:
            vectors += word_design(counts, self.config) @ self.word_loadings
        return Description(counts, theta, weights, vectors)

    @property
    def count(self) -> int:
        """The number of topics."""
        return len(self.transform)

    @property
    def topic_vectors(self) -> np.ndarray:
        """The vector by which each topic is matched with others."""
        return self.transform if self.profile is None else self.profile

    def top_words(self, topics: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Each of these topics' `n` likeliest words and their probabilities, a row per topic."""
        if self.phi is None:
            return topics[:, None], np.ones((len(topics), 1))
        probabilities = self.phi.T[topics]
        return top(probabilities, n)

    def compact(self) -> Self:
        """As a fitted model keeps it. ε absorbs the rounding, so no node's vector changes."""
        rounded: dict[str, Any] = {
            name: half_precision(values)
            for name in ("weights", "word_loadings", "profile")
            if (values := getattr(self, name)) is not None and abs(values).max(initial=0) < 6e4
        }
        theta = self.theta[:0] if self.phi is None else half_precision(self.theta)
        return replace(self, theta=theta, **rounded)

    # Steps of training.

    def vectors(self) -> np.ndarray:
        """f A θ for every node."""
        return self.weights[:, None] * (self.theta @ self.transform)

    def continued(self, corpus: Corpus) -> Self:
        """Adapted to a corpus that has gained some words."""
        if self.phi is None:
            return replace(self, theta=_proportions(self.feature, corpus.counts))
        theta, phi = corpus.fit(self.theta + _REVIVAL, self.phi, 2)
        return replace(self, theta=theta, phi=phi)

    def regressed(self, targets: np.ndarray, ridge: float) -> np.ndarray:
        """The A that brings f A θ nearest `targets`: (Σ target f θᵀ) (Σ f θ f θᵀ + ridge I)⁻¹."""
        design = self.theta * self.weights[:, None]
        gram, totals = design.T @ design, design.T @ targets
        if isinstance(self.theta, csr_array):  # one-hot, so diagonal
            return (totals / (gram.diagonal()[:, None] + ridge)).astype(np.float32)
        return np.linalg.solve(gram + ridge * np.eye(len(gram)), totals).astype(np.float32)

    def jointly_updated(self, corpus: Corpus, targets: np.ndarray, root: np.ndarray) -> Self:
        """One update of θ and φ, with f A θ drawn to `targets` by the precision root rootᵀ."""
        if self.phi is None:
            return self
        by_node, by_word = corpus.assign(self.theta, self.phi)
        term = RatingTerm(targets @ root, self.weights, self.transform @ root)
        theta = ascend(self.theta, by_node, term, corpus.described)
        return replace(self, theta=theta, phi=corpus.phi(by_word))


def word_design(counts: csr_array, config: FeatureConfig) -> csr_array:
    """x: log counts, each node's scaled to about unit length, or less if it has few words."""
    design = counts.log1p()
    rows = np.repeat(np.arange(design.shape[0]), np.diff(design.indptr))
    design.data /= np.sqrt(np.bincount(rows, design.data**2) + config.length_prior)[rows]
    return design


def _proportions(feature: Feature, counts: csr_array) -> Matrix:
    return stochastic(counts) if feature.kind == "category" else counts.toarray()
