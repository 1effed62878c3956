"""Likeness of targets in the few strongest directions of the graph."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec.graph.schema import Relation
from hinrec.linalg.kernels import dense_product
from hinrec.linalg.matrices import half_precision, scaled, unit_length
from hinrec.linalg.svd import leading
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.scorers import attributes, citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import SpectralConfig


class SpectralCosine(Component):
    """s(u, i) = Σ cos(j, i) / (n + 1), over u's n targets j, in a spectral embedding.

    That is regularised spectral clustering without the clusters (Qin and Rohe, 2013). Sparse data
    has only a handful of directions that stand out from noise, and higher ranks drown them.
    `paths` holds the target, and then the steps to the attributes that help to place its ends.
    """

    config: SpectralConfig = SpectralConfig()
    vectors: np.ndarray = learned()
    """A row of length 1 or 0 for each target."""

    kind = "spectral-cosine"
    retrieves = False

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        training = search.training
        return [cls((training.target, *attributes.steps(training)), search.config.spectral)]

    def restricted(self, useful: Collection[Relation]) -> Self:
        steps = (step for step in self.paths[1:] if step.hops[0].relation in useful)
        return replace(self, paths=(self.paths[0], *steps))

    @property
    def name(self) -> str:
        return self.kind

    def learn(self) -> dict[str, Any]:
        """The first singular vector only measures degree, and is left out."""
        config = self.config
        values, axes = leading(
            self._matrix(), config.factors + 1, self.training.seed, config.passes
        )
        return {"vectors": half_precision(unit_length(axes[:, 1:] * values[1:] ** 2))}

    def relearn(self, change: Change) -> dict[str, Any]:
        """A new target is placed among those that share its sources and attributes."""
        label = self.training.target.end
        vectors = change.rows(label, self.vectors)
        if len(new := change.added(label)):
            matrix = self._matrix()
            vectors[new] = half_precision(unit_length(matrix[:, new].T @ (matrix @ vectors)))
        return {"vectors": vectors}

    def encode(self, queries: Queries) -> np.ndarray:
        history = encodings.ones(queries, self.training.target)
        sums = np.zeros((len(queries), self.vectors.shape[1]), np.float32)
        dense_product(history, self.vectors, sums)
        return sums / (np.diff(history.starts)[:, None] + np.float32(1))

    def weights(self) -> np.ndarray:
        return self.vectors

    def cite(self, pair: Pair) -> Citation:
        target, alike = self.training.target, self.vectors @ self.vectors[pair.target]
        sentence, walks = citations.through_history(pair, target.reversed + target, alike)
        return sentence or "Its place in the graph was compared with that of the history", walks

    def _matrix(self) -> csr_array:
        """Sources and attributes × targets, over the roots of their regularised degrees."""
        history, config = self.training.history, self.config
        profiles = attributes.profiles(self.training, self.paths[1:])
        matrix = vstack([history, config.attribute_weight * profiles.T], "csr", np.float32)
        rows, columns = (
            matrix.sum(axis=1 - axis) + config.regularisation * (history.nnz + 1) / size
            for axis, size in enumerate(history.shape)
        )
        return scaled(matrix, rows**-0.5, columns**-0.5)
