"""Small networks for tests, written as plain lists or drawn by Hypothesis."""

import pyarrow as pa
from hypothesis import strategies as st

from hinrec.graph.schema import Relation
from hinrec.graph.tables import EdgeTable, NodeTable, Rows, build_network

RATED = Relation("User", "RATED", "Business")
LOCATED = Relation("Business", "LOCATED_IN", "Location")
CATEGORY = Relation("Business", "IN_CATEGORY", "Category")
FRIEND = Relation("User", "FRIEND", "User", undirected=True)
FOLLOWS = Relation("User", "FOLLOWS", "User")

TINY = {
    RATED: [
        ("ann", "b1", 5),
        ("ann", "b2", 4),
        ("007", "b3", 3),
        ("7", "b4", 2),
        ("9007199254740993", "7", 4),
    ],
    LOCATED: [("b1", "Leeds"), ("b2", "Leeds"), ("b3", "Leeds"), ("b4", "York"), ("7", "York")],
    FRIEND: [("NA", "ann")],
}


def tables_of(edges, nodes=None):
    """From {relation: [(source, target[, rating[, time]])]} and {label: {id: properties}}."""
    known = {label: dict(rows) for label, rows in (nodes or {}).items()}
    edge_tables = []
    for relation, rows in edges.items():
        if relation.undirected:
            rows = [(*sorted(row[:2]), *row[2:]) for row in rows]
        rows = list({row[:2]: row for row in rows}.values())
        columns = {}
        for place, (name, label) in enumerate(
            [("source", relation.source), ("target", relation.target)]
        ):
            columns[name] = pa.array([row[place] for row in rows], pa.string())
            known[label] = {row[place]: {} for row in rows} | known.get(label, {})
        for place, name in enumerate(["rating", "time"], start=2):
            if rows and len(rows[0]) > place:
                columns[name] = pa.array([row[place] for row in rows], pa.float64())
        edge_tables.append(EdgeTable(relation, Rows.of(pa.table(columns))))
    node_tables = []
    for label, rows in known.items():
        keys = {key for own in rows.values() for key in own}
        columns = {key: [own.get(key) for own in rows.values()] for key in keys}
        table = pa.table({"id": pa.array(list(rows), pa.string()), **columns})
        node_tables.append(NodeTable(label, Rows.of(table)))
    return node_tables, edge_tables


def network_of(edges, nodes=None):
    return build_network(*tables_of(edges, nodes))


@st.composite
def small_graphs(draw):
    """Edge lists with self-relations, self-loops, both directions and empty relations."""
    return {
        relation: draw(
            st.lists(
                st.tuples(
                    st.sampled_from([f"{relation.source[0]}{i}" for i in range(5)]),
                    st.sampled_from([f"{relation.target[0]}{i}" for i in range(5)]),
                ),
                max_size=12,
            )
        )
        for relation in (RATED, LOCATED, FRIEND, FOLLOWS)
    }


def contents(network):
    """A network as plain values: {label: ids} and {relation: {(source, target): values}}."""
    plain = {label: nodes.ids.tolist() for label, nodes in network.nodes.items()}
    for relation, edges in network.edges.items():
        sources = network.nodes[relation.source].ids[edges.sources]
        targets = network.nodes[relation.target].ids[edges.targets]
        plain[relation] = {
            pair: {name: v[entry] for name, v in edges.values.items() if v[entry] == v[entry]}
            for entry, pair in enumerate(zip(sources, targets, strict=True))
        }
    return plain
