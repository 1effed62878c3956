"""The ranker's inputs: features of each candidate's scores, and the context of its query."""

from collections.abc import Sequence

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.jit import njit
from hinrec.linalg.matrices import inverse
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers.temporal import clock


def context_steps_of(training: Training) -> tuple[Metapath, ...]:
    hops = training.network.schema.hops(training.target.start)
    return tuple(dict.fromkeys([training.target, *(Metapath((hop,)) for hop in hops)]))


def context_of(queries: Queries, steps: Sequence[Metapath], with_idleness: bool) -> np.ndarray:
    """The log degree of each query in each step and, if asked, the log age of its latest edge."""
    columns = [queries.edges(step).degrees for step in steps]
    if with_idleness:
        latest = clock.last_seen(queries)
        columns.append(100 * clock.ages(queries.training, latest) * np.isfinite(latest))
    return np.log1p(np.array(columns, np.float32).T)


def features_of(scores: np.ndarray, sizes: np.ndarray, typical: np.ndarray) -> np.ndarray:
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
