"""A hop as a Cypher pattern, whether Neo4j keeps it as a relationship or as a review node."""

from typing import NamedTuple

from hinrec.cypher.quoting import quote
lazy from hinrec.graph.schema import Hop

EDGE, REVIEW, SECOND_EDGE = "r", "review", "s"
"""The variables of a pattern: `(a)-[r]->(b)`, or `(a)-[r]->(review)-[s]->(b)`."""


class Property(NamedTuple):
    """A property of one of a pattern's variables."""

    holder: str
    key: str

    def __str__(self) -> str:
        return f"{self.holder}.{quote(self.key)}"


def node(variable: str, label: str) -> str:
    return f"({variable}:{quote(label)})"


def link(hop: Hop, edge: str = EDGE) -> str:
    """The pattern between the hop's two nodes, such as `-[r:RATED]->`."""
    relation = hop.relation
    if relation.via:
        first, second = relation.via
        review = node(REVIEW, first.end)
        if hop.backward:
            return link(second.reversed, SECOND_EDGE) + review + link(first.reversed)
        return link(first) + review + link(second, SECOND_EDGE)
    middle = f"-[{edge}:{quote(relation.type)}]-"
    if relation.undirected:
        return middle
    return f"<{middle}" if hop.backward else f"{middle}>"


def pattern(hop: Hop, start: str = "a", end: str = "b") -> str:
    """The hop from the node that `start` is already bound to."""
    return f"({start}){link(hop)}{node(end, hop.end)}"


def whole_pattern(hop: Hop) -> str:
    return node("a", hop.start) + link(hop) + node("b", hop.end)
