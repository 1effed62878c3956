"""Cypher that asks a graph what it holds."""

from collections.abc import Iterable

from hinrec.cypher.patterns import Property, link, node, whole_pattern
from hinrec.cypher.quoting import quote
lazy from hinrec.graph.schema import Hop

STARTS = "SHOW DATABASES YIELD databaseID, lastStartTime RETURN databaseID, toString(lastStartTime)"
USER = "SHOW CURRENT USER YIELD user"
DATABASE = "CALL db.info() YIELD id CALL () { MATCH (n) RETURN count(n) AS nodes } RETURN id, nodes"

OUTLINE = """
CALL db.schema.visualization() YIELD nodes, relationships
RETURN nodes, relationships, COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey }
"""
"""From counters alone, so it joins each label that starts a type to each label that ends it."""


def label_sets(labels: Iterable[str]) -> str:
    """The combinations in which these labels occur on nodes that have several."""
    any_of = "|".join(map(quote, labels))
    return f"MATCH (n:{any_of}) WHERE size(labels(n)) > 1 RETURN DISTINCT labels(n)"


def label_counts(labels: Iterable[str]) -> str:
    return "RETURN [" + ", ".join(f"COUNT {{ {node('', label)} }}" for label in labels) + "]"


def end_labels(type: str) -> str:
    return f"MATCH (a)-[:{quote(type)}]->(b) RETURN DISTINCT labels(a), labels(b)"


def is_mirrored(hop: Hop) -> str:
    """Whether nine in ten of the hop's edges, in a sample, have one coming back."""
    return (
        f"MATCH {whole_pattern(hop)} WHERE a <> b WITH a, b LIMIT 20000 "
        f"WITH toInteger(EXISTS {{ (b){link(hop, '')}(a) }}) AS back "
        "RETURN coalesce(avg(back) >= 0.9, false)"
    )


def fan_out(hop: Hop) -> str:
    """The hop's edges, and the start nodes that have any."""
    return f"MATCH {whole_pattern(hop)} RETURN count(*), count(DISTINCT a)"


def node_properties(label: str) -> str:
    """Each key, with how many of its values are plain, numbers and vectors."""
    # Cypher 5 cannot spell the type VECTOR, but its valueType() can tell one.
    return (
        f"MATCH {node('n', label)} UNWIND keys(n) AS key WITH key, n[key] AS value WITH key, CASE "
        "WHEN value IS :: STRING THEN 'text' WHEN value IS :: INTEGER | FLOAT THEN 'number' "
        "WHEN value IS :: LIST<ANY> THEN "
        "CASE WHEN value IS :: LIST<FLOAT> AND size(value) > 1 THEN 'vector' END "
        "WHEN valueType(value) STARTS WITH 'VECTOR' THEN 'vector' ELSE 'text' END AS kind "
        "RETURN key, count(CASE WHEN kind <> 'vector' THEN 1 END), "
        "count(CASE kind WHEN 'number' THEN 1 END), count(CASE kind WHEN 'vector' THEN 1 END)"
    )


def is_unique(label: str, key: str) -> str:
    return f"MATCH {node('n', label)} RETURN count(DISTINCT n.{quote(key)}) = count(n)"


def edge_properties(hop: Hop) -> str:
    return f"MATCH {whole_pattern(hop)} UNWIND keys(r) AS key RETURN DISTINCT key"


def has_value(hop: Hop, value: Property) -> str:
    return f"RETURN EXISTS {{ {whole_pattern(hop)} WHERE {value} IS NOT NULL }}"


def count_pairs(hop: Hop, values: Iterable[Property]) -> str:
    """The pairs that the hop joins, and how many of its edges have each value."""
    counts = [f"count({value})" for value in values]
    once = " WHERE id(a) <= id(b)" if hop.relation.undirected else ""
    own = "".join(f", {count} AS c{place}" for place, count in enumerate(counts))
    sums = "".join(f", sum(c{place})" for place in range(len(counts)))
    return (
        f"MATCH {node('a', hop.start)} CALL (a) {{ MATCH (a){link(hop)}{node('b', hop.end)}{once} "
        f"RETURN count(DISTINCT b) AS pairs{own} }} RETURN sum(pairs){sums}"
    )
