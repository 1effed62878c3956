"""Compiled sparse products that keep only the largest entries, or only those asked for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import BudgetError
from hinrec.jit import inlined, njit
from hinrec.linalg.prefetch import prefetch_dense_row, prefetch_sparse_row
from hinrec.linalg.ranking import select

ALL = 2**31
"""As many entries as a row can have."""


class Rows(NamedTuple):
    """A CSR matrix as the loops take it. Unsigned indices spare them a test for negative ones."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int

    @classmethod
    def of(cls, matrix: csr_array) -> Rows:
        starts, columns = (
            np.ascontiguousarray(each, dtype=np.int32).view(np.uint32)
            for each in (matrix.indptr, matrix.indices)
        )
        return cls(starts, columns, np.ascontiguousarray(matrix.data, np.float32), matrix.shape[1])

    @classmethod
    def stacked(cls, matrices: Sequence[csr_array], width: int) -> Rows:
        """The matrices one under another. Each keeps its own columns, however wide it is."""
        starts = np.cumsum(np.concatenate([[0], *(np.diff(each.indptr) for each in matrices)]))
        if starts[-1] >= ALL:
            raise BudgetError(f"The components would hold over {ALL:,} entries. Name fewer.")
        columns, values = (
            np.concatenate([np.empty(0, kind), *arrays], dtype=kind, casting="same_kind")
            for kind, arrays in [
                (np.int32, (each.indices for each in matrices)),
                (np.float32, (each.data for each in matrices)),
            ]
        )
        return cls(starts.astype(np.uint32), columns.view(np.uint32), values, width)

    def matrix(self) -> csr_array:
        arrays = self.values, self.columns.view(np.int32), self.starts.view(np.int32)
        return csr_array(arrays, shape=(len(self.starts) - 1, self.width))


@njit(nogil=True, cache=True)
def product(left: Rows, right: Rows, most: int) -> Rows:
    """`left @ right` for entries of no less than 0, with the `most` largest of each row."""
    _check(left.width == len(right.starts) - 1)
    count = len(left.starts) - 1
    reach = np.zeros(count, np.int64)
    for row in range(count):
        for middle in left.columns[left.starts[row] : left.starts[row + 1]]:
            reach[row] += np.int64(right.starts[middle + 1]) - np.int64(right.starts[middle])
    out = _empty(count, np.minimum(reach, min(most, right.width)).sum(), right.width)
    sums, places = np.zeros(right.width, np.float32), np.empty(right.width, np.uint32)
    met, totals = np.empty(right.width + 1, np.uint32), np.empty(right.width, np.float32)
    for row in range(count):
        if most >= right.width and reach[row] > 2 * right.width:  # cheaper than to note each column
            add_row_product(left, row, np.float32(1), right, 0, sums)
            _append_largest(sums, np.arange(right.width).astype(np.uint32), most, out, row, places)
            sums[:] = 0
            continue
        found = np.uint32(0)
        for entry in range(left.starts[row], left.starts[row + 1]):
            prefetch_sparse_row(left.columns, entry, right.starts, right.columns, right.values)
            middle, value = left.columns[entry], left.values[entry]
            for other in range(right.starts[middle], right.starts[middle + 1]):
                column = right.columns[other]
                before = sums[column]
                after = before + value * right.values[other]
                sums[column], met[found] = after, column
                found = np.uint32(found + ((before == 0) & (after != 0)))
        for place in range(found):
            totals[place], sums[met[place]] = sums[met[place]], 0
        _append_largest(totals[:found], met, most, out, row, places)
    return _trimmed(out)


@njit(nogil=True, cache=True)
def largest(dense: np.ndarray, most: int) -> Rows:
    """The `most` largest positive entries of each row, in column order. Ties go to the first."""
    count, width = dense.shape
    out = _empty(count, count * min(most, width), width)
    columns, places = np.arange(width).astype(np.uint32), np.empty(width, np.uint32)
    for row in range(count):
        _append_largest(dense[row], columns, most, out, row, places)
    return _trimmed(out)


@njit(nogil=True, cache=True)
def prune_rows(matrix: Rows, most: int) -> Rows:
    """The `most` largest positive entries of each row."""
    count = len(matrix.starts) - 1
    out = _empty(count, min(len(matrix.values), count * most), matrix.width)
    places = np.empty(min(matrix.width, len(matrix.values)), np.uint32)
    for row in range(count):
        first, last = matrix.starts[row], matrix.starts[row + 1]
        _append_largest(
            matrix.values[first:last], matrix.columns[first:last], most, out, row, places
        )
    return _trimmed(out)


@njit(nogil=True, cache=True)
def add_product(left: Rows, right: Rows, out: np.ndarray) -> None:
    """Add `left @ right` to the dense `out`."""
    _check(left.width == len(right.starts) - 1 and out.shape == (len(left.starts) - 1, right.width))
    for row in range(len(out)):
        add_row_product(left, row, np.float32(1), right, 0, out[row])


