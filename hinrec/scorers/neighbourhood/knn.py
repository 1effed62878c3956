"""User and item kNN by the cosine of metapath profiles (WHyLDR, section 2)."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph import factored
from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Relation
from hinrec.linalg import kernels
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import half_precision, pruned, scaled, stochastic, with_rows
from hinrec.linalg.neighbours import nearest_by_degree, unit_rows
from hinrec.memo import cached_property
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import KnnConfig
from hinrec.scorers.weights import SparseProduct


class Knn(Component):
    """Learns the nearest neighbours of each node at the start of its path."""

    config: KnnConfig = KnnConfig()
    _: KW_ONLY
    neighbours: csr_array = learned()

    @abstractmethod
    def degrees(self, training: Training) -> np.ndarray:
        """Of two equally near neighbours, the one with the higher degree is taken."""

    def profiles(self) -> factored.Factors:
        return self.training.factors(self.paths[0])

    def learn(self) -> dict[str, Any]:
        return {"neighbours": self.training.once(self.search_key, self.nearest)}

    def relearn(self, change: Change) -> dict[str, Any]:
        return {"neighbours": change.once(self.search_key, lambda: self.refreshed(change))}

    @property
    def search_key(self) -> Hashable:
        """Components with the same key share one matrix of neighbours."""
        return type(self), self.paths, self.config

    def refreshed(self, change: Change) -> csr_array:
        label = self.paths[0].start
        neighbours, stale = change.matrix(label, label, self.neighbours), self.stale(change)
        if len(stale):
            neighbours = with_rows(neighbours, stale, self.nearest(stale))
        return neighbours

    def stale(self, change: Change) -> np.ndarray:
        """The nodes whose profiles have changed enough to be searched for again."""
        return regrown(change, self.paths[0], self.config.stale_growth)

    def nearest(self, nodes: np.ndarray | None = None) -> csr_array:
        config, degrees = self.config, self.degrees(self.training)
        found = nearest_by_degree(
            self.profiles(), config.neighbours, degrees, nodes, config.exact_work
        )
        found.data = half_precision(found.data)
        return found

    @property
    def link(self) -> Metapath:
        """The path from a node to its neighbours."""
        return self.paths[0] + self.paths[0].reversed


class UserKnn(Knn):
    """s(u, i) = Σ cos(u, v)^power, over those of the source's nearest neighbours v that have i."""

    power: float = 1
    """Above 1, the nearest count for more (case amplification; Breese and others, 1998)."""
    idf: bool = False
    """Whether a profile's entries are weighted by their inverse document frequency."""

    kind = "user-knn"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training = search.training
        loops = [training.target + step + step.reversed for step in training.target_sides]
        return cls.along(search, source_profiles(training) + loops)

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        paths, config = (search.training.target,), search.config
        return [cls(paths, config.knn, power, idf=True) for power in config.user_knn_powers]

    @property
    def name(self) -> str:
        return super().name + f", power {self.power:g}" * (self.power != 1)

    @property
    def is_user_based(self) -> bool:
        return self.paths == (self.training.target,)

    @property
    def search_key(self) -> Hashable:
        return UserKnn, self.paths, self.config, self.idf

    def profiles(self) -> factored.Factors:
        *first, last = super().profiles()
        return *first, scaled(last, columns=self._rarity) if self.idf else last

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        start = search.training.target.start
        return [cls((path,), search.config.knn) for path in paths if path.start == start]

    def degrees(self, training: Training) -> np.ndarray:
        return training.activity

    def stale(self, change: Change) -> np.ndarray:
        return np.union1d(
            change.added(self.paths[0].start),
            np.flatnonzero(change.edges_changed(self.paths[0].hops[0])),
        )

    def encode(self, queries: Queries) -> Rows:
        found = queries.once(self.search_key, lambda: self._neighbours_of(queries))
        return (
            found
            if self.power == 1
            else found._replace(values=found.values ** np.float32(self.power))
        )

    def _neighbours_of(self, queries: Queries) -> Rows:
        """Stored neighbours are looked up. Those of a new or changed source are searched for."""
        stored = kernels.take_rows(self._stored, queries.sources)
        if not len(changed := queries.changed):
            return stored
        found = unit_profiles(queries, self.paths[0], self._rarity if self.idf else None)
        for factor in self._back:
            found = kernels.product(found, factor, kernels.ALL)
        own = np.repeat(queries.sources, np.diff(found.starts))
        found.values[found.columns == own] = 0
        found = kernels.prune_rows(found, self.config.neighbours)
        if len(changed) == len(queries):
            return found
        return Rows.of(with_rows(stored.matrix(), changed, found.matrix()[changed]))

    def weights(self) -> SparseProduct:
        return SparseProduct([self.training.history])

    def cite(self, pair: Pair) -> Citation:
        cosines = self.encode(pair.query).matrix().toarray()[0]
        return citations.through_peers(pair, self.link, cosines)

    @cached_property
    def _rarity(self) -> np.ndarray:
        last = self.training.factors(self.paths[0])[-1]
        return np.log1p(last.shape[0] / (np.bincount(last.indices, minlength=last.shape[1]) + 1))

    @cached_property
    def _stored(self) -> Rows:
        return Rows.of(self.neighbours)

    @cached_property
    def _back(self) -> list[Rows]:
        """The factors from a profile's entries to the sources' profiles of length 1."""
        *first, last = factored.transposed(unit_rows(self.profiles()))
        return [Rows.of(factor) for factor in (*first, pruned(last, self.config.holders))]


