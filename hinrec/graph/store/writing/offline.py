"""A large first load into the empty local server, through Neo4j's offline importer.

The database is built beside the running one, and takes its place in one step. It comes with an
unfinished ledger entry, so a kill at any point leaves an empty graph or an unfinished load.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec import progress
from hinrec.cypher.loading import constrain
from hinrec.cypher.names import DATASET, OWNER
from hinrec.graph.joining import author_labels
from hinrec.graph.server.importer import Importer, NotImportableError
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing import placement
from hinrec.graph.tables import Dataset, EdgeTable, Rows

MIN_EDGES = 2_000_000
"""A smaller crawl loads through Cypher in less time than the importer and a restart take."""
BATCHES_AT_ONCE = 20
"""Looking up a table's ends hashes all of their ids, so the tables must be large."""

_IS_UNUSED = [
    "MATCH (n) RETURN count(n) = 0",
    "SHOW INDEXES YIELD type, name "
    "WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'hinrec_' RETURN count(*) = 0",
    "CALL dbms.listConnections() YIELD connectionId RETURN count(*) = 1",
]
"""No nodes, none of the user's own indexes, and no other client that a restart would disturb."""


def load(connection: Connection, dataset: Dataset, origin: Path | None) -> str | None:
    """Load the crawl and return its data set's name, or return None with nothing written."""
    server = connection.local_server
    if not server or sum(table.rows.count for table in dataset.edges) < MIN_EDGES:
        return None

    def is_unused() -> bool:
        return all(connection.read(query)[0][0] for query in _IS_UNUSED)

    with server.lock(), server.scratch_folder() as folder:
        if not is_unused():
            return None
        author_labels([dataset], {})
        entry = placement.entry_for(connection, ledger.read(connection), dataset, origin, False)
        repeated = [table.relation for table in dataset.edges if _has_repeats(table)]
        entry = placement.with_shape(entry, dataset, repeated)
        entry = replace(entry, unfinished=placement.signature(dataset))
        with progress.task(f"Importing {dataset.name}"):
            importer = Importer(server.release, folder)
            try:
                _add_tables(importer, dataset, entry)
                importer.run()
            except NotImportableError as reason:
                progress.note(f"Loading through Cypher, which takes longer. {reason}")
                return None
            if not server.replace_database(importer.data, is_unused):
                return None
            connection.forget_bookmarks()
            _finish(connection, dataset, entry)
    return entry.name


def _finish(connection: Connection, dataset: Dataset, entry: ledger.Entry) -> None:
    with ledger.exclusive(connection):
        for table in dataset.nodes:
            connection.write(constrain(table.label))
        change = ledger.Change(connection, entry, placement.signature(dataset))
        change.finish(replace(entry, revision=1))


def _has_repeats(table: EdgeTable) -> bool:
    return "times" in table.rows.schema.names and any(
        batch["times"].null_count < len(batch) for batch in table.rows.batches()
    )


def _add_tables(importer: Importer, dataset: Dataset, entry: ledger.Entry) -> None:
    """Nodes are numbered label after label, and then comes the ledger entry."""
    ids: dict[str, list[pa.Array]] = {table.label: [] for table in dataset.nodes}
    firsts: dict[str, int] = {}
    count = 0

    def owned(rows: Rows) -> Iterator[pa.Table]:
        for batches in batched(rows.batches(), BATCHES_AT_ONCE, strict=False):
            table = pa.Table.from_batches(batches)
            yield table.append_column(OWNER, pa.repeat(entry.name, len(table)))

    def numbered(label: str, table: pa.Table) -> pa.Table:
        nonlocal count
        ids[label] += table["id"].chunks
        count += len(table)
        return table.append_column(":ID", pa.array(np.arange(count - len(table), count)))

    def numbers(label: str, ends: pa.ChunkedArray) -> pa.ChunkedArray:
        found = pc.index_in(ends, pa.chunked_array(ids[label], ends.type))
        if found.null_count:
            raise NotImportableError(f"An edge names a {label} that no table has.")
        return pc.add(found.cast(pa.int64()), firsts[label])

    def linked(edges: EdgeTable, table: pa.Table) -> pa.Table:
        table = table.append_column(":START_ID", numbers(edges.relation.source, table["source"]))
        table = table.append_column(":END_ID", numbers(edges.relation.target, table["target"]))
        return table.drop_columns(["source", "target"])

    for nodes in dataset.nodes:
        firsts[nodes.label] = count
        importer.add_nodes(nodes.label, (numbered(nodes.label, t) for t in owned(nodes.rows)))
    stored = {key: value for key, value in ledger.encoded(entry).items() if value != ()}
    importer.add_nodes(DATASET, [pa.Table.from_pylist([{":ID": count, **stored}])])
    for edges in dataset.edges:
        tables = (linked(edges, table) for table in owned(edges.rows))
        importer.add_relationships(edges.relation.type, tables)
