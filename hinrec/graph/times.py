"""Times that are counted from 1970 in an unstated unit, as Unix seconds."""

import numpy as np


def counts_per_second(typical: float) -> float:
    """The unit of a column, given the median of its absolute values: 1, 1e3, 1e6 or 1e9.

    It is the largest unit in which the typical time lies before the year 2286.
    """
    return 1000.0 ** int(np.searchsorted([1e10, 1e13, 1e16], typical))


def unix_seconds(counts: np.ndarray, per_second: float | None = None) -> np.ndarray:
    """A column of counts in seconds. For a part of a column, give the whole one's `per_second`.

    A count that would still lie past the year 5000 was written by a tool with a finer unit.
    """
    if per_second is None:
        sizes = np.abs(counts[np.abs(counts) > 0])  # zero often stands for a blank
        per_second = counts_per_second(np.median(sizes) if len(sizes) else 0)
    seconds = counts / per_second
    return seconds / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.nan_to_num(np.abs(seconds)))
