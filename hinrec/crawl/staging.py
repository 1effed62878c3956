"""Merging repeated nodes and edges in DuckDB, which spills to disk what memory cannot hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from hinrec import compute
from hinrec.crawl.cells import POINT_ZERO
from hinrec.graph.schema import Relation
from hinrec.graph.tables import EdgeTable, NodeTable, Rows

LEAST_MEMORY = 256 << 20
MOST_MEMORY = 1 << 30
CREDITS_AT_ONCE = 2_000_000

_MERGED = {
    "rating": "arg_max(rating, (coalesce(time, '-inf'), place)) FILTER (rating IS NOT NULL)",
    "time": "coalesce(max(time) FILTER (rating IS NOT NULL), max(time))",
}


@dataclass(frozen=True)
class Pile:
    """The rows that one entry of the manifest gave, repeats and all."""

    table: str = ""
    """Nothing until the first rows come."""
    schema: pa.Schema = None


class Stage:
    """Tables and columns have names of hinrec's own, so no text of the user's gets into SQL."""

    def __init__(self, scratch: Path) -> None:
        resources = compute.resources()
        memory = min(max(resources.memory // 2, LEAST_MEMORY), MOST_MEMORY)
        settings: dict = {
            "temp_directory": str(scratch),
            "memory_limit": f"{memory}B",
            "threads": min(resources.threads, memory // (LEAST_MEMORY // 2)),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
        self._database = duckdb.connect(config=settings)
        self._database.execute("SET enable_progress_bar = false")
        self._tables = 0
        self._piled = 0

    def close(self) -> None:
        self._database.close()

    def add(self, pile: Pile, rows: pa.Table) -> Pile:
        """Put rows on a pile. Each gets a `place` after all that came before."""
        places = pa.arange(self._piled, self._piled + len(rows))
        self._piled += len(rows)
        names = [f"c{n}" for n in range(rows.num_columns)]
        self._database.register("batch", rows.rename_columns(names).append_column("place", places))
        if not pile.table:
            return Pile(self._create("FROM batch"), rows.schema)
        self._database.execute(f"INSERT INTO {pile.table} FROM batch")
        return pile

    def mend_ids(self, pile: Pile) -> None:
        ids = ["id"] if "id" in pile.schema.names else ["source", "target", "giver"]
        for n, name in enumerate(pile.schema.names):
            other = f"FROM {pile.table} WHERE NOT regexp_matches(c{n}, '{POINT_ZERO}') LIMIT 1"
            if name in ids and not self._value(f"SELECT count(*) FROM ({other})"):
                self._database.execute(f"UPDATE {pile.table} SET c{n} = c{n}[:-3]")

    def nodes(self, label: str, piles: list[Pile], mentions: list[str]) -> NodeTable:
        """Each property keeps its last value. `mentions` are queries for further ids."""
        names = list(dict.fromkeys(["id", *(name for p in piles for name in p.schema.names)]))
        aliases = {name: f"p{n}" for n, name in enumerate(names)}
        parts = [_select(pile, aliases) for pile in piles]
        parts += [f"SELECT DISTINCT id AS p0 FROM ({query}) ids(id)" for query in mentions]
        last = [f"arg_max(p{n}, place)" for n in range(1, len(names))]
        table = self._create(
            f"SELECT {', '.join(['p0', *last])} FROM ({' UNION ALL BY NAME '.join(parts)}) "
            "WHERE p0 IS NOT NULL GROUP BY p0 ORDER BY p0"
        )
        return NodeTable(label, self._rows(table, names))

    def edges(self, relation: Relation, piles: list[Pile], credited: str | None) -> EdgeTable:
        """A pair keeps its latest rating. Without ratings its weights add up, or its rows do."""
        present = {name for pile in piles for name in pile.schema.names}
        rows = _edge_rows(piles, relation.undirected)
        merged = {name: _MERGED[name] for name in _MERGED if name in present}
        if "weight" in present or credited or "rating" not in present:
            merged["weight"] = _weight(relation, "rating" in present, "weight" in present)
        columns = ", ".join(f"{how} AS {name}" for name, how in merged.items())
        table = self._create(
            f"SELECT source, target, {columns} FROM ({rows}) GROUP BY ALL ORDER BY source, target"
        )
        names = ["source", "target", *merged]
        if credited:
            table, names = self._with_credits(table, rows), [*names, "by", "shares"]
        elif "weight" in merged and "weight" not in present and self._all_ones(table):
            self._database.execute(f"ALTER TABLE {table} DROP weight")
            names.remove("weight")
        return EdgeTable(relation, self._rows(table, names), credited)

    def mentions(self, pile: Pile, column: str) -> str:
        return f"SELECT c{pile.schema.names.index(column)} FROM {pile.table}"

    def distinct(self, piles: list[Pile]) -> int:
        """The number of different ids on these piles of nodes."""
        ids = " UNION ALL ".join(self.mentions(pile, "id") for pile in piles)
        return self._value(f"SELECT count(DISTINCT id) FROM ({ids}) ids(id)") if piles else 0

    def givers_agree(self, pile: Pile, owner: str) -> bool | None:
        """Do all who give edges to one `owner` give the same ones? None if no two ever meet."""
        other = "target" if owner == "source" else "source"
        return self._value(
            "SELECT bool_and(given = givers * others) FROM ("
            f"SELECT count(*) given, count(DISTINCT giver) givers, count(DISTINCT {other}) others "
            f"FROM (SELECT DISTINCT source, target, giver FROM ({_edge_rows([pile], False)})) "
            f"WHERE giver IS NOT NULL GROUP BY {owner}) WHERE givers > 1"
        )

    def without_givers(self, pile: Pile) -> Pile:
        names = ["unused" if name == "giver" else name for name in pile.schema.names]
        return Pile(pile.table, pile.schema.empty_table().rename_columns(names).schema)

    def _with_credits(self, edges: str, rows: str) -> str:
        """Lists cannot spill to disk, so they are built for a part of the edges at a time."""
        shares = self._create(
            "SELECT source, target, giver, fsum(coalesce(weight, 1)) AS share "
            f"FROM ({rows}) WHERE giver IS NOT NULL GROUP BY ALL"
        )
        parts = 1 + self._value(f"SELECT count(*) FROM {shares}") // CREDITS_AT_ONCE

        def part(number: int) -> str:
            mine = f"WHERE hash(source, target) % {parts} = {number}"
            return (
                "SELECT e.*, list_transform(given, lambda g: g.giver), "
                f"list_transform(given, lambda g: g.share) FROM (FROM {edges} {mine}) e LEFT JOIN ("
                "SELECT source, target, list_sort(list({'giver': giver, 'share': share})) AS given "
                f"FROM {shares} {mine} GROUP BY ALL) USING (source, target) ORDER BY source, target"
            )

        table = self._create(part(0))
        for number in range(1, parts):
            self._database.execute(f"INSERT INTO {table} {part(number)}")
        self._database.execute(f"DROP TABLE {shares}; DROP TABLE {edges}")
        return table

    def _all_ones(self, table: str) -> bool:
        return not self._value(f"SELECT count(*) FROM {table} WHERE weight != 1")

    def _create(self, query: str) -> str:
        self._tables += 1
        self._database.execute(f"CREATE TABLE t{self._tables} AS {query}")
        return f"t{self._tables}"

    def _value(self, query: str) -> Any:
        return self._database.execute(query).fetchall()[0][0]

    def _rows(self, table: str, names: list[str]) -> Rows:
        def batches() -> Iterator[pa.RecordBatch]:
            with self._database.cursor() as cursor:
                for batch in cursor.sql(f"FROM {table}").to_arrow_reader(50_000):
                    yield batch.rename_columns(names)

        empty = self._database.sql(f"FROM {table} LIMIT 0").to_arrow_table()
        count = self._value(f"SELECT count(*) FROM {table}")
        return Rows(empty.rename_columns(names).schema, count, batches)


def _select(pile: Pile, aliases: dict[str, str]) -> str:
    columns = [f"c{n} AS {aliases.get(name, name)}" for n, name in enumerate(pile.schema.names)]
    return f"SELECT {', '.join(columns)}, place FROM {pile.table}"


def _edge_rows(piles: list[Pile], undirected: bool) -> str:
    """The rows of all piles, with every column that an edge can have."""
    blank = 'SELECT NULL::DOUBLE rating, NULL::DOUBLE weight, NULL::DOUBLE "time", NULL::TEXT giver'
    rows = " UNION ALL BY NAME ".join([*(_select(p, {}) for p in piles), f"{blank} WHERE false"])
    if not undirected:
        return rows
    return (
        "SELECT * REPLACE (least(source, target) AS source, greatest(source, target) AS target), "
        f"source > target AS mirrored FROM ({rows})"
    )


def _weight(relation: Relation, rated: bool, weighted: bool) -> str:
    if rated:
        return "arg_max(weight, (coalesce(time, '-inf'), place))"
    total = "fsum(coalesce(weight, 1))" if weighted else "sum(1::DOUBLE)"
    if relation.undirected:
        return f"greatest({total} FILTER (mirrored), {total} FILTER (NOT mirrored))"
    return total
