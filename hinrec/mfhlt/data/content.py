"""Free text and embeddings as features. Each keeps the words or axes that it had at the fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec.graph.network import Network, Nodes
from hinrec.linalg.matrices import inverse
from hinrec.mfhlt.config import FeatureConfig
from hinrec.mfhlt.data.features import FEW_QUERIES, Feature, property_values
from hinrec.model.content import WordCounts, content_of
from hinrec.model.file import stored
from hinrec.model.queries import Queries


@stored("mfhlt.text")
@dataclass(frozen=True, eq=False)
class TextFeature(Feature):
    """The words of all of a label's text properties."""

    texts: tuple[str, ...]
    vocabulary: pd.Index

    @classmethod
    def of(cls, nodes: Nodes, config: FeatureConfig) -> Self | None:
        """With the commonest words that two or more nodes have, if there are any."""
        if (content := content_of(nodes)).texts is None:
            return None
        words = list(content.counts.vocabulary)
        holders = np.bincount(content.counts.rows(content.texts).indices, minlength=len(words))
        ranked = pd.Series(holders, pd.Index(words, dtype="str"))[holders > 1].sort_index()
        vocabulary = ranked.nlargest(config.vocabulary).index
        name = f"{nodes.label}.{'+'.join(nodes.texts)}"
        return cls(name, nodes.label, "words", nodes.texts, vocabulary) if len(vocabulary) else None

    @property
    def keys(self) -> set[str]:
        return set(self.texts)

    def read(self, queries: Queries) -> csr_array:
        columns = (property_values(queries, key) for key in self.texts)
        rows = zip(*columns, strict=True)
        texts = ["\n".join(t if isinstance(t, str) else "" for t in row).strip() for row in rows]
        content = queries.training.content(self.label)
        indexed = len(texts) > FEW_QUERIES and content.texts is not None
        found = WordCounts.of(texts, content.counts if indexed else None)
        counts = found.rows(texts).tocoo()
        words = self.vocabulary.get_indexer(list(found.vocabulary))[counts.col]
        places, shape = (
            (counts.row[words >= 0], words[words >= 0]),
            (len(texts), len(self.vocabulary)),
        )
        return csr_array((counts.data[words >= 0], places), shape)

    def words(self, network: Network) -> np.ndarray:
        return self.vocabulary.to_numpy(object)


@stored("mfhlt.vector")
@dataclass(frozen=True, eq=False)
class VectorFeature(Feature):
    """An embedding's principal components. Each direction of each axis is a word."""

    key: str
    centre: np.ndarray
    axes: np.ndarray
    """Dimensions × components, scaled so that coordinates have a mean squared length of 1."""

    @classmethod
    def of(cls, nodes: Nodes, key: str, config: FeatureConfig) -> Self | None:
        """None if the vectors do not vary."""
        units = _unit(nodes.vectors[key][nodes.vectors[key].any(axis=1)])
        if len(units) < 2:
            return None
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(units.T, dtype=np.float32)))
        leading = slice(None, -config.components - 1, -1)
        if (total := variances[leading].sum()) < 1e-9:
            return None
        axes = (axes[:, leading] / np.sqrt(total)).astype(np.float32)
        return cls(f"{nodes.label}.{key}", nodes.label, "vector", key, units.mean(axis=0), axes)

    @property
    def keys(self) -> set[str]:
        return {self.key}

    def read(self, queries: Queries) -> csr_array:
        stored = queries.training.network.nodes[self.label].vectors.get(self.key)
        vectors = np.zeros((len(queries), len(self.centre)), np.float32)
        if stored is not None and stored.shape[1] == len(self.centre):
            vectors[queries.sources >= 0] = stored[queries.sources[queries.sources >= 0]]
        for row, profile in queries.profiles.items():
            vectors[row] = profile.vectors.get(self.key, vectors[row])
        places = (_unit(vectors) - self.centre) @ self.axes * vectors.any(axis=1, keepdims=True)
        return csr_array(np.hstack([places, -places]).clip(min=0))

    def words(self, network: Network) -> np.ndarray:
        axes = range(1, self.axes.shape[1] + 1)
        return np.array([f"{way} on axis {n}" for way in ("high", "low") for n in axes], object)


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows.astype(float), axis=1, keepdims=True)
    return (rows * inverse(lengths)).astype(np.float32)
