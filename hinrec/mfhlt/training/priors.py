"""The default preset's prior on one side's vectors, learned as the fit goes.

A vector, biases included, is a centre plus Σ (A θ + B x) plus ε, where x holds a feature's words
themselves. The variances of ε, A and B maximise the evidence, by MacKay's fixed point: a sum of
squares over the number of parameters that the ratings determine.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.mfhlt.data.features import Number
from hinrec.mfhlt.kernels.ridge import Posterior
from hinrec.mfhlt.model.sides import Side
from hinrec.mfhlt.model.topics import Detail, Topics, word_design
from hinrec.mfhlt.training.problem import Problem

FACTOR_VARIANCE = 0.1
BIAS_VARIANCE = 0.15
"""What is believed at first, for ratings of variance 1."""
_NODES_OF_BELIEF = 30
_LOADINGS_OF_BELIEF = 2
"""How many observations those beliefs are worth, at most."""
_PARALLEL_WORK = 2_000_000


@dataclass(eq=False)
class _Layer:
    """A linear map from columns that describe nodes to their vectors."""

    design: csr_array
    """Columns × nodes."""
    loadings: np.ndarray
    penalties: np.ndarray


class Prior:
    def __init__(
        self, problem: Problem, side: int, factors: int, biases: int, loading: float
    ) -> None:
        """`loading` is the variance that A and B are first believed to have."""
        self.side, self.factors, width = side, factors, factors + biases
        self.usual = np.diag([FACTOR_VARIANCE] * factors + [BIAS_VARIANCE / 2] * biases)
        self.usual[factors:, factors:] += BIAS_VARIANCE / 2
        self.covariance, self.loading = self.usual, loading
        self.topics = problem.side_topics(side, width)
        self.problem = problem
        self.layers = [
            _Layer(
                design, np.zeros((design.shape[0], width), np.float32), np.full(width, 1 / loading)
            )
            for design in self._designs()
        ]
        self.layers[0].penalties[:] = 1
        self.means = np.zeros((problem.size(side), width), dtype=np.float32)

    @property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance).astype(np.float32)

    def turn_to(self, problem: Problem) -> None:
        """Keep what is learned, on a problem that has more ratings."""
        self.problem = problem
        self.topics = [each.reread(problem.corpora[each.feature]) for each in self.topics]
        for layer, design in zip(self.layers, self._designs(), strict=True):
            layer.design = design
        self.means = np.sum([each.design.T @ each.loadings for each in self.layers], axis=0)

    def learn(self, found: Posterior, rated: np.ndarray, strength: float | None) -> np.ndarray:
        """Update A and B, and return the vectors that follow.

        Each node counts by how much its ratings tell, as if ε were integrated out: that converges
        in a few sweeps where the paper's update of A takes dozens. Given a `strength`, variances
        stay as they are, and the penalties are multiplied by it.
        """
        precision = self.precision * np.float32(strength or 1)
        variances = np.diag(self.covariance).astype(np.float32) / np.float32(strength or 1)
        left = np.minimum(found.variances / variances, 1)
        told = np.maximum((1 - left) * np.diag(precision), 1e-4) * rated[:, None]
        wanted = (found.means - self.means) @ precision / np.maximum(told, 1e-4) * rated[:, None]
        work = [
            (each.design, each.loadings, each.penalties * (strength or 1)) for each in self.layers
        ]
        width, size = told.shape[1], sum(each.design.nnz for each in self.layers)
        parallel = width >= 16 and size * width > _PARALLEL_WORK
        blocks = [slice(0, width // 2), slice(width // 2, width)] if parallel else [slice(0, width)]
        swept = list(compute.map_blocks(_sweep_block, (work, wanted, told), blocks))
        moved = wanted - np.hstack([missed for missed, _ in swept])
        share = _safe_share(moved * told**0.5, precision, found.covariance, int(rated.sum()))
        moved *= share
        # Where ε is large, much is left for features to tell, and a small belief would stick.
        believed = self.loading * (variances / BIAS_VARIANCE).clip(1, 10) ** 2
        for number, layer in enumerate(self.layers):
            both = np.hstack([layers[number] for _, layers in swept])
            layer.loadings = layer.loadings + share * (both[:-1] - layer.loadings)
            if number and strength is None:
                squares = (layer.loadings**2).sum(axis=0) + _LOADINGS_OF_BELIEF * believed
                layer.penalties = (both[-1] + _LOADINGS_OF_BELIEF) / squares
        self.means = self.means + moved
        vectors = np.where(rated[:, None], found.means + left * moved, self.means)
        if strength is None:
            self._learn_covariance(vectors - self.means, found.covariance, int(rated.sum()))
        return vectors

    def move_topics(self, vectors: np.ndarray) -> None:
        """The joint update: ratings pull θ, and φ follows. Then θ is read from the words again,
        for a θ that kept its own node's pull would be a second ε that no variance accounts for."""
        root = np.linalg.cholesky(self.precision)
        for place, (own, layer) in enumerate(zip(self.topics, self.layers[1:], strict=False)):
            if own.phi is not None:
                own = replace(own, transform=layer.loadings)
                rest = self.means - own.vectors()
                corpus = self.problem.corpora[own.feature]
                own = own.steered(corpus, vectors - rest, root)
                self.topics[place], layer.design = own, _by_column(own.theta)
                self.means = rest + own.vectors()

    def fitted(self, vectors: np.ndarray, variances: np.ndarray, strength: float) -> Side:
        """The side as a model holds it."""
        details, topics = iter(self.layers[1 + len(self.topics) :]), []
        for own, layer in zip(self.topics, self.layers[1:], strict=False):
            detail = None
            if own.phi is not None:
                words = next(details)
                detail = Detail(words.loadings, words.design.T @ words.loadings)
            topics.append(replace(own, transform=layer.loadings, detail=detail))
        centre = self.layers[0].loadings[0]
        vectors = vectors - self.means + centre + sum(each.vectors() for each in topics)
        return Side(
            self.problem.labels[self.side],
            vectors,
            self.precision * np.float32(strength),
            tuple(each.profiled(vectors) for each in topics),
            centre,
            variances=variances,
        )

    def _learn_covariance(self, offsets: np.ndarray, unsure: np.ndarray, count: int) -> None:
        """Factors are independent. A user's biases are not, so one site's tells another's."""
        belief = min(_NODES_OF_BELIEF, 1 + count / 50)
        coupled = np.eye(len(self.usual))
        coupled[self.factors :, self.factors :] = 1
        root = np.linalg.cholesky(self.covariance)
        back = np.linalg.inv(root)
        squares = back @ (coupled * (offsets.T @ offsets) + belief * self.usual) @ back.T
        determined = count * np.eye(len(root)) - back @ (coupled * unsure) @ back.T
        sizes, axes = np.linalg.eigh(determined)
        scaling = root @ (axes * (sizes.clip(0) + belief) ** -0.5 @ axes.T)
        self.covariance = coupled * (scaling @ squares @ scaling.T)

    def _designs(self) -> list[csr_array]:
        """The centre, then each feature's θ, then the words of those that have topics."""
        corpora = [
            self.problem.corpora[each.feature] for each in self.topics if each.phi is not None
        ]
        matrices = [np.ones((self.problem.size(self.side), 1), dtype=np.float32)]
        matrices += [self._as_seen_by_a_rating(each) for each in self.topics]
        return [*map(_by_column, matrices), *(_by_column(word_design(c.counts)) for c in corpora)]

    def _as_seen_by_a_rating(self, own: Topics) -> np.ndarray | csr_array:
        """A rating to be predicted is not yet among its user's and item's, so none counts itself.

        That is also how nodes with one rating teach what to expect of nodes with none.
        """
        feature, site = own.feature, self.problem.sites[0].path
        own_degrees = ("degree", site), ("degree", site.reversed)
        if isinstance(feature, Number) and (feature.measure, feature.of) in own_degrees:
            return feature.shares(feature.values(self.problem.network) - 1)
        return own.theta


