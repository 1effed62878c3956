"""Cypher that replaces the recommendations of `$model`. A node says which version is current."""

from hinrec.cypher.datasets import delete_in_batches
from hinrec.cypher.loading import BY_ELEMENT_ID, create_edges
from hinrec.cypher.names import LISTS, RECOMMENDS
from hinrec.cypher.quoting import quote

VALUES = ("score", "rank")
CREATE = create_edges(BY_ELEMENT_ID, RECOMMENDS, BY_ELEMENT_ID, VALUES, ("model", "version"))

CURRENT = f"MATCH (m:{LISTS} {{model: $model}}) RETURN coalesce(max(m.version), 0)"
MAKE_CURRENT = f"MERGE (m:{LISTS} {{model: $model}}) SET m.version = $version"

_EDGES = f"MATCH ()-[x:{RECOMMENDS} {{model: $model}}]->()"
COUNT = f"{_EDGES} RETURN count(x)"

_OTHER_VERSIONS = f"{_EDGES} WHERE x.version <> $version"
DELETE_OTHER_VERSIONS = f"{_OTHER_VERSIONS} DELETE x"
SWEEP_OTHER_VERSIONS = delete_in_batches(_OTHER_VERSIONS)


def element_ids(label: str, key: str) -> str:
    """Each node's id as text, with its address in this transaction. It needs no index."""
    return (
        f"MATCH (n:{quote(label)}) WITH toStringOrNull(n.{quote(key)}) AS id, n "
        "WHERE id IS NOT NULL RETURN collect(id), collect(elementId(n))"
    )
