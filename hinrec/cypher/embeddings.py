"""Cypher that stores a model's embeddings on one label's nodes, under a vector index."""

from hinrec.cypher.loading import BY_ELEMENT_ID
from hinrec.cypher.names import OWNER
from hinrec.cypher.quoting import quote

PROPERTY = f"{OWNER}_embedding"
"""A name of hinrec's own, so that no later fit reads it as content and learns from itself."""

SET = (
    f"UNWIND $rows AS row WITH row[0] AS id, row[1] AS vector MATCH {BY_ELEMENT_ID} "
    f"CALL db.create.setNodeVectorProperty(n, '{PROPERTY}', vector)"
)


def index_name(label: str) -> str:
    return f"hinrec_embedding_{label}"


def drop_index(label: str) -> str:
    return f"DROP INDEX {quote(index_name(label))} IF EXISTS"


def remove_some(label: str) -> str:
    """Remove up to `$count` embeddings, and count them."""
    return (
        f"MATCH (n:{quote(label)}) WHERE n.{PROPERTY} IS NOT NULL WITH n LIMIT $count "
        f"REMOVE n.{PROPERTY} RETURN count(n)"
    )


def create_index(label: str, dimensions: int) -> str:
    return (
        f"CREATE VECTOR INDEX {quote(index_name(label))} FOR (n:{quote(label)}) ON n.{PROPERTY} "
        f"OPTIONS {{indexConfig: {{`vector.dimensions`: {dimensions:d}, "
        "`vector.similarity_function`: 'cosine'}}"
    )
