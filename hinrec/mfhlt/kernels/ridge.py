"""The closed-form update of q (section 5.1): one small linear system per user or item."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from hinrec import compute
from hinrec.memo import cached_property

_LANES = 32
_CHUNK = 128
_BLOCK_WORK = 100_000
_ROW_WORK = 20
"""What a row costs besides its ratings, counted in ratings."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """Which columns each row has rated, as in a CSR matrix."""

    starts: np.ndarray
    """int32, one more than there are rows. It need not begin at 0."""
    columns: np.ndarray
    """int32."""

    @cached_property
    def blocks(self) -> list[slice]:
        """Rows cut into blocks of about equal work."""
        rows = len(self.starts) - 1
        work = self.starts - self.starts[0] + _ROW_WORK * np.arange(rows + 1, dtype=np.int64)
        count = 2 * int(work[-1] // (2 * _BLOCK_WORK) + 1) if work[-1] > _BLOCK_WORK / 4 else 1
        cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1)))
        return [slice(*ends) for ends in zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True)]


class Posterior(NamedTuple):
    means: np.ndarray
    variances: np.ndarray
    """Like the rest, zero unless the others' variances were given."""
    doubts: np.ndarray
    """What the variances add to each row's expected weighted squared error."""
    covariance: np.ndarray
    """Summed over the rows that have ratings."""


@dataclass(frozen=True, eq=False)
class Regressions:
    """For each row i, the x that minimises this. All arrays are float32.

    Σ_j weight_ij E (value_ij − x·other_j)² + (x − mean_i)ᵀ Λ (x − mean_i)
    """

    pattern: Pattern
    values: np.ndarray
    weights: np.ndarray
    others: np.ndarray
    other_variances: np.ndarray | None = None

    def solve(self, means: np.ndarray, precision: np.ndarray) -> Posterior:
        found = compute.map_blocks(_solve_block, (self, means, precision), self.pattern.blocks)
        *by_row, covariances = zip(*found, strict=True)
        solutions, variances, doubts = map(np.concatenate, by_row)
        return Posterior(solutions, variances, doubts, np.sum(covariances, axis=0))