class ItemKnn(Knn):
    """s(u, i) = Σ cos(i, j), over those of the target's nearest neighbours j that u has."""

    kind = "item-knn"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training = search.training
        back = training.target.reversed
        return cls.along(search, [*training.steps(back.start), back + training.target + back])

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return ()

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        end = search.training.target.end
        return [cls((path,), search.config.knn) for path in paths if path.start == end]

    def degrees(self, training: Training) -> np.ndarray:
        return training.popularity

    def encode(self, queries: Queries) -> Rows:
        return encodings.ones(queries, self.training.target)

    def weights(self) -> SparseProduct:
        return SparseProduct([self.neighbours.T.tocsr()])

    def cite(self, pair: Pair) -> Citation:
        cosines = self.neighbours[[pair.target]].toarray()[0]
        return citations.through_history(pair, self.link, cosines)


class ItemToItem(ItemKnn):
    """Item kNN in which each target of the history votes for its own nearest neighbours.

    s(u, i) = Σ cos(j, i), over those of u's targets j that have i as a neighbour (Deshpande and
    Karypis, 2004).
    """

    kind = "item-to-item"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        steps = search.training.steps(search.training.target.end)
        return [cls((step,), search.config.knn) for step in steps]

    @classmethod
    def defaults(cls, search: Search) -> Iterable[Self]:
        return cls.variants(search)

    @classmethod
    def along(cls, search: Search, paths: Sequence[Metapath]) -> Iterable[Self]:
        return ()

    def restricted(self, useful: Collection[Relation]) -> Self | None:
        return self if self.reads_only(useful) else None

    @property
    def search_key(self) -> Hashable:
        return ItemToItem, self.paths[0], self.config

    def refreshed(self, change: Change) -> csr_array:
        """A new target also becomes a neighbour of its own neighbours, so that it is reached."""
        found = super().refreshed(change)
        if len(new := change.added(self.training.target.end)):
            only_new = with_rows(csr_array(found.shape, dtype=np.float32), new, found[new])
            found = found.maximum(only_new.T.tocsr())
        return found

    def weights(self) -> SparseProduct:
        return SparseProduct([self.neighbours])

    def cite(self, pair: Pair) -> Citation:
        return citations.through_history(pair, self.link, pair.column(self.neighbours))


class TwoHopKnn(ItemToItem):
    """A walk of two hops from the history, over the graph of the targets' nearest neighbours."""

    beam: float = 1.0
    """The targets kept before each hop, as a multiple of the neighbours."""

    kind = "two-hop-knn"
    retrieves = False

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        config = search.config
        return [cls((search.training.target.reversed,), config.knn, config.two_hop_beam)]

    def weights(self) -> SparseProduct:
        hop = stochastic(self.neighbours)
        return SparseProduct([hop, hop], ceil(self.beam * self.config.neighbours))

    def cite(self, pair: Pair) -> Citation:
        hop = stochastic(self.neighbours)
        return citations.through_history(pair, self.link, hop @ pair.column(hop))


class ClosestKnn(ItemToItem):
    """s(u, i) = Σ cos(j, i), over u's targets j that are among i's few nearest, or i among theirs.

    In a sum over many neighbours, one very near target looks the same as several distant ones.
    """

    closest: int = 5

    kind = "closest-knn"
    retrieves = False

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        config = search.config
        return [cls((search.training.target.reversed,), config.knn, config.closest_neighbours)]

    def weights(self) -> SparseProduct:
        return SparseProduct([self._either_way])

    def cite(self, pair: Pair) -> Citation:
        return citations.through_history(pair, self.link, pair.column(self._either_way))

    @cached_property
    def _either_way(self) -> csr_array:
        """A pair that is close both ways counts twice."""
        closest = pruned(self.neighbours, self.closest)
        return csr_array(closest + closest.T)


def regrown(change: Change, path: Metapath, growth: float) -> np.ndarray:
    """The nodes at the path's start that are new, or whose degree passed a power of `growth`."""
    hop = path.hops[0]
    old, new = (np.diff(each.network[hop].matrix.indptr) for each in (change.before, change.after))
    old, new = (np.log1p(each) // np.log(growth) for each in (old, new))
    return np.flatnonzero(change.rows(hop.start, old, fill=-1) != new)


def unit_profiles(queries: Queries, path: Metapath, weights: np.ndarray | None = None) -> Rows:
    """The queries' walk counts along the path, times any column `weights`, scaled to length 1."""
    found = encodings.walk_counts(queries, Metapath(path.hops[:1]))
    for factor in queries.training.shared(_onward_factors, path):
        found = kernels.product(found, factor, kernels.ALL)
    if weights is not None:
        found = found._replace(values=found.values * weights[found.columns])
    rows = np.repeat(np.arange(len(queries)), np.diff(found.starts))
    lengths = np.sqrt(np.bincount(rows, found.values.astype(float) ** 2))
    return found._replace(values=(found.values / lengths[rows]).astype(np.float32))


def source_profiles(training: Training) -> list[Metapath]:
    """Each hop from a source, its targets' attributes, and its friends' targets."""
    steps = training.steps(training.target.start)
    attributes = [training.target + step for step in training.target_sides]
    friends = [step + training.target for step in steps if step.end == step.start]
    return list(dict.fromkeys(steps + attributes + friends))


def _onward_factors(training: Training, path: Metapath) -> list[Rows]:
    return list(map(Rows.of, training.factors(Metapath(path.hops[1:])))) if len(path) > 1 else []
