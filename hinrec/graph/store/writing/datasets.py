"""Listing the data sets that hinrec has loaded, and removing one."""

from dataclasses import dataclass

import pandas as pd

from hinrec import progress
from hinrec.cypher import datasets as cypher
from hinrec.cypher.loading import count_nodes
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.ledger import Entry


@dataclass(frozen=True)
class Size:
    nodes: int
    edges: int

    def __str__(self) -> str:
        return f"{self.nodes:,} nodes and {self.edges:,} edges"


def listing(connection: Connection) -> pd.DataFrame:
    """One row per data set."""
    rows = [
        (
            entry.name,
            entry.site,
            "unfinished" if entry.unfinished else "whole",
            *vars(size(connection, entry)).values(),
            ", ".join(entry.labels),
            entry.origin,
        )
        for entry in ledger.read(connection).entries
    ]
    columns = ["name", "site", "state", "nodes", "edges", "labels", "folder"]
    return pd.DataFrame(rows, columns=columns)


def size(connection: Connection, entry: Entry) -> Size:
    nodes = sum(_count(connection, entry, cypher.own_nodes(label)) for label in entry.labels)
    return Size(nodes, sum(edge_count(connection, entry, each) for each in entry.relations))


def edge_count(connection: Connection, entry: Entry, relation: Relation) -> int:
    return _count(connection, entry, _own_edges(relation))


def remove(connection: Connection, name: str) -> Size:
    """Delete what the data set's loads made, and return what had to stay.

    A node or edge stays if another tool has given it a property or a label, and a node stays
    while other edges meet at it. An edge between shared nodes stays while another site has its
    relation.
    """
    with ledger.exclusive(connection):
        book = ledger.read(connection)
        entry = book.entry(name)
        others = [each.name for each in book.entries if each is not entry]
        change = ledger.Change(connection, entry, ledger.REMOVAL)
        for heir in (each for each in book.entries if each is not entry and entry.site):
            for relation in entry.relations.keys() & heir.relations.keys():
                query = cypher.hand_over_shared(_own_edges(relation))
                change.write(query, name=name, site=entry.site, heir=heir.name)
        steps = [(cypher.delete_edges(_own_edges(r)), each) for r, each in entry.relations.items()]
        for delete in (cypher.delete_derived_edges, cypher.delete_nodes):
            steps += [(delete(label), each) for label, each in entry.labels.items()]
        for query, stored in progress.track(steps, f"Removing {name}"):
            with connection.session(write=True) as session:
                session.run(query, name=name, others=others, keys=stored.properties).consume()
        for label in entry.labels:
            if not connection.read(count_nodes(label))[0][0]:
                connection.write(cypher.drop_constraint(label))
        connection.write(cypher.FORGET_EMPTY_LISTS)
        change.finish(None)
        return size(connection, entry)


def _own_edges(relation: Relation) -> str:
    return cypher.own_edges(relation.source, relation.type, relation.target)


def _count(connection: Connection, entry: Entry, own: str) -> int:
    return connection.read(cypher.count(own), name=entry.name)[0][0]
