"""EASE with one penalty for all items, as it was published."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.baselines.base import Baseline, Range
from hinrec.model.queries import Queries
from hinrec.model.scorer import learned
from hinrec.model.training import Training


class EaseBaseline(Baseline):
    """Item-to-item ridge regression with a zero diagonal (Steck, 2019, equation 8).

    It needs P = (XᵀX + λI)⁻¹. With fewer sources than targets it inverts K = XXᵀ + λI instead,
    since λP = I - XᵀK⁻¹X.
    """

    penalty: float = 200.0
    max_size: int = 8000
    """If there are more sources and more targets than this, only so many popular targets count."""
    items: np.ndarray = learned()
    inverse: np.ndarray = learned()
    """λP, or K⁻¹."""
    history: csr_array | None = learned()
    """X, if `inverse` is K⁻¹."""
    diagonal: np.ndarray = learned()
    """That of λP."""

    title = "EASE"
    space = frozendict(penalty=Range(1.0, 10_000.0))

    def fit(self, training: Training) -> Self:
        items, users = np.flatnonzero(training.popularity), np.flatnonzero(training.activity)
        dual = len(users) < len(items) and len(users) <= self.max_size
        if not dual:
            items = np.sort(
                items[np.argsort(-training.popularity[items], stable=True)][: self.max_size]
            )
        history = training.history[users][:, items]
        compute.require(20 * (len(users) if dual else len(items)) ** 2, "EASE")
        gram = (history @ history.T if dual else history.T @ history).toarray()
        gram[np.diag_indices_from(gram)] += self.penalty
        found = np.ascontiguousarray(
            inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
        )
        if not dual:
            found *= self.penalty
            return replace(
                self, items=items, inverse=found, history=None, diagonal=found.diagonal().copy()
            )
        columns = history.T.tocsr()
        blocks = (columns[cut] for cut in compute.row_blocks(len(items), 4 * len(users)))
        explained = np.concatenate([each.multiply(each @ found).sum(axis=1) for each in blocks])
        return replace(self, items=items, inverse=found, history=history, diagonal=1 - explained)

    def personal_scores(self, queries: Queries) -> np.ndarray:
        own = queries.history[:, self.items]
        if self.history is None:
            through = own @ self.inverse
        else:
            through = own - (own @ self.history.T).toarray() @ self.inverse @ self.history
        scores = np.zeros(queries.history.shape, np.float32)
        scores[:, self.items] = own - through / self.diagonal
        return scores
