"""Which data set a crawl belongs to, so that the ids of different sites never meet.

A crawl continues the data set that has its site, its folder or its explicit name. Any other crawl
that uses one of the graph's labels needs a site, or `merge`.
"""

import hashlib
import shlex
from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path

from hinrec.cypher import datasets as cypher
from hinrec.errors import GraphError
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.ledger import Entry, Ledger, Stored
from hinrec.graph.store.writing.batches import value_keys
from hinrec.graph.tables import Dataset


def entry_for(
    connection: Connection, book: Ledger, dataset: Dataset, origin: Path | None, merge: bool
) -> Entry:
    """The ledger entry that the crawl starts or continues, with the crawl's folder added."""
    folder = str(origin.resolve()) if origin else None
    entry = _continued(book, dataset, folder, merge) or Entry(
        _free_name(book, dataset), dataset.site
    )
    resumed = (entry.unfinished or "").endswith(signature(dataset))
    same_folder = folder is not None and folder == entry.origin
    if entry.unfinished == ledger.REMOVAL or (
        entry.unfinished and not (resumed or same_folder or merge)
    ):
        raise ledger.unfinished_error(entry)
    if folder and not (merge or resumed or folder in entry.folders):
        _check_no_copy(book, dataset, folder)
    if not (dataset.site or merge or resumed):
        _check_labels_are_free(connection, book, entry, dataset)
    folders = tuple(sorted({*entry.folders, *filter(None, [folder])}))
    return replace(entry, origin=folder, folders=folders)


def with_shape(entry: Entry, dataset: Dataset, repeated: Collection[Relation] = ()) -> Entry:
    """The entry with the crawl's labels, relations and properties added.

    Only the `repeated` relations list the property `times`, so that readers of others can skip it.
    """

    def joined(before: Stored, more: Stored) -> Stored:
        return Stored(
            tuple(sorted({*before.properties, *more.properties})),
            more.authors or before.authors,
            tuple(sorted({*before.texts, *more.texts})),
        )

    labels, relations = dict(entry.labels), dict(entry.relations)
    for nodes in dataset.nodes:
        own = Stored(tuple(nodes.rows.schema.names), texts=nodes.texts)
        labels[nodes.label] = joined(labels.get(nodes.label, Stored()), own)
    for edges in dataset.edges:
        keys = [key for key in value_keys(edges.rows) if key != "times"]
        own = Stored((*keys, "times") if edges.relation in repeated else (*keys,), edges.authors)
        relations[edges.relation] = joined(relations.get(edges.relation, Stored()), own)
    return replace(entry, labels=labels, relations=relations)


def signature(dataset: Dataset) -> str:
    """Recognises the crawl of an unfinished load, even if it has moved to another folder."""
    sizes = [(table.label, table.rows.count) for table in dataset.nodes]
    sizes += [(str(table.relation), table.rows.count) for table in dataset.edges]
    return hashlib.sha256(repr(sorted(sizes)).encode()).hexdigest()[:16]


def _continued(book: Ledger, dataset: Dataset, folder: str | None, merge: bool) -> Entry | None:
    labels = {table.label for table in dataset.nodes}

    def evidence(entry: Entry) -> tuple[int, ...]:
        """The strongest first."""
        return (
            bool(entry.site),
            (entry.unfinished or "").endswith(signature(dataset)),
            dataset.named and entry.name == dataset.name,
            folder in entry.folders,
            len(labels & set(entry.labels)) if merge else 0,
        )

    candidates = [e for e in book.entries if e.site == dataset.site and any(evidence(e))]
    return max(candidates, key=evidence, default=None)


def _free_name(book: Ledger, dataset: Dataset) -> str:
    wanted, taken = dataset.site or dataset.name, {entry.name for entry in book.entries}
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _check_no_copy(book: Ledger, dataset: Dataset, folder: str) -> None:
    """A folder loaded both with a site and without one would hold each user twice."""
    relations = {table.relation for table in dataset.edges}
    for entry in book.entries:
        one_site = (entry.site is None) != (dataset.site is None)
        if folder in entry.folders and one_site and relations & entry.relations.keys():
            how = f"with --site {entry.site}" if entry.site else "alone and with no site"
            raise GraphError(
                f"Nothing of {dataset.name!r} was loaded: its folder is already in the graph as "
                f"{entry.name!r}, and this would be a second copy under other ids. To update it, "
                f"load the folder {how}. To change its ids, first run "
                f"`hinrec remove {shlex.quote(entry.name)}`. To keep both, add --merge."
            )


def _check_labels_are_free(
    connection: Connection, book: Ledger, entry: Entry, dataset: Dataset
) -> None:
    """A site's nodes do not count, since their ids begin with its name."""
    sites = [each.name for each in book.entries if each.site]
    for label in (table.label for table in dataset.nodes if table.label not in entry.labels):
        for (owner,) in connection.read(cypher.owner_outside(label), names=sites):
            raise GraphError(
                f"Nothing of {dataset.name!r} was loaded: the graph already has {label} nodes from "
                f"{f'the data set {owner!r}' if owner else 'elsewhere'}. If this is another site, "
                "keep its ids apart with --site NAME. If it is a later crawl, so that equal ids "
                "mean the same nodes, add --merge."
            )
