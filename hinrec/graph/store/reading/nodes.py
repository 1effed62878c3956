"""Reading one label's nodes, and giving each an id of its own."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hinrec import compute, progress
from hinrec.cypher import export as cypher
from hinrec.cypher.walks import SERIAL_MARK
from hinrec.graph.network import Nodes
from hinrec.graph.sites import with_bare_ids
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.tables import NodeTable, Rows, build_network
from hinrec.memo import cached_property

NODES_AT_ONCE = 100_000
CELL_BYTES = 60
SERIAL = "_hinrec_serial"


@dataclass(frozen=True)
class StoredNodes:
    """A label's nodes, sorted by id as in a network, with their serials in this transaction."""

    label: str
    key: str
    table: pa.Table
    sites: list[str]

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
        table = NodeTable(self.label, Rows.of(self.table.drop_columns(SERIAL)))
        nodes = build_network([table], []).nodes[self.label]
        return with_bare_ids(replace(nodes, key=self.key), self.sites)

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
    wanted = {"id": (key, False)} if key else {}
    if properties:
        wanted |= _properties(catalogue, label, key)
    compute.require(CELL_BYTES * count * (1 + len(wanted)), f"Reading the {label} nodes")
    types = [pa.float64() if numeric else pa.large_string() for _, numeric in wanted.values()]
    schema = pa.schema([(SERIAL, pa.int64()), *zip(wanted, types, strict=True)])
    paged = count > NODES_AT_ONCE
    pages = catalogue.rows(cypher.pages(label), size=NODES_AT_ONCE) if paged else [(0, 0)]
    query = cypher.nodes(label, wanted.values(), paged)
    chunks = (catalogue.one(query, first=first, last=last) for first, last in pages)
    table = pa.concat_tables(_table(chunk, schema) for chunk in chunks)
    if not key:
        table = table.append_column("id", pa.nulls(len(table), pa.large_string()))
    table = table.set_column(table.column_names.index("id"), "id", _own_ids(table, label, key))
    return StoredNodes(label, key, table.sort_by("id"), catalogue.loaded.sites)


def _properties(catalogue: Catalogue, label: str, id_key: str) -> dict[str, tuple[str, bool]]:
    """For each column of the network: its key in Neo4j, and whether it holds numbers."""
    columns = catalogue.columns(label)
    name = catalogue.naming.named("name", label, columns)
    wanted = {key: (key, own.numeric) for key, own in columns.items() if key not in (id_key, "id")}
    if label not in catalogue.loaded.labels:
        name = catalogue.naming.key("name", label, columns)
        named = f", named by {name}" if name and name != id_key else ""
        progress.note(f"Reading {label} by {id_key or 'node number'}{named}.")
    if name is not None:
        wanted = {key: own for key, own in wanted.items() if key not in (name, "name")}
    return wanted | ({"name": (name, False)} if name else {})


def _table(lists: tuple[list, ...], schema: pa.Schema) -> pa.Table:
    pairs = zip(lists, schema.types, strict=True)
    return pa.table([pa.array(own, type, from_pandas=True) for own, type in pairs], schema=schema)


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
