"""Scores for cold-start targets, which nobody has yet, from their attributes."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import pruned, scaled, stochastic
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
from hinrec.scorers import attributes, citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import KnnConfig, WalkConfig
from hinrec.scorers.neighbourhood.knn import ItemToItem
from hinrec.scorers.popularity.statistics import Statistic
from hinrec.scorers.weights import SparseProduct


class NewItemCosine(Component):
    """s(u, i) = the mean TF-IDF cosine of a new i and u's targets, over one kind of attribute."""

    config: WalkConfig = WalkConfig()

    kind = "new-item-cosine"
    retrieves = False

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((step,), search.config.walk) for step in attributes.steps(search.training)]

    @property
    def compared(self) -> tuple[Metapath, ...]:
        """The steps to the attributes."""
        return self.paths

    def encode(self, queries: Queries) -> Rows:
        return encodings.preferences(queries, self.training.target)

    def weights(self) -> SparseProduct:
        training = self.training
        profiles = attributes.profiles(training, self.compared)
        holders = scaled(profiles, rows=is_new(training)).T.tocsr()
        holders.eliminate_zeros()
        shared = scaled(profiles, columns=np.diff(holders.indptr) > 0).copy()
        shared.eliminate_zeros()
        return SparseProduct([shared, pruned(holders, self.config.max_edges)], self.config.beam)

    def cite(self, pair: Pair) -> Citation:
        return citations.through_history(pair, self.paths[0] + self.paths[0].reversed)


class ExpandedNewItemCosine(NewItemCosine):
    """The same over all attributes, for the nearest neighbours of u's targets in their place.

    This is query expansion: a short history has few attributes in common with any new target.
    """

    knn: KnnConfig = KnnConfig()
    neighbours: csr_array = learned()

    kind = "new-item-expanded-cosine"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        steps, config = attributes.steps(search.training), search.config
        return [cls((search.training.target, *steps), config.walk, config.knn)] if steps else []

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        share = (is_new(search.training) & described(search.training)).mean()
        return cls.variants(search) if share >= search.config.many_new else ()

    @property
    def name(self) -> str:
        return self.kind

    @property
    def compared(self) -> tuple[Metapath, ...]:
        return self.paths[1:]

    def learn(self) -> dict[str, Any]:
        return {"neighbours": self._item_to_item.fit(self.training).neighbours}

    def relearn(self, change: Change) -> dict[str, Any]:
        fitted = replace(self._item_to_item, neighbours=self.neighbours)
        return {"neighbours": fitted.update(change).neighbours}

    def weights(self) -> SparseProduct:
        factors = [stochastic(self.neighbours), *super().weights().factors]
        return SparseProduct(factors, self.knn.neighbours)

    def cite(self, pair: Pair) -> Citation:
        return f"It is like others that often go with what {pair.source_name} has", ()

    @property
    def _item_to_item(self) -> ItemToItem:
        return ItemToItem((self.training.target.reversed,), self.knn)


class ExpectedPopularity(Statistic):
    """The geometric mean of 1 + popularity, over the other targets that share its attributes."""

    kind = "expected-popularity"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        steps = tuple(attributes.steps(search.training))
        return [cls(steps, search.config.statistics)] if steps else []

    def restricted(self, useful: Collection[Relation]) -> Self | None:
        steps = tuple(step for step in self.paths if step.hops[0].relation in useful)
        return replace(self, paths=steps) if steps else None

    @property
    def name(self) -> str:
        return self.kind

    def values(self) -> np.ndarray:
        training = self.training
        chosen, logs = training.popularity > 0, np.log1p(training.popularity)
        sums, counts = attributes.neighbour_sums(
            attributes.profiles(training, self.paths), np.column_stack([logs, chosen])
        ).T
        return np.exp((sums + logs.sum() / max(chosen.sum(), 1)) / (counts + 1))

    def cite(self, pair: Pair) -> Citation:
        values = self.values()
        side = "more" if values[pair.target] > np.median(values) else "no more"
        return f"Those with similar attributes are {side} popular than is usual", ()


class NewItem(Statistic):
    """1 for a target that nobody has yet, and 0 for the others."""

    kind = "new-item"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return super().variants(search) if described(search.training).any() else ()

    def values(self) -> np.ndarray:
        return is_new(self.training).astype(np.float32)

    def cite(self, pair: Pair) -> Citation:
        return "Nobody has it yet" * bool(self.values()[pair.target]), ()


def described(training: Training) -> np.ndarray:
    """Mark the targets that have an attribute, a text or a vector."""
    linked = [np.diff(training.links(step).indptr) > 0 for step in attributes.steps(training)]
    return np.any([training.has_content(training.target.end), *linked], axis=0)


def is_new(training: Training) -> np.ndarray:
    """Mark the targets that nobody has, liked or not."""
    last = training.network[training.target.hops[-1]]
    return np.bincount(last.targets, minlength=training.shape[1]) == 0
