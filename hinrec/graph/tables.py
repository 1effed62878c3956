"""A graph as clean tables: what a crawl yields, what Neo4j takes in and gives back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from hinrec.graph.network import VALUES, Edges, Network, Nodes, Provenance, Repeats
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
    """Every node of a label, once: a text `id`, then `name` and other text or float columns.

    A column of type list<float32> holds vectors, which all have the same length.
    """

    label: str
    rows: Rows
    texts: tuple[str, ...] = ()
    """The text columns that are free text."""


@dataclass(frozen=True)
class EdgeTable:
    """Every edge of a relation, once, with both ends among the node tables.

    Columns: text `source` and `target`, and any of float `rating`, `weight` and `time` (Unix
    seconds). An undirected pair has `source <= target`. The optional list `times` holds the
    times of a pair's earlier events, NaN where unknown. With `authors`, a label, there are also
    the lists `by` (ids of that label) and `shares` (how much of the weight each one gave).
    """

    relation: Relation
    rows: Rows
    authors: str | None = None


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
    labels = {table.label: build_nodes(table) for table in sorted(nodes, key=lambda t: t.label)}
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
    if table.authors:
        values.pop("time", None)  # it is one author's, and would stay when their pair is held out
    return Edges.of(
        _positions(rows["source"], start),
        _positions(rows["target"], end),
        (len(start), len(end)),
        _provenance(rows, nodes[table.authors]) if table.authors else None,
        _repeats(rows["times"]) if "times" in rows.column_names else None,
        **values,
    )


def provenance_columns(
    rows: np.ndarray, count: int, by: pa.Array, shares: pa.Array
) -> dict[str, pa.Array]:
    """The columns `by` and `shares` of `count` rows, given each share's row in rising order."""
    starts = pa.array(np.searchsorted(rows, np.arange(count + 1)), pa.int32())
    return {
        "by": pa.ListArray.from_arrays(starts, by),
        "shares": pa.ListArray.from_arrays(starts, shares),
    }


def unix_seconds(counts: np.ndarray) -> np.ndarray:
    """A count that would lie past the year 5000 is of milli-, micro- or nanoseconds."""
    return counts / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.nan_to_num(np.abs(counts)))


def vector_matrix(column: pa.ChunkedArray) -> np.ndarray:
    """A column of equally long lists as a float32 matrix, with zeros for each missing list."""
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    matrix = np.zeros((len(column), lengths.max(initial=0)), dtype=np.float32)
    matrix[lengths > 0] = pc.list_flatten(column).to_numpy().reshape(-1, matrix.shape[1] or 1)
    return matrix


def build_nodes(table: NodeTable) -> Nodes:
    rows = table.rows.read().sort_by("id")
    filled = sorted(n for n in rows.column_names if n != "id" and rows[n].null_count < len(rows))
    vectors = {n: vector_matrix(rows[n]) for n in filled if is_vector(rows[n].type)}
    columns = {name: rows[name].to_pandas() for name in filled if name not in vectors}
    return Nodes(
        table.label,
        pd.Index(rows["id"].to_pandas(), dtype="str", name=None),
        pd.DataFrame(columns, index=pd.RangeIndex(len(rows))),
        vectors=vectors,
        texts=tuple(sorted(set(table.texts) & set(columns))),
    )


def is_vector(column: pa.DataType) -> bool:
    return isinstance(column, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _repeats(times: pa.ChunkedArray) -> Repeats | None:
    entries = pc.list_parent_indices(times).to_numpy()
    return Repeats.of(entries, pc.list_flatten(times).cast(pa.float64()).to_numpy())


def _provenance(rows: pa.Table, author_nodes: Nodes) -> Provenance:
    starts = np.r_[0, np.cumsum(pc.list_value_length(rows["by"]).fill_null(0).to_numpy())]
    shares = pc.list_flatten(rows["shares"]).cast(pa.float64()).to_numpy().copy()
    columns = _positions(pc.list_flatten(rows["by"]), author_nodes)
    matrix = csr_array((shares, columns, starts), shape=(len(rows), len(author_nodes)))
    matrix.sum_duplicates()
    return Provenance(author_nodes.label, matrix)


def _positions(ids: pa.ChunkedArray, nodes: Nodes) -> np.ndarray:
    found = pc.index_in(ids.cast(pa.large_string()), pa.array(nodes.ids, pa.large_string()))
    if found.null_count:
        raise ValueError(f"an edge names a {nodes.label} that no node table has")
    return found.to_numpy().copy()
