"""Reading one label's nodes, and giving each an id of its own."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from neo4j.vector import Vector

from hinrec import compute, progress
from hinrec.cypher import export as cypher
from hinrec.cypher.export import Kind
from hinrec.graph.network import SERIAL_MARK, Nodes
from hinrec.graph.sites import with_bare_ids
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.tables import NodeTable, Rows, build_nodes, is_list
from hinrec.memo import cached_property

NODES_AT_ONCE = 100_000
"""Per query, whose result the server holds in its heap."""
VECTORS_AT_ONCE = 5_000
CELL_BYTES = 60
"""The client's peak memory for each property of each node."""
FREE_TEXT_WORDS = 10
"""More than names, addresses and categories usually have."""
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+"
SERIAL = "_hinrec_serial"


@dataclass(frozen=True)
class StoredNodes:
    """A label's nodes, sorted by id as in a network, with their serials (Neo4j's `id()`)."""

    label: str
    key: str
    table: pa.Table
    sites: list[str]
    texts: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def serials(self) -> np.ndarray:
        return self.table[SERIAL].to_numpy()

    @cached_property
    def ids(self) -> pa.Array:
        return self.table["id"].combine_chunks()

    @cached_property
    def nodes(self) -> Nodes:
        table = NodeTable(self.label, Rows.of(self.table.drop_columns(SERIAL)), self.texts)
        return with_bare_ids(replace(build_nodes(table), key=self.key), self.sites)

    def positions(self, serials: np.ndarray | list[int]) -> np.ndarray:
        """The position of each serial, or -1."""
        return self._index.get_indexer(np.asarray(serials, dtype=np.int64))

    def only(self, positions: np.ndarray) -> StoredNodes:
        return replace(self, table=self.table.take(positions))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.serials)


def read_nodes(catalogue: Catalogue, label: str, properties: bool = False) -> StoredNodes:
    key, count = catalogue.id_key(label), catalogue.labels[label]
    wanted: dict[str, tuple[str, Kind]] = {"id": (key, "text")} if key else {}
    if properties:
        wanted |= _properties(catalogue, label, key)
    compute.require(CELL_BYTES * count * (1 + len(wanted)), f"Reading the {label} nodes")
    kinds = [kind for _, kind in wanted.values()]
    size = VECTORS_AT_ONCE if "vector" in kinds else NODES_AT_ONCE
    pages = catalogue.rows(cypher.pages(label), size=size) if count > size else []
    query, chunks = cypher.nodes(label, wanted.values(), paged=bool(pages)), []
    for first, last in [*map(tuple, pages)] or [(0, 0)]:
        serials, *lists = catalogue.one(query, first=first, last=last)
        columns = [pa.array(serials, pa.int64()), *map(_column, lists, kinds, strict=True)]
        chunks.append(pa.table(columns, [SERIAL, *wanted]))
        compute.require(2 * sum(chunk.nbytes for chunk in chunks), f"Reading the {label} nodes")
    table = _with_even_vectors(pa.concat_tables(chunks), label)
    if not key:
        table = table.append_column("id", pa.nulls(len(table), pa.large_string()))
    elif table["id"].null_count:
        table = _without_nodes_in_flux(catalogue, table, key)
    table = table.set_column(table.column_names.index("id"), "id", _own_ids(table, label, key))
    loaded = catalogue.loaded
    texts = loaded.texts(label) if label in loaded.labels else _free_texts(table)
    return StoredNodes(label, key, table.sort_by("id"), loaded.sites, texts)


def _properties(catalogue: Catalogue, label: str, id_key: str) -> dict[str, tuple[str, Kind]]:
    """For each column of the network: its key in Neo4j, and its kind."""
    columns = catalogue.columns(label)
    name = catalogue.naming.named("name", label, columns)
    wanted = {key: (key, own.kind) for key, own in columns.items() if key not in (id_key, "id")}
    if label not in catalogue.loaded.labels:
        name = catalogue.naming.key("name", label, columns)
        named = f", named by {name}" if name and name != id_key else ""
        progress.note(f"Reading {label} by {id_key or 'node number'}{named}.")
    if name is not None:
        wanted = {key: own for key, own in wanted.items() if key not in (name, "name")}
    return wanted | ({"name": (name, "text")} if name else {})


def _column(cells: list, kind: Kind) -> pa.Array:
    if kind == "vector":
        return pa.array([_vector(cell) for cell in cells], pa.list_(pa.float32()))
    return pa.array(
        cells, pa.float64() if kind == "number" else pa.large_string(), from_pandas=True
    )


def _vector(cell: object) -> np.ndarray | None:
    """A list of floats or a Neo4j VECTOR. Anything else, or one with a gap, counts as missing."""
    values = cell.to_native() if isinstance(cell, Vector) else cell
    if not (isinstance(values, list) and values and isinstance(values[0], int | float)):
        return None
    with np.errstate(over="ignore"):
        vector = np.array(values, dtype=np.float32)
    return vector if np.isfinite(vector).all() else None


def _with_even_vectors(table: pa.Table, label: str) -> pa.Table:
    """Lists of floats that differ in length, such as price histories, are not vectors."""
    for field in table.schema:
        if (
            is_list(field.type)
            and pc.count_distinct(pc.list_value_length(table[field.name])).as_py() > 1
        ):
            progress.note(f"Not reading {label}.{field.name}: its lists differ in length.")
            table = table.drop_columns(field.name)
    return table


def _without_nodes_in_flux(catalogue: Catalogue, table: pa.Table, key: str) -> pa.Table:
    """A node that another client is creating or deleting can be seen without its properties."""
    blank = table[SERIAL].filter(table["id"].is_null()).to_pylist()
    (settled,) = catalogue.one(cypher.without_key(key), serials=blank)
    is_settled = pc.is_in(table[SERIAL], pa.array(settled, pa.int64()))
    return table.filter(pc.or_(table["id"].is_valid(), is_settled))


def _free_texts(table: pa.Table) -> tuple[str, ...]:
    """The text properties whose values are long enough, on average, to be descriptions."""

    def words(column: pa.ChunkedArray) -> float:
        filled = column.drop_null()
        sample = filled.take(np.arange(0, len(filled), 1 + len(filled) // 1000))
        return pc.mean(pc.count_substring_regex(sample, _WORD)).as_py() or 0

    texts = (field.name for field in table.schema if field.type == pa.large_string())
    return tuple(n for n in texts if n not in ("id", "name") and words(table[n]) >= FREE_TEXT_WORDS)


def _own_ids(table: pa.Table, label: str, key: str) -> pa.ChunkedArray:
    """Nodes with no id, or with the same id, stay apart as they are in Neo4j."""
    if pc.count_distinct(table["id"]).as_py() == len(table):
        return table["id"]
    ids = table["id"].to_pandas()
    marks = SERIAL_MARK + table[SERIAL].to_pandas().astype("str")
    unclear = ids.isna() | ids.duplicated(keep=False)
    if key:
        progress.note(
            f"{unclear.sum():,} {label} nodes have no {key} of their own, so their ids end in "
            f"{SERIAL_MARK} and a number. Name a better property with --id-property."
        )
    while unclear.any():
        ids = ids.mask(unclear, ids.fillna("") + marks)
        unclear = ids.duplicated(keep=False)
    return pa.chunked_array([pa.array(ids.tolist(), pa.large_string())])
