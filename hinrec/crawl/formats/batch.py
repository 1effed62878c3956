"""What every file format yields: batches of rows whose cells are text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.errors import CrawlError, suggestion
from hinrec.memo import cached_property

ROWS = 50_000
MAX_COLUMNS = 20_000

type Fault = tuple[int, str, str]
"""A rejected row's line, reason and text."""


def normalise_name(name: str) -> str:
    """A column's name without its letter case, blanks, dashes and underscores."""
    return re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def trim(cells: pa.Array) -> pa.Array:
    """Cells without the blanks around them. An empty one is null."""
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), pa.scalar(None, cells.type), cells)


@dataclass
class Batch:
    file: str
    lines: np.ndarray
    """Where each row starts in the file, from 1."""
    names: Sequence[str]
    cells: Callable[[int], pa.Array]
    """The text of the column at this position."""
    faults: list[Fault] = field(default_factory=list)
    """The rows that could not be cut into these columns."""
    keyed: bool = False
    """Each row names its own columns, as in JSON, so a column may turn up only later."""
    typed: Callable[[int], bool] = lambda position: False
    """Did the column hold real numbers, whose decimal mark is thus a point?"""
    lists: Callable[[int], pa.Array | None] = lambda position: None
    """The column as lists of floats, if the format holds it so. It saves parsing text."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return normalise_name(name) in self._positions

    def __getitem__(self, name: str) -> pa.Array:
        """The cells of a column, named in any letter case."""
        if self.keyed and name not in self:
            return pa.nulls(len(self), pa.string())
        return self.at(self.position(name))

    def at(self, position: int) -> pa.Array:
        """The cells at this position, with an accent and its letter always as one character."""
        cells = trim(self.cells(position))
        return (
            cells if pc.string_is_ascii(cells).false_count == 0 else pc.utf8_normalize(cells, "NFC")
        )

    def matching(self, where: Mapping[str, str]) -> np.ndarray:
        """A mask of the rows that have these cells."""
        mask = np.ones(len(self), dtype=bool)
        for column, value in where.items():
            mask &= pc.equal(self[column].fill_null(""), value).to_numpy(zero_copy_only=False)
        return mask

    def several(self, names: Sequence[str]) -> list[pa.Array]:
        """The cells of these columns. A name given twice means two columns that share it."""
        return [
            self.at(shared[names[:n].count(name)])
            if len(shared := self._positions.get(normalise_name(name), [])) == names.count(name) > 1
            else self[name]
            for n, name in enumerate(names)
        ]

    def decimal(self, name: str) -> str | None:
        """The column's decimal mark, if the file's format settles it."""
        return "." if name in self and self.typed(self.position(name)) else None

    def position(self, name: str) -> int:
        found = self._positions.get(normalise_name(name), [])
        found = [each for each in found if self.names[each] == name] or found
        if not found:
            raise CrawlError(no_column(self.file, name, self.names))
        if len(found) > 1:
            raise CrawlError(f"{self.file} has {len(found)} columns called {name!r}. Rename one.")
        return found[0]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(normalise_name(name), []).append(position)
        return positions


def no_column(file: str, name: str, names: Iterable[str]) -> str:
    shown = ", ".join(repr(each[:40]) for each in list(names)[:20]) or "none"
    return f"{file} has no column {name!r}.{suggestion(name, names)} Its columns: {shown}."
