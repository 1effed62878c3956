"""The compiled loops of `Stack`. It has checked that their arrays fit together."""

import numpy as np

from hinrec.jit import njit
from hinrec.linalg.kernels import ALL, Rows, add_row_product, product, prune_rows
from hinrec.linalg.prefetch import prefetch_dense_row, prefetch_sparse_row
from hinrec.linalg.ranking import select


@njit(nogil=True, cache=True)
def add_products(
    left: Rows, right: Rows, shifts: np.ndarray, scales: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Add each product, times its scale, to `out`, whose rows are the queries from `first` on.

    A product reads `right` further down by its shift, where it may have a pruned copy.
    """
    for query in range(first, first + len(out)):
        for number, shift in enumerate(shifts):
            row, scale = number * len(scales) + query, scales[query, number]
            if scale != 0:
                add_row_product(left, row, scale, right, shift, out[query - first])


@njit(nogil=True, cache=True)
def fill_best(
    left: Rows,
    right: Rows,
    shifts: np.ndarray,
    scales: np.ndarray,
    head: np.ndarray,
    head_scores: np.ndarray,
    head_sizes: np.ndarray,
    seen_starts: np.ndarray,
    seen: np.ndarray,
    groups: np.ndarray,
    quotas: np.ndarray,
    out: np.ndarray,
) -> None:
    """The best unseen targets of each group, by the sums of `add_products` and `head_scores`.

    Groups count from 1, and one that falls short passes its places to the next.
    """
    sums, width, none = np.zeros((1, right.width), np.float32), right.width, np.int32(-1)
    bits = sums[0].view(np.int32)
    keys, chosen = np.empty(width, np.int32), np.empty(width, np.uint32)
    for query in range(len(out)):
        bits[:] = 0
        for place in range(head_sizes[query]):
            sums[0, head[place]] = head_scores[query, place]
        add_products(left, right, shifts, scales, query, sums)
        group_of, filled, room = groups[query % len(groups)], 0, 0
        for number, quota in enumerate(quotas):
            group, room = np.uint8(number + 1), min(room + quota, out.shape[1])
            for column in range(width):  # positive floats sort as their bits do
                key = np.int32(max(bits[column], np.int32(0)))
                keys[column] = key if group_of[column] == group else none
            for column in seen[seen_starts[query] : seen_starts[query + 1]]:
                keys[column] = none
            count = select(keys, room - filled, none, chosen) if room > filled else 0
            out[query, filled : filled + count] = chosen[:count]
            filled += count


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
    """Of the positive entries."""
    sums = np.empty(len(matrix.starts) - 1, np.float32)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(matrix.starts[row], matrix.starts[row + 1]):
            total += max(matrix.values[entry], 0)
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
    left: Rows,
    right: Rows,
    by_target: Rows,
    first_targets: np.ndarray,
    wanted: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    """`left @ right` at each query's `wanted` targets.

    A product whose entry of `first_targets` is not -1 has its last factor transposed in
    `by_target`, from that row on. Then only the wanted targets' own entries are read.
    """
    sums, spread = np.zeros(right.width, np.float32), np.zeros(by_target.width, np.float32)
    for number, first in enumerate(first_targets):
        for query in range(len(out)):
            own, found, row = wanted[query], out[query, places[number]], number * len(out) + query
            entries = range(left.starts[row], left.starts[row + 1])
            if left.starts[row] == left.starts[row + 1]:
                found[:] = 0
            elif first >= 0:
                for entry in entries:
                    spread[left.columns[entry]] += left.values[entry]
                own_starts = by_target.starts[first:]
                for spot in range(len(own)):
                    prefetch_sparse_row(own, spot, own_starts, by_target.columns, by_target.values)
                    total = np.float32(0)
                    for other in range(own_starts[own[spot]], own_starts[own[spot] + 1]):
                        total += spread[by_target.columns[other]] * by_target.values[other]
                    found[spot] = total
                for entry in entries:
                    spread[left.columns[entry]] = 0
            else:
                for spot in range(len(own)):
                    sums[own[spot]] = 0  # other columns hold leftovers that are never read
                add_row_product(left, row, np.float32(1), right, 0, sums)
                for spot in range(len(own)):
                    found[spot] = sums[own[spot]]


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
            prefetch_dense_row(wanted[source], spot, right)
            own, other = left[source], right[wanted[source, spot]]
            for scorer in range(len(places)):
                total = np.float32(0)
                for factor in range(np.uint64(bounds[scorer]), np.uint64(bounds[scorer + 1])):
                    total += own[factor] * other[factor]
                out[source, places[scorer], spot] = total
