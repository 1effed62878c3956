"""The cosine of a source's profile and a target's (WHyLDR, section 2)."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Self

from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.linalg.kernels import Rows
from hinrec.linalg.neighbours import unit_rows
from hinrec.model.queries import Queries
from hinrec.scorers import citations
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.neighbourhood.knn import source_profiles, unit_profiles
from hinrec.scorers.weights import SparseProduct


class Cosine(Component):
    """s(u, i) = cos(u, i), for a source profile and a target profile that end at one label."""

    kind = "cosine"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training = search.training
        return cls._pairs(search, source_profiles(training), training.steps(training.target.end))

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return ()

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        return cls._pairs(search, paths, paths)

    def encode(self, queries: Queries) -> Rows:
        return unit_profiles(queries, self.paths[0])

    def weights(self) -> SparseProduct:
        return SparseProduct(factored.transposed(unit_rows(self.training.factors(self.paths[1]))))

    def cite(self, pair: Pair) -> Citation:
        return citations.through_shared(pair, *self.paths)

    @classmethod
    def _pairs(cls, search: Search, own: Sequence[Metapath], its: Sequence[Metapath]) -> list[Self]:
        target = search.training.target
        return [
            cls((first, second))
            for first, second in product(own, its)
            if (first.start, second.start, first.end) == (target.start, target.end, second.end)
        ]
