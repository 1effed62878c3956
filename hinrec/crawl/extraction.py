"""Applying one manifest entry to batches of cells, to get rows of nodes or edges."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import cells, vectors
from hinrec.crawl.formats.batch import ROWS, Batch, Fault
from hinrec.crawl.manifest import Column, EdgeEntry, End, NodeEntry, TypeColumn, is_matrix
from hinrec.crawl.numbers import Numbers, banded
from hinrec.crawl.plan import Plan
from hinrec.crawl.times import Times
from hinrec.errors import CrawlError
from hinrec.words import words

type Parser = Callable[[pa.Array], cells.Parsed]


@dataclass
class Counts:
    """What became of the rows of an entry's files."""

    rows: int = 0
    malformed: int = 0
    """Rows that could not be split into the file's columns."""
    selected: int = 0
    """Well-formed rows that pass the entry's `where`."""
    rejected: int = 0
    blank: int = 0
    """Rows with nothing to link to, such as a movie without a genre."""
    yielded: int = 0
    """Nodes or edges, repeats included."""
    unrated: int = 0
    first_unrated: str = ""
    first_unmapped: str = ""
    extreme_ratings: list[tuple[float, str]] = field(default_factory=list)
    """The lowest and the highest rating, each with its file, line and cell."""


class Extractor:
    """It remembers, from batch to batch, each column's decimal mark, date order and time unit."""

    def __init__(
        self,
        entry: NodeEntry | EdgeEntry,
        plan: Plan,
        stores: Mapping[str, Mapping[str, vectors.VectorStore]],
    ) -> None:
        self.entry = entry
        self.counts = Counts()
        self.author: Column | None = (entry.by or None) if isinstance(entry, EdgeEntry) else None
        self._plan, self._stores = plan, stores
        self._parsers: dict[tuple, Parser] = {}

    def __call__(self, batch: Batch) -> tuple[Iterator[pa.Table], list[Fault]]:
        """The rows that the batch gives, and the line, reason and text of those it rejects."""
        entry, counts = self.entry, self.counts
        self._batch = batch
        self._faults: dict[int, str] = {}
        self._selected = batch.matching(entry.where)
        rows = self._nodes(entry) if isinstance(entry, NodeEntry) else self._edges(entry)
        counts.rows += len(batch) + len(batch.faults)
        counts.malformed += len(batch.faults)
        counts.selected += int(self._selected.sum())
        counts.rejected += len(self._faults)
        return map(self._final_ids, _unnested(rows)), self._rejected()

    def check_matrices(self) -> None:
        """An `.npy` file is matched to its table by position, so their rows must be as many."""
        names = self.entry.vector.values() if isinstance(self.entry, NodeEntry) else ()
        for name in filter(is_matrix, names):
            if (rows := len(self._plan.matrix(name))) != self.counts.rows or self.counts.malformed:
                raise CrawlError(
                    f"{name} has {rows:,} rows, and {self.entry.file} has "
                    f"{self.counts.rows - self.counts.malformed:,} that can be read. "
                    "They must list the same nodes in the same order."
                )

    def _nodes(self, entry: NodeEntry) -> pa.Table:
        columns = {"id": self._parse(entry.id, cells.ids)}
        columns |= {name: self._text(column) for name, column in entry.strings.items()}
        self._reject(_mask(columns["id"].is_null()), f"{entry.id} is blank")
        columns |= {name: self._quantity(column) for name, column in entry.numbers.items()}
        for name, column in entry.vector.items():
            columns[name], faults = self._stores[entry.label][name].add(self._vectors(column))
            for row, cause in faults.items():
                self._faults.setdefault(row, f"{column} {cause}")
        return pa.table(columns).filter(self._accepted())

    def _vectors(self, column: str) -> pa.Array:
        batch = self._batch
        if is_matrix(column):
            matrix = self._plan.matrix(column)[self.counts.rows :][: len(batch)]
            lists = vectors.as_lists(matrix, np.arange(len(batch)) < len(matrix))
        elif column not in batch or (lists := batch.lists(batch.position(column))) is None:
            return vectors.parse_lists(self._text(column))
        return lists.take(pa.array(np.arange(len(batch)), mask=~self._selected))

    def _edges(self, entry: EdgeEntry) -> pa.Table:
        columns = {"source": self._end(entry.source), "target": self._end(entry.target)}
        for value, column in entry.values.items():
            columns[value] = self._quantity(column, value)
        if "weight" in columns:
            self._reject(_mask(pc.less(columns["weight"], 0)), f"{entry.weight} is negative")
        if entry.scale:
            (low, high), ratings = entry.scale, columns["rating"]
            outside = _mask(pc.or_(pc.less(ratings, low), pc.greater(ratings, high)))
            self._reject(outside, f"{entry.rating} is outside the scale of {low:g} to {high:g}")
        if isinstance(entry.type, TypeColumn):
            parse = partial(cells.each, parse=cells.relationship_type, kind=pa.string())
            columns["type"] = self._parse(entry.type.column, parse)
            self._reject(_mask(columns["type"].is_null()), f"{entry.type.column} is blank")
        if self.author:
            columns["by"], _ = cells.ids(self._text(self.author.column))
        no_source, no_target = _empty(columns["source"]), _empty(columns["target"])
        if not entry.source.several:
            self._reject(no_source, f"{entry.source.column} is blank")
        if entry.rating and not entry.target.several:
            self._reject(no_target, f"{entry.target.column} is blank")
        accepted, blank = self._accepted(), no_source | no_target
        self.counts.blank += int((accepted & blank).sum())
        if entry.rating:
            self._count_ratings(entry.rating, columns["rating"], accepted & ~blank)
        return pa.table(columns).filter(accepted & ~blank)

    def _count_ratings(self, column: str, values: pa.Array, kept: np.ndarray) -> None:
        batch, counts, ratings = self._batch, self.counts, values.to_numpy(zero_copy_only=False)

        def place(row: np.integer) -> str:
            cell = self._cells(column)[row].as_py() or ""
            return f"{batch.file}, line {batch.lines[row]}: {column} {cell!r}"

        unrated = kept & np.isnan(ratings)
        if unrated.any() and not counts.unrated:
            counts.first_unrated = place(unrated.argmax())
        counts.unrated += int(unrated.sum())
        if len(rows := np.flatnonzero(kept & ~unrated)):
            ends = rows[[ratings[rows].argmin(), ratings[rows].argmax()]]
            seen = [*counts.extreme_ratings, *((ratings[row], place(row)) for row in ends)]
            counts.extreme_ratings = [pick(seen, key=lambda each: each[0]) for pick in (min, max)]

    def _final_ids(self, rows: pa.Table) -> pa.Table:
        """Translate the ids by their maps, and put the site before them."""
        ends: dict[str, NodeEntry | End | Column | None]
        if isinstance(self.entry, NodeEntry):
            ends = {"id": self.entry}
        else:
            ends = {"source": self.entry.source, "target": self.entry.target, "by": self.author}
        for name, end in ends.items():
            if end is None:
                continue
            ids = rows[name]
            if end.map:
                ids = self._plan.translate(end.map, ids)
                if ids.null_count and end.map.source != end.map.target and name != "by":
                    first = rows[name][ids.is_null().index(True).as_py()].as_py()
                    cause = f"{self._batch.file}: the id {first!r} is not in {end.map.file}"
                    self.counts.first_unmapped = self.counts.first_unmapped or cause
            if prefix := self._plan.prefixes.get(end.label):
                ids = pc.binary_join_element_wise(prefix, ids, "")
            rows = rows.set_column(rows.column_names.index(name), name, ids)
            if ids.null_count and name != "by":
                self.counts.blank += ids.null_count
                rows = rows.filter(ids.is_valid())
        self.counts.yielded += len(rows)
        return rows

    def _end(self, end: End) -> pa.Array:
        """An id for each row, or a list of them."""
        if end.column is None:
            return self._flagged(end.needed)
        if end.bands:
            return banded(self._quantity(end.column), end.bands)
        if not end.several:
            return self._parse(end.column, cells.ids)
        split = partial(cells.several, separator=end.split, unsplit=end.unsplit)
        parse = partial(cells.each, parse=words if end.words else split, kind=cells.TEXTS)
        return self._parse(end.column, parse)

    def _flagged(self, columns: list[str]) -> pa.Array:
        parse = partial(cells.each, parse=cells.flag, kind=pa.bool_())
        flags = np.column_stack([_mask(self._parse(column, parse)) for column in columns])
        starts = np.r_[0, np.cumsum(flags.sum(axis=1))].astype(np.int32)
        return pa.ListArray.from_arrays(starts, pa.array(columns).take(np.nonzero(flags)[1]))

    def _quantity(self, column: str, value: str = "") -> pa.Array:
        """A column of numbers, or of times if `value` is `time`."""
        batch, entry = self._batch, self.entry
        decimal = (column not in entry.derived and batch.decimal(column)) or entry.decimal
        fresh = Times(entry.date_format, decimal) if value == "time" else Numbers(decimal)
        key = batch.file, column, value, decimal
        return self._parse(column, self._parsers.setdefault(key, fresh))

    def _cells(self, column: str) -> pa.Array:
        if derived := self.entry.derived.get(column):
            parts = self._batch.several(derived.columns)
            return cells.derive(parts, derived.join, derived.pattern)
        return self._batch[column]

    def _text(self, column: str) -> pa.Array:
        """The cells, with null where they are `missing` or their row is not selected."""
        text = self._cells(column)
        absent = _mask(pc.is_in(text, pa.array(self.entry.missing, pa.string()))) | ~self._selected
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
        for row in np.flatnonzero(rows & self._selected).tolist():
            self._faults.setdefault(row, reason)

    def _accepted(self) -> np.ndarray:
        accepted = self._selected.copy()
        accepted[list(self._faults)] = False
        return accepted

    def _rejected(self) -> list[Fault]:
        if not self._faults:
            return []
        rows = sorted(self._faults)
        needed = self._batch.several(self.entry.needed)
        columns = [column.take(rows).fill_null("").to_pylist() for column in needed]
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
    """A row for each id of a list column. Yields at least one table, of at most `ROWS` rows."""
    listed = next((field.name for field in rows.schema if pa.types.is_list(field.type)), None)
    if listed is None:
        yield rows
        return
    parents, ids = pc.list_parent_indices(rows[listed]), pc.list_flatten(rows[listed])
    for start in range(0, max(len(ids), 1), ROWS):
        part = slice(start, start + ROWS)
        yield rows.drop_columns(listed).take(parents[part]).append_column(listed, ids[part])