def _solve_block(
    shared: tuple[Regressions, np.ndarray, np.ndarray], rows: slice
) -> tuple[np.ndarray, ...]:
    task, means, precision = shared
    starts, spreads = task.pattern.starts[rows.start : rows.stop + 1], task.other_variances
    solutions, variances, loads, covariance = _solve_rows(
        starts,
        task.pattern.columns,
        task.values,
        task.weights,
        np.ascontiguousarray(task.others),
        np.ascontiguousarray(task.others[:0] if spreads is None else spreads),
        means[rows] @ precision,
        precision,
    )
    determined = 1 - variances / np.diag(np.linalg.inv(precision))
    return solutions, variances, (determined + loads * solutions**2).sum(axis=1), covariance


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _solve_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    others: np.ndarray,
    spreads: np.ndarray,
    pulls: np.ndarray,
    precision: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Systems lie side by side in the last axis, so that one vector instruction serves several.

    The right-hand side is the last row of each.
    """
    rows, size = pulls.shape
    solutions = np.zeros((rows, size), np.float32)
    variances = np.zeros((rows, size), np.float32)
    loads = np.zeros((rows, size), np.float32)
    covariance = np.zeros((size, size), np.float32)
    systems = np.zeros((size + 1, size, _LANES), np.float32)
    gathered = np.zeros((_CHUNK, size + 1), np.float32)
    gram = np.zeros((size + 1, size + 1), np.float32)
    for first in range(0, rows, _LANES):
        for a in range(size):
            for b in range(a + 1):
                for lane in range(_LANES):
                    systems[a, b, lane] = precision[a, b]
        for lane in range(min(_LANES, rows - first)):
            row = first + lane
            for b in range(size):
                systems[size, b, lane] = pulls[row, b]
            for start in range(starts[row], starts[row + 1], _CHUNK):
                count = min(_CHUNK, starts[row + 1] - start)
                for place in range(count):
                    column, weight = np.uint32(columns[start + place]), weights[start + place]
                    root = np.sqrt(weight)
                    for b in range(size):
                        gathered[place, b] = root * others[column, b]
                    gathered[place, size] = root * values[start + place]
                    for b in range(size if len(spreads) else 0):
                        loads[row, b] += weight * spreads[column, b]
                np.dot(gathered[:count].T, gathered[:count], gram)
                for a in range(size + 1):
                    for b in range(min(a + 1, size)):
                        systems[a, b, lane] += gram[a, b]
            for b in range(size):
                systems[b, b, lane] += loads[row, b]
        _factorise(systems)
        _substitute(systems, solutions[first : first + _LANES])
        if len(spreads):
            _invert(systems, starts[first:], variances[first : first + _LANES], covariance)
    return solutions, variances, loads, covariance


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _factorise(systems: np.ndarray) -> None:
    """Cholesky in place, which also solves L y = rhs. The diagonal is left inverted."""
    size = systems.shape[1]
    total = np.empty(_LANES, dtype=np.float32)
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            for lane in range(_LANES):
                total[lane] = systems[a, b, lane]
            for k in range(b):
                for lane in range(_LANES):
                    total[lane] -= systems[a, k, lane] * systems[b, k, lane]
            if a == b:
                for lane in range(_LANES):
                    least = np.float32(1e-6) * systems[a, a, lane]  # rounding can go below 0
                    total[lane] = np.float32(1) / np.sqrt(max(total[lane], least))
            else:
                for lane in range(_LANES):
                    total[lane] *= systems[b, b, lane]
            for lane in range(_LANES):
                systems[a, b, lane] = total[lane]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _substitute(systems: np.ndarray, solutions: np.ndarray) -> None:
    """Solve Lᵀ x = y."""
    size = systems.shape[1]
    total = np.empty(_LANES, dtype=np.float32)
    for a in range(size - 1, -1, -1):
        for lane in range(_LANES):
            total[lane] = systems[size, a, lane]
        for k in range(a + 1, size):
            for lane in range(_LANES):
                total[lane] -= systems[k, a, lane] * systems[size, k, lane]
        for lane in range(_LANES):
            systems[size, a, lane] = total[lane] * systems[a, a, lane]
        for lane in range(len(solutions)):
            solutions[lane, a] = systems[size, a, lane]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _invert(
    systems: np.ndarray, starts: np.ndarray, variances: np.ndarray, covariance: np.ndarray
) -> None:
    """(L Lᵀ)⁻¹: its diagonal for each row, and its sum over the rows that have ratings."""
    size = systems.shape[1]
    inverse = np.empty((size, size, _LANES), dtype=np.float32)
    total = np.empty(_LANES, dtype=np.float32)
    for b in range(size):
        for a in range(b, size):
            for lane in range(_LANES):
                total[lane] = a == b
            for k in range(b, a):
                for lane in range(_LANES):
                    total[lane] -= systems[a, k, lane] * inverse[b, k, lane]
            for lane in range(_LANES):
                inverse[b, a, lane] = total[lane] * systems[a, a, lane]
        for a in range(b + 1):
            for lane in range(_LANES):
                total[lane] = 0
            for k in range(b, size):
                for lane in range(_LANES):
                    total[lane] += inverse[a, k, lane] * inverse[b, k, lane]
            summed = covariance[a, b]
            for lane in range(len(variances)):
                summed += total[lane] * (starts[lane + 1] > starts[lane])
            covariance[a, b] = covariance[b, a] = summed
        for lane in range(len(variances)):
            variances[lane, b] = total[lane]


def dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """left[row] · right[column] for each pair."""
    return _dots(
        np.ascontiguousarray(left, dtype=np.float32),
        np.ascontiguousarray(right, dtype=np.float32),
        np.ascontiguousarray(rows, dtype=np.int32),
        np.ascontiguousarray(columns, dtype=np.int32),
    )


@njit(nogil=True, cache=True, fastmath=True)
def _dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    products = np.empty(len(rows), dtype=np.float32)
    for pair in range(len(rows)):
        total = np.float32(0)
        for k in range(left.shape[1]):
            total += left[rows[pair], k] * right[columns[pair], k]
        products[pair] = total
    return products
