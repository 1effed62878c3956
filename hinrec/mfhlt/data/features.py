"""Features (section 3): what describes a user or an item, as counts of "words"."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import Projection, project
from hinrec.model.change import Change
from hinrec.model.file import stored
from hinrec.model.queries import Queries
from hinrec.model.training import Training

type Kind = Literal["words", "category", "number", "vector"]
type Measure = Literal["property", "degree", "time"]

FEW_QUERIES = 512
"""So many nodes are read by themselves, with no step whose cost grows with the graph."""


def stored_nodes(network: Network, label: str, rows: np.ndarray | None = None) -> Queries:
    """Nodes of any label (all by default) as queries. -1 is a node of which nothing is known."""
    training = Training(network, Metapath((network.schema.hops(label)[0],)))
    return Queries.everyone(training) if rows is None else Queries(training, rows)


@dataclass(frozen=True)
class Feature(ABC):
    name: str
    label: str
    kind: Kind
    """Only `words` get a topic model. In the others, each word is a topic of its own."""

    @abstractmethod
    def read(self, queries: Queries) -> csr_array:
        """Queries × words."""

    @abstractmethod
    def words(self, network: Network) -> np.ndarray:
        """The name of each word."""

    def counts(self, network: Network, rows: np.ndarray | None = None) -> csr_array:
        """Nodes × words, for all nodes by default."""
        return self.read(stored_nodes(network, self.label, rows))

    def updated(self, change: Change) -> tuple[Self, np.ndarray]:
        """The feature in an updated network, and the new position of each of its words, or -1."""
        return self, np.arange(len(self.words(change.before.network)))

    @property
    def keys(self) -> set[str]:
        """The properties that it reads."""
        return set()

    def changed(self, change: Change) -> np.ndarray:
        """The positions of the nodes whose properties give it another value after the change."""
        networks = change.before.network, change.after.network
        if not self.keys or networks[0].nodes[self.label] is networks[1].nodes[self.label]:
            return np.zeros(0, np.int64)
        before, after = (self.counts(each) for each in networks)
        probe = np.random.default_rng(0).random(max(before.shape[1], after.shape[1]))
        before, after = (each @ probe[: each.shape[1]] for each in (before, after))
        return np.flatnonzero(~np.isclose(change.rows(self.label, before), after))


@stored("mfhlt.neighbours")
@dataclass(frozen=True)
class RelationFeature(Feature):
    """The nodes that a metapath reaches: tags, actors, followees, a country."""

    path: Metapath
    size: int
    """The number of words. Nodes that the path's end gains later are ignored until an update."""

    def read(self, queries: Queries) -> csr_array:
        edges = queries.all_edges(self.path.hops[0])
        counts = edges.weighted(
            None if edges.weight is None else np.nan_to_num(edges.weight, nan=1)
        )
        counts = counts.matrix()
        if len(self.path) > 1:
            walks = Projection((counts, *queries.training.shared(_later_hops, self.path)))
            counts = walks.rows(slice(None)) if len(queries) <= FEW_QUERIES else walks.matrix()
        counts = counts[:, : self.size] if counts.shape[1] > self.size else counts
        amounts = np.nan_to_num(counts.data, posinf=1).clip(0, 1e15).astype(np.float32)
        counts = csr_array((amounts, counts.indices.copy(), counts.indptr.copy()), counts.shape)
        counts.eliminate_zeros()
        return counts

    def words(self, network: Network) -> np.ndarray:
        return network.nodes[self.path.end].names[: self.size]

    def updated(self, change: Change) -> tuple[Self, np.ndarray]:
        end = self.path.end
        return replace(self, size=len(change.after.network.nodes[end])), change.positions(end)[
            : self.size
        ]


