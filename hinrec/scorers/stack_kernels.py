"""The compiled loops of `Stack`. It has checked that their arrays fit together."""

from typing import NamedTuple

import numpy as np

from hinrec.jit import njit
from hinrec.linalg.kernels import ALL, Rows, product, prune_rows

_DENSE_FROM = 0.1
"""The density from which a row is also kept dense, so that candidates can be read off it."""
_ADDED_DENSE_FROM = 0.15
"""The density from which adding the dense copy is quicker than scattering the entries."""
_DENSE_BYTES = 64 << 20


class Factors(NamedTuple):
    """Sparse matrices one under another, with a dense copy of the fullest rows of the last ones."""

    rows: Rows
    copy_of: np.ndarray
    """For each row, its place in `copies`, or -1."""
    copies: np.ndarray

    @classmethod
    def of(cls, rows: Rows, last: np.ndarray) -> Factors:
        """`last` marks the rows whose columns are the targets."""
        lengths = np.diff(rows.starts).astype(np.int64) * last
        full = np.flatnonzero(lengths >= max(_DENSE_FROM * rows.width, 1))
        full = full[np.argsort(-lengths[full], kind="stable")][
            : _DENSE_BYTES // (4 * rows.width + 1)
        ]
        copy_of = np.full(len(lengths), -1, np.int32)
        copy_of[full] = np.arange(len(full))
        return cls(rows, copy_of, rows.matrix()[full].toarray())


@njit(nogil=True, cache=True)
def add_products(left: Rows, right: Factors, scales: np.ndarray, out: np.ndarray) -> None:
    """Add `left @ right` to `out`, each row times its scale. Rows past its end wrap round."""
    starts, columns, values, width = right.rows
    for query in range(len(out)):
        sums = out[query]
        for row in range(query, len(scales), len(out)):
            if not scales[row]:
                continue
            for entry in range(left.starts[row], left.starts[row + 1]):
                middle, value = left.columns[entry], left.values[entry] * scales[row]
                first, last = starts[middle], starts[middle + 1]
                if last - first >= _ADDED_DENSE_FROM * width and right.copy_of[middle] >= 0:
                    copy = right.copies[right.copy_of[middle]]
                    for column in range(len(sums)):
                        sums[column] += value * copy[column]
                else:
                    for other in range(first, last):
                        sums[columns[other]] += value * values[other]


@njit(nogil=True, cache=True)
def up_to_last_factor(
    indptrs: np.ndarray,
    first_columns: np.ndarray,
    first_values: np.ndarray,
    stack: Rows,
    bounds: np.ndarray,
    routes: np.ndarray,
    beams: np.ndarray,
) -> Rows:
    """Multiply each product's encoded queries by all its factors but the last."""
    count, size, done = indptrs.shape[1] - 1, 0, 0
    ends = []
    for number in range(len(routes)):
        factor, own = routes[number, 0], slice(done, done + indptrs[number, -1])
        width, done = bounds[factor + 1] - bounds[factor], own.stop
        vectors = Rows(indptrs[number], first_columns[own], first_values[own], width)
        if beams[number] < ALL:
            vectors = prune_rows(vectors, beams[number])
        for onward in routes[number, 1:]:
            if onward >= 0:
                rows = stack.starts[bounds[factor] : bounds[factor + 1] + 1]
                step = Rows(rows, stack.columns, stack.values, bounds[onward + 1] - bounds[onward])
                vectors, factor = product(vectors, step, beams[number]), onward
        ends.append((vectors, bounds[factor]))
        size += len(vectors.columns)
    starts = np.zeros(len(routes) * count + 1, np.uint32)
    columns, values = np.empty(size, np.uint32), np.empty(size, np.float32)
    for number, (vectors, first) in enumerate(ends):
        before = starts[number * count]
        for row in range(count):
            starts[number * count + row + 1] = before + vectors.starts[row + 1]
        for entry in range(len(vectors.columns)):
            columns[before + entry] = first + vectors.columns[entry]
            values[before + entry] = vectors.values[entry]
    return Rows(starts, columns, values, len(stack.starts) - 1)


@njit(nogil=True, cache=True)
def row_sums(matrix: Rows) -> np.ndarray:
    sums = np.empty(len(matrix.starts) - 1, np.float32)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            total += matrix.values[entry]
        sums[row] = total
    return sums


@njit(nogil=True, cache=True)
def fill_totals(left: Rows, row_sums: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(places) * len(out)):
        total = np.float32(0)
        for entry in range(left.starts[row], left.starts[row + 1]):
            total += left.values[entry] * row_sums[left.columns[entry]]
        out[row % len(out), places[row // len(out)]] = total


@njit(nogil=True, cache=True)
def fill_products(
    left: Rows, right: Factors, wanted: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    starts, columns, values, width = right.rows
    sums = np.zeros(width, np.float32)
    for row in range(len(places) * len(out)):
        own, found = wanted[row % len(out)], out[row % len(out), places[row // len(out)]]
        for spot in range(len(own)):
            sums[own[spot]] = found[spot] = 0  # other columns hold leftovers that are never read
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry]
            if right.copy_of[middle] >= 0 and starts[middle + 1] - starts[middle] > len(own) // 2:
                copy = right.copies[right.copy_of[middle]]
                for spot in range(len(own)):
                    found[spot] += value * copy[own[spot]]
            else:
                for other in range(starts[middle], starts[middle + 1]):
                    sums[columns[other]] += value * values[other]
        for spot in range(len(own)):
            found[spot] += sums[own[spot]]


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def fill_dense_dots(
    left: np.ndarray,
    right: np.ndarray,
    bounds: np.ndarray,
    wanted: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    for source in range(len(out)):
        for spot in range(wanted.shape[1]):
            own, other = left[source], right[wanted[source, spot]]
            for scorer in range(len(places)):
                total = np.float32(0)
                for factor in range(np.uint64(bounds[scorer]), np.uint64(bounds[scorer + 1])):
                    total += own[factor] * other[factor]
                out[source, places[scorer], spot] = total
