"""The default hybrid's first stage: a mixture of components picks candidates for the ranker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.mixture import bands
from hinrec.linalg.matrices import inverse
from hinrec.linalg.ranking import top
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.scorers.stack import Encoded, Stack
from hinrec.scorers.temporal import clock


@dataclass(frozen=True, eq=False)
class Retrieved:
    encoded: Encoded
    scales: np.ndarray
    """Queries × retrieving components: what the mixture multiplied each one's scores by."""
    probabilities: np.ndarray
    """Queries × all targets, by the mixture."""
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
        self.stack = Stack(components, training.shape[1], mixture.shape[1])

    def retrieve(self, queries: Queries) -> Retrieved:
        encoded = self.stack.encode(queries)
        totals = self.stack.totals(encoded)
        weights = self.mixture[bands(queries, self.config)] * (totals > 0)
        scales = (weights * inverse(totals * weights.sum(axis=1)[:, None])).astype(np.float32)
        probabilities = self.stack.mixed(encoded, scales)
        candidates, _ = top(probabilities, self.config.candidates, queries.seen, ordered=False)
        return Retrieved(encoded, scales, probabilities, candidates)

    def scores(self, found: Retrieved, candidates: np.ndarray) -> np.ndarray:
        """Queries × candidates × the mixture's score and then each component's."""
        scores = self.stack.at(found.encoded, candidates)
        retrieving = scores[:, : self.stack.retrievers]
        mixed = found.scales[:, None] @ (
            retrieving.clip(min=0) if found.encoded.others else retrieving
        )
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
    both = np.concatenate([scores * inverse(sizes)[:, None], scores * inverse(typical)], axis=2)
    return np.copysign(np.log(np.abs(both) + 1), both, out=both)


def mean_sizes(scores: np.ndarray) -> np.ndarray:
    """Queries × scores: the mean absolute value over the candidates that the mixture scored."""
    listed = (scores[..., 0] > 0).astype(np.float32)
    return (listed[:, None] @ np.abs(scores))[:, 0] / np.maximum(listed.sum(axis=1), 1)[:, None]


def by_component(by_feature: np.ndarray, mixed: np.ndarray) -> np.ndarray:
    """Add up each component's two features' shares, and divide the mixture's as it is `mixed`."""
    shares = np.add(*np.split(by_feature, 2, axis=-1))
    return shares[..., 1:] + shares[..., :1] * mixed * inverse(mixed.sum())
