"""Emptying a test server, and seeing all that it holds."""

from collections import Counter

from hinrec.graph.tables import Dataset
from tests.networks import tables_of


def empty(connection):
    """Constraints stay, since making them is slow."""
    connection.write("MATCH (n) DETACH DELETE n")


def contents(connection, ledger=True):
    """Every node and relationship with its labels and properties, in no order."""
    wanted = "" if ledger else "WHERE NOT n:HinrecDataset"
    nodes = connection.read(f"MATCH (n) {wanted} RETURN labels(n), properties(n)")
    edges = connection.read(
        "MATCH (a)-[r]->(b) RETURN labels(a), a.id, type(r), labels(b), b.id, properties(r)"
    )
    return Counter(repr((*row[:-1], sorted(row[-1].items()))) for row in map(tuple, nodes + edges))


def dataset_of(edges, nodes=None, name="crawl", site=None, named=True):
    return Dataset(name, *tables_of(edges, nodes), site, named)


def pairs(connection, type, value="rating"):
    """{(source id, target id): value} for one type, which must join no pair twice."""
    rows = connection.read(f"MATCH (a)-[r:{type}]->(b) RETURN a.id, b.id, r.{value}")
    found = {(source, target): value for source, target, value in rows}
    assert len(found) == len(rows)
    return found
