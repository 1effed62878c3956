"""Cypher that writes a data set. Rows travel as one list per column: `$values[column][row]`."""

from collections.abc import Sequence

from hinrec.cypher.names import OWNER
from hinrec.cypher.quoting import quote

_EACH_NODE = "UNWIND range(0, size($ids) - 1) AS i"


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


def merge_nodes(label: str, keys: Sequence[str]) -> str:
    """Make the missing nodes and update the others. Returns how many of those changed."""
    new = {key: f"coalesce({_value(keys, key)}, x.{quote(key)})" for key in keys}
    return (
        f"{_EACH_NODE} MERGE (x:{quote(label)} {{id: $ids[i]}}) "
        f"ON CREATE SET x += {_new_node(keys)} {_set_changed(new)} RETURN changed"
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


def stored_edges(source: str, type: str, target: str, undirected: bool) -> str:
    """Bind `x` to each stored edge that is row `i`, where `$rows[source id][target id]` is `i`.

    It walks each source's edges once. Looking pairs up one by one walks a hub's once per pair.
    """
    return (
        f"UNWIND keys($rows) AS id MATCH {by_id(source)} WITH n, $rows[id] AS row "
        f"MATCH (n)-[x:{quote(type)}]-{'' if undirected else '>'}(t:{quote(target)}) "
        "WITH x, row[CASE WHEN t.id IS :: STRING THEN t.id END] AS i WHERE i IS NOT NULL"
    )


def update_edges(stored: str, keys: Sequence[str]) -> str:
    """Update `stored_edges`. Returns how many changed, and the rows that were found.

    A blank erases nothing, and a row older than the stored edge only fills in blanks.
    """
    older = f"{_value(keys, 'time')} < x.time" if "time" in keys else "false"
    new = {
        key: f"coalesce(CASE WHEN {older} THEN x.{quote(key)} END, "
        f"{_value(keys, key)}, x.{quote(key)})"
        for key in keys
    }
    if "by" in keys:
        new |= _with_earlier_authors(*(_value(keys, key) for key in ("weight", "by", "shares")))
    return f"{stored} {_set_changed(new)} RETURN changed, found"


def _in_order(ids: str, pattern: str) -> str:
    """The nodes that the parameter `ids` names, in its order, which UNWIND alone does not keep."""
    return (
        f"CALL () {{ UNWIND range(0, size(${ids}) - 1) AS k WITH k, ${ids}[k] AS id "
        f"MATCH {pattern} WITH k, n ORDER BY k RETURN collect(n) AS {ids} }}"
    )


def _with_earlier_authors(weight: str, by: str, shares: str) -> dict[str, str]:
    """A author's share is replaced, and stored authors that the row lacks keep theirs."""
    stored = "range(0, size(x.by) - 1)"
    given = f"range(0, size({by}) - 1)"
    kept = f"[k IN {stored} WHERE NOT x.by[k] IN {by} | x.shares[k]]"
    renewed = f"coalesce(head([j IN {given} WHERE {by}[j] = x.by[k] | {shares}[j]]), x.shares[k])"
    added = f"[j IN {given} WHERE NOT {by}[j] IN x.by | {shares}[j]]"
    merged = {
        "weight": (weight, f"reduce(sum = {weight}, share IN {kept} | sum + share)"),
        "by": (by, f"x.by + [author IN {by} WHERE NOT author IN x.by]"),
        "shares": (shares, f"[k IN {stored} | {renewed}] + {added}"),
    }
    return {
        key: f"coalesce(CASE WHEN x.by <> {by} THEN {both} ELSE {own} END, x.{key})"
        for key, (own, both) in merged.items()
    }


def _set_changed(new: dict[str, str]) -> str:
    """Give `x` the `new` values only if they differ, so that loading again writes nothing."""
    values = ", ".join(f"{quote(key)}: {value}" for key, value in new.items())
    return (
        f"WITH x, i, {{{values}}} AS new "
        "WITH x, i, new, "
        "any(k IN keys(new) WHERE coalesce(x[k] <> new[k], new[k] IS NOT NULL)) AS differs "
        "FOREACH (_ IN CASE WHEN differs THEN [1] END | SET x += new) "
        "WITH count(CASE WHEN differs THEN 1 END) AS changed, collect(i) AS found"
    )


def _new_node(keys: Sequence[str]) -> str:
    return "{" + ", ".join(["id: $ids[i]", *_properties(keys), f"{OWNER}: ${OWNER}"]) + "}"


def _properties(keys: Sequence[str]) -> list[str]:
    return [f"{quote(key)}: {_value(keys, key)}" for key in keys]


def _value(keys: Sequence[str], key: str) -> str:
    return f"$values[{keys.index(key)}][i]"