@inlined
def add_row_product(
    left: Rows, row: int, scale: np.float32, right: Rows, shift: int, sums: np.ndarray
) -> None:
    """Add `scale * left[row] @ right[shift:]` to the dense `sums`. Nothing is checked."""
    own, starts = slice(left.starts[row], left.starts[row + 1]), right.starts[shift:]
    middles, weights = left.columns[own], left.values[own]
    for step in range(len(middles)):
        prefetch_sparse_row(middles, step, starts, right.columns, right.values)
        weight = weights[step] * scale
        for entry in range(starts[middles[step]], starts[middles[step] + 1]):
            sums[right.columns[entry]] += weight * right.values[entry]


@njit(nogil=True, cache=True)
def fill_dots(left: Rows, right: Rows, out: Rows) -> None:
    """Set each entry that `out` has to that of `left @ right.T`."""
    _check(left.width == right.width and out.width == len(right.starts) - 1)
    _check(len(out.starts) == len(left.starts))
    own = np.zeros(left.width, np.float32)
    for row in range(len(out.starts) - 1):
        entries = range(left.starts[row], left.starts[row + 1])
        for entry in entries:
            own[left.columns[entry]] = left.values[entry]
        for pair in range(out.starts[row], out.starts[row + 1]):
            prefetch_sparse_row(out.columns, pair, right.starts, right.columns, right.values)
            other, total = out.columns[pair], np.float32(0)
            for entry in range(right.starts[other], right.starts[other + 1]):
                total += own[right.columns[entry]] * right.values[entry]
            out.values[pair] = total
        for entry in entries:
            own[left.columns[entry]] = 0


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def dense_product(left: Rows, right: np.ndarray, out: np.ndarray) -> None:
    """Add `left @ right` to `out`, for a dense `right`."""
    _check(left.width == len(right) and out.shape == (len(left.starts) - 1, right.shape[1]))
    for row in range(len(out)):
        sums = out[row]
        for entry in range(left.starts[row], left.starts[row + 1]):
            prefetch_dense_row(left.columns, entry, right)
            other, value = right[left.columns[entry]], left.values[entry]
            for column in range(len(sums)):
                sums[column] += value * other[column]


@njit(nogil=True, cache=True)
def row_entries(indptr: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For some rows of a CSR matrix: their own `indptr`, and each entry's new row and old place.

    A row of -1 is empty.
    """
    starts = np.zeros(len(rows) + 1, np.int32)
    for new, old in enumerate(rows):
        _check(old < len(indptr) - 1)
        starts[new + 1] = starts[new] + (indptr[old + 1] - indptr[old] if old >= 0 else 0)
    owners, entries = np.empty(starts[-1], np.int64), np.empty(starts[-1], np.int64)
    for new, old in enumerate(rows):
        for place in range(starts[new], starts[new + 1]):
            owners[place], entries[place] = new, indptr[old] + place - starts[new]
    return starts, owners, entries


def take_rows(matrix: Rows, rows: np.ndarray) -> Rows:
    """These rows of the matrix. A row of -1 is empty."""
    starts, _, entries = row_entries(matrix.starts.view(np.int32), rows.astype(np.int64))
    return Rows(
        starts.view(np.uint32), matrix.columns[entries], matrix.values[entries], matrix.width
    )


def side_by_side(blocks: Sequence[Rows], scales: Sequence[float]) -> Rows:
    """Matrices of one height joined into a wide one, each times its scale."""
    joined = (
        blocks[0] if scales[0] == 1 else blocks[0]._replace(values=blocks[0].values * scales[0])
    )
    for block, scale in zip(blocks[1:], scales[1:], strict=True):
        joined = _joined(joined, block, scale)
    return joined


@njit(nogil=True, cache=True)
def _joined(left: Rows, right: Rows, scale: float) -> Rows:
    _check(len(left.starts) == len(right.starts))
    out = _empty(
        len(left.starts) - 1, len(left.values) + len(right.values), left.width + right.width
    )
    end = 0
    for row in range(len(left.starts) - 1):
        for entry in range(left.starts[row], left.starts[row + 1]):
            out.columns[end], out.values[end] = left.columns[entry], left.values[entry]
            end += 1
        for entry in range(right.starts[row], right.starts[row + 1]):
            out.columns[end] = left.width + right.columns[entry]
            out.values[end] = scale * right.values[entry]
            end += 1
        out.starts[row + 1] = end
    return out


@njit(nogil=True, cache=True)
def _empty(count: int, room: int | np.int64, width: int) -> Rows:
    starts = np.zeros(count + 1, np.uint32)
    return Rows(starts, np.empty(room, np.uint32), np.empty(room, np.float32), width)


@njit(nogil=True, cache=True)
def _trimmed(out: Rows) -> Rows:
    return Rows(out.starts, out.columns[: out.starts[-1]], out.values[: out.starts[-1]], out.width)


@njit(nogil=True, cache=True)
def _append_largest(
    values: np.ndarray, columns: np.ndarray, most: int, out: Rows, row: int, places: np.ndarray
) -> None:
    """Append a row of the `most` largest positive values. Positive floats sort as their bits do."""
    end = out.starts[row]
    for place in places[: select(values.view(np.int32), most, np.int32(0), places)]:
        out.columns[end], out.values[end] = columns[place], values[place]
        end += np.uint32(1)
    out.starts[row + 1] = end


@njit(nogil=True, cache=True)
def _check(fits: bool) -> None:
    if not fits:
        raise ValueError("the shapes of the matrices do not fit together")
