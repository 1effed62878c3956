"""Sums over each row of a sparse product, computed without storing the product."""

import numpy as np
from scipy.sparse import csr_array

from hinrec.jit import njit

LANES = 16
"""Rows that the dense kernel multiplies at once, with SIMD instructions."""
DENSE_SPEED = 5
"""About how many multiplications the dense kernel does in the time of the sparse kernel's one."""
_X_LOG_X = np.arange(4096) * np.log2(np.maximum(np.arange(4096), 1))
"""Most counts are small integers, and looking them up is far quicker than a logarithm.

The length must be a power of two.
"""


def count_sums(left: csr_array, right: csr_array, weights: np.ndarray) -> np.ndarray:
    """Two sums for each row of `c = left @ right`, whose entries must not be negative.

    They are Σ_b weights[b, 0] c_b log2(c_b), and Σ_b weights[b, 1] over the columns with c_b > 0.
    """
    middle, width = right.shape
    if left.shape[1] != middle or weights.shape != (width, 2):
        raise ValueError("The shapes of the matrices and the weights do not match.")
    sums = np.zeros((left.shape[0], 2))
    work = np.diff(right.indptr)[left.indices].sum()
    dense = work > left.shape[0] * (right.nnz / DENSE_SPEED + middle + width)
    (_dense_sums if dense else _sparse_sums)(_arrays(left), _arrays(right), weights, sums)
    return sums


type _Csr = tuple[np.ndarray, np.ndarray, np.ndarray]


def _arrays(matrix: csr_array) -> _Csr:
    """Unsigned indices spare the kernels a test for negative ones."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data.astype(np.float64, copy=False)


@njit(nogil=True, cache=True, inline="always")
def _x_log_x(count: float) -> float:
    whole = np.uint64(np.int64(count) & (len(_X_LOG_X) - 1))
    return _X_LOG_X[whole] if np.int64(whole) == count else count * np.log2(count)


@njit(nogil=True, cache=True)
def _sparse_sums(left: _Csr, right: _Csr, weights: np.ndarray, sums: np.ndarray) -> None:
    """A row at a time, by Gustavson's algorithm."""
    (starts, middles, values), (right_starts, columns, right_values) = left, right
    counts, touched = np.zeros(len(weights)), np.empty(len(weights) + 1, np.uint32)
    for row in range(len(sums)):
        found = np.uint64(0)
        for entry in range(starts[row], starts[row + 1]):
            middle, value = middles[entry], values[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                column = columns[other]
                before = counts[column]
                after = before + value * right_values[other]
                counts[column], touched[found] = after, column
                found = found + np.uint64((before == 0) & (after > 0))
        logs = pairs = 0.0
        for column in touched[:found]:
            logs += weights[column, 0] * _x_log_x(counts[column])
            pairs += weights[column, 1]
            counts[column] = 0
        sums[row, 0], sums[row, 1] = logs, pairs


@njit(nogil=True, cache=True, fastmath={"contract"})
def _dense_sums(left: _Csr, right: _Csr, weights: np.ndarray, sums: np.ndarray) -> None:
    """LANES rows at a time, for rows that reach much of the right matrix anyway."""
    (starts, middles, values), (right_starts, columns, right_values) = left, right
    dense, counts = np.zeros((len(right_starts) - 1, LANES)), np.zeros((len(weights), LANES))
    for first in range(0, len(sums), LANES):
        lanes = min(LANES, len(sums) - first)
        for lane in range(lanes):
            for entry in range(starts[first + lane], starts[first + lane + 1]):
                dense[middles[entry], lane] += values[entry]
        for middle in range(len(dense)):
            own = dense[middle]
            for entry in range(right_starts[middle], right_starts[middle + 1]):
                column, value = counts[columns[entry]], right_values[entry]
                for lane in range(len(own)):
                    column[lane] += value * own[lane]
            own[:] = 0
        for place, column in enumerate(counts):
            for lane in range(lanes):
                sums[first + lane, 0] += weights[place, 0] * _x_log_x(column[lane])
                sums[first + lane, 1] += weights[place, 1] * (column[lane] > 0)
                column[lane] = 0
