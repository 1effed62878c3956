"""Cypher that replaces some sources' recommendations under the name `$model`."""

from hinrec.cypher.loading import BY_ELEMENT_ID, create_edges
from hinrec.cypher.names import LISTS, RECOMMENDS
from hinrec.cypher.quoting import quote

VALUES = ("score", "rank")
CREATE = create_edges(BY_ELEMENT_ID, RECOMMENDS, BY_ELEMENT_ID, VALUES, ("model", "version"))

REGISTER = f"MERGE (m:{LISTS} {{model: $model}}) ON CREATE SET m.version = 1 RETURN m.version"
"""Users' queries may match edges by this node's version, so every edge carries it."""

DELETE_LISTS = (
    f"UNWIND $sources AS id MATCH {BY_ELEMENT_ID} "
    f"MATCH (n)-[old:{RECOMMENDS} {{model: $model}}]->() DELETE old"
)


def element_ids(label: str, key: str, indexed: bool) -> str:
    """Those of `$ids` that one node has, and each one's element id. Ids may be of any type."""
    id = f"n.{quote(key)}" if indexed else f"toStringOrNull(n.{quote(key)})"
    return (
        f"MATCH (n:{quote(label)}) WHERE {id} IN $ids "
        f"WITH {id} AS id, collect(elementId(n)) AS found WHERE size(found) = 1 "
        "RETURN collect(id), collect(found[0])"
    )
