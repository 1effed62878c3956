"""Which data set a crawl belongs to, so that the ids of different sites never meet."""

import hashlib
import shlex
from dataclasses import replace
from itertools import count
from pathlib import Path

from hinrec.cypher import datasets as cypher
from hinrec.errors import GraphError
from hinrec.graph.joining import author_labels
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.ledger import Entry, Ledger, Stored
from hinrec.graph.store.writing.batches import value_keys
from hinrec.graph.store.writing.resemblance import difference
from hinrec.graph.tables import Dataset


def entry_for(connection: Connection, dataset: Dataset, origin: Path | None, merge: bool) -> Entry:
    """The ledger entry that the crawl starts or continues, with the crawl's shape added."""
    book = ledger.read(connection)
    folder = str(origin.resolve()) if origin else None
    entry = _closest(book, dataset, folder) or Entry(_free_name(book, dataset), dataset.site)
    resumed = entry.unfinished == signature(dataset)
    same_folder = folder is not None and folder == entry.origin
    if entry.unfinished == ledger.REMOVAL or (
        entry.unfinished and not (resumed or same_folder or merge)
    ):
        raise ledger.unfinished_error(entry)
    if folder and not (merge or resumed or same_folder):
        _check_no_copy(book, dataset, folder)
    if not (dataset.site or merge or resumed):
        _check_same_site(connection, book, entry, dataset, same_folder)
    author_labels([dataset], book.relations)
    return _extended(replace(entry, origin=folder), dataset)


def signature(dataset: Dataset) -> str:
    """Tells a crawl that is loaded again, even from another folder, from a different one."""
    sizes = [(table.label, table.rows.count) for table in dataset.nodes]
    sizes += [(str(table.relation), table.rows.count) for table in dataset.edges]
    return hashlib.sha256(repr(sorted(sizes)).encode()).hexdigest()[:16]


def _closest(book: Ledger, dataset: Dataset, folder: str | None) -> Entry | None:
    """The site's data set or, with no site, the one that has the most labels in common."""
    labels = {table.label for table in dataset.nodes}
    candidates = [
        entry
        for entry in book.entries
        if entry.site == dataset.site and (entry.site or labels & set(entry.labels))
    ]
    return max(
        candidates, key=lambda e: (len(labels & set(e.labels)), e.origin == folder), default=None
    )


def _free_name(book: Ledger, dataset: Dataset) -> str:
    wanted, taken = dataset.site or dataset.name, {entry.name for entry in book.entries}
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _check_no_copy(book: Ledger, dataset: Dataset, folder: str) -> None:
    """A folder loaded with a site and without would give each user a twin, with the same pairs."""
    relations = {table.relation for table in dataset.edges}
    for entry in book.entries:
        one_site = (entry.site is None) != (dataset.site is None)
        if entry.origin == folder and one_site and relations & entry.relations.keys():
            how = f"with --site {entry.site}" if entry.site else "alone and with no site"
            raise GraphError(
                f"Nothing of {dataset.name!r} was loaded: its folder is already in the graph as "
                f"{entry.name!r}, and this would be a second copy under other ids. To update it, "
                f"load the folder {how}. To change its ids, first run "
                f"`hinrec remove {shlex.quote(entry.name)}`. To keep both, add --merge."
            )


def _check_same_site(
    connection: Connection, book: Ledger, entry: Entry, dataset: Dataset, same_folder: bool
) -> None:
    sites = [each.name for each in book.entries if each.site]
    for table in dataset.nodes:
        if table.label not in entry.labels and connection.read(
            cypher.any_node_outside(table.label), names=sites
        ):
            raise _doubt(dataset, f"the graph already has {table.label} nodes from elsewhere")
    if entry.labels and (reason := difference(connection, entry, dataset, same_folder)):
        raise _doubt(dataset, f"it does not look like a later crawl of {entry.name!r}, as {reason}")


def _doubt(dataset: Dataset, reason: str) -> GraphError:
    return GraphError(
        f"Nothing of {dataset.name!r} was loaded: {reason}. If it is another site, keep its ids "
        "apart with --site NAME. If equal ids do mean the same nodes, add --merge."
    )


def _extended(entry: Entry, dataset: Dataset) -> Entry:
    def joined(before: Stored | None, keys: list[str], authors: str | None = None) -> Stored:
        before = before or Stored()
        return Stored(tuple(sorted({*before.properties, *keys})), authors or before.authors)

    labels, relations = dict(entry.labels), dict(entry.relations)
    for nodes in dataset.nodes:
        labels[nodes.label] = joined(labels.get(nodes.label), nodes.rows.schema.names)
    for edges in dataset.edges:
        before = relations.get(edges.relation)
        relations[edges.relation] = joined(before, value_keys(edges.rows), edges.authors)
    return replace(entry, labels=labels, relations=relations)
