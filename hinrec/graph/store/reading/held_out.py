"""Hiding held-out pairs inside a Neo4j transaction, as `graph.masking` does in a network."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

from hinrec.cypher import queries as cypher
from hinrec.cypher.patterns import EDGE
from hinrec.graph.network import HeldOut, Network, Nodes
from hinrec.graph.schema import Hop, Relation
from hinrec.graph.store.reading.catalogue import Catalogue
from hinrec.graph.store.reading.nodes import StoredNodes, read_nodes

ROWS_AT_ONCE = 5_000


def by_id(network: Network, held: Relation, sources: np.ndarray, targets: np.ndarray) -> HeldOut:
    """Held-out pairs by id, with every account of a linked person."""
    pairs = pd.DataFrame({"row": sources, "column": targets})
    pairs = pairs.join(_accounts(network.nodes[held.source], "source"), "row")
    pairs = pairs.join(_accounts(network.nodes[held.target], "target"), "column")
    return held, pairs[["source", "target"]]


def types_touched(catalogue: Catalogue, held: Relation) -> set[str]:
    """The relationship types and labels that `hide` may change."""
    names = set()
    for hop, _, _ in _changes(catalogue, held):
        if hop.relation.via:
            review = hop.relation.via[0].end
            names |= {review, *(each.relation.type for each in catalogue.outline.hops(review))}
        else:
            names.add(hop.relation.type)
    return names


def hide(catalogue: Catalogue, splits: Iterable[HeldOut]) -> None:
    """Delete the pairs with their reviews, words and tags. The caller must roll back."""
    nodes = cache(partial(read_nodes, catalogue))
    for held, pairs in splits:
        start, end = nodes(held.source), nodes(held.target)
        sources, targets = (
            start.nodes.find(pairs["source"]),
            end.nodes.find(pairs["target"]),
        )
        stored = (sources >= 0) & (targets >= 0)
        sides = [(start, sources[stored]), (end, targets[stored])]
        for _, flipped, query in _changes(catalogue, held):
            rows = _rows(*sides[flipped], *sides[not flipped])
            for first in range(0, len(rows), ROWS_AT_ONCE):
                catalogue.rows(query, rows=rows[first : first + ROWS_AT_ONCE])


def _changes(catalogue: Catalogue, held: Relation) -> Iterator[tuple[Hop, bool, str]]:
    """Each hop to change, whether it leaves the pairs' targets, and the Cypher that changes it."""
    both_ways = held.undirected or held.source != held.target
    for flipped, start, end in [
        (False, held.source, held.target),
        (True, held.target, held.source),
    ]:
        for hop in catalogue.outline.hops(start):
            collapsed = catalogue.collapsed.get(hop.relation)
            if hop.end == end and not hop.backward and (both_ways or not flipped):
                yield (
                    hop,
                    flipped,
                    cypher.delete_pairs(hop, collapsed.holder if collapsed else EDGE),
                )
            if catalogue.loaded.relations.get(hop.relation) == end:
                yield hop, flipped, cypher.remove_shares(hop)


def _rows(
    start: StoredNodes, sources: np.ndarray, end: StoredNodes, targets: np.ndarray
) -> list[dict[str, object]]:
    return [
        {
            "serial": int(start.serials[source]),
            "others": end.serials[targets[own]].tolist(),
            "other_ids": end.nodes.id_array[targets[own]].tolist(),
        }
        for source, own in pd.Series(sources).groupby(sources).indices.items()
    ]


def _accounts(nodes: Nodes, name: str) -> pd.Series:
    """Every id that a node answers to, indexed by its position."""
    ids = [*nodes.id_array, *nodes.aliases]
    return pd.Series(ids, index=nodes.find(ids), name=name)
