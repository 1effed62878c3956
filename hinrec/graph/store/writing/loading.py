"""Loading a crawl into Neo4j as a data set, so that loading it again changes nothing."""

from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.compute as pc

from hinrec import progress
from hinrec.cypher import loading as cypher
from hinrec.cypher.names import is_bookkeeping
from hinrec.errors import CrawlError
from hinrec.graph.joining import author_labels
from hinrec.graph.network import MAX_ID_BYTES
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.writing import datasets, offline, placement
from hinrec.graph.store.writing.batches import value_keys
from hinrec.graph.store.writing.removal import Removal
from hinrec.graph.store.writing.tables import TableWriter
from hinrec.graph.tables import Dataset


@dataclass(frozen=True)
class Loaded:
    """What a load did."""

    dataset: str
    new_nodes: int = 0
    new_edges: int = 0
    updated_edges: int = 0
    updated_nodes: int = 0
    absent_edges: int = 0
    """The data set's stored edges that the crawl does not have."""
    replaced: bool = False

    @property
    def changed(self) -> bool:
        return self != Loaded(self.dataset, absent_edges=self.absent_edges)

    def __str__(self) -> str:
        if self.replaced:
            return f"Replaced the data set {self.dataset!r}: it now holds this crawl alone."
        updated = f", and updated {self.updated_nodes:,} nodes and {self.updated_edges:,} edges"
        text = (
            f"Added {self.new_nodes:,} nodes and {self.new_edges:,} edges to the data set "
            f"{self.dataset!r}{updated if self.updated_nodes or self.updated_edges else ''}."
            if self.changed
            else f"The data set {self.dataset!r} already held all of this: nothing changed."
        )
        if self.absent_edges:
            text += (
                f" It keeps {self.absent_edges:,} stored edges that this crawl does not have. "
                "To drop them, load it with --replace."
            )
        return text


def load(
    connection: Connection,
    dataset: Dataset,
    origin: Path | None = None,
    merge: bool = False,
    replacing: bool = False,
) -> Loaded:
    """Add the crawl from the folder `origin` to its data set, or put it in that data set's place.

    A crawl whose ids could collide with others is refused before anything is written, unless
    `merge`. Until the end the data set reads unfinished, and loading the crawl again finishes it.
    """
    check(dataset)
    if name := offline.load(connection, dataset, origin):
        sizes = [sum(t.rows.count for t in ts) for ts in (dataset.nodes, dataset.edges)]
        return Loaded(name, new_nodes=sizes[0], new_edges=sizes[1])
    with ledger.exclusive(connection):
        book = ledger.read(connection)
        entry = placement.entry_for(connection, book, dataset, origin, merge)
        others = book.without(entry.name)
        replacing = bool(entry.labels) and (replacing or entry.is_half_replaced)
        author_labels([dataset], (others if replacing else book).relations)
        _add_constraints(connection, dataset)
        work = ledger.REPLACEMENT * replacing + placement.signature(dataset)
        change = ledger.Change(connection, placement.with_shape(entry, dataset), work)
        stored = 0 if replacing else datasets.edge_count(connection, entry)
        writer, removal = TableWriter(change, others, replacing), Removal(change, others)
        try:
            if replacing:
                removal.before_replacement()
            nodes, edges = writer.write(dataset)
            if replacing:
                removal.after_replacement()
        except KeyboardInterrupt:
            progress.note(str(ledger.unfinished_error(change.entry)))
            raise
        counts = nodes["new"], edges["new"], edges["updated"], nodes["updated"]
        loaded = Loaded(entry.name, *counts, max(stored - edges["own"], 0), replacing)
        if replacing:
            entry = replace(entry, labels={}, relations={}, from_format_1=False)
        entry = placement.with_shape(entry, dataset, writer.repeated)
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


def _add_constraints(connection: Connection, dataset: Dataset) -> None:
    queries = [cypher.constrain(table.label) for table in dataset.nodes]
    connection.execute(lambda tx: [tx.run(query).consume() for query in queries], write=True)
