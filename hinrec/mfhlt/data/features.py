"""Content features (section 3): what describes a user or an item, as counts of "words"."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.graph.projection import project
from hinrec.model.file import stored

type Kind = Literal["words", "category", "number"]


@stored("mfhlt.neighbours")
@dataclass(frozen=True)
class Neighbours:
    """The nodes that a metapath reaches: tags, actors, followees, a country."""

    name: str
    label: str
    kind: Kind
    path: Metapath
    size: int
    """How many nodes the path's end had at the fit. Later ones are words that it does not know."""

    def counts(self, network: Network, rows: np.ndarray) -> csr_array:
        counts = project(network, self.path, weighted=True).matrix(rows)[:, : self.size]
        counts.data = np.nan_to_num(counts.data, posinf=1).clip(0, 1e15)
        counts.eliminate_zeros()
        return counts

    def words(self, network: Network) -> np.ndarray:
        return network.nodes[self.path.end].names[: self.size]


@stored("mfhlt.levels")
@dataclass(frozen=True)
class Levels:
    """A text property with few values."""

    name: str
    label: str
    key: str
    levels: tuple[str, ...]
    kind: Kind = "category"

    def counts(self, network: Network, rows: np.ndarray) -> csr_array:
        values = network.nodes[self.label].properties[self.key].iloc[rows]
        places = pd.Index(self.levels).get_indexer(values)
        known = np.flatnonzero(places >= 0)
        shape = len(rows), len(self.levels)
        return csr_array((np.ones(len(known)), (known, places[known])), shape=shape)

    def words(self, network: Network) -> np.ndarray:
        return np.array(self.levels, dtype=object)


@stored("mfhlt.number")
@dataclass(frozen=True)
class Number:
    """A number, shared between the two knots around it. Each knot acts as a topic."""

    name: str
    label: str
    measure: Literal["property", "degree", "time"]
    of: str | Metapath
    """A property's key, or the hop whose edges are counted or whose times are averaged."""
    knots: tuple[float, ...] = ()
    kind: Kind = "number"

    def values(self, network: Network) -> np.ndarray:
        """One per node, NaN where it has none."""
        if isinstance(self.of, str):
            return network.nodes[self.label].properties[self.of].to_numpy(dtype=float)
        edges = network[self.of.hops[0]]
        if self.measure == "degree":
            return np.diff(edges.matrix.indptr).astype(float)
        assert edges.time is not None
        known, size = np.isfinite(edges.time), edges.matrix.shape[0]
        counts = np.bincount(edges.sources[known], minlength=size)
        totals = np.bincount(edges.sources[known], edges.time[known], size)
        return totals / np.where(counts, counts, np.nan)

    def counts(self, network: Network, rows: np.ndarray) -> csr_array:
        return csr_array(self.shares(self.values(network)[rows]))

    def shares(self, values: np.ndarray) -> np.ndarray:
        """Values × knots."""
        places = np.arange(len(self.knots))
        place = np.where(np.isfinite(values), np.interp(values, self.knots, places), -1)
        return np.maximum(1 - abs(place[:, None] - places), 0)

    def words(self, network: Network) -> np.ndarray:
        if self.measure == "time":
            texts = np.datetime_as_string(np.array(self.knots).astype("datetime64[s]"), unit="D")
        else:
            texts = np.array([f"{knot:g}" for knot in self.knots])
        return np.array([f"about {text}" for text in texts], dtype=object)


@stored("mfhlt.pooled")
@dataclass(frozen=True)
class Pooled:
    """Several features' vocabularies as one, for the baselines that have a single topic model."""

    name: str
    label: str
    features: tuple[Feature, ...]
    kind: Kind = "words"

    def counts(self, network: Network, rows: np.ndarray) -> csr_array:
        return hstack([each.counts(network, rows) for each in self.features], format="csr")

    def words(self, network: Network) -> np.ndarray:
        return np.concatenate([each.words(network) for each in self.features])


type Feature = Neighbours | Levels | Number | Pooled
