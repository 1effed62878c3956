"""The default hybrid: a mixture retrieves candidates, and a learned ranker orders them."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from hinrec.graph.metapath import Metapath
from hinrec.hybrid import learning
from hinrec.hybrid.blend import Blend
from hinrec.hybrid.features import by_component, context_of, features_of, mean_sizes
from hinrec.hybrid.ranker import Ranker
from hinrec.hybrid.retrieval import Retrieved, Retriever
from hinrec.linalg.ranking import top
from hinrec.memo import cached_property
from hinrec.model.explanation import Part
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
lazy from hinrec.hybrid.attribution import Response

CANDIDATES_AT_ONCE = 52_000
"""Smaller batches spend their time in Python, and larger ones waiting for memory."""


class RankedHybrid(Blend):
    """A pair's score is the ranker's, shifted so that the query's worst candidate scores 1.

    It does not depend on filters: those change only which targets are retrieved and scored.
    """

    mixture: np.ndarray = learned()
    """Activity bands × the components that retrieve, which come first."""
    ranker: Ranker = learned()
    typical: np.ndarray = learned()
    """The mean size of the mixture's scores on a candidate list, and then of each component's."""
    context_steps: tuple[Metapath, ...] = learned()
    with_idleness: bool = learned(False)
    task_gains: np.ndarray = learned()
    """The bits that each component saves on a held-out pair beside popularity, if it retrieves."""
    ranks_all: bool = learned(True)
    """False in formats 1 to 3, whose unfiltered lists rank only the candidates."""

    def fit(self, training: Training) -> Self:
        return replace(self, **learning.learn(training, self.config, self.paths, self.scorers))

    def score(self, queries: Queries) -> np.ndarray:
        every = np.arange(self.training.shape[1], dtype=np.int32)
        return self.score_candidates(queries, np.tile(every, (len(queries), 1)))

    def score_candidates(self, queries: Queries, candidates: np.ndarray) -> np.ndarray:
        return self._scores(self.retriever.retrieve(queries), candidates, self.ranks_all)

    def queries_at_once(self, k: int) -> int:
        return max(CANDIDATES_AT_ONCE // max(k, self.config.candidates), 1)

    def retrieve(
        self, queries: Queries, k: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        found, filtered = (
            self.retriever.retrieve(queries),
            allowed is not None and not allowed.all(),
        )
        candidates, size = found.candidates, self.config.candidates
        if filtered or k > size:
            candidates = self.retriever.candidates(
                found.encoded, found.scales, max(k, size), allowed, exact=filtered
            )
        scores = self._scores(found, candidates, self.ranks_all or filtered)
        places, scores = top(scores, k, allowed=candidates >= 0)
        return np.where(places < 0, -1, candidates[np.arange(len(places))[:, None], places]), scores

    def shares(self, query: Queries, target: int) -> tuple[np.ndarray, list[Part]]:
        found, wanted = self.retriever.retrieve(query), np.array([[target]], np.int32)
        scores, features = self._features(found, wanted)
        scales = np.pad(found.scales[0], (0, len(self.components) - found.scales.shape[1]))
        mixed = scores[0, -1, 1:].clip(min=0) * scales.astype(float)
        if not (self.ranks_all or (target in found.candidates and mixed.any())):
            return mixed, []
        least = features[0, :-1].min(axis=0, initial=np.inf, where=scores[0, :-1, :1] > 0)
        base = np.nan_to_num(least, posinf=0).clip(min=0)[None, None]
        by_feature = self.ranker.shares(features[:, -1:], self._context(query), base)[0, 0]
        shares = by_component(by_feature, mixed)
        rest = float(self._scores(found, wanted, True)[0, 0]) - shares.sum()
        return shares, [Part("baseline", rest, "The same for every target of this source")]

    def response(self, query: Queries, targets: np.ndarray) -> Response:
        found, context = self.retriever.retrieve(query), self._context(query)
        scores = self.retriever.scores(found, np.hstack([found.candidates, targets[None]]))
        own, asked = np.split(scores, [found.candidates.shape[1]], axis=1)
        sizes, scales = mean_sizes(own), found.scales[0]

        def combine(rows: np.ndarray) -> np.ndarray:
            both = np.column_stack([rows[:, : len(scales)].clip(min=0) @ scales, rows])[None]
            return self.ranker.scores(features_of(both, sizes, self.typical), context)[0]

        floor = own[0, :, 1:].min(axis=0).clip(min=0)
        return Response(self.retriever.stack, found.encoded, asked[0, :, 1:], floor, combine)

    def summary(self) -> pd.DataFrame:
        table = super().summary().assign(task_gain=self.task_gains)
        return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.training, self.components, self.mixture, self.config)

    def _context(self, queries: Queries) -> np.ndarray:
        return context_of(queries, self.context_steps, self.with_idleness)

    def _features(self, found: Retrieved, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores and features of the retrieved candidates, then of any others wanted."""
        both = wanted if wanted is found.candidates else np.hstack([found.candidates, wanted])
        scores = self.retriever.scores(found, both)
        sizes = mean_sizes(scores[:, : found.candidates.shape[1]])
        return scores, features_of(scores, sizes, self.typical)

    def _scores(self, found: Retrieved, wanted: np.ndarray, ranks_all: bool) -> np.ndarray:
        scores, features = self._features(found, wanted)
        ranked = self.ranker.scores(features, self._context(found.encoded.queries))
        own, asked = (
            slice(found.candidates.shape[1]),
            slice(ranked.shape[1] - wanted.shape[1], None),
        )
        worst = ranked[:, own].min(
            axis=1, keepdims=True, where=scores[:, own, 0] > 0, initial=np.inf
        )
        ranked = ranked[:, asked] - (np.where(worst < np.inf, worst, 0) - 1)
        if ranks_all:
            return ranked
        mixed = scores[:, asked, 0]
        retrieved = np.array(
            [np.isin(*rows) for rows in zip(wanted, found.candidates, strict=True)]
        )
        return np.where(retrieved & (mixed > 0), ranked, mixed)
