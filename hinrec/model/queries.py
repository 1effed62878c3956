"""`Queries`: what is known now about a batch of sources, whether the fit saw them or not."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Edges, Repeats
from hinrec.graph.schema import Hop
from hinrec.linalg.kernels import Rows, row_entries
from hinrec.model.events import Link, Profile, with_pairs, with_profiles
from hinrec.model.training import Training

_VALUES = ("rating", "weight", "time", "count")


@dataclass(frozen=True, eq=False, slots=True)
class EdgeRows:
    """The edges of one step in CSR form, with a row per query and sorted columns.

    A value is None if the relation lacks it, and NaN on an edge that lacks it.
    """

    indptr: np.ndarray
    indices: np.ndarray
    width: int
    rows: np.ndarray
    """The query that each edge belongs to."""
    rating: np.ndarray | None = None
    weight: np.ndarray | None = None
    time: np.ndarray | None = None
    """Of the pair's latest event, in Unix seconds."""
    count: np.ndarray | None = None
    """How many events the pair has."""

    @classmethod
    def of(
        cls, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], **values: np.ndarray
    ) -> Self:
        """From edges that are already sorted by row and column."""
        indptr = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int32)
        return cls(indptr, columns.astype(np.int32, copy=False), shape[1], rows, **values)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, self.width

    @property
    def degrees(self) -> np.ndarray:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def counts(self) -> np.ndarray:
        return np.ones(len(self.rows)) if self.count is None else self.count

    @property
    def values(self) -> dict[str, np.ndarray]:
        return {name: column for name in _VALUES if (column := getattr(self, name)) is not None}

    def keep(self, kept: np.ndarray) -> Self:
        """Only the edges that the mask marks."""
        values = {name: column[kept] for name, column in self.values.items()}
        return self.of(self.rows[kept], self.indices[kept], self.shape, **values)

    def weighted(self, weights: np.ndarray | None = None) -> Rows:
        """The edges with these weights, or with ones, as the compiled products take them."""
        data = (
            np.ones(len(self.rows), np.float32) if weights is None else weights.astype(np.float32)
        )
        return Rows(self.indptr.view(np.uint32), self.indices.view(np.uint32), data, self.width)

    @property
    def matrix(self) -> csr_array:
        """A one for each edge."""
        return self.weighted().matrix()


@dataclass(frozen=True, eq=False, repr=False)
class Queries:
    """Sources' edges are looked up in `training`, and what arrived since is laid over them.

    A batch caches what scorers derive from it, and belongs to one thread.
    """

    training: Training
    sources: np.ndarray
    """Each query's position in `training`, or -1 for a source that it does not have."""
    profiles: Mapping[int, Profile] = frozendict()
    """What has arrived since the fit, for the queries that have any."""
    hidden: np.ndarray | None = None
    """For each query, one target to leave out of its history, or -1. Explanations use it."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def everyone(cls, training: Training) -> Self:
        return cls(training, np.arange(training.shape[0]))

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: slice | np.ndarray) -> Queries:
        places = enumerate(np.arange(len(self))[rows].tolist()) if self.profiles else ()
        profiles = {new: self.profiles[old] for new, old in places if old in self.profiles}
        hidden = None if self.hidden is None else self.hidden[rows]
        return Queries(self.training, self.sources[rows], profiles, hidden)

    def without(self, targets: np.ndarray) -> Queries:
        """Copies of the first query, each without one of these targets in its history."""
        return replace(self[np.zeros(len(targets), np.int64)], hidden=targets)

    @property
    def changed(self) -> np.ndarray:
        """The rows of new sources and of those with events, whose stored values do not hold."""
        return self.shared(_changed)

    @property
    def history(self) -> csr_array:
        """Queries × targets, with a one for each pair that is no dislike, as `Training.history`."""
        return self.edges(self.training.target).matrix

    @property
    def seen(self) -> EdgeRows:
        """The targets never to recommend: those that a query has already, and its own source."""
        return self.shared(_seen)

    def edges(self, step: Metapath) -> EdgeRows:
        """The edges of a step from the sources, without dislikes."""
        return self.shared(_positive_edges, step)

    def all_edges(self, hop: Hop) -> EdgeRows:
        """The edges of a hop from the sources, whatever their ratings."""
        return self.shared(_all_edges, hop)

    def in_network(self) -> tuple[Training, np.ndarray]:
        """A copy of `training` that has these queries' edges, and each query's position in it."""
        return self.shared(_in_network)

    def shared[T](self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, computed once for all the scorers that ask for it."""
        key = build, *arguments
        if (found := self._derived.get(key)) is None:
            found = self._derived[key] = build(self, *arguments)
        return found

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """`build()`, computed once for all the scorers that ask with this key."""
        if (found := self._derived.get(key)) is None:
            found = self._derived[key] = build()
        return found


