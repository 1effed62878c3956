"""A report's sections, and their tables as cells of text, for HTML, LaTeX and the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from math import ceil

import pandas as pd

from hinrec.evaluation.report.plots import Plot

MAX_NUMERIC_COLUMNS = 6
"""As many as fit a printed page, each with its standard deviation. Wider tables are split."""
MARKS = {"*": "better than the best baseline", "†": "better than the runner-up"}


@dataclass(frozen=True)
class Cell:
    text: str
    spread: str = ""
    """The standard deviation over the runs."""
    best: bool = False
    marks: str = ""

    def __str__(self) -> str:
        return f"{self.text}{self.marks}{self.spread and ' ± '}{self.spread}"


@dataclass(frozen=True)
class Grid:
    """A table that fits a page."""

    caption: str
    columns: Mapping[str, list[Cell]]
    numeric: Sequence[str]
    roles: Sequence[str]

    @property
    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return zip(*self.columns.values(), strict=True)

    @property
    def legend(self) -> dict[str, str]:
        """The meaning of each mark that occurs."""
        used = {mark for row in self.rows for cell in row for mark in cell.marks}
        return {mark: f"significantly {MARKS[mark]}" for mark in MARKS if mark in used}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: list(map(str, cells)) for name, cells in self.columns.items()})


@dataclass(frozen=True, eq=False)
class Section:
    """One study's outcome: a part of the report, with files of its own."""

    name: str
    title: str
    text: str
    table: pd.DataFrame
    plot: Plot | None = None
    finding: str = ""
    """What the figures say, in a sentence or two."""
    by: tuple[str, ...] = ()
    """The table is shown in parts, one for each value of these columns."""
    best: Mapping[str, str] = frozendict()
    """For the columns whose best value is set in bold, whether that is the `min` or the `max`."""
    minor: tuple[str, ...] = ()
    """Columns that are shown in further tables, and not in a terminal."""
    marks: pd.DataFrame | None = None
    """Signs of significance, for some of the table's columns."""
    folded: bool = False
    """The report shows the table on request."""

    def grids(self, minor: bool = False) -> Iterator[Grid]:
        """The main columns, or the `minor` ones, in tables that fit a page."""
        for caption, rows in parts(self.table, self.by):
            shown = [name for name in rows if name != "role" and not name.endswith(" sd")]
            labels = [name for name in shown if not pd.api.types.is_float_dtype(rows[name])]
            numbers = [
                name for name in shown if name not in labels and (name in self.minor) == minor
            ]
            size = ceil(len(numbers) / (ceil(len(numbers) / MAX_NUMERIC_COLUMNS) or 1))
            for chunk in batched(numbers, size, strict=False) if numbers else [()] * (not minor):
                names = [name for name in shown if name in labels or name in chunk]
                yield Grid(
                    caption,
                    {name: self._cells(rows, name) for name in names},
                    [name for name in names if pd.api.types.is_numeric_dtype(rows[name])],
                    list(rows.get("role", [""] * len(rows))),
                )

    def _cells(self, rows: pd.DataFrame, name: str) -> list[Cell]:
        values, blank = rows[name], pd.Series("", index=rows.index)
        spreads = rows.get(f"{name} sd", blank)
        marks = blank if self.marks is None else self.marks.get(name, blank)[rows.index]
        best = values.agg(self.best[name]) if name in self.best else None
        return [
            Cell(text(name, value), text(name, spread), best is not None and value == best, mark)
            for value, spread, mark in zip(values, spreads, marks, strict=True)
        ]


def parts(table: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows for each value of the columns `by`, with a caption."""
    if not by:
        yield "", table
        return
    for values, rows in table.groupby(list(by), sort=False):
        yield ", ".join(map(str, values)), rows.drop(columns=list(by))


def p_value(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{text('p', p)}"


def text(column: str, value: object) -> str:
    """A value with the number of digits that suits its column."""
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    if column == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if column.endswith("%"):
        return f"{value:+z.1f}" if column == "change %" else f"{value:.1f}"
    if column.startswith(("difference", "95%")):
        return f"{value:+z.4f}"
    if column == "γ":
        return f"{value:g}"
    coarse = column.endswith(("seconds", "bits", "bias")) or abs(value) >= 100
    return f"{value:,.2f}" if coarse else f"{value:.4f}"
