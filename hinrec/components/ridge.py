"""Each popular target, predicted from the others by ridge regression."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.components import reasons
from hinrec.components.base import Component, Learned, Reason, Task
from hinrec.components.scorers import Chain
from hinrec.linalg import kernels
from hinrec.linalg.matrices import padded, scaled
from hinrec.model.file import stored

MOST_TARGETS = 3000
LEAST_POPULARITY = 3
KEPT = 600
"""The coefficients kept for each target."""
PENALTY = 30


@stored("ridge")
@dataclass(frozen=True)
class Ridge(Component):
    """s(u, ·) = x_u B, where B minimises |X - XB|² + λ|B|² with a zero diagonal (Steck's EASE).

    Very active sources count for less, and popular targets are penalised more.
    """

    kind = "ridge"
    retrieves = False

    @classmethod
    def propose(cls, task: Task) -> Iterator[Self]:
        yield cls((task.target,))

    def learn(self, task: Task) -> Learned:
        head = np.argsort(-task.popularity, kind="stable")[:MOST_TARGETS]
        head = np.sort(head[task.popularity[head] >= LEAST_POPULARITY])
        if len(head) < 2:
            return {"coefficients": csr_array((0, 0), dtype=np.float32)}
        compute.require(24 * len(head) ** 2, "The ridge component")
        weights = (task.activity + 1.0) ** -0.5
        weights *= task.history.nnz / (weights @ task.activity)
        dense = coefficients(scaled(task.history[:, head], np.sqrt(weights)))
        rows, columns = kernels.largest(np.abs(dense), KEPT).matrix().tocoo().coords
        places = head[rows].astype(np.int32), head[columns].astype(np.int32)
        return {"coefficients": csr_array((dense[rows, columns], places), (task.shape[1],) * 2)}

    def scorer(self, task: Task, learned: Learned) -> Chain:
        return Chain([task.history, _coefficients(task, learned)])

    def reason(self, task: Task, learned: Learned, source: int, target: int) -> Reason:
        strengths = _coefficients(task, learned)[:, [target]].toarray()[:, 0]
        link = task.target.reversed + task.target
        return reasons.through_history(task, source, target, link, strengths)


def penalties(squares: np.ndarray) -> np.ndarray:
    """Each column's λ, from its sum of squares."""
    shape = (squares + 5) ** 0.4
    return PENALTY * np.sqrt(squares.mean()) * shape / shape.mean()


def coefficients(history: csr_array) -> np.ndarray:
    """B = I - P / diag(P), for P = (XᵀX + Λ)⁻¹."""
    from scipy.linalg import inv

    gram = (history.T @ history).toarray()
    gram[np.diag_indices_from(gram)] += penalties(gram.diagonal())
    found = np.ascontiguousarray(inv(gram, overwrite_a=True, check_finite=False, assume_a="pos"))
    found /= -found.diagonal()
    np.fill_diagonal(found, 0)
    return found


def _coefficients(task: Task, learned: Learned) -> csr_array:
    return padded(learned["coefficients"], (task.shape[1], task.shape[1]))
