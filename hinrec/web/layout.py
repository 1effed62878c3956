"""Layouts of small graphs, computed by NetworkX for the explorer to draw."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise, product, zip_longest

import networkx as nx
import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Hop, Relation, Schema
from hinrec.model.explanation import Node, Part, Walk
from hinrec.web.responses import Drawing, DrawnEdge, DrawnNode

MAX_WALKS = 5
FOR, AGAINST = "goes with", "goes against"

Point = tuple[float, float]


def draw_schema(schema: Schema) -> Drawing:
    """A force-directed layout (Kamada and Kawai, 1989) of the labels."""
    labels = sorted(schema.labels)
    graph = nx.Graph()
    graph.add_nodes_from(labels)
    graph.add_edges_from((relation.source, relation.target) for relation in schema.relations)
    hops = dict(nx.shortest_path_length(graph))
    apart = {one: {other: hops[one].get(other, 3) for other in labels} for one in labels}
    places = nx.kamada_kawai_layout(graph, dist=apart)
    axes = np.linalg.svd(list(places.values()))[2]  # turned so that its long side lies across
    points = _in_unit_square({label: axes @ place for label, place in places.items()})
    return Drawing(
        nodes=[_node(label, label, points[label]) for label in labels],
        edges=[
            _edge(relation, labels.index(relation.source), labels.index(relation.target))
            for relation in sorted(schema.relations)
        ],
    )


def draw_parts(parts: Iterable[Part], target: Node) -> Drawing:
    """The best walk of each part, then the next best, and so on."""
    rounds = zip_longest(*(_towards(target, part) for part in parts))
    return draw_walks(list(dict.fromkeys(walk for each in rounds for walk in each if walk)))


def draw_walks(walks: Sequence[Walk]) -> Drawing:
    """A layered layout of the first few walks, from their start to their end.

    An edge that skips columns takes a free place in each, so that it runs through no node.
    """
    seconds = [walk.nodes[1] for walk in walks]  # walks with the same first step stay together
    walks = sorted(walks[:MAX_WALKS], key=lambda walk: seconds.index(walk.nodes[1]))
    if not walks:
        return Drawing(nodes=[], edges=[])
    columns = _columns(walks)
    layers: dict[int, dict[Hashable, None]] = {column: {} for column in columns.values()}
    routes: dict[tuple[Relation, Node, Node], list[Hashable]] = {}
    for walk in walks:
        for hop, ends in zip(walk.path.hops, pairwise(walk.nodes), strict=True):
            start, end = ends[::-1] if hop.backward else ends
            step = 1 if columns[start] < columns[end] else -1
            skipped = range(columns[start] + step, columns[end], step)
            stops = {(frozenset(ends), hop.relation, column): column for column in skipped}
            routes[hop.relation, start, end] = list(stops)
            for stop, column in (stops | {node: columns[node] for node in ends}).items():
                layers[column][stop] = None
    graph = nx.empty_graph([stop for layer in layers.values() for stop in layer])
    ordered = {column: list(layers[column]) for column in sorted(layers)}
    points = _in_unit_square(nx.multipartite_layout(graph, ordered))
    nodes = list(columns)
    return Drawing(
        nodes=[_node(node.label, node.name, points[node]) for node in nodes],
        edges=[
            _edge(relation, nodes.index(start), nodes.index(end), map(points.__getitem__, stops))
            for (relation, start, end), stops in routes.items()
        ],
    )


def _towards(target: Node, part: Part) -> list[Walk]:
    """The part's walks, ending at the target. MFHLT's two halves are joined by a topic match."""
    outward = [walk for walk in part.walks if walk.nodes[0] != target]
    inward = [Walk(w.path.reversed, w.nodes[::-1]) for w in part.walks if w.nodes[0] == target]
    kind = FOR if part.value > 0 else AGAINST
    joined = []
    for first, second in product(outward, inward):
        match = Metapath((Hop(Relation(first.path.end, kind, second.path.start, True)),))
        joined.append(Walk(first.path + match + second.path, first.nodes + second.nodes))
    return joined or outward or inward


def _columns(walks: Sequence[Walk]) -> dict[Node, int]:
    """Each node's layer in a topological order, ignoring any step that would close a cycle."""
    order = nx.DiGraph()
    for walk in walks:
        order.add_nodes_from(walk.nodes)
        for before, after in pairwise(walk.nodes):
            if not nx.has_path(order, after, before):
                order.add_edge(before, after)
    generations = enumerate(nx.topological_generations(order))
    return {node: column for column, nodes in generations for node in nodes}


def _in_unit_square(places: Mapping[Hashable, np.ndarray]) -> dict[Hashable, Point]:
    points = np.array(list(places.values())).round(3)
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    scaled = np.divide(points - low, span, out=np.full(points.shape, 0.5), where=span > 0.01)
    return {key: (x, y) for key, (x, y) in zip(places, scaled.round(3).tolist(), strict=True)}


def _node(label: str, name: str, point: Point) -> DrawnNode:
    return DrawnNode(label=label, name=name, x=point[0], y=point[1])


def _edge(relation: Relation, source: int, target: int, via: Iterable[Point] = ()) -> DrawnEdge:
    return DrawnEdge(
        source=source,
        target=target,
        type=relation.type,
        undirected=relation.undirected,
        learned=relation.type in (FOR, AGAINST),
        via=list(via),
    )
