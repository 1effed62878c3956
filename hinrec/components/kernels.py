"""The compiled loops: sparse products that keep only what is asked of them."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

ALL = 2**31
"""As many entries as a row can have."""


class Rows(NamedTuple):
    """A CSR matrix as the loops take it. Unsigned indices spare them a test for negative ones."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int

    @classmethod
    def of(cls, matrix: csr_array) -> "Rows":
        starts, columns = (
            np.ascontiguousarray(each, dtype=np.int32).view(np.uint32)
            for each in (matrix.indptr, matrix.indices)
        )
        return cls(starts, columns, np.ascontiguousarray(matrix.data, np.float32), matrix.shape[1])

    def take(self, rows: np.ndarray, most: int = ALL) -> "Rows":
        """These rows, each with its `most` largest entries."""
        if len(rows) == 1:  # a server asks for one at a time, and slices cost far less than a call
            start, end = self.starts[rows[0] : rows[0] + 2].tolist()
            if end - start <= most:
                starts = np.array([0, end - start], np.uint32)
                return Rows(starts, self.columns[start:end], self.values[start:end], self.width)
        starts, ones = np.arange(len(rows) + 1, dtype=np.uint32), np.ones(len(rows), np.float32)
        return product(Rows(starts, rows.astype(np.uint32), ones, len(self.starts) - 1), self, most)

    def matrix(self) -> csr_array:
        arrays = self.values, self.columns.view(np.int32), self.starts.view(np.int32)
        return csr_array(arrays, shape=(len(self.starts) - 1, self.width))


@njit(nogil=True, cache=True)
def product(left: Rows, right: Rows, most: int) -> Rows:
    """`left @ right` for entries of no less than 0, with the `most` largest of each row."""
    count, room = len(left.starts) - 1, np.int64(0)
    for row in range(count):
        reach = np.int64(0)
        for middle in left.columns[left.starts[row] : left.starts[row + 1]]:
            reach += np.int64(right.starts[middle + 1]) - np.int64(right.starts[middle])
        room += min(reach, np.int64(min(most, right.width)))
    out = _empty(count, room, right.width)
    sums = np.zeros(right.width, np.float32)
    met, totals = np.empty(right.width + 1, np.uint32), np.empty(right.width, np.float32)
    for row in range(count):
        found = np.uint32(0)
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + 1]):
                column = right.columns[other]
                before = sums[column]
                after = before + value * right.values[other]
                sums[column], met[found] = after, column
                found = np.uint32(found + ((before == 0) & (after != 0)))
        for place in range(found):
            totals[place], sums[met[place]] = sums[met[place]], 0
        _keep_largest(totals[:found], met, most, out, row)
    return Rows(out.starts, out.columns[: out.starts[-1]], out.values[: out.starts[-1]], out.width)


@njit(nogil=True, cache=True)
def largest(dense: np.ndarray, most: int) -> Rows:
    """The `most` largest positive entries of each row, in column order. Ties go to the first."""
    count, width = dense.shape
    out = _empty(count, count * min(most, width), width)
    columns = np.arange(width).astype(np.uint32)
    for row in range(count):
        _keep_largest(dense[row], columns, most, out, row)
    return Rows(out.starts, out.columns[: out.starts[-1]], out.values[: out.starts[-1]], width)


@njit(nogil=True, cache=True)
def add_product(left: Rows, right: Rows, scales: np.ndarray, out: np.ndarray) -> None:
    """Add `left @ right` to `out`, each row times its scale."""
    for row in range(len(out)):
        sums = out[row]
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry] * scales[row]
            for other in range(right.starts[middle], right.starts[middle + 1]):
                sums[right.columns[other]] += value * right.values[other]


@njit(nogil=True, cache=True)
def product_at(left: Rows, right: Rows, wanted: np.ndarray) -> np.ndarray:
    """`left @ right` at each row's own `wanted` columns."""
    out = np.empty(wanted.shape, np.float32)
    sums = np.zeros(right.width, np.float32)
    for row in range(len(wanted)):
        for column in wanted[row]:
            sums[column] = 0  # the other columns hold leftovers that are never read
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + 1]):
                sums[right.columns[other]] += value * right.values[other]
        for place in range(wanted.shape[1]):
            out[row, place] = sums[wanted[row, place]]
    return out


@njit(nogil=True, cache=True)
def times_vector(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    """`Rows` times a dense vector. Plain arrays make the call several times cheaper."""
    out = np.zeros(len(starts) - 1, np.float32)
    for row in range(len(out)):
        for entry in range(starts[row], starts[row + 1]):
            out[row] += values[entry] * vector[columns[entry]]
    return out


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def dots_at(left: np.ndarray, right: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`left @ right.T` at each row's own `wanted` columns."""
    out = np.empty(wanted.shape, np.float32)
    for row in range(len(wanted)):
        for place in range(wanted.shape[1]):
            own, other, total = left[row], right[wanted[row, place]], np.float32(0)
            for factor in range(len(own)):
                total += own[factor] * other[factor]
            out[row, place] = total
    return out


@njit(nogil=True, cache=True)
def _empty(count: int, room: int | np.int64, width: int) -> Rows:
    starts = np.zeros(count + 1, np.uint32)
    return Rows(starts, np.empty(room, np.uint32), np.empty(room, np.float32), width)


@njit(nogil=True, cache=True)
def _keep_largest(values: np.ndarray, columns: np.ndarray, most: int, out: Rows, row: int) -> None:
    """Append a row of the `most` largest positive values.

    Positive floats sort as their bits do, so the cut is found by bisecting on integers. Counting
    has no branches and vectorises, which makes it several times quicker than a heap.
    """
    bits = values.view(np.int32)
    low, high, ties = 0, 0x7F800000, 0
    cut = 0
    while low < high:
        above, bound = np.int32(0), np.int32(cut)
        for place in range(len(bits)):
            above = np.int32(above + (bits[place] > bound))
        if above > most:
            low = cut + 1
        else:
            high, ties = cut, most - int(above)
            if ties == 0:
                break
        cut = (low + high) // 2
    end, least = np.int64(out.starts[row]), np.int32(max(high, 1))
    for place in range(len(bits)):
        if bits[place] >= least and (bits[place] > high or ties > 0):
            ties -= bits[place] == high
            out.columns[end], out.values[end] = columns[place], values[place]
            end += 1
    out.starts[row + 1] = end
