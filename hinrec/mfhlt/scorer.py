"""`MfhltScorer`: MFHLT and its baselines behind the scorer interface."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.linalg.ranking import top
from hinrec.memo import cached_property
from hinrec.mfhlt.config import MfhltConfig
from hinrec.mfhlt.data.features import Feature
from hinrec.mfhlt.data.sites import rated_edges
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.prediction import Pairs, latent_scores
from hinrec.model.change import Change
from hinrec.model.explanation import Part
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport
from hinrec.model.scorer import Scorer, learned
from hinrec.model.training import Training
lazy from hinrec.mfhlt.interpretation import explanations, influence, summary, tables
lazy from hinrec.mfhlt.model import update
lazy from hinrec.mfhlt.training import methods


class MfhltScorer(Scorer):
    """Matrix factorisation through heterogeneous latent topics (Xin, Lin, Wei and Huang, 2015).

    `predict` gives ratings. A list's score is the rating plus the bonus of the choice model, if the
    fit found one useful. The settings are those of `hinrec.fit_mfhlt`, and `method` is a preset or
    a baseline.
    """

    method: str = "default"
    config: MfhltConfig = MfhltConfig()
    features: tuple[Feature | Metapath | str, ...] | None = None
    sites: tuple[Metapath | str, ...] | None = None
    gamma: float | Mapping[Metapath | str, float] = 1.0
    training: Training = learned()
    parameters: Factorisation = learned()
    """Without its network, of which a model keeps only what it needs."""

    @property
    def name(self) -> str:
        return self.method if "baseline" in getattr(self.parameters, "notes", ()) else "MFHLT"

    def fit(self, training: Training, watcher: methods.Watcher = None) -> Self:
        problem = methods.problem_for(
            training, self.method, self.config, self.features, self.sites, self.gamma
        )
        return self.having(training, methods.solve(self.method, problem, watcher))

    def having(self, training: Training, fitted: Factorisation) -> Self:
        return replace(self, training=training, parameters=replace(fitted, network=Network({}, {})))

    @cached_property
    def fitted(self) -> Factorisation:
        return replace(self.parameters, network=self.training.network)

    def score(self, queries: Queries) -> np.ndarray:
        """Without a choice model, ratings are not clipped, lest the best tie at the top."""
        site, choice = self.fitted.sites[0], self.fitted.choice
        scores = site.unclipped(latent_scores(queries, self.fitted, self._side))
        if choice:
            scores = scores.clip(site.low, site.high, out=scores) + choice.bonus(queries)
        return scores

    def retrieve(
        self, queries: Queries, k: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.fitted.choice:
            return top(self.score(queries), k, queries.seen, allowed)
        targets, latent = top(
            latent_scores(queries, self.fitted, self._side), k, queries.seen, allowed
        )
        return targets, np.where(targets < 0, latent, self.fitted.sites[0].rating(latent))

    def score_candidates(self, queries: Queries, candidates: np.ndarray) -> np.ndarray:
        rows = np.repeat(np.arange(len(queries)), candidates.shape[1])
        latent = Pairs(queries, self.fitted, self._side, rows, candidates.ravel()).latent()
        scores, choice = (
            self.fitted.sites[0].rating(latent).reshape(candidates.shape),
            self.fitted.choice,
        )
        return scores + choice.bonus_at(queries, candidates) if choice else scores

    def predict(
        self,
        queries: Queries,
        rows: np.ndarray,
        targets: np.ndarray,
        times: np.ndarray | None = None,
    ) -> dict[str, np.ndarray]:
        """Ratings. A node whose ratings are all blank is `cold` too."""
        pairs = Pairs(queries, self.fitted, self._side, rows, targets, times)
        cold = rated_edges(queries, self.training.target).degrees[rows] == 0
        return {**pairs.predictions(), "cold": cold | self._unrated[targets]}

    def explain(self, query: Queries, target: int) -> list[Part]:
        return explanations.Explainer(self.fitted, query, target).parts()

    def history_effects(self, query: Queries, targets: np.ndarray) -> np.ndarray:
        return influence.history_effects(self.fitted, query, targets)

    def similarity(self, training: Training, label: str, position: int) -> np.ndarray:
        """The correlation of predicted ratings and, the fewer the ratings, the content's cosine."""
        side = int(label == training.target.end) ^ self._side
        by_factors = tables.similarities(self.fitted, side, position)
        if not (by_content := training.content(label).cosines(position)).any():
            return by_factors
        node, prior = self.fitted.nodes(side, np.array([position])), self.config.content_ratings
        share = prior / (prior + rated_edges(node, self.fitted.path_from(side)).degrees[0])
        return (1 - share) * by_factors + share * by_content

    def update(self, change: Change) -> Self:
        return self.having(change.after, update.updated(self.fitted, change))

    def properties_used(self) -> set[tuple[str, str]]:
        features = (each.feature for side in self.fitted.sides for each in side.topics)
        return {(each.label, key) for each in features for key in each.keys}

    def report(self) -> FitReport | None:
        return self.fitted.report

    def summary(self) -> pd.DataFrame:
        return summary.table(self.fitted)

    @property
    def _side(self) -> int:
        return self.fitted.side_of(self.training.target)

    @cached_property
    def _unrated(self) -> np.ndarray:
        """For each target, and last for an unknown one."""
        rated = self.training.ratings
        return np.bincount(rated.indices, minlength=rated.shape[1] + 1) == 0
