"""Cypher that replaces a model's recommendations."""

from hinrec.cypher.loading import BY_ELEMENT_ID, create_edges
from hinrec.cypher.names import RECOMMENDS
from hinrec.cypher.quoting import quote

VALUES = ("score", "rank")

DELETE_EARLIER = f"MATCH ()-[r:{RECOMMENDS} {{model: $model}}]->() DELETE r"
CREATE = create_edges(BY_ELEMENT_ID, RECOMMENDS, BY_ELEMENT_ID, VALUES, mark="model")


def element_ids(label: str, key: str) -> str:
    """Each node's id as text, with its address in this transaction. It needs no index."""
    return (
        f"MATCH (n:{quote(label)}) WITH toStringOrNull(n.{quote(key)}) AS id, n "
        "WHERE id IS NOT NULL RETURN collect(id), collect(elementId(n))"
    )
