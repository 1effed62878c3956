"""One entry of the manifest at work: batches of cells in, rows of nodes or edges out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import cells
from hinrec.crawl.formats.batch import ROWS, Batch, Fault
from hinrec.crawl.manifest import Column, EdgeEntry, End, NodeEntry
from hinrec.crawl.numbers import Numbers, banded
from hinrec.crawl.times import Times
from hinrec.crawl.words import words
from hinrec.errors import CrawlError

Parser = Callable[[pa.Array], cells.Parsed]


@dataclass
class Tally:
    read: int = 0
    """Rows of the files."""
    given: int = 0
    """Nodes or edges that they gave, repeats and all."""
    blank: int = 0
    """Rows with nothing to link to, such as a movie without a genre."""
    rejected: int = 0
    unrated: int = 0
    """Rows whose rating is left blank."""
    first_unrated: str = ""


class Extractor:
    """Keeps count, and remembers what each column has shown of its decimal mark or date order."""

    def __init__(self, entry: NodeEntry | EdgeEntry, prefixes: dict[str, str]) -> None:
        self.entry = entry
        self.tally = Tally()
        self.giver: Column | None = (entry.by or None) if isinstance(entry, EdgeEntry) else None
        self._prefixes = prefixes
        self._parsers: dict[tuple, Parser] = {}

    def __call__(self, batch: Batch) -> tuple[Iterator[pa.Table], list[Fault]]:
        """The rows that the batch gives, and the line, reason and text of those it rejects."""
        self._batch = batch
        self._faults: dict[int, str] = {}
        self._chosen = np.ones(len(batch), dtype=bool)
        for column, value in self.entry.where.items():
            self._chosen &= _mask(pc.equal(batch[column].fill_null(""), value))
        entry = self.entry
        rows = self._nodes(entry) if isinstance(entry, NodeEntry) else self._edges(entry)
        self.tally.read += int(self._chosen.sum()) + len(batch.faults)
        self.tally.rejected += len(self._faults) + len(batch.faults)
        return self._single(rows), self._rejected()

    def _nodes(self, entry: NodeEntry) -> pa.Table:
        columns = {"id": self._parse(entry.id, cells.ids)}
        columns |= {name: self._text(column) for name, column in entry.texts.items()}
        self._reject(_mask(columns["id"].is_null()), f"{entry.id} is blank")
        columns |= {name: self._measure(column) for name, column in entry.numbers.items()}
        return pa.table(columns).filter(self._sound())

    def _edges(self, entry: EdgeEntry) -> pa.Table:
        columns = {"source": self._end(entry.source), "target": self._end(entry.target)}
        for value, column in entry.values.items():
            columns[value] = self._measure(column, value)
        if "weight" in columns:
            self._reject(_mask(pc.less(columns["weight"], 0)), f"{entry.weight} is negative")
        if self.giver:
            columns["giver"], _ = cells.ids(self._text(self.giver.column))
        no_source, no_target = _empty(columns["source"]), _empty(columns["target"])
        if not entry.source.several:
            self._reject(no_source, f"{entry.source.column} is blank")
        if entry.rating and not entry.target.several:
            self._reject(no_target, f"{entry.target.column} is blank")
        sound, blank = self._sound(), no_source | no_target
        self.tally.blank += int((sound & blank).sum())
        if entry.rating:
            self._count_unrated(entry.rating, sound & ~blank & _mask(columns["rating"].is_null()))
        return pa.table(columns).filter(sound & ~blank)

    def _count_unrated(self, column: str, rows: np.ndarray) -> None:
        if rows.any() and not self.tally.unrated:
            batch, row = self._batch, rows.argmax()
            cell = batch[column][row].as_py() or ""
            self.tally.first_unrated = f"{batch.file}, line {batch.lines[row]}: {column} {cell!r}"
        self.tally.unrated += int(rows.sum())

    def _single(self, rows: pa.Table) -> Iterator[pa.Table]:
        """A row for each of the ids in a list, with the site before every id."""
        for part in _unnested(rows):
            self.tally.given += len(part)
            for name, end in self._ends.items():
                if prefix := self._prefixes.get(end.label):
                    ids = pc.binary_join_element_wise(prefix, part[name], "")
                    part = part.set_column(part.column_names.index(name), name, ids)
            yield part

    @property
    def _ends(self) -> dict[str, NodeEntry | End | Column]:
        """What gives the label of each column of ids."""
        if isinstance(self.entry, NodeEntry):
            return {"id": self.entry}
        ends = {"source": self.entry.source, "target": self.entry.target, "giver": self.giver}
        return {name: end for name, end in ends.items() if end}

    def _end(self, end: End) -> pa.Array:
        """An id for each row, or a list of them."""
        if end.column is None:
            return self._flagged(end.needed)
        if end.bands:
            return banded(self._measure(end.column), end.bands)
        if not end.several:
            return self._parse(end.column, cells.ids)
        split = words if end.words else partial(cells.several, separator=end.split)
        return self._parse(end.column, partial(cells.each, parse=split, kind=cells.TEXTS))

    def _flagged(self, columns: list[str]) -> pa.Array:
        parse = partial(cells.each, parse=cells.flag, kind=pa.bool_())
        flags = np.column_stack([_mask(self._parse(column, parse)) for column in columns])
        starts = np.r_[0, np.cumsum(flags.sum(axis=1))].astype(np.int32)
        return pa.ListArray.from_arrays(starts, pa.array(columns).take(np.nonzero(flags)[1]))

    def _measure(self, column: str, value: str = "") -> pa.Array:
        batch, entry = self._batch, self.entry
        decimal = batch.decimal(column) or entry.decimal
        fresh = Times(entry.date_format, decimal) if value == "time" else Numbers(decimal)
        key = batch.file, column, value, decimal
        return self._parse(column, self._parsers.setdefault(key, fresh))

    def _text(self, column: str) -> pa.Array:
        text = self._batch[column]
        absent = _mask(pc.is_in(text, pa.array(self.entry.missing, pa.string()))) | ~self._chosen
        return pc.if_else(absent, pa.scalar(None, pa.string()), text) if absent.any() else text

    def _parse(self, column: str, parser: Parser) -> pa.Array:
        text = self._text(column)
        try:
            values, faults = parser(text)
        except cells.Ambiguous as doubt:
            line = self._batch.lines[text.index(doubt.cell).as_py()]
            place = f"{self._batch.file}, line {line}"
            raise CrawlError(
                f"{place}: {column} {doubt.cell!r} {doubt.cause}. {doubt.advice}"
            ) from None
        for row, cause in faults.items():
            self._faults.setdefault(row, f"{column} {text[row].as_py()[:60]!r} {cause}")
        return values

    def _reject(self, rows: np.ndarray, reason: str) -> None:
        for row in np.flatnonzero(rows & self._chosen).tolist():
            self._faults.setdefault(row, reason)

    def _sound(self) -> np.ndarray:
        sound = self._chosen.copy()
        sound[list(self._faults)] = False
        return sound

    def _rejected(self) -> list[Fault]:
        if not self._faults:
            return []
        rows = sorted(self._faults)
        columns = [self._batch[c].take(rows).fill_null("").to_pylist() for c in self.entry.needed]
        return [
            (int(self._batch.lines[row]), self._faults[row], " | ".join(texts))
            for row, *texts in zip(rows, *columns, strict=True)
        ]


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _empty(ids: pa.Array) -> np.ndarray:
    if pa.types.is_list(ids.type):
        return ~_mask(pc.greater(pc.list_value_length(ids), 0))
    return _mask(ids.is_null())


def _unnested(rows: pa.Table) -> Iterator[pa.Table]:
    """At least one table, and none too long, however long the lists."""
    listed = next((field.name for field in rows.schema if pa.types.is_list(field.type)), None)
    if listed is None:
        yield rows
        return
    parents, ids = pc.list_parent_indices(rows[listed]), pc.list_flatten(rows[listed])
    for start in range(0, max(len(ids), 1), ROWS):
        part = slice(start, start + ROWS)
        yield rows.drop_columns(listed).take(parents[part]).append_column(listed, ids[part])
