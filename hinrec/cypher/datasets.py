"""Cypher that looks at what the data set `$name` holds, and that removes it."""

from hinrec.cypher.loading import by_id, constraint_name
from hinrec.cypher.names import LISTS, OWNER, RECOMMENDS, TYPE_PREFIX
from hinrec.cypher.quoting import quote
from hinrec.graph.schema import LINK

_UNTOUCHED = f"all(key IN keys(x) WHERE key IN $keys OR key STARTS WITH '{OWNER}')"
"""No other tool has put a property on `x`."""
_DERIVED = (
    f"type(held) STARTS WITH '{TYPE_PREFIX}' OR type(held) = '{LINK}' AND held.evidence IS NOT NULL"
)
"""`held` is a recommendation or an account link that hinrec drew."""

FORGET_EMPTY_LISTS = (
    f"MATCH (m:{LISTS}) WHERE NOT EXISTS {{ ()-[:{RECOMMENDS} {{model: m.model}}]->() }} DELETE m"
)


def own_nodes(label: str) -> str:
    return f"MATCH (x:{quote(label)}) WHERE x.{OWNER} = $name"


def own_edges(source: str, type: str, target: str) -> str:
    return f"MATCH (:{quote(source)})-[x:{quote(type)}]->(:{quote(target)}) WHERE x.{OWNER} = $name"


def count(own: str) -> str:
    return f"{own} RETURN count(x)"


def any_node_outside(label: str) -> str:
    """A row if the label has a node that none of the data sets `$names` made."""
    return f"MATCH (n:{quote(label)}) WHERE NOT coalesce(n.{OWNER}, '') IN $names RETURN 1 LIMIT 1"


def stored_names(label: str) -> str:
    """Those of `$ids` that are in the graph, with their names."""
    return f"UNWIND $ids AS id MATCH {by_id(label)} RETURN id, n.name"


def stored_ratings(stored_edges: str) -> str:
    return f"{stored_edges} RETURN i, x.rating"


def delete_edges(own: str) -> str:
    return delete_in_batches(f"{own} AND {_UNTOUCHED}")


def hand_over_shared(own: str) -> str:
    """Give the data set `$heir` those edges that have no end on the site `$site`."""
    ends = "[startNode(x), endNode(x)]"
    shared = f"none(n IN {ends} WHERE n.id STARTS WITH $site + ':')"
    return f"{own} AND {shared} SET x.{OWNER} = $heir"


def delete_derived_edges(label: str) -> str:
    """The recommendations and account links at the nodes that are about to go."""
    return delete_in_batches(f"{_removable(label)} MATCH (x)-[r]-() WITH DISTINCT r AS x")


def delete_nodes(label: str) -> str:
    return delete_in_batches(f"{_removable(label)} AND NOT EXISTS {{ (x)--() }}")


def drop_constraint(label: str) -> str:
    return f"DROP CONSTRAINT {constraint_name(label)} IF EXISTS"


def _removable(label: str) -> str:
    """Loaded nodes that nothing else holds on to: no other tool, and no data set of `$others`."""
    return (
        f"MATCH (x:{quote(label)}) WHERE x.{OWNER} IS NOT NULL AND NOT x.{OWNER} IN $others "
        f"AND {_UNTOUCHED} AND size(labels(x)) = 1 "
        f"AND NOT EXISTS {{ (x)-[held]-() WHERE NOT ({_DERIVED}) }}"
    )


def delete_in_batches(match: str) -> str:
    return f"{match} CALL (x) {{ DELETE x }} IN TRANSACTIONS OF 20000 ROWS"
