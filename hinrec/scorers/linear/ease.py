"""Item-to-item ridge regression."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.linalg import inv

from hinrec import compute
from hinrec.linalg import kernels
from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import half_precision, scaled
from hinrec.model.change import Change
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.scorers import citations, encodings
from hinrec.scorers.citations import Citation, Pair
from hinrec.scorers.component import Component, Search
from hinrec.scorers.config import EaseConfig
from hinrec.scorers.stack import SparseProduct


class ItemRegression(Component):
    """s(u, ·) = x_u B, for learned targets × targets coefficients B. Updates leave B alone."""

    coefficients: csr_array = learned()

    retrieves = False

    def relearn(self, change: Change) -> dict[str, Any]:
        label = self.training.target.end
        return {"coefficients": change.matrix(label, label, self.coefficients)}

    def encode(self, queries: Queries) -> Rows:
        return encodings.ones(queries, self.training.target)

    def weights(self) -> SparseProduct:
        return SparseProduct([self.coefficients])

    def cite(self, pair: Pair) -> Citation:
        target = self.training.target
        strengths = pair.column(self.coefficients) * self.encode(pair.query).matrix().toarray()[0]
        return citations.through_history(pair, target.reversed + target, strengths)


class Ease(ItemRegression):
    """B minimises |X - XB|² + λ|B|² with a zero diagonal (EASE; Steck, 2019, equation 8).

    Very active sources count for less, and popular targets are penalised more.
    """

    config: EaseConfig = EaseConfig()

    kind = "ease"

    @classmethod
    def variants(cls, search: Search) -> Iterable[Self]:
        return [cls((search.training.target,), search.config.ease)]

    def learn(self) -> dict[str, Any]:
        training, config = self.training, self.config
        shape = (training.shape[1],) * 2
        head = np.argsort(-training.popularity, kind="stable")[: config.max_items]
        head = np.sort(head[training.popularity[head] >= config.min_popularity])
        if len(head) < 2:
            return {"coefficients": csr_array(shape, dtype=np.float32)}
        compute.require(24 * len(head) ** 2, "The ease component")
        weights = (training.activity + 1.0) ** -0.5
        weights *= training.history.nnz / (weights @ training.activity)
        dense = coefficients(scaled(training.history[:, head], np.sqrt(weights)), config.penalty)
        rows, columns = kernels.largest(np.abs(dense), config.coefficients).matrix().tocoo().coords
        places = head[rows].astype(np.int32), head[columns].astype(np.int32)
        return {"coefficients": csr_array((half_precision(dense[rows, columns]), places), shape)}


def penalties(squares: np.ndarray, penalty: float) -> np.ndarray:
    """Each column's λ, from its sum of squares."""
    shape = (squares + 5) ** 0.4
    return penalty * np.sqrt(squares.mean()) * shape / shape.mean()


def coefficients(history: csr_array, penalty: float) -> np.ndarray:
    """B = I - P / diag(P), for P = (XᵀX + Λ)⁻¹."""
    gram = (history.T @ history).toarray()
    gram[np.diag_indices_from(gram)] += penalties(gram.diagonal(), penalty)
    found = np.ascontiguousarray(inv(gram, overwrite_a=True, check_finite=False, assume_a="pos"))
    found /= -found.diagonal()
    np.fill_diagonal(found, 0)
    return found
