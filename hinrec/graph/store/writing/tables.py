"""Writing a crawl's node and edge tables, one batch in each transaction."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import neo4j
import numpy as np
import pyarrow as pa

from hinrec import progress
from hinrec.cypher import loading as cypher
from hinrec.cypher.names import OWNER, SHARED
from hinrec.errors import GraphError
from hinrec.graph.schema import Relation
from hinrec.graph.store.ledger import Change, Ledger, Stored
from hinrec.graph.store.writing import updates
from hinrec.graph.store.writing.batches import batches, ends, filled_keys, rows_by_pair, values
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable, Rows

type Transaction = neo4j.ManagedTransaction
type Write = Callable[[pa.RecordBatch, Transaction], Counter[str]]
"""Writes a batch, and counts its rows: `new`, `updated`, and already the data set's `own`."""


class TableWriter:
    def __init__(self, change: Change, others: Ledger, replacing: bool) -> None:
        self._change, self._name, self._replacing = change, change.entry.name, replacing
        self._others = {entry.name: entry for entry in others.entries}
        self._shared_labels = others.labels
        self._new_labels: set[str] = set()
        """Labels none of whose nodes were there before, so that no edge of theirs can be."""
        self.repeated: set[Relation] = set()
        """The relations in which any pair that was written has earlier events."""

    def write(self, dataset: Dataset) -> tuple[Counter[str], Counter[str]]:
        """Returns the counts of nodes and of edges."""
        total = sum(t.rows.count for t in dataset.nodes) + sum(t.rows.count for t in dataset.edges)
        with progress.task(f"Loading {dataset.name}", total) as self._advance:
            return self._nodes(dataset.nodes), self._edges(dataset.edges)

    def _nodes(self, tables: Iterable[NodeTable]) -> Counter[str]:
        jobs: list[tuple[Write, Rows]] = []
        for table in tables:
            if self._count(cypher.count_nodes(table.label)):
                jobs.append((partial(self._merge_nodes, table.label), table.rows))
            else:
                self._new_labels.add(table.label)
                jobs.append((partial(self._create_nodes, table.label), table.rows))
        return self._run(jobs, writers=2)

    def _edges(self, tables: Iterable[EdgeTable]) -> Counter[str]:
        creations: list[tuple[Write, Rows]] = []
        merges: list[tuple[Write, Rows]] = []
        for table in tables:
            relation = table.relation
            if self._new_labels & {relation.source, relation.target} or not self._count(
                cypher.count_edges_into(relation.type, relation.target)
            ):
                creations.append((partial(self._create_edges, relation), table.rows))
            else:
                merges.append((partial(self._merge_edges, relation), table.rows))
        # Updates lock edges as they go, so a second writer would only deadlock with the first.
        return self._run(creations, writers=2) + self._run(merges, writers=1)

    def _create_nodes(self, label: str, batch: pa.RecordBatch, tx: Transaction) -> Counter[str]:
        keys = filled_keys(batch)
        tx.run(cypher.create_nodes(label, keys), self._node_parameters(batch, keys)).consume()
        return Counter(new=len(batch))

    def _merge_nodes(self, label: str, batch: pa.RecordBatch, tx: Transaction) -> Counter[str]:
        keys = filled_keys(batch)
        parameters = self._node_parameters(batch, keys)
        if label in self._shared_labels:
            query = cypher.shared_nodes(label)
            if found := list(tx.run(query, ids=parameters["ids"], others=list(self._others))):
                rows, elements, stored = zip(*found, strict=True)
                loaded = [self._loaded_properties(label, each) for each in stored]
                given = updates.rows_of(batch.take(list(rows)).select(keys))
                news = updates.with_contribution(loaded, self._name, given, updates.overlay_nodes)
                _set(tx, cypher.SET_NODES, elements, news)
        result = tx.run(cypher.merge_nodes(label, keys, self._replacing), parameters)
        (updated,) = result.single(strict=True)
        return Counter(new=result.consume().counters.nodes_created, updated=updated)

    def _node_parameters(self, batch: pa.RecordBatch, keys: list[str]) -> dict[str, object]:
        return {"ids": batch["id"].to_pylist(), "values": values(batch, keys), OWNER: self._name}

    def _loaded_properties(self, label: str, stored: updates.Properties) -> updates.Properties:
        """Without the id, and without what other tools added to a node."""
        owner = self._others.get(stored[OWNER], self._change.entry)
        keys = {*owner.labels.get(label, Stored()).properties, OWNER, SHARED} - {"id"}
        return {key: value for key, value in stored.items() if key in keys}

    def _create_edges(
        self, relation: Relation, batch: pa.RecordBatch, tx: Transaction
    ) -> Counter[str]:
        source, target = cypher.by_id(relation.source), cypher.by_id(relation.target)
        keys = filled_keys(batch)
        if "times" in keys:
            self.repeated.add(relation)
        query = cypher.create_edges(source, relation.type, target, keys, [OWNER])
        result = tx.run(query, ends(batch) | {"values": values(batch, keys), OWNER: self._name})
        if result.consume().counters.relationships_created != len(batch):
            raise GraphError(f"A node at an end of {relation} is missing. Load the crawl again.")
        return Counter(new=len(batch))

    def _merge_edges(
        self, relation: Relation, batch: pa.RecordBatch, tx: Transaction
    ) -> Counter[str]:
        keys = filled_keys(batch)
        found, own, differing = tx.run(
            cypher.compare_edges(relation, keys, updates.EDGE_PROPERTIES.names),
            rows=rows_by_pair(batch),
            values=values(batch, keys),
            name=self._name,
            others=list(self._others),
        ).single(strict=True)
        counts = Counter(own=own)
        if "times" in keys:
            self.repeated.add(relation)
        if differing:
            rows, elements, stored = zip(*differing, strict=True)
            given = updates.rows_of(batch.take(list(rows)).select(keys))
            counts["updated"] = _set(
                tx, cypher.SET_EDGES, elements, self._changes(relation, stored, given)
            )
        if len(missing := batch.take(np.setdiff1d(np.arange(len(batch)), found))):
            counts += self._create_edges(relation, missing, tx)
        return counts

    def _changes(
        self,
        relation: Relation,
        stored: tuple[updates.Properties, ...],
        given: list[updates.Properties],
    ) -> list[updates.Properties]:
        """What to set on each stored edge."""
        old = [updates.edge_values(each) for each in stored]
        merged = updates.overlay_edges(old, given)
        if any("times" in each for each in merged):
            self.repeated.add(relation)
        changes = list(map(updates.changes, old, merged, strict=True))
        shared = {
            place: old[place] | {key: each[key] for key in (OWNER, SHARED) if key in each}
            for place, each in enumerate(stored)
            if SHARED in each or each.get(OWNER) in self._others
        }
        own = [given[place] for place in shared]
        news = updates.with_contribution([*shared.values()], self._name, own, updates.overlay_edges)
        for place, new in zip(shared, news, strict=True):
            changes[place] |= new
        return changes

    def _run(self, jobs: list[tuple[Write, Rows]], writers: int) -> Counter[str]:
        """With two writers, the server runs one batch while it commits the one before."""
        counts: Counter[str] = Counter()
        running: deque[tuple[Future[Counter[str]], int]] = deque()

        def collect(leaving: int) -> None:
            while len(running) > leaving:
                future, rows = running.popleft()
                counts.update(future.result())
                self._advance(rows)

        with ThreadPoolExecutor(writers) as pool:
            for write, rows in jobs:
                for batch in batches(rows):
                    future = pool.submit(self._change.execute, partial(write, batch))
                    running.append((future, len(batch)))
                    collect(leaving=writers)
            collect(leaving=0)
        return counts

    def _count(self, query: str) -> int:
        return self._change.connection.read(query)[0][0]


def _set(
    tx: Transaction, query: str, elements: Iterable[str], changes: list[updates.Properties]
) -> int:
    """Apply the changes that are not empty, and count them."""
    rows = [[element, own] for element, own in zip(elements, changes, strict=True) if own]
    if rows:
        tx.run(query, rows=rows).consume()
    return len(rows)