@stored("mfhlt.levels")
@dataclass(frozen=True)
class CategoryFeature(Feature):
    """A text property with few values, one-hot."""

    key: str
    levels: tuple[str, ...]

    @property
    def keys(self) -> set[str]:
        return {self.key}

    def read(self, queries: Queries) -> csr_array:
        places = pd.Index(self.levels).get_indexer(property_values(queries, self.key))
        known, shape = np.flatnonzero(places >= 0), (len(queries), len(self.levels))
        return csr_array((np.ones(len(known), np.float32), (known, places[known])), shape)

    def words(self, network: Network) -> np.ndarray:
        return np.array(self.levels, dtype=object)


@stored("mfhlt.number")
@dataclass(frozen=True)
class NumberFeature(Feature):
    """A number in the basis of a linear spline: shared between the two knots around it."""

    measure: Measure
    of: str | Metapath
    """A property's key, or the hop whose edges are counted or whose times are averaged."""
    knots: tuple[float, ...] = ()

    @property
    def keys(self) -> set[str]:
        return {self.of} if isinstance(self.of, str) else set()

    def values(self, queries: Queries) -> np.ndarray:
        """One per query, NaN where it has none."""
        if isinstance(self.of, str):
            return pd.to_numeric(property_values(queries, self.of), errors="coerce").astype(float)
        edges = queries.all_edges(self.of.hops[0])
        if self.measure == "degree":
            return edges.degrees.astype(float)
        times = np.full(len(edges.rows), np.nan) if edges.time is None else edges.time
        known = np.isfinite(times)
        counts = np.bincount(edges.rows[known], minlength=len(queries))
        totals = np.bincount(edges.rows[known], times[known], len(queries))
        return totals / np.where(counts, counts, np.nan)

    def basis(self, values: np.ndarray) -> np.ndarray:
        """Values × knots."""
        places = np.arange(len(self.knots))
        place = np.where(np.isfinite(values), np.interp(values, self.knots, places), -1)
        return np.maximum(1 - abs(place[:, None] - places), 0).astype(np.float32)

    def read(self, queries: Queries) -> csr_array:
        return csr_array(self.basis(self.values(queries)))

    def words(self, network: Network) -> np.ndarray:
        if self.measure == "time":
            texts = np.datetime_as_string(np.array(self.knots).astype("datetime64[s]"), unit="D")
        else:
            texts = np.array([f"{knot:g}" for knot in self.knots])
        return np.array([f"about {text}" for text in texts], dtype=object)


@stored("mfhlt.pooled")
@dataclass(frozen=True)
class PooledFeature(Feature):
    """Several features' vocabularies as one, for the baselines that have a single topic model."""

    features: tuple[Feature, ...]

    @property
    def keys(self) -> set[str]:
        return {key for each in self.features for key in each.keys}

    def read(self, queries: Queries) -> csr_array:
        return hstack([each.read(queries) for each in self.features], format="csr")

    def words(self, network: Network) -> np.ndarray:
        return np.concatenate([each.words(network) for each in self.features])

    def updated(self, change: Change) -> tuple[Self, np.ndarray]:
        features, places, first = [], [], 0
        for feature, own in (each.updated(change) for each in self.features):
            features.append(feature)
            places.append(np.where(own < 0, -1, own + first))
            first += len(feature.words(change.after.network))
        return replace(self, features=tuple(features)), np.concatenate(places)


def _later_hops(training: Training, path: Metapath) -> tuple[csr_array, ...]:
    return project(training.network, Metapath(path.hops[1:]), weighted=True).factors


def property_values(queries: Queries, key: str) -> np.ndarray:
    """Each query's value: the one that arrived with it, or else the stored one, or else None."""
    column = queries.training.network.nodes[queries.training.target.start].properties.get(key)
    values, known = np.full(len(queries), None), queries.sources >= 0
    if column is not None:
        values[known] = column.iloc[queries.sources[known]].to_numpy(object)
    for row, profile in queries.profiles.items():
        values[row] = profile.properties.get(key, values[row])
    return values
