"""Picking the best few of each row of scores."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array


def top(
    scores: np.ndarray,
    n: int,
    seen: csr_array,
    allowed: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The `n` best columns of each row and their scores, best first, ties to the lower column.

    Columns that the row has `seen`, that are not `allowed` or that score -inf or NaN are left out,
    and a list that runs short ends in -1. `rows` says which rows of `seen` the scores are for.
    """
    height, width = scores.shape
    return _top(
        np.ascontiguousarray(scores, dtype=np.float32),
        min(n, width),
        np.arange(height) if rows is None else rows.astype(np.int64, copy=False),
        seen.indptr,
        seen.indices,
        np.ones(width, dtype=bool) if allowed is None else allowed,
    )


@njit(nogil=True, cache=True)
def _top(
    scores: np.ndarray,
    n: int,
    rows: np.ndarray,
    starts: np.ndarray,
    seen: np.ndarray,
    allowed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    columns = np.full((len(scores), n), -1, dtype=np.int32)
    values = np.full((len(scores), n), -np.inf, dtype=np.float32)
    seen_by = np.full(scores.shape[1], -1, dtype=np.int32)
    for row in range(len(scores) if n else 0):
        for entry in range(starts[rows[row]], starts[rows[row] + 1]):
            seen_by[seen[entry]] = row
        worst = values[row, n - 1]
        for column in range(scores.shape[1]):
            score = scores[row, column]
            if score > worst and allowed[column] and seen_by[column] != row:
                place = n - 1
                while place > 0 and values[row, place - 1] < score:
                    values[row, place] = values[row, place - 1]
                    columns[row, place] = columns[row, place - 1]
                    place -= 1
                values[row, place] = score
                columns[row, place] = column
                worst = values[row, n - 1]
    return columns, values
