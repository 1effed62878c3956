"""Top-k selection: the one routine behind lists, candidates, neighbours and pruned walks."""

from typing import Protocol

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hinrec.jit import njit

_LOWEST = np.int32(-0x7F800001)
"""The sort key of -inf."""
_STRETCH = 64
"""So many keys are compared at once, each giving one bit of a word."""


class SparseRows(Protocol):
    @property
    def indptr(self) -> np.ndarray: ...
    @property
    def indices(self) -> np.ndarray: ...


def top(
    scores: np.ndarray,
    n: int,
    seen: SparseRows | None = None,
    allowed: np.ndarray | None = None,
    rows: np.ndarray | None = None,
    ordered: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """The `n` best columns of each row and their scores, best first, ties to the lower column.

    Columns that the row has `seen`, that are not `allowed` or that score -inf or NaN are left out,
    and a list that runs short ends in -1. `allowed` is one mask for all rows, or one for each.
    `rows` says which rows of `seen` the scores are for. Unless `ordered`, columns keep their order.
    """
    height, width = scores.shape
    indptr, indices = np.zeros(height + 1, np.int32), np.zeros(0, np.int32)
    if seen is not None:
        indptr, indices = seen.indptr, seen.indices
    masks = np.ones((0, width), bool) if allowed is None else np.atleast_2d(allowed)
    if masks.shape[1] != width or len(masks) not in (0, 1, height):
        raise ValueError(f"a mask of shape {masks.shape} does not fit scores of {scores.shape}")
    return _top(
        np.ascontiguousarray(scores, dtype=np.float32),
        min(n, width),
        np.arange(height) if rows is None or seen is None else rows.astype(np.int64, copy=False),
        indptr,
        indices,
        np.ascontiguousarray(masks),
        ordered,
    )


@njit(nogil=True, cache=True)
def _top(
    scores: np.ndarray,
    n: int,
    rows: np.ndarray,
    indptr: np.ndarray,
    seen: np.ndarray,
    masks: np.ndarray,
    ordered: bool,
) -> tuple[np.ndarray, np.ndarray]:
    height, width = scores.shape
    if len(rows) != height or (height and (rows.min() < 0 or rows.max() + 1 >= len(indptr))):
        raise ValueError("the rows of scores and of seen columns differ")
    columns = np.full((height, n), -1, dtype=np.int32)
    values = np.full((height, n), -np.inf, dtype=np.float32)
    keys, chosen, all_bits = (
        np.empty(width, np.int32),
        np.empty(width, np.uint32),
        scores.view(np.int32),
    )
    for row in range(height if n else 0):
        bits = all_bits[row]
        for column in range(width):  # integers in the order of the floats, with -0 as 0
            size = np.int32(bits[column] & 0x7FFFFFFF)
            key = np.int32(-size) if bits[column] < 0 else size
            keys[column] = _LOWEST if size > 0x7F800000 or key == -0x7F800000 else key
        if len(masks):
            mask = masks[row % len(masks)]
            for column in range(width):
                keys[column] = keys[column] if mask[column] else _LOWEST
        for column in seen[indptr[rows[row]] : indptr[rows[row] + 1]]:
            if not 0 <= column < width:
                raise ValueError("a seen column lies outside the scores")
            keys[column] = _LOWEST
        best = chosen[: select(keys, n, _LOWEST, chosen)]
        if ordered:
            best = best[np.argsort(-keys[best], kind="mergesort")]
        for place, column in enumerate(best):
            columns[row, place], values[row, place] = column, scores[row, column]
    return columns, values


@njit(nogil=True, cache=True)
def select(keys: np.ndarray, most: int, floor: np.int32, chosen: np.ndarray) -> int:
    """Write the places of the `most` largest int32 keys above `floor` to `chosen`, and count them.

    They stay in their order, and ties go to the first. `chosen` is as long as `keys`, or longer.
    """
    if len(chosen) < len(keys):
        raise ValueError("there is no room for the chosen places")
    least, found = np.int32(floor + 1), 0
    if len(keys) >= 8 * most:  # the k largest all reach the k-th largest of any groups' maxima
        maxima = np.full(max(4 * most, min(len(keys) // 8, 256)), floor, np.int32)
        for first in range(0, len(keys), len(maxima)):
            stretch = keys[first : first + len(maxima)]
            for group in range(len(stretch)):
                maxima[group] = max(maxima[group], stretch[group])
        least = np.int32(max(_threshold(maxima, most, floor)[0], int(least)))
    for first in range(0, len(keys), _STRETCH):
        stretch, marks = keys[first : first + _STRETCH], np.uint64(0)
        for place in range(len(stretch)):
            marks |= np.uint64(stretch[place] >= least) << np.uint64(place)
        while marks:
            chosen[found] = first + np.int64(trailing_zeros(marks))  # type: ignore[call-arg]
            marks &= marks - np.uint64(1)
            found += 1
    if found <= most:
        return found
    survivors = keys[chosen[:found]]
    threshold, ties = _threshold(survivors, most, floor)
    kept = 0
    for place in range(found):
        tied = (survivors[place] == threshold) & (ties > 0)
        chosen[kept], ties = chosen[place], ties - tied
        kept += tied | (survivors[place] > threshold)
    return kept


@njit(nogil=True, cache=True)
def _threshold(keys: np.ndarray, most: int, floor: np.int32) -> tuple[int, int]:
    """A bound, and how many keys equal to it make `most` together with those above it.

    It bisects. Counting has no branches and vectorises, so it is several times quicker than a heap.
    """
    low, high, ties = np.int64(floor), np.int64(floor), most
    for place in range(len(keys)):
        high = max(high, np.int64(keys[place]))
    while low < high:
        middle = (low + high) >> 1
        above, bound = np.int32(0), np.int32(middle)
        for place in range(len(keys)):
            above = np.int32(above + (keys[place] > bound))
        if above > most:
            low = middle + 1
        else:
            high, ties = middle, most - int(above)
            if ties == 0:
                break
    return int(high), ties
