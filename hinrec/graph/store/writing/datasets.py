"""Listing the data sets that hinrec has loaded, and removing one."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from hinrec.cypher import datasets as cypher
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.ledger import Entry
from hinrec.graph.store.writing.removal import Removal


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
    nodes = _total(connection, entry, map(cypher.count_own_nodes, entry.labels))
    return Size(nodes, edge_count(connection, entry))


def edge_count(connection: Connection, entry: Entry) -> int:
    return _total(connection, entry, map(cypher.count_own_edges, entry.relations))


def remove(connection: Connection, name: str) -> Size:
    """Leave the graph as if the data set had never been loaded, and return what had to stay."""
    with ledger.exclusive(connection):
        book = ledger.read(connection)
        entry = book.entry(name)
        change = ledger.Change(connection, entry, ledger.REMOVAL)
        Removal(change, book.without(name)).remove()
        change.finish(None)
        return size(connection, entry)


def _total(connection: Connection, entry: Entry, queries: Iterable[str]) -> int:
    return sum(connection.read(query, name=entry.name)[0][0] for query in queries)
