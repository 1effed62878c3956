"""Putting a model's recommendations into the graph, in place of its earlier ones."""

from collections.abc import Iterable

import neo4j
import pandas as pd
import pyarrow as pa

from hinrec.cypher import writeback as cypher
from hinrec.errors import GraphError, RequestError
from hinrec.graph.store import ledger
from hinrec.graph.store.batches import batches, ends, values
from hinrec.graph.store.connection import Connection
from hinrec.graph.tables import Rows

_COLUMNS = pa.schema(
    {"source": pa.string(), "target": pa.string(), "score": pa.float64(), "rank": pa.int64()}
)


def write_back(
    connection: Connection,
    model: str,
    source_label: str,
    target_label: str,
    lists: pd.DataFrame | Iterable[pd.DataFrame],
    source_key: str = "id",
    target_key: str = "id",
) -> int:
    """Replace the edges of `model` with `lists`, in one transaction, and count the new ones.

    The keys name the properties that hold the ids.
    """
    if not model.strip():
        raise RequestError("Give the recommendations a name.")
    written = 0
    with ledger.exclusive(connection), connection.transaction(write=True) as transaction:
        ledger.require_whole(connection)
        sources = _Finder(transaction, source_label, source_key)
        targets = _Finder(transaction, target_label, target_key)
        transaction.run(cypher.DELETE_EARLIER, model=model).consume()
        for frame in [lists] if isinstance(lists, pd.DataFrame) else lists:
            for batch in batches(_rows(frame)):
                given = ends(batch)
                given["sources"] = sources.find(given["sources"])
                given["targets"] = targets.find(given["targets"])
                made = transaction.run(
                    cypher.CREATE, given, values=values(batch, cypher.VALUES), mark=model
                ).consume()
                if made.counters.relationships_created != len(batch):
                    raise GraphError("A node was deleted while writing. Nothing was changed.")
                written += len(batch)
    return written


def _rows(frame: pd.DataFrame) -> Rows:
    if not set(_COLUMNS.names) <= set(frame.columns):
        raise RequestError(f"Recommendations need the columns {', '.join(_COLUMNS.names)}.")
    return Rows.of(pa.Table.from_pandas(frame[_COLUMNS.names], preserve_index=False).cast(_COLUMNS))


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
