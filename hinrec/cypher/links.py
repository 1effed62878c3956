"""Cypher for the links between one person's accounts."""

from hinrec.cypher.names import UNDONE_LINK
from hinrec.cypher.quoting import quote
from hinrec.graph.schema import LINK


def stored(label: str, undone: bool) -> str:
    return (
        f"MATCH (a:{quote(label)})-[r:{UNDONE_LINK if undone else LINK}]->(b:{quote(label)}) "
        "RETURN a.id AS source, b.id AS target, coalesce(r.evidence, 'known') AS evidence, "
        "coalesce(r.detail, '') AS detail ORDER BY source, target"
    )


def put(label: str, undone: bool) -> str:
    """Record `$links` as made or as undone, in place of whatever was said of those pairs."""
    return (
        "UNWIND $links AS link "
        f"MATCH (a:{quote(label)} {{id: link[0]}}), (b:{quote(label)} {{id: link[1]}}) "
        f"CALL (a, b) {{ MATCH (a)-[old:{LINK}|{UNDONE_LINK}]-(b) DELETE old }} "
        f"CREATE (a)-[:{UNDONE_LINK if undone else LINK} "
        "{evidence: link[2], detail: link[3]}]->(b)"
    )