def _changed(queries: Queries) -> np.ndarray:
    changed = (queries.sources < 0) | (queries.hidden is not None)
    changed[list(queries.profiles)] = True
    return np.flatnonzero(changed)


def _all_edges(queries: Queries, hop: Hop) -> EdgeRows:
    edges, values = queries.training.shared(_columns, hop)
    indptr, rows, entries = row_entries(edges.matrix.indptr, queries.sources.astype(np.int64))
    found = EdgeRows(
        indptr,
        edges.targets[entries].astype(np.int32, copy=False),
        edges.matrix.shape[1],
        rows,
        **{name: column[entries] for name, column in values.items()},
    )
    links = [
        (row, link)
        for row, profile in queries.profiles.items()
        for link in profile.links
        if link.hop == hop
    ]
    found = _overlaid(found, links, edges.repeats, entries) if links else found
    if queries.hidden is not None and (hop,) == queries.training.target.hops:
        return found.keep(found.indices != queries.hidden[found.rows])
    return found


def _columns(training: Training, hop: Hop) -> tuple[Edges, dict[str, np.ndarray]]:
    return training.network[hop], _values(training.network[hop])


def _values(edges: Edges) -> dict[str, np.ndarray]:
    if edges.repeats is None:
        return edges.values
    return {**edges.values, "count": 1.0 + np.bincount(edges.repeats.entries, minlength=len(edges))}


def _overlaid(
    stored: EdgeRows, links: list[tuple[int, Link]], repeats: Repeats | None, entries: np.ndarray
) -> EdgeRows:
    """`stored` are these `entries` of a relation whose earlier events are `repeats`."""
    new = {
        "start": np.array([row for row, _ in links]),
        "end": np.array([link.neighbour for _, link in links]),
        **{
            name: np.array([getattr(link, name, 1.0) for _, link in links])
            for name in stored.values
        },
    }
    rows, columns = np.append(stored.rows, new["start"]), np.append(stored.indices, new["end"])
    pairs, order = np.unique(rows * stored.width + columns, return_index=True)
    if len(pairs) == len(rows):
        values = {name: np.append(old, new[name])[order] for name, old in stored.values.items()}
        return EdgeRows.of(rows[order], columns[order], stored.shape, **values)
    if repeats:
        earlier = np.repeat(np.arange(len(entries)), stored.counts.astype(int) - 1)
        within = np.arange(len(earlier)) - np.searchsorted(earlier, earlier)
        places = np.searchsorted(repeats.entries, entries[earlier]) + within
        repeats = Repeats.of(earlier, repeats.times[places])
    before = Edges(stored.matrix, stored.rating, stored.weight, stored.time, repeats=repeats)
    edges = with_pairs(before, pd.DataFrame(new))
    return EdgeRows.of(
        edges.sources.astype(np.int64), edges.targets, stored.shape, **_values(edges)
    )


def _positive_edges(queries: Queries, step: Metapath) -> EdgeRows:
    training, edges = queries.training, queries.all_edges(step.hops[0])
    if step.hops[0].relation == training.target.hops[0].relation and edges.rating is not None:
        disliked = edges.rating < training.disliked_below
        edges = edges.keep(~disliked) if disliked.any() else edges
    return _onward(training, edges, step)


def _onward(training: Training, first: EdgeRows, step: Metapath) -> EdgeRows:
    """Where the rest of a step leads from the edges of its first hop."""
    if len(step) == 1:
        return first
    reached = first.matrix
    for hop in step.hops[1:]:
        reached = reached @ training.positive[hop].matrix
    reached.sort_indices()
    return EdgeRows.of(reached.tocoo().row.astype(np.int64), reached.indices, reached.shape)


def _seen(queries: Queries) -> EdgeRows:
    training, target = queries.training, queries.training.target
    seen = queries.all_edges(target.hops[0])
    if training.repeats:
        ratings = np.full(len(seen.rows), np.nan) if seen.rating is None else seen.rating
        seen = seen.keep(ratings < training.disliked_below)
    seen = _onward(training, seen, target)
    if target.start != target.end:
        return seen
    known = np.flatnonzero(queries.sources >= 0)
    pairs = np.union1d(
        seen.rows * seen.width + seen.indices, known * seen.width + queries.sources[known]
    )
    return EdgeRows.of(*np.divmod(pairs, seen.width), seen.shape)


def _in_network(queries: Queries) -> tuple[Training, np.ndarray]:
    training, rows = queries.training, queries.changed.tolist()
    if not rows:
        return training, queries.sources
    label = training.target.start
    profiles = [queries.profiles.get(row) or Profile(f"(new {row})") for row in rows]
    network = with_profiles(training.network, label, profiles)
    positions = queries.sources.copy()
    new = np.flatnonzero(positions < 0)
    positions[new] = training.shape[0] + np.arange(len(new))
    return replace(training, network=network), positions