def _safe_share(step: np.ndarray, precision: np.ndarray, unsure: np.ndarray, count: int) -> float:
    """Each column is swept alone. Where several mend the same error, they must share the step."""
    curvature = count * precision - precision @ unsure @ precision
    scales = np.maximum(np.diag(curvature), 1e-4 * count * np.diag(precision)) ** -0.5
    squares = step.T @ step
    together = (squares * curvature * np.outer(scales, scales)).sum()
    return float(np.trace(squares) / together) if together > np.trace(squares) > 0 else 1.0


def _by_column(matrix: np.ndarray | csr_array) -> csr_array:
    return csr_array(matrix.T, dtype=np.float32)


def _sweep_block(
    shared: tuple[list[tuple[csr_array, np.ndarray, np.ndarray]], np.ndarray, np.ndarray],
    columns: slice,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """What is still missed, and each layer's loadings above a row of how many are determined."""
    layers, wanted, told = shared
    missed, told, swept = wanted[:, columns].copy(), told[:, columns].copy(), []
    for design, loadings, penalties in layers:
        swept.append(np.pad(loadings[:, columns], [(0, 1), (0, 0)]))
        starts, nodes = (
            each.astype(np.int32, copy=False) for each in (design.indptr, design.indices)
        )
        own = penalties[columns].astype(np.float32)
        _sweep(starts, nodes, design.data, missed, told, own, swept[-1])
    return missed, swept


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _sweep(
    starts: np.ndarray,
    nodes: np.ndarray,
    amounts: np.ndarray,
    missed: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    loadings: np.ndarray,
) -> None:
    """One pass of coordinate descent on a weighted ridge regression."""
    width = missed.shape[1]
    step, evidence = np.empty(width, np.float32), np.empty(width, np.float32)
    for column in range(len(starts) - 1):
        for k in range(width):
            step[k], evidence[k] = -penalties[k] * loadings[column, k], 0
        for entry in range(starts[column], starts[column + 1]):
            node, amount = np.uint32(nodes[entry]), amounts[entry]
            for k in range(width):
                step[k] += amount * weights[node, k] * missed[node, k]
                evidence[k] += amount * weights[node, k] * amount
        for k in range(width):
            step[k] /= evidence[k] + penalties[k]
            loadings[column, k] += step[k]
            loadings[-1, k] += evidence[k] / (evidence[k] + penalties[k])
        for entry in range(starts[column], starts[column + 1]):
            node, amount = np.uint32(nodes[entry]), amounts[entry]
            for k in range(width):
                missed[node, k] -= amount * step[k]
