"""Cypher that counts a metapath's walks in the server.

One `MATCH` pattern cannot use a relationship twice, so it would miss walks that double back. Each
hop therefore has a `MATCH` of its own, and the walks are added up between hops.
"""

from collections.abc import Iterable, Mapping
from textwrap import indent

from hinrec.cypher.patterns import EDGE, Property, node, pattern
from hinrec.cypher.walks import has_id, id_of
lazy from hinrec.graph.metapath import Metapath
lazy from hinrec.graph.schema import Hop, Relation

type Weights = Mapping[Relation, Property | None] | None
"""Where each relation keeps its weight, if walks are weighted at all."""


def count_lists(path: Metapath, weights: Weights) -> str:
    """For each of `$serials`: itself, the serials that it reaches, and the walks to each."""
    result = f"collect(id(n{len(path)})) AS targets, collect(walks) AS counts"
    start = "UNWIND $serials AS serial MATCH (n0) WHERE id(n0) = serial"
    return f"{start}\n{_walking(path, weights, result)}\nRETURN serial, targets, counts"


def count_table(
    path: Metapath, weights: Weights, keys: tuple[str, str], sources: Iterable[str] | None
) -> str:
    """The same count as source, target and count, given the id properties of the two ends."""
    last = f"n{len(path)}"
    chosen = "" if sources is None else f" WHERE {has_id('n0', keys[0], sources)}"
    return (
        f"MATCH {node('n0', path.start)}{chosen}\n{_walking(path, weights, f'{last}, walks')}\n"
        f"RETURN {id_of('n0', keys[0])} AS source, {id_of(last, keys[1])} AS target, walks AS count"
    )


def _walking(path: Metapath, weights: Weights, result: str) -> str:
    hops = [_hop(hop, f"n{i}", f"n{i + 1}", weights) for i, hop in enumerate(path.hops)]
    body = "\n".join(["WITH n0, 1 AS walks", *hops, f"RETURN {result}"])
    return f"CALL (n0) {{\n{indent(body, '  ')}\n}}"


def _hop(hop: Hop, start: str, end: str, weights: Weights) -> str:
    """Parallel relationships are one edge, with their weights added as in `graph.repeats`."""
    match = f"MATCH {pattern(hop, start, end)}"
    if weights is None:
        return f"{match}\nWITH DISTINCT {start}, {end}, walks\nWITH {end}, sum(walks) AS walks"
    weight = "1.0"
    if own := weights[hop.relation]:
        weight = f"CASE WHEN NOT isNaN(toFloat({own})) THEN toFloat({own}) ELSE 1.0 END"
    pair = f"WITH {start}, {end}, walks"
    merged = f"{pair}, sum({weight}) AS weight"
    if hop.relation.undirected:
        merged = f"{pair}, startNode({EDGE}) AS side, sum({weight}) AS weight\n"
        merged += f"{pair}, max(weight) AS weight"
    return f"{match}\n{merged}\nWITH {end}, sum(walks * weight) AS walks"
