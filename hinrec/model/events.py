"""What has arrived since a fit, and how it is merged into a network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np
import pandas as pd

from hinrec.graph.network import VALUES, Edges, Network, Nodes, Provenance
from hinrec.graph.repeats import merge_duplicates, overlay
from hinrec.graph.schema import Hop
from hinrec.linalg.matrices import padded
from hinrec.model.file import stored
from hinrec.model.sentences import reembedded


@stored("link")
@dataclass(frozen=True, slots=True)
class Link:
    """One event of a node, as an edge to a `neighbour` that the network has, given by position."""

    hop: Hop
    neighbour: int
    rating: float = nan
    weight: float = nan
    time: float = nan


@stored("profile")
@dataclass(frozen=True)
class Profile:
    """The events of one node since the fit, and any properties and vectors that it was given."""

    id: str
    links: tuple[Link, ...] = ()
    properties: Mapping[str, str | float] = frozendict()
    vectors: Mapping[str, np.ndarray] = frozendict()


def with_profiles(network: Network, label: str, profiles: Sequence[Profile]) -> Network:
    """The network with these nodes' events. Those that are new go last, in the order given."""
    positions = network.nodes[label].find(profile.id for profile in profiles)
    new, nodes = np.flatnonzero(positions < 0), network.nodes[label]
    nodes = _described(
        nodes, [profiles[place] for place in np.flatnonzero(positions >= 0).tolist()]
    )
    network = replace(network, nodes={**network.nodes, label: nodes})
    positions[new] = len(nodes) + np.arange(len(new))
    network = with_new_nodes(network, label, [profiles[place] for place in new.tolist()])
    by_hop: dict[Hop, list[tuple[float, ...]]] = {}
    for position, profile in zip(positions, profiles, strict=True):
        for link in profile.links:
            row = position, link.neighbour, link.rating, link.weight, link.time
            by_hop.setdefault(link.hop, []).append(row)
    for hop, rows in by_hop.items():
        network = with_edges(network, hop, pd.DataFrame(rows, columns=["start", "end", *VALUES]))
    return network


def with_new_nodes(network: Network, label: str, profiles: Sequence[Profile]) -> Network:
    """The network with more nodes, placed last and without their links."""
    if not profiles:
        return network
    nodes = _appended(network.nodes[label], profiles)
    sizes = {name: len(each) for name, each in network.nodes.items()} | {label: len(nodes)}
    edges = dict(network.edges)
    for relation, old in network.edges.items():
        if label in (relation.source, relation.target):
            shape = sizes[relation.source], sizes[relation.target]
            edges[relation] = replace(old, matrix=padded(old.matrix, shape))
        if old.provenance and old.provenance.label == label:
            shares = padded(old.provenance.shares, (len(old), len(nodes)))
            edges[relation] = replace(edges[relation], provenance=Provenance(label, shares))
    return replace(network, nodes={**network.nodes, label: nodes}, edges=edges)


def with_edges(network: Network, hop: Hop, events: pd.DataFrame) -> Network:
    """The network with these events: the positions `start` and `end`, and any of their values."""
    mirrored = events.rename(columns={"start": "end", "end": "start"})
    if hop.relation.undirected:
        events = pd.concat([events, mirrored])
    edges = with_pairs(network.edges[hop.relation], mirrored if hop.backward else events)
    return replace(network, edges={**network.edges, hop.relation: edges})


def with_pairs(edges: Edges, events: pd.DataFrame) -> Edges:
    """The edges after these events, by the rules of a later crawl. A resent event adds nothing."""
    events = events.reindex(columns=["start", "end", *edges.values]).drop_duplicates(keep="last")
    starts, ends = (events[name].to_numpy(np.int64) for name in ("start", "end"))
    values = {name: events[name].to_numpy(float) for name in edges.values}
    later = merge_duplicates(Edges.of(starts, ends, edges.matrix.shape, None, None, **values))
    return replace(overlay(edges, later), query=edges.query)


def _appended(nodes: Nodes, profiles: Sequence[Profile]) -> Nodes:
    properties = nodes.properties.reindex(pd.RangeIndex(len(nodes) + len(profiles)))
    vectors = {name: np.pad(v, ((0, len(profiles)), (0, 0))) for name, v in nodes.vectors.items()}
    ids = nodes.ids.append(pd.Index([profile.id for profile in profiles], dtype="str"))
    return _described(replace(nodes, ids=ids, properties=properties, vectors=vectors), profiles)


def _described(nodes: Nodes, profiles: Sequence[Profile]) -> Nodes:
    """The nodes with the properties and vectors that the profiles give them."""
    if not (profiles := [each for each in profiles if each.properties or each.vectors]):
        return nodes
    properties = nodes.properties.copy()
    vectors = {name: rows.copy() for name, rows in nodes.vectors.items()}
    for row, profile in zip(nodes.find(each.id for each in profiles), profiles, strict=True):
        for key, value in profile.properties.items():
            properties.loc[row, key] = value
        for key, vector in profile.vectors.items():
            vectors[key][row] = vector
    return reembedded(nodes, replace(nodes, properties=properties, vectors=vectors))
