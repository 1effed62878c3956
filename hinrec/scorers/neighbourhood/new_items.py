"""Scores for cold-start targets, which nobody has yet, from their attributes."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from hinrec.graph.metapath import Metapath
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import pruned, scaled
from hinrec.linalg.neighbours import unit_rows
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import WalkConfig
from hinrec.scorers.popularity.statistics import Statistic
from hinrec.scorers.weights import SparseProduct


class NewItemCosine(Component):
    """s(u, i) = the mean TF-IDF cosine of a new i and u's targets, over one kind of attribute."""

    config: WalkConfig = WalkConfig()

    kind = "new-item-cosine"
    retrieves = False

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((step,), search.config.walk) for step in attribute_steps(search.training)]

    def encode(self, queries: Queries) -> Rows:
        return encodings.preferences(queries, self.training.target)

    def weights(self) -> SparseProduct:
        training, step = self.training, self.paths[0]
        links = training.links(step)
        if step.start == step.end:
            links = csr_array(links + eye_array(links.shape[0], dtype=np.float32))
        rarity = np.log((links.shape[0] + 1) / (links.sum(axis=0) + 0.5))
        (profiles,) = unit_rows([scaled(links, columns=rarity)])
        holders = scaled(profiles, rows=is_new(training)).T.tocsr()
        holders.eliminate_zeros()
        shared = scaled(profiles, columns=np.diff(holders.indptr) > 0).copy()
        shared.eliminate_zeros()
        return SparseProduct([shared, pruned(holders, self.config.max_edges)], self.config.beam)

    def cite(self, pair: Pair) -> Citation:
        return citations.through_history(pair, self.paths[0] + self.paths[0].reversed)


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


def attribute_steps(training: Training) -> list[Metapath]:
    """The steps from a target that describe it, as opposed to those back to the sources."""
    return [step for step in training.target_sides if step.end != training.target.start]


def described(training: Training) -> np.ndarray:
    """Mark the targets that have an attribute, a text or a vector."""
    linked = [np.diff(training.links(step).indptr) > 0 for step in attribute_steps(training)]
    return np.any([training.has_content(training.target.end), *linked], axis=0)


def is_new(training: Training) -> np.ndarray:
    """Mark the targets that nobody has, liked or not."""
    last = training.network[training.target.hops[-1]]
    return np.bincount(last.targets, minlength=training.shape[1]) == 0
