"""`Blend`: a scorer made of scorers, and what every way of weighting them shares."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from hinrec import compute, progress
from hinrec.graph.gain import EXACT_WORK, information_gain
from hinrec.graph.metapath import Metapath
from hinrec.graph.projection import project
from hinrec.hybrid.config import HybridConfig
from hinrec.memo import memoised
from hinrec.model.change import Change
from hinrec.model.explanation import Part
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport
from hinrec.model.scorer import Scorer, learned
from hinrec.model.training import Training
from hinrec.scorers.citations import Pair
from hinrec.scorers.component import Component
lazy from hinrec.hybrid.attribution import Attribution, Response
lazy from hinrec.model.influence import Influence

MOST_PARTS = 8
"""An explanation shows so many components, and the rest as one part."""


class Blend(Scorer):
    config: HybridConfig = HybridConfig()
    paths: tuple[Metapath, ...] = ()
    """The user's metapaths, in place of those that the schema suggests."""
    scorers: tuple[Scorer, ...] = ()
    """The user's own scorers, not yet fitted. They always take part."""
    training: Training = learned()
    components: tuple[Scorer, ...] = learned()
    weights: np.ndarray = learned()
    """Each component's share of the blend. They add up to 1."""
    gains: np.ndarray = learned()
    """Two rows: each component's information gain in bits, and that over H(A)."""
    validation: FitReport | None = learned()
    stale_share: float = learned(0.0)
    """The share of the target's edges that have changed since the components were fitted."""

    @abstractmethod
    def shares(self, query: Queries, target: int) -> tuple[np.ndarray, list[Part]]:
        """What each component adds to the pair's score, and any parts that belong to none."""

    @abstractmethod
    def response(self, query: Queries, targets: np.ndarray) -> Response:
        """The components' scores of these targets, and how the hybrid combines them."""

    def influences(self, query: Queries, targets: np.ndarray) -> list[Influence]:
        """What each kind of evidence adds to the targets' scores."""
        response = self.response(query, targets)
        arguments = self.training, self.components, response.stack
        attribution = memoised(vars(self), "_attribution", lambda: Attribution(*arguments))
        return attribution.influences(query, targets, response)

    def history_effects(self, query: Queries, targets: np.ndarray) -> np.ndarray:
        found = {each.of: each.effects for each in self.influences(query, targets)}
        effects, size = found.get(self.training.target), query.history.nnz
        return np.zeros((len(targets), size)) if effects is None else effects

    @property
    def name(self) -> str:
        return "Hybrid"

    def explain(self, query: Queries, target: int) -> list[Part]:
        """The components that move the score most, each with its reason, and the rest as one."""
        values, parts = self.shares(query, target)
        moving = np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)]
        for place in moving[:MOST_PARTS]:
            component = self.components[place]
            if isinstance(component, Component):
                reason, walks = component.cite(Pair(query, target))
            else:
                main = max(component.explain(query, target), key=lambda part: part.value)
                reason, walks = main.reason, main.walks
            parts.append(Part(component.name, float(values[place]), reason, walks))
        if len(rest := moving[MOST_PARTS:]):
            sentence = f"{len(rest)} more, each with a smaller share"
            parts.append(Part("other components", float(values[rest].sum()), sentence))
        return parts

    def update(self, change: Change) -> Self:
        """The blend stays. Components are updated, or fitted again once they are stale."""
        if (stale := self.stale_share + change.share) >= self.config.component_refit_share:
            components, stale = fitted(change.after, self.components), 0.0
        else:
            components = tuple(component.update(change) for component in self.components)
        return replace(self, training=change.after, components=components, stale_share=stale)

    def properties_used(self) -> set[tuple[str, str]]:
        return set().union(*(each.properties_used() for each in self.components))

    def report(self) -> FitReport | None:
        """The fit's report, with each component's weight shared among the relations it reads."""
        weights: dict[str, float] = {}
        for component, weight in zip(self.components, self.weights, strict=True):
            paths = paths_of(component) or (self.training.target,)
            relations = dict.fromkeys(str(hop.relation) for path in paths for hop in path.hops)
            for relation in relations:
                weights[relation] = weights.get(relation, 0) + float(weight) / len(relations)
        ordered = dict(sorted(weights.items(), key=lambda item: -item[1]))
        report = self.validation or FitReport("NDCG@10", 0, "popularity", 0, 0)
        return replace(report, relation_weights=ordered)

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "component": [each.name for each in self.components],
                "kind": [getattr(each, "kind", "custom") for each in self.components],
                "gain": self.gains[0],
                "relative_gain": self.gains[1],
                "weight": self.weights,
            }
        )


def paths_of(scorer: Scorer) -> tuple[Metapath, ...]:
    return scorer.paths if isinstance(scorer, Component) else ()


def fitted(training: Training, components: Sequence[Scorer]) -> tuple[Scorer, ...]:
    with compute.one_blas_thread:
        return tuple(
            each.fit(training) for each in progress.track(components, "Fitting components")
        )


def information_gains(
    training: Training, components: Sequence[Scorer], work: float = EXACT_WORK
) -> np.ndarray:
    """Two rows: each component's gain in bits, and its gain over H(A) (WHyLDR, section 3).

    A cosine component takes the lesser of its two paths' gains, and popularity the least of all.
    """
    paths = dict.fromkeys(path for component in components for path in paths_of(component))
    found = {}
    for path in progress.track(paths, "Measuring gains"):
        gain = information_gain(project(training.positive, path), work)
        found[path] = gain.bits, gain.share
    least = [
        np.min([found[path] for path in paths_of(component) or paths] or [(0, 0)], axis=0)
        for component in components
    ]
    return np.array(least, dtype=float).T


def normalised(weights: np.ndarray) -> np.ndarray:
    """Weights that add up to 1, and are equal if all were 0. Given gains, this is equation 1."""
    total = weights.sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))
