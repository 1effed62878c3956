"""An adapter for crawlers written with py2neo. It needs the `py2neo` extra.

py2neo is no longer maintained, so only its objects are used: queries go through Neo4j's own driver.
"""

from collections import defaultdict
from typing import Any

import pandas as pd
import py2neo

from hinrec.errors import CrawlError
from hinrec.graph.network import VALUES, Network
from hinrec.graph.schema import Hop
from hinrec.graph.store.connection import Connection
from hinrec.model.explanation import Explanation, Node


def connection_of(graph: py2neo.Graph) -> Connection:
    """A connection to the server and database that `graph` points at."""
    profile = graph.service.profile
    security = "" if not profile.secure else "+s" if profile.verify else "+ssc"
    return Connection.open(
        f"{profile.protocol}{security}://{profile.address}",
        username=profile.user,
        password=profile.password,
        database=graph.name,
    )


def crawl_of(subgraph: py2neo.Subgraph, id_property: str = "id") -> dict[str, Any]:
    """A crawler's `Subgraph` as a crawl, for `connect` or `Graph.load`.

    A node keeps its primary label (or the first) and its properties, and a relationship keeps its
    `rating`, `weight` and `time`.
    """

    def identity(node: py2neo.Node) -> tuple[str, str]:
        label = node.__primarylabel__ or min(node.labels, default=None)
        key = node.__primarykey__ if node.__primarykey__ in node else id_property
        if label is None or node[key] is None:
            raise CrawlError(f"The node {node!r} needs a label and the property {key!r}.")
        return label, str(node[key])

    nodes, edges = defaultdict(list), defaultdict(list)
    for node in subgraph.nodes:
        label, id = identity(node)
        nodes[label].append({**node, "id": id})
    for edge in subgraph.relationships:
        (start, source), (end, target) = identity(edge.start_node), identity(edge.end_node)
        row = {"source": source, "target": target}
        row.update((name, edge[name]) for name in VALUES if name in edge)
        edges[start, type(edge).__name__, end].append(row)
    return {
        "name": "py2neo",
        "nodes": [_node_entry(label, pd.DataFrame(rows)) for label, rows in nodes.items()],
        "edges": [_edge_entry(*relation, pd.DataFrame(rows)) for relation, rows in edges.items()],
    }


def neighbourhood(network: Network, label: str, id: object) -> py2neo.Subgraph:
    """One node with its relationships and neighbours."""
    nodes = network.nodes[network.schema.label(label)]
    position = nodes.locate([id])[0]
    centre, builder = Node.at(network, nodes.label, position), _Builder(network)
    builder.node(centre)
    for hop in network.schema.hops(nodes.label):
        for other in network[hop].matrix[[position]].indices:
            builder.edge(hop, centre, Node.at(network, hop.end, other))
    return builder.subgraph()


def subgraph_of(explanation: Explanation, network: Network) -> py2neo.Subgraph:
    """The walks that an explanation cites. `network` is that of the model that gave it."""
    builder = _Builder(network)
    builder.node(explanation.source)
    builder.node(explanation.target)
    for walk in (walk for part in explanation.parts for walk in part.walks):
        for step in zip(walk.path.hops, walk.nodes, walk.nodes[1:], strict=False):
            builder.edge(*step)
    return builder.subgraph()


def _node_entry(label: str, rows: pd.DataFrame) -> dict[str, Any]:
    named = {"name": "name"} if "name" in rows else {}
    others = rows.drop(columns=["id", *named])
    numbers = list(others.select_dtypes("number"))
    texts = [key for key in others if key not in numbers]
    entry = {"file": rows, "label": label, "id": "id", "properties": texts, "numbers": numbers}
    return entry | named


def _edge_entry(start: str, type: str, end: str, rows: pd.DataFrame) -> dict[str, Any]:
    return {
        "file": rows,
        "type": type,
        "from": {"label": start, "column": "source"},
        "to": {"label": end, "column": "target"},
        **{name: name for name in VALUES if name in rows},
    }


class _Builder:
    """Makes each py2neo node and relationship once."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.nodes: dict[Node, py2neo.Node] = {}
        self.edges: dict[tuple[Node, str, Node], py2neo.Relationship] = {}

    def node(self, node: Node) -> py2neo.Node:
        if node not in self.nodes:
            own = self.network.nodes[node.label].properties.iloc[self._position(node)].dropna()
            self.nodes[node] = py2neo.Node(node.label, **{**own.to_dict(), "id": node.id})
        return self.nodes[node]

    def edge(self, hop: Hop, start: Node, end: Node) -> None:
        if hop.backward or (hop.relation.undirected and end.id < start.id):
            start, end = end, start
        edges = self.network.edges[hop.relation]
        first, last = edges.matrix.indptr[self._position(start) :][:2]
        entry = first + edges.targets[first:last].searchsorted(self._position(end))
        values = {name: float(v[entry]) for name, v in edges.values.items() if pd.notna(v[entry])}
        self.edges[start, hop.relation.type, end] = py2neo.Relationship(
            self.node(start), hop.relation.type, self.node(end), **values
        )

    def subgraph(self) -> py2neo.Subgraph:
        return py2neo.Subgraph(self.nodes.values(), self.edges.values())

    def _position(self, node: Node) -> int:
        return int(self.network.nodes[node.label].locate([node.id])[0])
