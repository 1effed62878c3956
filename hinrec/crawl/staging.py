"""Sorting and merging the rows of a crawl in DuckDB, which spills to disk when memory is full."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec import compute
from hinrec.crawl.cells import POINT_ZERO
from hinrec.crawl.formats.batch import ROWS
from hinrec.graph.network import VALUES
from hinrec.graph.repeats import merge_rows
from hinrec.graph.schema import Relation
from hinrec.graph.tables import EdgeTable, Rows

MIN_MEMORY = 256 << 20
MAX_MEMORY = 1 << 30
ROWS_PER_MERGE = 500_000
_ID_COLUMNS = ("source", "target", "by")


@dataclass(frozen=True)
class Staged:
    """A table of the rows that one manifest entry gave, repeats included."""

    table: str = ""
    """Empty until the first rows are added."""
    names: list[str] = field(default_factory=list)

    def column(self, name: str) -> str:
        """The column's name in SQL."""
        return f"c{self.names.index(name)}"

    def select(self, name: str) -> str:
        return f"SELECT {self.column(name)} FROM {self.table}"


class Staging:
    """Tables and columns have generated names, so none of the user's text gets into SQL."""

    def __init__(self, scratch: Path) -> None:
        resources = compute.resources()
        memory = min(max(resources.memory // 2, MIN_MEMORY), MAX_MEMORY)
        settings: dict = {
            "temp_directory": str(scratch),
            "memory_limit": f"{memory}B",
            "threads": min(resources.threads, memory // (MIN_MEMORY // 2)),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
        self._database = duckdb.connect(config=settings)
        self._database.execute("SET enable_progress_bar = false")
        self._scratch = scratch
        self._names = (f"t{number}" for number in count())
        self._added = 0

    def close(self) -> None:
        self._database.close()

    def new_file(self) -> Path:
        return self._scratch / next(self._names)

    def add(self, staged: Staged, rows: pa.Table) -> Staged:
        """Append rows. Their `place` numbers them after all rows added before, to any table."""
        places = pa.arange(self._added, self._added + len(rows))
        self._added += len(rows)
        names = [f"c{n}" for n in range(rows.num_columns)]
        self._database.register("batch", rows.rename_columns(names).append_column("place", places))
        if not staged.table:
            return Staged(self._create("FROM batch"), rows.column_names)
        self._database.execute(f"INSERT INTO {staged.table} FROM batch")
        return staged

    def strip_point_zero(self, staged: Staged) -> None:
        """Turn `7.0` into `7` in each column of ids that all look like it."""
        for name in {"id"} if "id" in staged.names else set(_ID_COLUMNS) & set(staged.names):
            table, column = staged.table, staged.column(name)
            other = f"FROM {table} WHERE NOT regexp_matches({column}, '{POINT_ZERO}') LIMIT 1"
            if not self._value(f"SELECT count(*) FROM ({other})"):
                self._database.execute(f"UPDATE {table} SET {column} = {column}[:-3]")

    def value_counts(self, staged: Staged, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values of a column in order, and how often each occurs."""
        column = staged.column(name)
        query = f"SELECT {column} v, count(*) n FROM {staged.table} WHERE v IS NOT NULL GROUP BY v"
        found = self._database.sql(f"{query} ORDER BY v").fetchnumpy()
        return np.asarray(found["v"]), np.asarray(found["n"])

    def subset(self, staged: Staged, name: str, value: str) -> Staged:
        """The rows that have this value in a column."""
        query = f"FROM {staged.table} WHERE {staged.column(name)} = ?"
        return Staged(self._create(query, value), staged.names)

    def without_repeats(self, staged: Staged) -> Staged:
        query = f"SELECT * EXCLUDE (place), max(place) AS place FROM {staged.table} GROUP BY ALL"
        return Staged(self._create(query), staged.names)

    def nodes(self, tables: list[Staged], mentions: list[str]) -> Rows:
        """A row per id, with each property's last value. `mentions` are queries for more ids."""
        names = list(dict.fromkeys(["id", *(name for each in tables for name in each.names)]))
        aliases = {name: f"p{n}" for n, name in enumerate(names)}
        parts = [_select(each, aliases) for each in tables]
        parts += [f"SELECT DISTINCT id AS p0 FROM ({query}) ids(id)" for query in mentions]
        last = [f"arg_max(p{n}, place)" for n in range(1, len(names))]
        table = self._create(
            f"SELECT {', '.join(['p0', *last])} FROM ({' UNION ALL BY NAME '.join(parts)}) "
            "WHERE p0 IS NOT NULL GROUP BY p0 ORDER BY p0"
        )

        def batches() -> Iterator[pa.RecordBatch]:
            with self._database.cursor() as cursor:
                for batch in cursor.sql(f"FROM {table}").to_arrow_reader(ROWS):
                    yield batch.rename_columns(names)

        empty = self._database.sql(f"FROM {table} LIMIT 0").to_arrow_table()
        total = self._value(f"SELECT count(*) FROM {table}")
        return Rows(empty.rename_columns(names).schema, total, batches)

    def edges(
        self, relation: Relation, tables: list[Staged], authors: str | None, events: bool
    ) -> EdgeTable:
        """A row per pair, by the rule of `graph.repeats`. Only `events` keep earlier times."""
        aliases = {name: f'"{name}"' for name in (*_ID_COLUMNS, *VALUES)}
        rows = " UNION ALL BY NAME ".join(_select(each, aliases) for each in tables)
        pair = "source, target"
        if relation.undirected:
            pair = f"least({pair}), greatest({pair})"
        query = self._database.sql(f"SELECT * EXCLUDE (place) FROM ({rows}) ORDER BY {pair}, place")
        parts = _whole_pairs(query.to_arrow_reader(ROWS_PER_MERGE))
        merged: Iterator[pa.Table] = (merge_rows(part, relation.undirected) for part in parts)
        if authors:
            merged = map(_with_weights, merged)
        if not events:
            merged = (part.drop_columns("times") for part in merged)
        declared = {name for each in tables for name in each.names}
        return EdgeTable(relation, self._spill(merged, {*declared, "shares"}), authors)

    def distinct_ids(self, tables: list[Staged]) -> int:
        ids = " UNION ALL ".join(each.select("id") for each in tables)
        return self._value(f"SELECT count(DISTINCT id) FROM ({ids}) ids(id)") if tables else 0

    def authors_agree(self, staged: Staged, subject: str) -> bool | None:
        """Do all authors give a node at the end `subject` the same edges? None if none has two."""
        ends = {subject: "subject", "target" if subject == "source" else "source": "other"}
        rows = _select(staged, ends | {"by": "author"})
        return self._value(
            "SELECT bool_and(given = authors * others) FROM (SELECT count(*) given, "
            "count(DISTINCT author) authors, count(DISTINCT other) others "
            f"FROM (SELECT DISTINCT subject, other, author FROM ({rows})) "
            "WHERE author IS NOT NULL GROUP BY subject) WHERE authors > 1"
        )

    def _spill(self, parts: Iterator[pa.Table], kept: set[str]) -> Rows:
        """Write rows to a scratch file. Columns that are all null are dropped, unless `kept`."""
        path, part, total = self.new_file(), next(parts), 0
        with pa.ipc.new_stream(str(path), schema := part.schema) as writer:
            while part is not None:
                writer.write_table(part, ROWS)
                total += len(part)
                kept |= {name for name in schema.names if part[name].null_count < len(part)}
                part = next(parts, None)
        names = [name for name in schema.names if name in kept]

        def batches() -> Iterator[pa.RecordBatch]:
            with pa.OSFile(str(path)) as file:
                for batch in pa.ipc.open_stream(file):
                    yield batch.select(names)

        return Rows(pa.schema(map(schema.field, names)), total, batches)

    def _create(self, query: str, *parameters: str) -> str:
        table = next(self._names)
        self._database.execute(f"CREATE TABLE {table} AS {query}", parameters)
        return table

    def _value(self, query: str) -> Any:
        return self._database.execute(query).fetchall()[0][0]


def _select(staged: Staged, aliases: dict[str, str]) -> str:
    """A query for the columns that have an alias, and for `place`."""
    columns = [f"{staged.column(n)} AS {aliases[n]}" for n in staged.names if n in aliases]
    return f"SELECT {', '.join(columns)}, place FROM {staged.table}"


def _with_weights(rows: pa.Table) -> pa.Table:
    """An edge that has authors states its weight, of which they have shares."""
    position = rows.column_names.index("weight")
    return rows.set_column(position, "weight", rows["weight"].fill_null(1))


def _whole_pairs(batches: pa.RecordBatchReader) -> Iterable[pa.Table]:
    """Regroup rows that are sorted by pair, so that no pair is split. Yields at least one table."""
    rows = batches.schema.empty_table()
    for batch in batches:
        if len(rows):
            ends = pa.array([rows["source"][-1], rows["target"][-1]])
            in_pair = pc.and_(pc.is_in(rows["source"], ends), pc.is_in(rows["target"], ends))
            others = np.flatnonzero(~in_pair.to_numpy())
            if len(others):
                yield rows[: others[-1] + 1]
                rows = rows[others[-1] + 1 :]
        rows = pa.concat_tables([rows, pa.table(batch)])
    yield rows
