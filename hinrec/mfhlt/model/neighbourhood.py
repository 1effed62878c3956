"""Neighbourhood residuals (Koren, 2008): correcting the factors by the nearest ratings.

A residual is a standardised rating less what the factors predict. A few factors cannot hold a
liking for one director, or two friends' shared evening, so a pair's latent score gains damped means
of residuals: the user's on similar items, similar users' on the item, and those near in time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hinrec.jit import njit
from hinrec.linalg.kernels import Rows
from hinrec.memo import cached_property
from hinrec.mfhlt.kernels.checks import check_indices
from hinrec.model.file import stored

_DAY = 86_400


class Residuals(NamedTuple):
    """Those of some users or of some items on the target's site, with a row for each."""

    rows: Rows
    times: np.ndarray | None


@stored("mfhlt.neighbourhood")
@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """weight · Σ similarity · residual / (Σ similarity + damping), over a node's neighbours."""

    name: str
    """What the similarity is measured by."""
    side: int
    """0 for users, 1 for items."""
    similarities: csr_array
    """Nodes × their neighbours."""
    damping: float
    weight: float = 1.0

    def at(self, nodes: np.ndarray, residuals: Rows, rows: np.ndarray) -> np.ndarray:
        """The term of each pair of a node of this side and a row of the other side's `residuals`.

        It is 0 where either is -1.
        """
        nodes, rows = (np.asarray(each, np.int64) for each in (nodes, rows))
        order = np.argsort(rows, kind="stable")
        order = order[(nodes[order] >= 0) & (rows[order] >= 0)]
        return self.weight * _means_at(self._rows, nodes, residuals, rows, order, self.damping)

    def add_for_nodes(self, nodes: np.ndarray, residuals: Rows, out: np.ndarray) -> None:
        """Add to the scores of these nodes of this side, given all of this side's `residuals`."""
        nodes = np.asarray(nodes, np.int64)
        _add_means(self._rows, nodes, residuals, True, self.weight, self.damping, out)

    def add_for_others(self, residuals: Rows, out: np.ndarray) -> None:
        """Add to the scores of the other side's nodes that have these `residuals`."""
        _add_means(
            residuals, np.arange(len(out)), self._columns, False, self.weight, self.damping, out
        )

    @cached_property
    def _rows(self) -> Rows:
        return Rows.of(self.similarities)

    @cached_property
    def _columns(self) -> Rows:
        return Rows.of(self.similarities.T.tocsr())


@stored("mfhlt.time-neighbourhood")
@dataclass(frozen=True)
class TimeNeighbourhood:
    """The same mean over a node's own residuals, with the similarity exp(−|Δt| / `days`)."""

    side: int
    days: float
    damping: float
    weight: float = 1.0

    def at(self, residuals: Residuals, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The term of each row of `residuals` at its time. It is 0 for -1, and for NaN."""
        if residuals.times is None:
            return np.zeros(len(rows), np.float32)
        asked = np.asarray(rows, np.int64), np.asarray(times, float)
        means = _means_in_time(
            residuals.rows, residuals.times, *asked, self.days * _DAY, self.damping
        )
        return self.weight * means


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _means_at(
    similar: Rows,
    nodes: np.ndarray,
    residuals: Rows,
    rows: np.ndarray,
    order: np.ndarray,
    damping: float,
) -> np.ndarray:
    """In `order`, pairs with the same row of residuals follow one another, and share its lookup."""
    if len(nodes) != len(rows) or similar.width != residuals.width:
        raise ValueError("the similarities do not fit the residuals")
    check_indices(order, len(nodes))
    means, last = np.zeros(len(nodes), np.float32), -1
    values, holders = np.empty(similar.width, np.float32), np.full(similar.width, -1, np.int32)
    for pair in order:
        if rows[pair] != last:
            last = rows[pair]
            for entry in _entries(residuals, last):
                values[residuals.columns[entry]] = residuals.values[entry]
                holders[residuals.columns[entry]] = last
        total, count = np.float32(0), np.float32(damping)
        for entry in _entries(similar, nodes[pair]):
            if holders[similar.columns[entry]] == last:
                total += similar.values[entry] * values[similar.columns[entry]]
                count += similar.values[entry]
        means[pair] = total / count
    return means


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _add_means(
    left: Rows,
    rows: np.ndarray,
    right: Rows,
    similarities_left: bool,
    weight: float,
    damping: float,
    out: np.ndarray,
) -> None:
    """One of the two matrices holds similarities, and the other residuals. Rows of -1 gain 0."""
    if out.shape != (len(rows), right.width) or left.width != len(right.starts) - 1:
        raise ValueError("the similarities do not fit the residuals and the scores")
    totals, counts = np.zeros(right.width, np.float32), np.zeros(right.width, np.float32)
    for place, row in enumerate(rows):
        if row < 0:
            continue
        for entry in _entries(left, row):
            value = left.values[entry]
            for other in _entries(right, left.columns[entry]):
                column, onward = right.columns[other], right.values[other]
                totals[column] += value * onward
                counts[column] += value if similarities_left else onward
        for column in range(right.width):
            mean = totals[column] / (counts[column] + np.float32(damping))
            out[place, column] += np.float32(weight) * mean
        totals[:], counts[:] = 0, 0


@njit(nogil=True, cache=True, error_model="numpy")
def _means_in_time(
    residuals: Rows,
    rated_at: np.ndarray,
    rows: np.ndarray,
    times: np.ndarray,
    scale: float,
    damping: float,
) -> np.ndarray:
    if len(rows) != len(times) or len(rated_at) != len(residuals.values):
        raise ValueError("the times do not fit the residuals and the pairs")
    means = np.zeros(len(rows), np.float32)
    for pair, row in enumerate(rows):
        if row < 0:
            continue
        total, count = 0.0, damping
        for entry in _entries(residuals, row):
            distance = abs(rated_at[entry] - times[pair]) / scale
            if distance < 16:  # further ones weigh nothing in float32, and NaN fails too
                similarity = np.exp(np.float32(-distance))
                total, count = total + similarity * residuals.values[entry], count + similarity
        means[pair] = total / count
    return means


@njit(inline="always")
def _entries(matrix: Rows, row: int) -> range:
    """The entries of one row, checked to lie within the matrix."""
    if not 0 <= row < len(matrix.starts) - 1:
        raise ValueError("a row lies outside its matrix")
    first, last = matrix.starts[row], matrix.starts[row + 1]
    if not first <= last <= min(len(matrix.columns), len(matrix.values)):
        raise ValueError("a row reaches past its matrix's entries")
    largest = np.uint32(0)
    for entry in range(first, last):
        largest = max(largest, matrix.columns[entry])
    if last > first and largest >= matrix.width:
        raise ValueError("a column lies outside its matrix")
    return range(first, last)
