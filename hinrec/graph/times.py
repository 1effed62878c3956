"""Times that are counted from 1970 in an unstated unit, as Unix seconds."""

from datetime import UTC, datetime
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from hinrec.errors import RequestError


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


def seconds_of(moment: Any) -> float:
    """One count, date, datetime or ISO 8601 text in seconds. A time with no zone is in UTC."""
    try:
        if isinstance(moment, Real):
            seconds = float(unix_seconds(np.array([moment], dtype=np.float64))[0])
            datetime.fromtimestamp(seconds, UTC)  # raises outside the calendar
            return seconds
        parsed = pd.Timestamp(datetime.fromisoformat(moment) if isinstance(moment, str) else moment)
        return parsed.timestamp()
    except TypeError, ValueError, OverflowError, OSError:
        raise RequestError(
            f"{moment!r:.60} is not a time. Give Unix seconds, or text like 2020-01-31T18:00:00Z."
        ) from None
