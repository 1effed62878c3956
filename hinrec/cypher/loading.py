"""Cypher that writes a data set. Rows travel as one list per column: `$values[column][row]`."""

from collections.abc import Sequence

from hinrec.cypher.names import EVENT, OWNER, SHARED, STALE
from hinrec.cypher.quoting import quote
from hinrec.graph.schema import Relation

_EACH_NODE = "UNWIND range(0, size($ids) - 1) AS i"
_IS_SHARED = f"x.{OWNER} IN $others OR x.{SHARED} IS NOT NULL"

SET_NODES = "UNWIND $rows AS row MATCH (x) WHERE elementId(x) = row[0] SET x += row[1]"
SET_EDGES = "UNWIND $rows AS row MATCH ()-[x]->() WHERE elementId(x) = row[0] SET x += row[1]"


def constraint_name(label: str) -> str:
    return quote(f"hinrec_{label}_id")


def constrain(label: str) -> str:
    return (
        f"CREATE CONSTRAINT {constraint_name(label)} IF NOT EXISTS "
        f"FOR (n:{quote(label)}) REQUIRE n.id IS UNIQUE"
    )


def count_nodes(label: str) -> str:
    return f"MATCH (n:{quote(label)}) RETURN count(n)"


def count_edges_into(type: str, target: str) -> str:
    """Answered from the server's own statistics, with no scan."""
    return f"MATCH ()-[r:{quote(type)}]->(:{quote(target)}) RETURN count(r)"


def create_nodes(label: str, keys: Sequence[str]) -> str:
    return f"{_EACH_NODE} CREATE (:{quote(label)} {_new_node(keys)})"


def merge_nodes(label: str, keys: Sequence[str], replacing: bool) -> str:
    """Create the missing nodes and update the others. Returns how many of those changed.

    A blank erases nothing, and a node whose values are the same is not written to.
    """
    new = [f"{quote(key)}: coalesce({_value(keys, key)}, x.{quote(key)})" for key in keys]
    unmark = f"ON MATCH SET x.{STALE} = null " if replacing else ""
    return (
        f"{_EACH_NODE} MERGE (x:{quote(label)} {{id: $ids[i]}}) "
        f"ON CREATE SET x += {_new_node(keys)} {unmark}WITH x, {{{', '.join(new)}}} AS new "
        "WHERE any(k IN keys(new) WHERE coalesce(x[k] <> new[k], new[k] IS NOT NULL)) "
        "SET x += new RETURN count(x)"
    )


def shared_nodes(label: str) -> str:
    """Those of `$ids` that any of the data sets `$others` wrote: row, element id and properties."""
    return (
        f"{_EACH_NODE} MATCH (x:{quote(label)} {{id: $ids[i]}}) WHERE {_IS_SHARED} "
        "RETURN i, elementId(x), properties(x)"
    )


def by_id(label: str) -> str:
    return f"(n:{quote(label)} {{id: id}})"


BY_ELEMENT_ID = "(n) WHERE elementId(n) = id"


def create_edges(
    source: str, type: str, target: str, keys: Sequence[str], marks: Sequence[str]
) -> str:
    """Create edges between the nodes that the patterns `source` and `target` find.

    Each distinct end is looked up once; `$from` and `$to` are positions among those ends. If one is
    missing, nothing is created. Each of `marks` is a parameter that every edge gets as a property.
    """
    properties = ", ".join([*_properties(keys), *(f"{mark}: ${mark}" for mark in marks)])
    return (
        f"{_in_order('sources', source)} {_in_order('targets', target)} "
        "WITH * WHERE size(sources) = size($sources) AND size(targets) = size($targets) "
        "UNWIND range(0, size($from) - 1) AS i "
        "WITH i, sources[$from[i]] AS s, targets[$to[i]] AS t "
        f"CREATE (s)-[:{quote(type)} {{{properties}}}]->(t)"
    )


def compare_edges(relation: Relation, keys: Sequence[str], all_keys: Sequence[str]) -> str:
    """Find the stored edge of each row `i`, where `$rows[source id][target id]` is `i`.

    Returns the rows that have one, how many of those the data set `$name` owns, and the row,
    element id and properties of each that differs or is shared. Live events that a row includes
    are deleted, so that they count once.
    """
    given = {key: _value(keys, key) if key in keys else "null" for key in all_keys}
    differs = " OR ".join(
        f"coalesce(x.{key} <> {value}, coalesce(x.{key}, {value}) IS NOT NULL)"
        for key, value in given.items()
    )
    included = f"e.time IS NULL OR e.time = {given['time']} OR e.time IN {given['times']}"
    edge = f"-[x:{quote(relation.type)}]-{'' if relation.undirected else '>'}"
    # Each source's edges are walked once. Looking up pairs one by one walks a hub's once per pair.
    return (
        f"UNWIND keys($rows) AS id MATCH {by_id(relation.source)} WITH n, $rows[id] AS row "
        f"MATCH (n){edge}(t:{quote(relation.target)}) "
        "WITH x, row[CASE WHEN t.id IS :: STRING THEN t.id END] AS i WHERE i IS NOT NULL "
        f"WITH i, collect(CASE WHEN x.{EVENT} THEN x END) AS events, "
        f"collect(CASE WHEN x.{OWNER} IS NOT NULL THEN x END) "
        f"+ collect(CASE WHEN x.{EVENT} IS NULL THEN x END) AS stored "
        f"WITH i, head(stored) AS x, [e IN events WHERE {included}] AS events "
        f"WITH collect(CASE WHEN x IS NOT NULL THEN i END) AS found, "
        f"count(CASE WHEN x.{OWNER} = $name THEN 1 END) AS own, "
        f"collect(CASE WHEN x IS NOT NULL AND ({_IS_SHARED} OR {differs}) "
        "THEN [i, elementId(x), properties(x)] END) AS differing, "
        "collect(CASE WHEN events <> [] THEN events END) AS included "
        "FOREACH (events IN included | FOREACH (e IN events | DELETE e)) "
        "RETURN found, own, differing"
    )


def _in_order(ids: str, pattern: str) -> str:
    """The nodes that the parameter `ids` names, in its order, which UNWIND alone does not keep."""
    return (
        f"CALL () {{ UNWIND range(0, size(${ids}) - 1) AS k WITH k, ${ids}[k] AS id "
        f"MATCH {pattern} WITH k, n ORDER BY k RETURN collect(n) AS {ids} }}"
    )


def _new_node(keys: Sequence[str]) -> str:
    return "{" + ", ".join(["id: $ids[i]", *_properties(keys), f"{OWNER}: ${OWNER}"]) + "}"


def _properties(keys: Sequence[str]) -> list[str]:
    return [f"{quote(key)}: {_value(keys, key)}" for key in keys]


def _value(keys: Sequence[str], key: str) -> str:
    return f"$values[{keys.index(key)}][i]"
