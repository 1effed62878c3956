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
from hinrec.scorers.neighbourhood.new_items import NewItemCosine, described, is_new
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
        for_new = [each for each in components if isinstance(each, NewItemCosine)]
        self.for_new = Stack(for_new, training.shape[1])
        self.new = is_new(training) & described(training) & bool(config.new_candidates)

    def retrieve(self, queries: Queries, allowed: np.ndarray | None = None) -> Retrieved:
        encoded = self.stack.encode(queries)
        totals = self.stack.totals(encoded)
        weights = self.mixture[bands(queries, self.config)] * (totals > 0)
        scales = (weights * inverse(totals * weights.sum(axis=1)[:, None])).astype(np.float32)
        probabilities = self.stack.mixed(encoded, scales)
        candidates = self.candidates(queries, probabilities, self.config.candidates, allowed)
        return Retrieved(encoded, scales, probabilities, candidates)

    def candidates(
        self, queries: Queries, probabilities: np.ndarray, count: int, allowed: np.ndarray | None
    ) -> np.ndarray:
        """The likeliest unseen targets and some new ones, in order of position. -1 is none."""
        if not self.new.any():
            return top(probabilities, count, queries.seen, allowed, ordered=False)[0]
        allowed = np.ones(len(self.new), bool) if allowed is None else allowed
        old, _ = top(probabilities, count, queries.seen, allowed & ~self.new, ordered=False)
        shortfall = count - (old >= 0).sum(axis=1)
        ones = np.ones((len(queries), self.for_new.size), np.float32)
        likeness = self.for_new.mixed(self.for_new.encode(queries), ones)
        likeness += probabilities
        quota = self.config.new_candidates + shortfall
        new, _ = top(likeness, int(quota.max(initial=0)), queries.seen, allowed & self.new)
        new[np.arange(new.shape[1]) >= quota[:, None]] = -1
        both = np.sort(np.hstack([old, new]).view(np.uint32), axis=1).view(np.int32)
        return both[:, : min(count + self.config.new_candidates, len(self.new))]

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
