"""Cypher that looks at what the data set `$name` holds, and the steps that remove it.

A step starts from the nodes `$serials` of the label `$label`, changes at most `$limit` elements,
and returns how many. `$blanks` maps each property that loads wrote there to null.
"""

from hinrec.cypher.loading import constraint_name
from hinrec.cypher.names import LISTS, OWNER, RECOMMENDS, SHARED, STALE, TYPE_PREFIX
from hinrec.cypher.patterns import node
from hinrec.cypher.quoting import quote
from hinrec.graph.schema import LINK, Relation

FORGET_EMPTY_LISTS = (
    f"MATCH (m:{LISTS}) WHERE NOT EXISTS {{ ()-[:{RECOMMENDS} {{model: m.model}}]->() }} DELETE m"
)


def count_own_nodes(label: str) -> str:
    return f"MATCH {node('x', label)} WHERE x.{OWNER} = $name RETURN count(x)"


def count_own_edges(relation: Relation) -> str:
    start = node("", relation.source)
    return f"MATCH {start}{_edge(relation)} WHERE x.{OWNER} = $name RETURN count(x)"


def owner_outside(label: str) -> str:
    """If the label has a node that none of the data sets `$names` made: its data set, or null."""
    outside = f"NOT coalesce(n.{OWNER}, '') IN $names"
    return f"MATCH {node('n', label)} WHERE {outside} RETURN n.{OWNER} LIMIT 1"


def serials(label: str) -> str:
    return f"MATCH {node('n', label)} RETURN collect(id(n))"


def shared_nodes(label: str) -> str:
    return _shared(node("x", label))


def shared_edges(relation: Relation) -> str:
    return _shared(node("", relation.source) + _edge(relation))


def links_with_removals(label: str, only_stale: bool) -> str:
    """Each link between accounts, and whether each of its two ends is about to be deleted."""
    return (
        f"MATCH {node('a', label)}-[r:{LINK}]->{node('b', label)} WHERE r.evidence IS NOT NULL "
        "RETURN a.id, b.id, r.evidence, r.detail, "
        f"{_removable('a', only_stale)} AS a_goes, {_removable('b', only_stale)} AS b_goes"
    )


def drop_constraint(label: str) -> str:
    return f"DROP CONSTRAINT {constraint_name(label)} IF EXISTS"


def delete_edges(relation: Relation) -> str:
    return _step(f"{_own_edges(relation)} AND {_untouched('x')}", "DELETE x")


def empty_edges(relation: Relation) -> str:
    filled = "any(key IN keys(x) WHERE key IN keys($blanks))"
    return _step(f"{_own_edges(relation)} AND {filled}", "SET x += $blanks")


def hand_over(relation: Relation) -> str:
    """Give the data set `$heir` those edges that have no end on the site `$site`."""
    off_site = "none(end IN [n, endNode(x)] WHERE end.id STARTS WITH $site + ':')"
    return _step(f"{_own_edges(relation)} AND {off_site}", f"SET x.{OWNER} = $heir")


def delete_derived_edges(only_stale: bool) -> str:
    """The recommendations and account links at the nodes that are about to go."""
    return _step(f"WITH n WHERE {_removable('n', only_stale)} MATCH (n)-[x]-()", "DELETE x")


def delete_nodes(only_stale: bool) -> str:
    unconnected = f"{_removable('x', only_stale)} AND NOT EXISTS {{ (x)--() }}"
    return _step(f"WITH n AS x WHERE {unconnected}", "DELETE x")


def _step(find: str, change: str) -> str:
    """The limit comes before the change, so no plan holds more than that many rows."""
    return (
        "UNWIND $serials AS serial MATCH (n) WHERE id(n) = serial AND $label IN labels(n) "
        f"CALL (n) {{ {find} RETURN x }} WITH DISTINCT x LIMIT $limit {change} RETURN count(*)"
    )


def _edge(relation: Relation) -> str:
    return f"-[x:{quote(relation.type)}]->{node('', relation.target)}"


def _own_edges(relation: Relation) -> str:
    return f"MATCH (n){_edge(relation)} WHERE x.{OWNER} = $name"


def _shared(pattern: str) -> str:
    return f"MATCH {pattern} WHERE x.{SHARED} IS NOT NULL RETURN elementId(x), x.{SHARED}"


def _untouched(element: str) -> str:
    """No other tool has put a property on the element."""
    return f"all(key IN keys({element}) WHERE key IN keys($blanks) OR key STARTS WITH '{OWNER}')"


def _removable(n: str, only_stale: bool) -> str:
    """A loaded node that no other tool, and no data set of `$others`, has a part in."""
    derived = (
        f"type(held) STARTS WITH '{TYPE_PREFIX}' "
        f"OR type(held) = '{LINK}' AND held.evidence IS NOT NULL"
    )
    return (
        f"({n}.{STALE if only_stale else OWNER} IS NOT NULL AND NOT {n}.{OWNER} IN $others "
        f"AND {_untouched(n)} AND size(labels({n})) = 1 "
        f"AND NOT EXISTS {{ ({n})-[held]-() WHERE NOT ({derived}) }})"
    )


EMPTY_NODES = _step(
    f"WITH n AS x WHERE x.{OWNER} = $name AND x.{STALE} IS NULL",
    f"SET x += $blanks, x.{STALE} = true",
)
UNMARK_NODES = _step(f"WITH n AS x WHERE x.{STALE} AND x.{OWNER} = $name", f"REMOVE x.{STALE}")
