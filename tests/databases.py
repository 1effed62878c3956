"""Emptying a test server, and seeing all that it holds."""

from collections import Counter


def empty(connection):
    """Constraints stay, since making them is slow."""
    connection.write("MATCH (n) DETACH DELETE n")


def contents(connection):
    """Every node and relationship with its labels and properties, in no order."""
    nodes = connection.read("MATCH (n) RETURN labels(n), properties(n)")
    edges = connection.read(
        "MATCH (a)-[r]->(b) RETURN labels(a), a.id, type(r), labels(b), b.id, properties(r)"
    )
    return Counter(repr((*row[:-1], sorted(row[-1].items()))) for row in map(tuple, nodes + edges))
