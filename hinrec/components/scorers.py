"""The two forms that a component's scores take: a chain of sparse matrices, or two dense ones.

Both score in two steps, so that the first can be shared: `vectors` describes a block of sources,
and the other methods turn those vectors into scores for targets.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array, eye_array

from hinrec.components import kernels
from hinrec.components.kernels import Rows


class Scorer(Protocol):
    def vectors(self, sources: np.ndarray) -> Any: ...

    def add(self, vectors: Any, scales: np.ndarray, out: np.ndarray) -> None:
        """Add the scores of all targets to `out`, each source's times its float32 scale."""

    def at(self, vectors: Any, targets: np.ndarray) -> np.ndarray:
        """The scores of each source's own row of int32 `targets`."""

    def totals(self, vectors: Any) -> np.ndarray:
        """Each source's scores, summed over all targets."""


class Chain:
    """A product of sparse matrices. After each but the last, a source keeps its `beam` largest."""

    def __init__(self, factors: Sequence[csr_array], beam: int = kernels.ALL) -> None:
        lead = [eye_array(factors[0].shape[0], format="csr")] if len(factors) == 1 else []
        self.first, *self.steps, self.last = map(Rows.of, [*lead, *factors])
        self.beam = beam

    def vectors(self, sources: np.ndarray) -> Rows:
        vectors = self.first.take(sources, self.beam)
        for step in self.steps:
            vectors = kernels.product(vectors, step, self.beam)
        return vectors

    def add(self, vectors: Rows, scales: np.ndarray, out: np.ndarray) -> None:
        kernels.add_product(vectors, self.last, scales, out)

    def at(self, vectors: Rows, targets: np.ndarray) -> np.ndarray:
        return kernels.product_at(vectors, self.last, targets)

    def totals(self, vectors: Rows) -> np.ndarray:
        return kernels.times_vector(vectors.starts, vectors.columns, vectors.values, self._row_sums)

    @cached_property
    def _row_sums(self) -> np.ndarray:
        return self.last.matrix().sum(axis=1).astype(np.float32)


class Dots:
    """The dot product of a row for the source and a row for the target."""

    def __init__(self, sources: np.ndarray, targets: np.ndarray) -> None:
        self.sources = np.ascontiguousarray(sources, dtype=np.float32)
        self.targets = np.ascontiguousarray(targets, dtype=np.float32)

    @classmethod
    def for_everyone(cls, sources: int, scores: np.ndarray) -> "Dots":
        return cls(np.ones((sources, 1)), scores[:, None])

    def vectors(self, sources: np.ndarray) -> np.ndarray:
        return self.sources[sources]

    def add(self, vectors: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
        out += np.dot(vectors * scales[:, None], self._by_factor)

    def at(self, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return kernels.dots_at(vectors, self.targets, targets)

    def totals(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self._column_sums

    @cached_property
    def _by_factor(self) -> np.ndarray:
        return np.ascontiguousarray(self.targets.T)

    @cached_property
    def _column_sums(self) -> np.ndarray:
        return self.targets.sum(axis=0)
