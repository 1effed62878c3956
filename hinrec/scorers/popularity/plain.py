"""Popularity (WHyLDR, section 2)."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.model.queries import Queries
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import PopularityConfig


class NonPersonal(Component):
    """Gives a target the same score for every query. Its `weights` are one column."""

    def encode(self, queries: Queries) -> np.ndarray:
        return queries.once("ones", lambda: np.ones((len(queries), 1), np.float32))


class Popularity(NonPersonal):
    """s(u, i) = the number of sources that have i."""

    config: PopularityConfig = PopularityConfig()

    kind = "popularity"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls()]

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        return [cls()]

    def weights(self) -> np.ndarray:
        weights = self.training.source_weights(self.config.activity_discount)
        return (weights @ self.training.history)[:, None]

    def cite(self, pair: Pair) -> Citation:
        counts = self.training.popularity
        place = 1 + (counts > counts[pair.target]).sum()
        return (
            f"It is in {counts[pair.target]:,} of the histories, number {place:,} by popularity",
            (),
        )
