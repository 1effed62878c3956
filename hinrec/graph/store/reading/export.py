"""Reading a graph from Neo4j as a `Network`."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from hinrec import progress
from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import VALUES, Network, Value
from hinrec.graph.schema import Relation
from hinrec.graph.store.connection import Connection
from hinrec.graph.store.reading.catalogue import Catalogue, open_catalogue
from hinrec.graph.store.reading.edges import author_label, read_edges
from hinrec.graph.store.reading.naming import Naming
from hinrec.graph.store.reading.nodes import read_nodes
from hinrec.graph.store.stamp import Stamp, stamp_of


@dataclass(frozen=True)
class Selection:
    """The part of a graph to read."""

    labels: tuple[str, ...]
    relations: tuple[Relation, ...]
    roles: tuple[Value, ...] = ()
    details: bool = False
    """Whether to read the nodes' properties and the edges' provenance."""
    overlapping: tuple[str, ...] = ()
    """Labels that share nodes. Each such node goes to the first of them that it has."""
    first: Relation | None = field(default=None, repr=False)
    sources: tuple[str, ...] = field(default=(), repr=False)
    """Only these nodes' edges of `first` are needed. A cached reading of all edges serves too."""


class Cache(Protocol):
    def get(self, stamp: Stamp, request: str) -> Network | None: ...

    def put(self, stamp: Stamp, request: str, network: Network) -> None: ...


def for_models(catalogue: Catalogue, texts: Iterable[object] = ()) -> Selection:
    """Everything, with each fact once, so that a held-out pair leaves no copy of itself.

    Reviews are edges only. A node with several labels keeps the first that `texts` mention, or
    else its rarest.
    """
    reviews = {relation.via[0].end for relation in catalogue.collapsed}
    labels = tuple(label for label in catalogue.labels if label not in reviews)
    mentions = " ".join(_with_full_labels(text, catalogue) for text in texts)

    def precedence(label: str) -> tuple[int, int, str]:
        found = re.search(rf"(?<!\w){re.escape(label)}(?!\w)", mentions, re.IGNORECASE)
        return found.start() if found else len(mentions), catalogue.labels[label], label

    relations = tuple(r for r in catalogue.outline.relations if not {r.source, r.target} & reviews)
    overlapping = tuple(sorted(catalogue.overlapping, key=precedence))
    return Selection(labels, relations, VALUES, details=True, overlapping=overlapping)


def for_path(path: Metapath, weighted: bool, sources: Iterable[str] | None = None) -> Selection:
    """The part that is needed to count the path's walks, from `sources` or from every node."""
    labels = tuple(sorted({path.start, *(hop.end for hop in path.hops)}))
    relations = tuple(sorted({hop.relation for hop in path.hops}))
    whole = Selection(labels, relations, ("weight",) if weighted else ())
    first, *later = (hop.relation for hop in path.hops)
    if sources is None or first in later or first.undirected or path.hops[0].backward:
        return whole
    return replace(whole, first=first, sources=tuple(sources))


def export(
    connection: Connection,
    naming: Naming,
    choose: Callable[[Catalogue], Selection],
    cache: Cache | None = None,
) -> Network:
    """Read the part of the graph that `choose` selects. Other clients may write meanwhile.

    The network has all that was committed before the start and not deleted since, and some of what
    came later. It is cached only if nothing at all was committed during the reading.
    """
    stamp = stamp_of(connection) if cache else None
    with open_catalogue(connection, naming) as catalogue:
        selection = choose(catalogue)
        request = repr((naming, selection))
        if stamp and cache and (kept := cache.get(stamp, request)):
            return kept
        network = _read(catalogue, selection)
    if stamp and cache and not selection.first and stamp == stamp_of(connection):
        cache.put(stamp, request, network)
    return network


def _read(catalogue: Catalogue, selection: Selection) -> Network:
    nodes = {label: read_nodes(catalogue, label, selection.details) for label in selection.labels}
    taken = np.empty(0, dtype=np.int64)
    for label in selection.overlapping:
        own = nodes.pop(label) if label in nodes else read_nodes(catalogue, label)
        left = own.only(np.flatnonzero(~np.isin(own.serials, taken)))
        taken = np.r_[taken, left.serials]
        if len(left) and label in selection.labels:
            nodes[label] = left
        if len(left) < len(own):
            progress.note(f"{len(own) - len(left):,} {label} nodes are read under another label.")
    edges = {}
    for relation in sorted(selection.relations):
        if {relation.source, relation.target} <= nodes.keys():
            author = author_label(catalogue, relation) if selection.details else None
            ends, sources = (nodes[relation.source], nodes[relation.target]), None
            if relation == selection.first:
                sources = np.unique(ends[0].nodes.locate(selection.sources))
            authors = nodes.get(author or "")
            found = read_edges(catalogue, relation, ends, selection.roles, authors, sources)
            if len(found) or relation in catalogue.loaded.relations or not selection.details:
                edges[relation] = found
    return Network({label: nodes[label].nodes for label in sorted(nodes)}, edges)


def _with_full_labels(text: object, catalogue: Catalogue) -> str:
    """Initials written out as labels. What is wrong with a text is reported later."""
    with suppress(RequestError):
        text = parse(str(text), catalogue.outline)
    return str(text)
