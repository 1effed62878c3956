"""Cypher that stores live events as relationships, and the nodes that they need."""

from dataclasses import replace

from hinrec.cypher.names import EVENT, OWNER
from hinrec.cypher.patterns import EDGE, Property, link, node, whole_pattern
from hinrec.cypher.quoting import quote
lazy from hinrec.graph.schema import Hop


def record(
    hop: Hop, keys: tuple[str, str], rating: Property | None, time: Property | None, loaded: bool
) -> str:
    """Store each of `$events` that the graph lacks, and bring the ratings of the others up to date.

    An event with a `time` is the pair's relationship of that time. One without is the pair's latest
    relationship, or else a new one dated `now`. Returns a row for each event whose ends exist: its
    `index`, whether it changed the graph, and the time that the pair's latest relationship had.
    """
    holder = next((each.holder for each in (rating, time) if each), EDGE)
    own_time = f"x.{quote(time.key)}" if time else "null"
    old_rating = f"x.{quote(rating.key)}" if rating else "null"
    in_repeats = " OR event.time IN x.times" if loaded else ""
    settings = [f"{rating} = event.rating"] if rating else []
    settings += [f"{time} = coalesce(event.time, event.now)"] if time else []
    settings += [f"{EDGE}.{EVENT} = true"] if loaded else []
    create = f"CREATE (a){link(replace(hop, relation=replace(hop.relation, undirected=False)))}(b)"
    create += f" SET {', '.join(settings)}" if settings else ""
    update = f"FOREACH (x IN rerated | SET {old_rating} = event.rating)" if rating else ""
    # Setting a property locks the source, so that two writers cannot both find the event missing.
    return f"""
        UNWIND $events AS event
        CALL (event) {{
          MATCH {node("a", hop.start)} WHERE a.{quote(keys[0])} IN event.source WITH a LIMIT 1
          MATCH {node("b", hop.end)} WHERE b.{quote(keys[1])} IN event.target WITH a, b LIMIT 1
          SET a.{OWNER}_lock = true REMOVE a.{OWNER}_lock
          WITH a, b OPTIONAL MATCH (a){link(hop)}(b)
          WITH a, b, {holder} AS x
          WITH a, b, collect(x) AS stored, max({own_time}) AS latest
          WITH a, b, stored, latest, coalesce(event.time, latest) AS wanted
          WITH a, b, latest,
            none(x IN stored WHERE
              coalesce(wanted IS NULL OR {own_time} = wanted{in_repeats}, false)) AS missing,
            [x IN stored WHERE (wanted IS NULL OR {own_time} = wanted) AND event.rating IS NOT NULL
              AND coalesce({old_rating} <> event.rating, true)] AS rerated
          FOREACH (_ IN CASE WHEN missing THEN [1] ELSE [] END | {create})
          {update}
          RETURN missing OR rerated <> [] AS changed, latest
        }}
        RETURN event.index, changed, latest"""


def create_missing_nodes(label: str, key: str) -> str:
    """`$ids` holds, for each node, the values that could be its id. It gets the first."""
    found = f"MATCH {node('n', label)} WHERE n.{quote(key)} IN values"
    return (
        f"UNWIND $ids AS values WITH values WHERE NOT EXISTS {{ {found} }} "
        f"MERGE (:{quote(label)} {{{quote(key)}: values[0]}})"
    )


def example_id(label: str, key: str) -> str:
    id = f"n.{quote(key)}"
    return f"MATCH {node('n', label)} WHERE {id} IS NOT NULL RETURN {id} LIMIT 1"


def example_values(hop: Hop, value: Property) -> str:
    return f"MATCH {whole_pattern(hop)} WHERE {value} IS NOT NULL RETURN {value} LIMIT 101"
