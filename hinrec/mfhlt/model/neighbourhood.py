"""What the factors miss, put right from the nearest ratings.

A few factors cannot hold a liking for one director, or two friends' shared evening. So a pair's
latent score gains a damped mean of the misses on the user's ratings of like items, and of those on
like users' ratings of the item.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from hinrec.linalg.kernels import Rows
from hinrec.linalg.matrices import padded
from hinrec.memo import cached_property
from hinrec.model.file import stored

DAMPING = 1.0


@dataclass(frozen=True, eq=False)
class Misses:
    """Each standardised rating on the target's site, less what the factors expect of it."""

    matrix: csr_array
    """Users × items."""

    def by(self, side: int) -> Rows:
        """A row for each user (0), or for each item (1)."""
        return self._by_item if side else self._by_user

    @cached_property
    def _by_user(self) -> Rows:
        return Rows.of(self.matrix)

    @cached_property
    def _by_item(self) -> Rows:
        return Rows.of(self.matrix.T.tocsr())


@stored("mfhlt.circle")
@dataclass(frozen=True, eq=False)
class Circle:
    """weight · Σ likeness · miss / (Σ likeness + `DAMPING`), over a node's neighbours."""

    name: str
    """What makes the nodes alike."""
    side: int
    """0 for users, 1 for items."""
    likeness: csr_array
    """Nodes × their neighbours."""
    weight: float = 1.0

    def at(self, misses: Misses, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """What it adds to each pair."""
        own, other = (each.astype(np.int64) for each in self._own_first(users, items))
        order = np.argsort(other, kind="stable")
        return self.weight * _means_at(self._rows, misses.by(1 - self.side), own, other, order)

    def add(self, misses: Misses, side: int, nodes: np.ndarray, out: np.ndarray) -> None:
        """Add to the float32 scores of these nodes of `side`, with every node of the other."""
        own = side == self.side
        left, right = (self._rows, misses.by(side)) if own else (misses.by(side), self._columns)
        _add_means(left, right, own, nodes.astype(np.int64), self.weight, out)

    def pulls(self, misses: Misses, user: int, item: int) -> np.ndarray:
        """For each node of its side, likeness · miss."""
        own, other = self._own_first(np.array([user]), np.array([item]))
        return self.likeness[own].multiply(misses.by(1 - self.side).matrix()[other]).toarray()[0]

    def extended(self, nodes: int) -> Self:
        """New nodes have no neighbours, and are nobody's."""
        if nodes == self.likeness.shape[0]:
            return self
        return replace(self, likeness=padded(self.likeness, (nodes, nodes)))

    def _own_first(self, users: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (items, users) if self.side else (users, items)

    @cached_property
    def _rows(self) -> Rows:
        return Rows.of(self.likeness)

    @cached_property
    def _columns(self) -> Rows:
        return Rows.of(self.likeness.T.tocsr())


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _means_at(
    likeness: Rows, misses: Rows, own: np.ndarray, other: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """In `order`, pairs with the same `other` end follow one another, and share its row."""
    means, last = np.empty(len(own), np.float32), -1
    missed, holders = np.zeros(misses.width, np.float32), np.full(misses.width, -1, np.int32)
    for pair in order:
        if other[pair] != last:
            last = other[pair]
            for entry in range(misses.starts[last], misses.starts[last + 1]):
                missed[misses.columns[entry]] = misses.values[entry]
                holders[misses.columns[entry]] = last
        total, count = np.float32(0), np.float32(DAMPING)
        for entry in range(likeness.starts[own[pair]], likeness.starts[own[pair] + 1]):
            neighbour = likeness.columns[entry]
            alike = likeness.values[entry] * np.float32(holders[neighbour] == last)
            total, count = total + alike * missed[neighbour], count + alike
        means[pair] = total / count
    return means


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _add_means(
    left: Rows, right: Rows, left_alike: bool, rows: np.ndarray, weight: float, out: np.ndarray
) -> None:
    """One of the two matrices holds likenesses, and the other misses."""
    scale, damping = np.float32(weight), np.float32(DAMPING)
    totals, counts = np.zeros(right.width, np.float32), np.zeros(right.width, np.float32)
    for place, row in enumerate(rows):
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + 1]):
                column, onward = right.columns[other], right.values[other]
                totals[column] += value * onward
                counts[column] += value if left_alike else onward
        for column in range(right.width):
            out[place, column] += scale * totals[column] / (counts[column] + damping)
        totals[:], counts[:] = 0, 0
