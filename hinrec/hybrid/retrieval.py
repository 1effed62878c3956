"""The default hybrid's first stage: a mixture of components picks candidates for the ranker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinrec.hybrid.config import HybridConfig
from hinrec.hybrid.mixture import bands
from hinrec.linalg.kernels import ALL
from hinrec.linalg.matrices import inverse
from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from hinrec.model.training import Training
from hinrec.scorers.neighbourhood.new_items import NewItemCosine, described, is_new
from hinrec.scorers.stack import Depth, Encoded, Stack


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
