"""Writing a data set into Neo4j, so that writing it again changes nothing."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec import progress
from hinrec.cypher import loading as cypher
from hinrec.cypher.names import OWNER, is_bookkeeping
from hinrec.errors import CrawlError, GraphError
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing import placement
from hinrec.graph.store.writing.batches import batches, ends, rows_by_pair, value_keys, values
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable

MAX_ID_BYTES = 8000
"""What fits in an entry of Neo4j's index."""


@dataclass(frozen=True)
class Loaded:
    """What a load changed."""

    dataset: str
    new_nodes: int = 0
    new_edges: int = 0
    updated_edges: int = 0
    updated_nodes: int = 0

    @property
    def changed(self) -> bool:
        return self != Loaded(self.dataset)

    def __str__(self) -> str:
        if not self.changed:
            return f"The data set {self.dataset!r} already held all of this: nothing changed."
        updated = f", and updated {self.updated_nodes:,} nodes and {self.updated_edges:,} edges"
        return (
            f"Added {self.new_nodes:,} nodes and {self.new_edges:,} edges to the data set "
            f"{self.dataset!r}{updated if self.updated_nodes or self.updated_edges else ''}."
        )


def load(
    connection: Connection, dataset: Dataset, origin: Path | None = None, merge: bool = False
) -> Loaded:
    """Add the crawl from the folder `origin` to the graph.

    One that looks like another site's is refused before anything is written, unless `merge`.
    """
    check(dataset)
    with ledger.exclusive(connection):
        entry = placement.entry_for(connection, dataset, origin, merge)
        with connection.transaction(write=True) as transaction:
            for table in dataset.nodes:
                transaction.run(cypher.constrain(table.label)).consume()
        change = ledger.Change(connection, entry, placement.signature(dataset))
        total = sum(t.rows.count for t in dataset.nodes) + sum(t.rows.count for t in dataset.edges)
        try:
            with progress.task(f"Loading {dataset.name}", total) as advance:
                loaded = _Load(change, advance).run(dataset)
        except KeyboardInterrupt:
            progress.note(str(ledger.unfinished_error(change.entry)))
            raise
        changed = loaded.changed or entry.unfinished is not None
        change.finish(replace(entry, revision=entry.revision + changed))
    return loaded


def check(dataset: Dataset) -> None:
    """Refuse what Neo4j, or hinrec's use of it, cannot hold."""
    names = [table.relation.type for table in dataset.edges]
    for table in dataset.nodes:
        names += [table.label, *value_keys(table.rows)]
        for batch in table.rows.batches():
            long = batch["id"].filter(pc.greater(pc.binary_length(batch["id"]), MAX_ID_BYTES))
            if len(long):
                raise CrawlError(
                    f"The {table.label} id {long[0].as_py()[:40]!r}… is over {MAX_ID_BYTES:,} "
                    "bytes long. Take the ids from another column."
                )
    for name in filter(is_bookkeeping, names):
        raise CrawlError(f"Names that begin like {name!r} are hinrec's own. Choose another.")


class _Load:
    def __init__(self, change: ledger.Change, advance: Callable[[float], None]) -> None:
        self.change, self.advance = change, advance
        self.owner = {OWNER: change.entry.name}
        self.new_labels: set[str] = set()
        """Labels none of whose nodes were there before, so that no edge of theirs can be."""

    def run(self, dataset: Dataset) -> Loaded:
        nodes = sum((self._nodes(table) for table in dataset.nodes), np.zeros(2, int)).tolist()
        edges = sum((self._edges(table) for table in dataset.edges), np.zeros(2, int)).tolist()
        return Loaded(self.change.entry.name, nodes[0], edges[0], edges[1], nodes[1])

    def _nodes(self, table: NodeTable) -> np.ndarray:
        """How many were new, and how many updated."""
        fresh = not self._count(cypher.count_nodes(table.label))
        counts = self._each(partial(self._node_batch, table, fresh), batches(table.rows), 2)
        if counts[0] == table.rows.count:
            self.new_labels.add(table.label)
        return counts

    def _node_batch(self, table: NodeTable, fresh: bool, batch: pa.RecordBatch) -> tuple[int, int]:
        keys = value_keys(table.rows)
        result = self.change.write(
            (cypher.create_nodes if fresh else cypher.merge_nodes)(table.label, keys),
            ids=batch["id"].to_pylist(),
            values=values(batch, keys),
            **self.owner,
        )
        return result.summary.counters.nodes_created, 0 if fresh else result.records[0]["changed"]

    def _edges(self, table: EdgeTable) -> np.ndarray:
        relation = table.relation
        fresh = self.new_labels & {relation.source, relation.target} or not self._count(
            cypher.count_edges_into(relation.type, relation.target)
        )
        write = partial(
            self._create_edges if fresh else self._merge_edges, relation, value_keys(table.rows)
        )
        # Updates lock edges as they go, so a second writer would only deadlock with the first.
        return self._each(write, batches(table.rows), 2 if fresh else 1)

    def _create_edges(
        self, relation: Relation, keys: list[str], batch: pa.RecordBatch
    ) -> tuple[int, int]:
        source, target = cypher.by_id(relation.source), cypher.by_id(relation.target)
        result = self.change.write(
            cypher.create_edges(source, relation.type, target, keys, [OWNER]),
            **ends(batch),
            values=values(batch, keys),
            **self.owner,
        )
        if result.summary.counters.relationships_created != len(batch):
            raise GraphError(f"A node at an end of {relation} is missing. Load the crawl again.")
        return len(batch), 0

    def _merge_edges(
        self, relation: Relation, keys: list[str], batch: pa.RecordBatch
    ) -> tuple[int, int]:
        stored = cypher.stored_edges(
            relation.source, relation.type, relation.target, relation.undirected
        )
        changed, found = self.change.write(
            cypher.update_edges(stored, keys), rows=rows_by_pair(batch), values=values(batch, keys)
        ).records[0]
        missing = batch.take(np.setdiff1d(np.arange(len(batch)), found))
        if len(missing):
            self._create_edges(relation, keys, missing)
        return len(missing), changed

    def _each(
        self,
        write: Callable[[pa.RecordBatch], tuple[int, int]],
        batches: Iterable[pa.RecordBatch],
        writers: int,
    ) -> np.ndarray:
        """With two writers, the server runs one batch while it commits the one before."""
        counts = np.zeros(2, int)
        running: deque[tuple[Future[tuple[int, int]], int]] = deque()

        def collect(leaving: int) -> None:
            while len(running) > leaving:
                future, rows = running.popleft()
                np.add(counts, future.result(), out=counts)
                self.advance(rows)

        with ThreadPoolExecutor(writers) as pool:
            for batch in batches:
                running.append((pool.submit(write, batch), len(batch)))
                collect(leaving=writers)
            collect(leaving=0)
        return counts

    def _count(self, query: str) -> int:
        return self.change.connection.read(query)[0][0]
