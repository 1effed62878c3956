"""Statistics of a target within another component, by which the ranker can normalise its scores.

A score means less for a target that scores highly for everyone, such as one in a dense cluster.
"""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np

from hinrec.graph.schema import Relation
from hinrec.linalg.matrices import half_precision
from hinrec.model.change import Change
from hinrec.model.scorer import learned
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.linear.factorisation import Ials, Svd
from hinrec.scorers.neighbourhood.knn import ItemToItem
from hinrec.scorers.popularity.statistics import Statistic


class Normaliser(Statistic):
    """It shares the fit of its `base`. An update keeps its values, and gives a new target 0."""

    _: KW_ONLY
    base: Component | None = None
    """The component that it describes, not fitted."""
    by_target: np.ndarray = learned()

    @classmethod
    @abstractmethod
    def bases(cls, search: Search) -> Iterable[Component]:
        """The components that it can describe."""

    @abstractmethod
    def measure(self, fitted: Any) -> np.ndarray:
        """A number of no less than 0 for each target, from the fitted `base`."""

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((search.training.target.reversed,), base=base) for base in cls.bases(search)]

    @property
    def name(self) -> str:
        return f"{self.kind} in {self.base.kind}" if self.base else self.kind

    def restricted(self, useful: Collection[Relation]) -> Self | None:
        return replace(self, base=self.base and self.base.restricted(useful))

    def learn(self) -> dict[str, Any]:
        base = self.base or next(iter(self.bases(Search(self.training))))
        return {"by_target": half_precision(self.measure(base.fit(self.training)))}

    def relearn(self, change: Change) -> dict[str, Any]:
        return {"by_target": change.rows(self.training.target.end, self.by_target)}

    def values(self) -> np.ndarray:
        return self.by_target

    def compared(self, pair: Pair, more: str, less: str) -> Citation:
        return more if self.by_target[pair.target] > np.median(self.by_target) else less, ()


class NeighbourDensity(Normaliser):
    """The summed cosines of a target's nearest neighbours (local scaling; Schnitzer, 2012)."""

    kind = "neighbour-density"

    @classmethod
    def bases(cls, search: Search) -> Iterable[Component]:
        return [ItemToItem((search.training.target.reversed,), search.config.knn)]

    def measure(self, fitted: ItemToItem) -> np.ndarray:
        return fitted.neighbours.sum(axis=1)

    def cite(self, pair: Pair) -> Citation:
        return self.compared(pair, "Many others are close to it", "Few others are close to it")


class Hubness(NeighbourDensity):
    """A target's item-to-item scores from all sources, over its popularity (Radovanović, 2010)."""

    kind = "hubness"

    def measure(self, fitted: ItemToItem) -> np.ndarray:
        popularity = self.training.popularity
        return np.minimum(
            popularity @ fitted.neighbours / (popularity + 1), np.finfo(np.float16).max
        )

    def cite(self, pair: Pair) -> Citation:
        said = "For its popularity, {} histories point to it"
        return self.compared(pair, said.format("many"), said.format("few"))


class FactorNorm(Normaliser):
    """The length of a target's latent factors. With it, a dot product also gives the cosine."""

    kind = "factor-norm"

    @classmethod
    def bases(cls, search: Search) -> Iterable[Component]:
        return [*Svd.variants(search), *Ials.variants(search)]

    def measure(self, fitted: Svd | Ials) -> np.ndarray:
        lengths = np.linalg.norm(fitted.columns[0], axis=1)
        return lengths / np.sqrt(self.training.popularity + 1) if type(fitted) is Svd else lengths

    def cite(self, pair: Pair) -> Citation:
        return self.compared(pair, "It fits common tastes closely", "It fits common tastes loosely")
