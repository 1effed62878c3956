"""Taking a data set out of the graph, for good or to load a corrected crawl in its place.

Every step commits in batches of bounded size, and can be run again after an interruption.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import batched

import neo4j
lazy from scipy.cluster.hierarchy import DisjointSet

from hinrec import progress
from hinrec.cypher import datasets as cypher
from hinrec.cypher import links, loading
from hinrec.graph.store.ledger import Change, Ledger
from hinrec.graph.store.writing import updates

NODES_AT_ONCE = 5_000
CHANGES_AT_ONCE = 25_000
"""In one transaction, which the server holds in its heap."""

_EDGE_KEYS = updates.EDGE_PROPERTIES.names


class Removal:
    """Keeps what another tool has given a property or label, and nodes with others' edges."""

    def __init__(self, change: Change, others: Ledger) -> None:
        self._change, self._entry, self._others = change, change.entry, others

    def remove(self) -> None:
        self._withdraw()
        self._delete_nodes(only_stale=False)

    def before_replacement(self) -> None:
        """Nodes are only emptied and marked stale, so that links and live events stay on them."""
        self._withdraw()
        for relation in self._entry.relations:
            self._sweep(relation.source, cypher.empty_edges(relation), _EDGE_KEYS)
        for label, stored in self._entry.labels.items():
            self._sweep(label, cypher.EMPTY_NODES, set(stored.properties) - {"id"})

    def after_replacement(self) -> None:
        """The nodes that are still stale are not in the new crawl."""
        self._delete_nodes(only_stale=True)
        for label in self._entry.labels:
            self._sweep(label, cypher.UNMARK_NODES)

    def _withdraw(self) -> None:
        """Leave to other data sets what they wrote too, and delete the rest of the edges."""
        entry = self._entry
        for label in entry.labels.keys() & self._others.labels:
            self._unshare(cypher.shared_nodes(label), loading.SET_NODES, updates.overlay_nodes)
        for relation in progress.track(entry.relations, f"Removing the edges of {entry.name}"):
            if relation in self._others.relations:
                query = cypher.shared_edges(relation)
                self._unshare(query, loading.SET_EDGES, updates.overlay_edges, _EDGE_KEYS)
            for heir in self._others.entries:
                if heir.from_format_1 and entry.site and relation in heir.relations:
                    self._sweep(relation.source, cypher.hand_over(relation), heir=heir.name)
            self._sweep(relation.source, cypher.delete_edges(relation), _EDGE_KEYS)

    def _unshare(
        self, query: str, setting: str, overlay: updates.Overlay, derived: Iterable[str] = ()
    ) -> None:
        """`derived` are properties that the overlay may make, though no data set gave them."""
        name = self._entry.name
        found = [row for row in self._change.connection.read(query) if name in json.loads(row[1])]
        for batch in batched(found, NODES_AT_ONCE, strict=False):
            changes = updates.without_contribution([text for _, text in batch], name, overlay)
            blanks = dict.fromkeys(derived)
            rows = [[row[0], blanks | own] for row, own in zip(batch, changes, strict=True)]
            self._change.write(setting, rows=rows)

    def _delete_nodes(self, only_stale: bool) -> None:
        connection, labels = self._change.connection, self._entry.labels
        for label in progress.track(labels, f"Removing the nodes of {self._entry.name}"):
            keys = labels[label].properties
            self._change.execute(partial(self._keep_people_linked, label, only_stale))
            self._sweep(label, cypher.delete_derived_edges(only_stale), keys)
            self._sweep(label, cypher.delete_nodes(only_stale), keys)
            if not connection.read(loading.count_nodes(label))[0][0]:
                connection.write(cypher.drop_constraint(label))
        self._change.write(cypher.FORGET_EMPTY_LISTS)

    def _keep_people_linked(
        self, label: str, only_stale: bool, transaction: neo4j.ManagedTransaction
    ) -> None:
        """Link the accounts that are connected only through an account that is about to go."""
        parameters = self._parameters(self._entry.labels[label].properties)
        rows = list(transaction.run(cypher.links_with_removals(label, only_stale), parameters))
        before, after = DisjointSet(), DisjointSet()
        for source, target, *_ in rows:
            for people in before, after:
                people.add(source)
                people.add(target)
        for source, target, evidence, _, source_goes, target_goes in rows:
            if not (source_goes and evidence == "declared"):  # that claim goes with its profile
                before.merge(source, target)
            if not (source_goes or target_goes):
                after.merge(source, target)
        staying: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
        for source, target, evidence, detail, *goes in rows:
            for id in (id for id, gone in zip((source, target), goes, strict=True) if not gone):
                staying[before[id]].setdefault(id, (evidence, detail))
        bridges = [
            [first, id, *accounts[id]]
            for accounts in staying.values()
            for first in [min(accounts)]
            for id in sorted(accounts)
            if after.merge(first, id)
        ]
        if bridges:
            transaction.run(links.put(label, undone=False), links=bridges).consume()

    def _sweep(self, label: str, step: str, keys: Iterable[str] = (), **more: str) -> None:
        """Run a step from every node of the label, until it finds no more to do."""
        (serials,) = self._change.connection.read(cypher.serials(label))[0]
        parameters = self._parameters(keys) | more | {"label": label, "limit": CHANGES_AT_ONCE}
        for batch in batched(serials, NODES_AT_ONCE, strict=False):
            done = CHANGES_AT_ONCE
            while done == CHANGES_AT_ONCE:
                (done,) = self._change.write(step, serials=list(batch), **parameters)[0]

    def _parameters(self, keys: Iterable[str]) -> dict[str, object]:
        entry, others = self._entry, [each.name for each in self._others.entries]
        blanks = dict.fromkeys(keys)
        return {"name": entry.name, "site": entry.site, "others": others, "blanks": blanks}
