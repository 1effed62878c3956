"""A graph as clean tables: what a crawl yields, what Neo4j takes in and gives back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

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
    named: bool = False
    """Whether the manifest gives the `name`. Otherwise it is just that of a folder or file."""


def build_network(nodes: Iterable[NodeTable], edges: Iterable[EdgeTable]) -> Network:
    """The same tables give the same network, whatever the order of their rows."""
    labels = {table.label: build_nodes(table) for table in sorted(nodes, key=lambda t: t.label)}
    ordered = sorted(edges, key=lambda table: table.relation)
    return Network(labels, {table.relation: build_edges(table, labels) for table in ordered})


def build_edges(table: EdgeTable, nodes: Mapping[str, Nodes]) -> Edges:
    relation = table.relation
    labels = filter(None, (relation.source, relation.target, table.authors))
    ids = EdgeIds(*(pa.array(nodes[label].ids, pa.large_string()) for label in labels))
    return ids.relation(table.rows.read(), relation.undirected, table.authors)


@dataclass(frozen=True)
class EdgeIds:
    """The ids behind the positions of `Edges`, to convert these from and to an `EdgeTable`."""

    sources: pa.Array
    targets: pa.Array
    authors: pa.Array | None = None

    @classmethod
    def of(cls, tables: Sequence[pa.Table], undirected: bool = False) -> EdgeIds:
        """The sorted ids that these tables use."""

        def used(*names: str) -> pa.Array | None:
            columns = [t[name] for t in tables for name in names if name in t.column_names]
            parts = [pc.unique(pc.list_flatten(c) if is_list(c.type) else c) for c in columns]
            parts = [part.cast(parts[0].type) for part in parts]
            return pc.unique(pa.concat_arrays(parts)).drop_null().sort() if parts else None

        ends = [used("source", "target")] * 2 if undirected else [used("source"), used("target")]
        return cls(ends[0], ends[1], used("by"))

    def relation(self, rows: pa.Table, undirected: bool, author_label: str | None) -> Edges:
        """The rows as the edges of a network, where an undirected pair stands both ways."""
        if undirected:
            mirrored = rows.filter(pc.not_equal(rows["source"], rows["target"]))
            mirrored = mirrored.rename_columns({"source": "target", "target": "source"})
            rows = pa.concat_tables([rows, mirrored.select(rows.column_names)])
        edges = self.edges(rows)
        if not (author_label and edges.provenance):
            return edges
        # The time is that of one author's row, and would stay when their pair is held out.
        provenance = Provenance(author_label, edges.provenance.shares)
        return replace(edges, provenance=provenance, time=None, repeats=None)

    def edges(self, rows: pa.Table) -> Edges:
        """One entry for each row. The provenance has no label yet."""
        filled = {name for name in rows.column_names if rows[name].null_count < len(rows)}
        values = {name: _floats(rows[name]) for name in VALUES if name in filled}
        repeats = None
        if "times" in filled:
            entries = pc.list_parent_indices(rows["times"]).to_numpy()
            repeats = Repeats.of(entries, _floats(pc.list_flatten(rows["times"])))
        return Edges.of(
            _positions(rows["source"], self.sources),
            _positions(rows["target"], self.targets),
            (len(self.sources), len(self.targets)),
            None if self.authors is None else _provenance(rows, self.authors),
            repeats,
            **values,
        )

    def rows(self, edges: Edges) -> pa.Table:
        """Always with `rating`, `weight`, `time` and `times`, which are null where blank."""
        count = len(edges)
        columns = {
            "source": self.sources.take(edges.sources),
            "target": self.targets.take(edges.targets),
            **dict.fromkeys(VALUES, pa.nulls(count, pa.float64())),
            **{name: pa.array(own, from_pandas=True) for name, own in edges.values.items()},
            "times": pa.nulls(count, pa.list_(pa.float64())),
        }
        if repeats := edges.repeats:
            starts = np.searchsorted(repeats.entries, np.arange(count + 1))
            columns["times"] = _lists(starts, pa.array(repeats.times))
        if edges.provenance and self.authors is not None:
            shares = edges.provenance.shares.sorted_indices()
            columns["by"] = _lists(shares.indptr, self.authors.take(shares.indices))
            columns["shares"] = _lists(shares.indptr, pa.array(shares.data, pa.float64()))
        return pa.table(columns)


def provenance_columns(
    rows: np.ndarray, count: int, by: pa.Array, shares: pa.Array
) -> dict[str, pa.Array]:
    """The columns `by` and `shares` of `count` rows, given each share's row in rising order."""
    starts = np.searchsorted(rows, np.arange(count + 1))
    return {"by": _lists(starts, by), "shares": _lists(starts, shares)}


def vector_matrix(column: pa.ChunkedArray) -> np.ndarray:
    """A column of equally long lists as a float32 matrix, with zeros for each missing list."""
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    matrix = np.zeros((len(column), lengths.max(initial=0)), dtype=np.float32)
    matrix[lengths > 0] = pc.list_flatten(column).to_numpy().reshape(-1, matrix.shape[1] or 1)
    return matrix


def build_nodes(table: NodeTable) -> Nodes:
    rows = table.rows.read().sort_by("id")
    filled = sorted(n for n in rows.column_names if n != "id" and rows[n].null_count < len(rows))
    vectors = {n: vector_matrix(rows[n]) for n in filled if is_list(rows[n].type)}
    columns = {name: rows[name].to_pandas() for name in filled if name not in vectors}
    return Nodes(
        table.label,
        pd.Index(rows["id"].to_pandas(), dtype="str", name=None),
        pd.DataFrame(columns, index=pd.RangeIndex(len(rows))),
        vectors=vectors,
        texts=tuple(sorted(set(table.texts) & set(columns))),
    )


def is_list(column: pa.DataType) -> bool:
    return isinstance(column, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _provenance(rows: pa.Table, authors: pa.Array) -> Provenance:
    shape = len(rows), len(authors)
    if "by" not in rows.column_names:
        return Provenance("", csr_array(shape))
    if is_list(rows["by"].type):
        entries, by = pc.list_parent_indices(rows["by"]).to_numpy(), pc.list_flatten(rows["by"])
        shares = _floats(pc.list_flatten(rows["shares"]))
    else:
        entries, by = np.flatnonzero(rows["by"].is_valid()), rows["by"].drop_null()
        weights = _floats(rows["weight"]) if "weight" in rows.column_names else np.ones(len(rows))
        shares = np.nan_to_num(weights, nan=1.0)[entries]
    return Provenance("", csr_array((shares, (entries, _positions(by, authors))), shape=shape))


def _lists(starts: np.ndarray, values: pa.Array) -> pa.ListArray:
    """The runs of `values` between `starts`. An empty one is null."""
    empty = pa.array(np.diff(starts) == 0)
    return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), values, mask=empty)


def _floats(column: pa.ChunkedArray) -> np.ndarray:
    return column.cast(pa.float64()).to_numpy()


def _positions(ids: pa.ChunkedArray, known: pa.Array) -> np.ndarray:
    found = pc.index_in(ids.cast(known.type), known)
    if found.null_count:
        raise ValueError("an edge names a node that no node table has")
    return found.to_numpy().copy()
