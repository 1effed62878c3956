"""The default preset's prior on one side's vectors, learned as the fit goes (empirical Bayes).

A vector, biases included, is a centre plus Σ (A θ + B x) plus ε, where x holds a feature's words
themselves. The variances of ε, A and B maximise the evidence, by the fixed point of MacKay (1992):
a sum of squares over the number of parameters that the ratings determine.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hinrec.mfhlt.data.features import NumberFeature, stored_nodes
from hinrec.mfhlt.kernels.descent import sweep
from hinrec.mfhlt.kernels.ridge import Posterior
from hinrec.mfhlt.model.sides import Side
from hinrec.mfhlt.model.topics import Matrix, Topics, word_design
from hinrec.mfhlt.training.problem import Problem

_LEAST_PRECISION = 1e-4
"""Keeps a division by what a node's ratings determine finite."""


@dataclass(eq=False)
class _Term:
    """A linear map from some predictors of nodes to their vectors."""

    design: csr_array
    """Predictors × nodes."""
    loadings: np.ndarray
    penalties: np.ndarray


class Prior:
    def __init__(
        self, problem: Problem, side: int, factors: int, biases: int, loading_variance: float
    ) -> None:
        self.problem, self.config, self.side = problem, problem.config.variational, side
        self.factors, self.loading_variance, width = factors, loading_variance, factors + biases
        shared = self.config.bias_variance / 2  # half of a user's bias is the same on every site
        self.covariance = np.diag([self.config.factor_variance] * factors + [shared] * biases)
        self.covariance[factors:, factors:] += shared
        self.initial_covariance = self.covariance
        self.topics = problem.side_topics(side, width)
        self.terms = [
            _Term(
                each,
                np.zeros((each.shape[0], width), np.float32),
                np.full(width, 1 / loading_variance),
            )
            for each in self._designs()
        ]
        self.terms[0].penalties[:] = 1
        self.means = np.zeros((problem.size(side), width), dtype=np.float32)

    @property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance).astype(np.float32)

    def continue_on(self, problem: Problem) -> None:
        """Keep what is learned, on a problem that has more ratings."""
        self.problem = problem
        self.topics = [each.continued(problem.corpora[each.feature]) for each in self.topics]
        for term, design in zip(self.terms, self._designs(), strict=True):
            term.design = design
        self.means = np.sum([each.design.T @ each.loadings for each in self.terms], axis=0)

    def learn(self, found: Posterior, rated: np.ndarray, multiplier: float | None) -> np.ndarray:
        """Update A and B, and return the vectors that follow.

        Each node is weighted as if its ε were integrated out, which converges in a few sweeps
        where the paper's update of A takes dozens. Given a `multiplier`, variances stay as they
        are, and the penalties are multiplied by it.
        """
        scale, count = np.float32(multiplier or 1), int(rated.sum())
        precision, variances = self.precision * scale, np.diag(self.covariance) / scale
        shrinkage = np.minimum(found.variances / variances.astype(np.float32), 1)
        weights = np.maximum((1 - shrinkage) * np.diag(precision), _LEAST_PRECISION)
        targets = (found.means - self.means) @ precision / weights * rated[:, None]
        weights *= rated[:, None]
        terms = [(each.design, each.loadings, each.penalties * scale) for each in self.terms]
        errors, swept = sweep(terms, targets, weights)
        step = _step_size((targets - errors) * weights**0.5, precision, found.covariance, count)
        moved = step * (targets - errors)
        # Where ε is large, much is left for features to explain, and a small prior would stick.
        expected = self.loading_variance * (variances / self.config.bias_variance).clip(1, 10) ** 2
        prior_count = self.config.loading_prior_count
        for term, (loadings, determined) in zip(self.terms, swept, strict=True):
            term.loadings = term.loadings + step * (loadings - term.loadings)
            if term is not self.terms[0] and multiplier is None:
                squares = (term.loadings**2).sum(axis=0) + prior_count * expected
                term.penalties = (determined + prior_count) / squares
        self.means = self.means + moved
        vectors = np.where(rated[:, None], found.means + shrinkage * moved, self.means)
        if multiplier is None:
            self._learn_covariance(vectors - self.means, found.covariance, count)
        return vectors

    def move_topics(self, vectors: np.ndarray) -> None:
        """The joint update: ratings move θ, and φ follows.

        Then θ is inferred from the words again. If it kept the move that its own node's ratings
        gave it, it would be a second ε that no variance accounts for.
        """
        root = np.linalg.cholesky(self.precision)
        for place, (own, term) in enumerate(zip(self.topics, self.terms[1:], strict=False)):
            if (phi := own.phi) is not None:
                own = replace(own, transform=term.loadings)
                rest, corpus = self.means - own.vectors(), self.problem.corpora[own.feature]
                _, phi = corpus.fit(own.jointly_updated(corpus, vectors - rest, root).theta, phi, 1)
                own = replace(own, theta=corpus.fit(own.theta, phi, 1)[0], phi=phi)
                self.topics[place], term.design = own, _transposed(own.theta)
                self.means = rest + own.vectors()

    def fitted(self, vectors: np.ndarray, variances: np.ndarray, multiplier: float) -> Side:
        """The side as a model holds it."""
        word_terms, topics = iter(self.terms[1 + len(self.topics) :]), []
        centre = self.terms[0].loadings[0]
        vectors = vectors - self.means + centre
        for own, term in zip(self.topics, self.terms[1:], strict=False):
            words = None if own.phi is None else next(word_terms)
            topics.append(
                replace(
                    own, transform=term.loadings, word_loadings=words.loadings if words else None
                )
            )
            vectors += topics[-1].vectors() + (words.design.T @ words.loadings if words else 0)
        centred = vectors - vectors.mean(axis=0)
        topics = [
            replace(t, profile=t.regressed(centred, t.config.profile_penalty)) for t in topics
        ]
        label, precision = self.problem.labels[self.side], self.precision * np.float32(multiplier)
        return Side(label, vectors, precision, tuple(topics), centre, variances=variances)

    def _learn_covariance(self, offsets: np.ndarray, uncertainty: np.ndarray, count: int) -> None:
        """Factors are independent. A user's biases are not, so one site's predicts another's."""
        prior_count = min(self.config.variance_prior_nodes, 1 + count / 50)
        coupled = np.eye(len(self.covariance))
        coupled[self.factors :, self.factors :] = 1
        root = np.linalg.cholesky(self.covariance)
        whiten = np.linalg.inv(root)
        squares = coupled * (offsets.T @ offsets) + prior_count * self.initial_covariance
        determined = count * np.eye(len(root)) - whiten @ (coupled * uncertainty) @ whiten.T
        sizes, axes = np.linalg.eigh(determined)
        scaling = root @ (axes * (sizes.clip(0) + prior_count) ** -0.5 @ axes.T) @ whiten
        self.covariance = coupled * (scaling @ squares @ scaling.T)

    def _designs(self) -> list[csr_array]:
        """The centre, then each feature's θ, then the words of those that have topics."""
        matrices: list[Matrix] = [np.ones((self.problem.size(self.side), 1), dtype=np.float32)]
        matrices += map(self._leaving_one_out, self.topics)
        matrices += [
            word_design(self.problem.corpora[each.feature].counts, each.config)
            for each in self.topics
            if each.phi is not None
        ]
        return [_transposed(each) for each in matrices]

    def _leaving_one_out(self, own: Topics) -> Matrix:
        """θ, with the number of the target's ratings less one: a rating does not count itself.

        That is also how nodes with one rating teach what to expect of nodes with none.
        """
        feature, site = own.feature, self.problem.sites[0].path
        own_degrees = ("degree", site), ("degree", site.reversed)
        if isinstance(feature, NumberFeature) and (feature.measure, feature.of) in own_degrees:
            return feature.basis(
                feature.values(stored_nodes(self.problem.network, feature.label)) - 1
            )
        return own.theta


def _step_size(
    step: np.ndarray, precision: np.ndarray, uncertainty: np.ndarray, count: int
) -> float:
    """An exact line search. Columns are swept apart, so correlated ones would overshoot."""
    curvature = count * precision - precision @ uncertainty @ precision
    scales = np.maximum(np.diag(curvature), _LEAST_PRECISION * count * np.diag(precision)) ** -0.5
    squares = step.T @ step
    together = (squares * curvature * np.outer(scales, scales)).sum()
    return float(np.trace(squares) / together) if together > np.trace(squares) > 0 else 1.0


def _transposed(matrix: Matrix) -> csr_array:
    return csr_array(matrix.T, dtype=np.float32)
