"""Times as Unix seconds, from counts of seconds or milliseconds and from dates."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from hinrec.crawl.cells import Ambiguous, Parsed, Unreadable, each
from hinrec.crawl.numbers import BLANKS, Numbers
from hinrec.graph.times import counts_per_second, unix_seconds

_COUNT = r"^-?[\d ,']*\.?[\d,]*([eE]\+?\d+)?$|^\d{1,3}(\.\d{3})+$"
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.\-])(\d{1,2})\2(\d{4}|\d{2})\b")
_COMPACT = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{6})?$"
_ZERO_DATE = re.compile(r"0[0\-/.: ]*")
"""How databases write an unknown date: 00000000 or 0000-00-00."""
_NOT_SECONDS = (1900, 2100, "a year", "%Y"), (30_000, 60_000, "a spreadsheet's day", "excel")
_EXCEL_DAY_OF_1970 = 25_569
_NO_YEAR = datetime(4, 1, 1)


class Times:
    """Reads one column, batch after batch. A date without a zone is in UTC.

    `01/02/2024` takes its meaning from the manifest, or from the column's other cells.
    """

    def __init__(self, pattern: str | None, decimal: str | None) -> None:
        self._pattern = pattern
        self._counts = Numbers(decimal)
        self._day_first: bool | None = None
        self._per_second = 1.0

    def __call__(self, cells: pa.Array) -> Parsed:
        if self._pattern in ("unix", "excel"):
            counts, faults = self._counts(cells)
            return (self._seconds if self._pattern == "unix" else _from_days)(counts), faults
        if self._pattern:
            return each(cells, self._date, pa.float64())
        nothing = pa.scalar(None, pa.string())
        counted = pc.match_substring_regex(cells, _COUNT)
        if pc.match_substring_regex(cells, _COMPACT).true_count > counted.true_count / 2:
            counted = pc.and_(counted, False)
        counts, faults = self._counts(pc.if_else(counted, cells, nothing))
        _check_seconds(cells, counts)
        dates, more = self._dates(pc.if_else(counted, nothing, cells))
        return pc.coalesce(self._seconds(counts), dates), faults | more

    def _seconds(self, counts: pa.Array) -> pa.Array:
        """The column has one unit: the finest that any of its batches has shown so far."""
        values = counts.to_numpy(zero_copy_only=False)
        if len(sizes := np.abs(values[np.abs(values) > 0])):
            self._per_second = max(self._per_second, counts_per_second(np.median(sizes)))
        return pa.array(unix_seconds(values, self._per_second), from_pandas=True)

    def _dates(self, cells: pa.Array) -> Parsed:
        with suppress(pa.ArrowInvalid):
            return pc.divide(cells.cast(pa.timestamp("us")).cast(pa.int64()), 1e6), {}
        if self._day_first is None:
            self._day_first = _day_first(cells.drop_null().unique().to_pylist())
        return each(cells, self._date, pa.float64())

    def _date(self, cell: str) -> float | None:
        if cell.lower() in BLANKS or _ZERO_DATE.fullmatch(cell):
            return None
        try:
            when = datetime.strptime(cell, self._pattern) if self._pattern else self._parse(cell)
            return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
        except ValueError, ArithmeticError:
            raise Unreadable("is not a time") from None

    def _parse(self, cell: str) -> datetime:
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
        text = unicodedata.normalize("NFKC", cell[:100])
        text = re.sub("[年月]", "-", text).replace("日", " ")
        if parts := _DAY_AND_MONTH.match(text):
            day, month = parts.group(1, 3) if self._day_first else parts.group(3, 1)
            if int(month) > 12:
                raise ValueError("day and month are the other way round")
            text = f"{month}/{day}/{parts[4]}{text[parts.end() :]}"
        text = re.sub(r"(?:GMT|UTC)(?=[+-])|\s\(.*\)$", "", text)  # GMT+0800 (Singapore Time)
        when = parser.parse(text, default=_NO_YEAR, tzinfos=_zone)
        if when.year == _NO_YEAR.year:
            raise ValueError("no year")
        return when


def _zone(name: str | None, offset: int | None) -> int | None:
    """A name such as CST stands for several zones."""
    if name and offset is None:
        raise ValueError("no offset")
    return offset


def _from_days(counts: pa.Array) -> pa.Array:
    return pc.round(pc.multiply(pc.subtract(counts, _EXCEL_DAY_OF_1970), 86_400), 3)


def _check_seconds(cells: pa.Array, counts: pa.Array) -> None:
    """Counts that would all fall on 1 January 1970 may be years or a spreadsheet's days."""
    low, high = pc.min_max(counts).as_py().values()
    for start, end, meaning, key in _NOT_SECONDS:
        if low is not None and start <= low <= high <= end:
            cell = cells.filter(counts.is_valid())[0].as_py()
            raise Ambiguous(
                cell, f"may be {meaning}", f'date_format = "{key}"', 'date_format = "unix"'
            )


def _day_first(cells: list[str]) -> bool | None:
    """Which comes first in these dates, if any shows it. With dots between, it is the day."""
    dates = [parts for parts in map(_DAY_AND_MONTH.match, cells) if parts]
    days = [parts for parts in dates if 12 < int(parts[1]) <= 31 or parts[2] == "."]
    months = [parts for parts in dates if 12 < int(parts[3]) <= 31]
    if bool(days) != bool(months):
        return bool(days)
    for parts in months or [parts for parts in dates if int(parts[1]) != int(parts[3])]:
        year = "%Y" if len(parts[4]) == 4 else "%y"
        clock = ("", " %H:%M", " %H:%M:%S")[min(parts.string.count(":"), 2)]
        one, other = (
            parts[2].join([*order, year]) + clock for order in (("%d", "%m"), ("%m", "%d"))
        )
        raise Ambiguous(
            parts.string,
            "is in a column that does not show whether the day or the month comes first",
            f'date_format = "{one}"',
            f'date_format = "{other}"',
        )
    return None
