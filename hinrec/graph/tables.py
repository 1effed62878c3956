"""A graph as clean tables: what a crawl yields, what Neo4j takes in and gives back."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from hinrec.graph.network import VALUES, Credits, Edges, Network, Nodes
from hinrec.graph.schema import Relation


@dataclass(frozen=True)
class Rows:
    """Rows that can be read again and again, in batches, so they need not fit in memory."""

    schema: pa.Schema
    count: int
    batches: Callable[[], Iterator[pa.RecordBatch]]

    @classmethod
    def of(cls, table: pa.Table) -> Rows:
        return cls(table.schema, table.num_rows, lambda: iter(table.to_batches(50_000)))

    def read(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)


@dataclass(frozen=True)
class NodeTable:
    """Every node of a label, once: a text `id`, then `name` and other text or float columns."""

    label: str
    rows: Rows


@dataclass(frozen=True)
class EdgeTable:
    """Every edge of a relation, once, with both ends among the node tables.

    Columns: text `source` and `target`, and any of float `rating`, `weight` and `time` (Unix
    seconds). An undirected pair has `source <= target`. With `credited`, a label, there are also
    the lists `by` (ids of that label) and `shares` (how much of the weight each one gave).
    """

    relation: Relation
    rows: Rows
    credited: str | None = None


@dataclass(frozen=True)
class Dataset:
    """One crawl, ready to load."""

    name: str
    nodes: list[NodeTable]
    edges: list[EdgeTable]
    site: str | None = None
    """If set, ids already read `site:id`, so that they cannot collide with another site's."""


def build_network(nodes: Iterable[NodeTable], edges: Iterable[EdgeTable]) -> Network:
    """The same tables give the same network, whatever the order of their rows."""
    labels = {table.label: _nodes(table) for table in sorted(nodes, key=lambda t: t.label)}
    ordered = sorted(edges, key=lambda table: table.relation)
    return Network(labels, {table.relation: build_edges(table, labels) for table in ordered})


def build_edges(table: EdgeTable, nodes: dict[str, Nodes]) -> Edges:
    rows, relation = table.rows.read(), table.relation
    if relation.undirected:
        mirrored = rows.filter(pc.not_equal(rows["source"], rows["target"]))
        mirrored = mirrored.rename_columns({"source": "target", "target": "source"})
        rows = pa.concat_tables([rows, mirrored.select(rows.column_names)])
    start, end = nodes[relation.source], nodes[relation.target]
    values = {
        name: rows[name].cast(pa.float64()).to_numpy()
        for name in VALUES
        if name in rows.column_names and rows[name].null_count < len(rows)
    }
    if table.credited:
        values.pop("time", None)  # it is one giver's, and would stay when their pair is held out
    return Edges.of(
        _positions(rows["source"], start),
        _positions(rows["target"], end),
        (len(start), len(end)),
        _credits(rows, nodes[table.credited]) if table.credited else None,
        **values,
    )


def credit_lists(
    rows: np.ndarray, count: int, by: pa.Array, shares: pa.Array
) -> dict[str, pa.Array]:
    """The columns `by` and `shares` of `count` rows, given each credit's row in rising order."""
    starts = pa.array(np.searchsorted(rows, np.arange(count + 1)), pa.int32())
    return {
        "by": pa.ListArray.from_arrays(starts, by),
        "shares": pa.ListArray.from_arrays(starts, shares),
    }


def unix_seconds(counts: np.ndarray) -> np.ndarray:
    """A count that would lie past the year 5000 is of milli-, micro- or nanoseconds."""
    return counts / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.nan_to_num(np.abs(counts)))


def is_secret(key: str) -> bool:
    """Whether a property looks like one that must not reach a model file."""
    return bool(re.search(r"passw|pwd|secret|token$|apikey", re.sub(r"[\W_]", "", key).casefold()))


def _nodes(table: NodeTable) -> Nodes:
    rows = table.rows.read().sort_by("id")
    filled = sorted(n for n in rows.column_names if n != "id" and rows[n].null_count < len(rows))
    columns = {name: rows[name].to_pandas() for name in filled if not is_secret(name)}
    properties = pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))
    return Nodes(table.label, pd.Index(rows["id"].to_pandas(), dtype="str", name=None), properties)


def _credits(rows: pa.Table, givers: Nodes) -> Credits:
    starts = np.r_[0, np.cumsum(pc.list_value_length(rows["by"]).fill_null(0).to_numpy())]
    shares = pc.list_flatten(rows["shares"]).cast(pa.float64()).to_numpy().copy()
    columns = _positions(pc.list_flatten(rows["by"]), givers)
    matrix = csr_array((shares, columns, starts), shape=(len(rows), len(givers)))
    matrix.sum_duplicates()
    return Credits(givers.label, matrix)


def _positions(ids: pa.ChunkedArray, nodes: Nodes) -> np.ndarray:
    found = pc.index_in(ids.cast(pa.large_string()), pa.array(nodes.ids, pa.large_string()))
    if found.null_count:
        raise ValueError(f"an edge names a {nodes.label} that no node table has")
    return found.to_numpy().copy()
