"""The default hybrid's first stage: a mixture of components picks candidates for the ranker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.mixture import bands
from hinrec.jit import njit
from hinrec.linalg.kernels import ALL
from hinrec.linalg.matrices import inverse
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.scorers.neighbourhood.new_items import NewItemCosine, described, is_new
from hinrec.scorers.stack import Depth, Encoded, Stack
from hinrec.scorers.temporal import clock


@dataclass(frozen=True, eq=False)
class Retrieved:
    encoded: Encoded
    scales: np.ndarray
    """Queries × retrieving components: what the mixture multiplied each one's scores by."""
    candidates: np.ndarray
    """Each query's likeliest unseen targets, in order of position. A short row ends in -1."""


class Retriever:
    """The components that retrieve come first, with a column each in `mixture`."""

    def __init__(
        self,
        training: Training,
        components: Sequence[Scorer],
        mixture: np.ndarray,
        config: HybridConfig,
    ) -> None:
        self.training, self.mixture, self.config = training, mixture, config
        depth = Depth(config.retrieved_per_row or ALL, config.retrieved_popular or ALL)
        self.stack = Stack(components, training.shape[1], mixture.shape[1], depth)
        self.for_new = np.array(
            [isinstance(each, NewItemCosine) for each in components], np.float32
        )
        self.for_new *= min(config.new_item_likeness / training.shape[1], 1)
        self.is_new = is_new(training) & described(training) & bool(config.new_candidates)
        self.groups = self.is_new.astype(np.uint8) + np.uint8(1)
        self.new_quota = [config.new_candidates] if self.is_new.any() else []

    def retrieve(self, queries: Queries, allowed: np.ndarray | None = None) -> Retrieved:
        encoded = self.stack.encode(queries)
        totals = self.stack.totals(encoded)
        weights = self.mixture[bands(queries, self.config)] * (totals > 0)
        scales = (weights * inverse(totals * weights.sum(axis=1)[:, None])).astype(np.float32)
        candidates = self.candidates(encoded, scales, self.config.candidates, allowed)
        return Retrieved(encoded, scales, candidates)

    def candidates(
        self,
        encoded: Encoded,
        scales: np.ndarray,
        count: int,
        allowed: np.ndarray | None,
        exact: bool = False,
    ) -> np.ndarray:
        """The likeliest unseen targets, and the new ones that are most like the query's."""
        with_new = np.tile(self.for_new, (len(scales), 1))
        with_new[:, : scales.shape[1]] += scales
        groups = self.groups if allowed is None else self.groups * allowed
        return self.stack.best(encoded, with_new, groups, [count, *self.new_quota], exact)

    def scores(self, found: Retrieved, candidates: np.ndarray) -> np.ndarray:
        """Queries × candidates × the mixture's score and then each component's."""
        scores = self.stack.at(found.encoded, candidates)
        mixed = found.scales[:, None] @ np.maximum(scores[:, : self.stack.retrievers], 0)
        return np.concatenate([mixed, scores], axis=1).mT


def context_steps(training: Training) -> tuple[Metapath, ...]:
    hops = training.network.schema.hops(training.target.start)
    return tuple(dict.fromkeys([training.target, *(Metapath((hop,)) for hop in hops)]))


def context(queries: Queries, steps: Sequence[Metapath], with_idleness: bool) -> np.ndarray:
    """The log degree of each query in each step and, if asked, the log age of its latest edge."""
    columns = [queries.edges(step).degrees for step in steps]
    if with_idleness:
        latest = clock.last_seen(queries)
        columns.append(100 * clock.ages(queries.training, latest) * np.isfinite(latest))
    return np.log1p(np.array(columns, np.float32).T)


def features(scores: np.ndarray, sizes: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """±log(1 + |x|), for each score x over its mean size on its list, then over `typical`."""
    if scores.shape[::2] != sizes.shape or sizes.shape[1:] != typical.shape:
        raise ValueError("the sizes do not fit the scores")
    arrays = (np.ascontiguousarray(each, np.float32) for each in (scores.mT, sizes, typical))
    return _features(*arrays).mT


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _features(scores: np.ndarray, sizes: np.ndarray, typical: np.ndarray) -> np.ndarray:
    lists, count, length = scores.shape
    out = np.empty((lists, 2 * count, length), np.float32)
    for row in range(lists):
        for feature in range(2 * count):
            size = sizes[row, feature] if feature < count else typical[feature - count]
            scale = np.float32(1) / size if size > 1e-30 else np.float32(size > 0)
            own, found = scores[row, feature % count], out[row, feature]
            for place in range(length):
                logarithm = _log(abs(own[place]) * scale + np.float32(1))
                found[place] = logarithm if own[place] >= 0 else -logarithm
    return out


@njit(inline="always", error_model="numpy")
def _log(value: np.float32) -> np.float32:
    """log(m 2^e) = e log 2 + 2 artanh((m - 1) / (m + 1)). Unlike the C library's, it vectorises."""
    bits, one = np.float32(value).view(np.int32), np.float32(1)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # so that m is within √2 of 1
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    ratio = (mantissa - one) / (mantissa + one)
    square = ratio * ratio
    series = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    return np.float32(exponent) * np.float32(np.log(2)) + ratio * (np.float32(2) + square * series)


def mean_sizes(scores: np.ndarray) -> np.ndarray:
    """Queries × scores: the mean absolute value over the candidates that the mixture scored."""
    listed = (scores[..., 0] > 0).astype(np.float32)
    return (listed[:, None] @ np.abs(scores))[:, 0] / np.maximum(listed.sum(axis=1), 1)[:, None]


def by_component(by_feature: np.ndarray, mixed: np.ndarray) -> np.ndarray:
    """Add up each component's two features' shares, and divide the mixture's as it is `mixed`."""
    shares = np.add(*np.split(by_feature, 2, axis=-1))
    return shares[..., 1:] + shares[..., :1] * mixed * inverse(mixed.sum())
