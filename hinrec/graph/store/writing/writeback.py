"""Putting a model's recommendations into the graph, in place of its earlier ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
import pandas as pd
import pyarrow as pa

from hinrec import progress
from hinrec.cypher import writeback as cypher
from hinrec.cypher.walks import SERIAL_MARK
from hinrec.errors import GraphError, RequestError
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing.batches import batches, ends, values
from hinrec.graph.tables import Rows

EDGES_AT_ONCE = 200_000
"""In one transaction, which the server holds in its heap."""

_NUMBERED = rf"{SERIAL_MARK}\d+$"
_COLUMNS = pa.schema(
    {"source": pa.string(), "target": pa.string(), "score": pa.float64(), "rank": pa.int64()}
)


def write_back(
    connection: Connection,
    model: str,
    source_label: str,
    target_label: str,
    lists: pd.DataFrame,
    source_key: str = "id",
    target_key: str = "id",
) -> int:
    """Replace the edges of `model` with `lists`, and count the new ones.

    They go in as a new version, which becomes current in the transaction that completes it. That
    transaction deletes the old version too if both fit in it. The keys name the id properties.
    """
    if not model.strip():
        raise RequestError("Give the recommendations a name.")
    if not set(_COLUMNS.names) <= set(lists.columns):
        raise RequestError(f"Recommendations need the columns {', '.join(_COLUMNS.names)}.")
    lists = _with_own_ids(lists)
    table = pa.Table.from_pandas(lists[_COLUMNS.names], preserve_index=False).cast(_COLUMNS)
    starts = range(0, max(len(table), 1), EDGES_AT_ONCE)
    with ledger.exclusive(connection), _only_current_version(connection, model) as current:
        ledger.require_whole(connection)
        marks = {"model": model, "version": current + 1}
        small = max(len(table), connection.read(cypher.COUNT, model=model)[0][0]) <= EDGES_AT_ONCE
        for start in progress.track(starts, f"Writing {model}"):
            with connection.transaction(write=True) as transaction:
                sources = _Finder(transaction, source_label, source_key)
                targets = _Finder(transaction, target_label, target_key)
                _create(transaction, table.slice(start, EDGES_AT_ONCE), sources, targets, marks)
                if start == starts[-1]:
                    transaction.run(cypher.MAKE_CURRENT, marks)
                if small:
                    transaction.run(cypher.DELETE_OTHER_VERSIONS, marks)
    return len(table)


def _with_own_ids(lists: pd.DataFrame) -> pd.DataFrame:
    """A node with no id of its own went by Neo4j's number, which may be another's by now."""
    ends = lists[["source", "target"]].astype("str")
    numbered = ends["source"].str.contains(_NUMBERED) | ends["target"].str.contains(_NUMBERED)
    if numbered.any():
        progress.note(f"Left out {numbered.sum():,} rows about nodes that have no id of their own.")
    return lists[~numbered]


@contextmanager
def _only_current_version(connection: Connection, model: str) -> Iterator[int]:
    """Clear away other versions before the block, and after it however it ends."""

    def sweep() -> int:
        version = connection.read(cypher.CURRENT, model=model)[0][0]
        with connection.session(write=True) as session:
            session.run(cypher.SWEEP_OTHER_VERSIONS, model=model, version=version).consume()
        return version

    current = sweep()
    try:
        yield current
    finally:
        sweep()


def _create(
    transaction: neo4j.Transaction,
    table: pa.Table,
    sources: _Finder,
    targets: _Finder,
    marks: dict[str, Any],
) -> None:
    for batch in batches(Rows.of(table)):
        given = ends(batch)
        given["sources"] = sources.find(given["sources"])
        given["targets"] = targets.find(given["targets"])
        made = transaction.run(cypher.CREATE, given | marks, values=values(batch, cypher.VALUES))
        if made.consume().counters.relationships_created != len(batch):
            raise GraphError("A node was deleted meanwhile, so nothing was written. Try again.")


class _Finder:
    """The nodes of one label, by id."""

    def __init__(self, transaction: neo4j.Transaction, label: str, key: str) -> None:
        if not key:
            raise RequestError(f"{label} nodes have no id. Name one with --id-property and refit.")
        ids, elements = transaction.run(cypher.element_ids(label, key)).single(strict=True)
        self.label, self.key = label, key
        self.elements = pd.Series(elements, index=ids).loc[lambda s: ~s.index.duplicated(False)]

    def find(self, ids: list[str]) -> list[str]:
        found = self.elements.reindex(ids)
        for id in found.index[found.isna()]:
            raise GraphError(
                f"The graph has no single {self.label} whose {self.key} is {id!r}, so nothing was "
                "written. Point --graph at the graph that the model was fitted on."
            )
        return found.tolist()
