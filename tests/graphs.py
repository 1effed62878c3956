"""Graphs in a test server, and plain ways to check what is read from them."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import strategies as st

from hinrec.api.graph import connect
from hinrec.graph.store.writing.loading import load
from hinrec.graph.tables import Dataset
from tests.networks import contents, tables_of

REVIEWS = """
CREATE (ann:User {userId: 1, name: 'Ann'}), (bob:User {userId: 2, name: 'Bob'}),
  (wok:Business {business_id: 'wok', stars: 4.5}), (pie:Business {business_id: 'pie', stars: 3}),
  (leeds:City {name: 'Leeds'}), (hot:Word {text: 'hot'}), (cold:Word {text: 'cold'}),
  (wok)-[:IN]->(leeds), (pie)-[:IN]->(leeds),
  (ann)-[:WROTE]->(old:Review {stars: 2, date: date('2020-01-01')})-[:REVIEWS]->(wok),
  (ann)-[:WROTE]->(new:Review {stars: 1, date: date('2021-01-01')})-[:REVIEWS]->(wok),
  (bob)-[:WROTE]->(his:Review {stars: 4})-[:REVIEWS]->(wok),
  (bob)-[:WROTE]->(:Review {stars: 3})-[:REVIEWS]->(pie),
  (old)-[:SAYS]->(cold), (new)-[:SAYS {count: 2}]->(hot), (his)-[:SAYS]->(hot)
"""


def loaded(connection, edges, nodes=None, **options):
    load(connection, Dataset("test", *tables_of(edges, nodes)))
    return connect(connection.driver, **options)


def created(connection, cypher, **options):
    connection.write(cypher)
    return connect(connection.driver, **options)


def event_rows():
    """Rows in which pairs, times and authors often repeat, and any value may be blank."""
    ids, values = st.sampled_from("ab"), st.sampled_from([None, None, 1.0, 2.0, 3.0])
    row = {"source": ids, "target": ids, "by": st.none() | ids}
    row |= {"rating": st.none() | values, "weight": st.none() | values, "time": values}
    return st.lists(st.fixed_dictionaries(row), max_size=8)


def event_table(rows, authors=False):
    texts = dict.fromkeys(["source", "target", "by"][: 2 + authors], pa.string())
    numbers = dict.fromkeys(["weight", "time", "rating"][: 3 - authors], pa.float64())
    return pa.Table.from_pylist(rows, pa.schema(texts | numbers))


def counts(table):
    assert not table.duplicated(["source", "target"]).any()
    return {(source, target): count for source, target, count in table.itertuples(index=False)}


def by_both_engines(graph, path, sources=None, weighted=False):
    table = graph.path(path, sources, weighted=weighted)
    pd.testing.assert_frame_equal(
        table, graph.path(path, sources, engine="cypher", weighted=weighted)
    )
    return counts(table)


def brute_force(edges, path):
    """Every walk written out, from {relation: [(source, target, ...)]}."""

    def steps(hop):
        pairs = {row[:2] for row in edges[hop.relation]}
        flipped = {(target, source) for source, target in pairs}
        return pairs | flipped if hop.relation.undirected else flipped if hop.backward else pairs

    walks = list(steps(path.hops[0]))
    for hop in path.hops[1:]:
        walks = [(*walk, end) for walk in walks for start, end in steps(hop) if start == walk[-1]]
    return dict(Counter((walk[0], walk[-1]) for walk in walks))


def assert_same_network(found, expected):
    assert contents(found) == contents(expected)
    assert list(map(str, found.edges)) == list(map(str, expected.edges))
    for label, nodes in expected.nodes.items():
        pd.testing.assert_frame_equal(found.nodes[label].properties, nodes.properties)
        assert found.nodes[label].aliases == nodes.aliases
        assert found.nodes[label].texts == nodes.texts
        np.testing.assert_equal(found.nodes[label].vectors, nodes.vectors)
    for relation, edges in expected.edges.items():
        own = found.edges[relation]
        assert own.values.keys() == edges.values.keys()
        assert bool(own.repeats) == bool(edges.repeats)
        if edges.repeats:
            np.testing.assert_equal(vars(own.repeats), vars(edges.repeats))
        assert bool(own.provenance) == bool(edges.provenance)
        if edges.provenance:
            assert own.provenance.label == edges.provenance.label
            assert np.array_equal(
                own.provenance.shares.toarray(), edges.provenance.shares.toarray()
            )
