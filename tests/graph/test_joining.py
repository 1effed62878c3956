"""Crawls read together in process give the network that loading them gives."""

from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.api.graph import connect
from hinrec.errors import CrawlError
from hinrec.graph.joining import joint_network
from hinrec.graph.repeats import merge_rows
from hinrec.graph.schema import Relation
from hinrec.graph.store.writing.loading import load
from hinrec.graph.tables import EdgeTable, Rows
from tests.databases import dataset_of, empty
from tests.graphs import assert_same_network, event_rows, event_table
from tests.networks import FRIEND, RATED, contents

TAGGED = Relation("Business", "HAS_TAG", "Tag")
NODES = {"User": {"ann": {}, "bob": {}, "cy": {}}, "Tag": {"hot": {}, "old": {}, "odd": {}}}


def day(ratings, tags, authors="User"):
    """`tags` has the weight of each tag of the business, and the shares of those who gave it."""
    rows = [
        {"source": "b", "target": tag, "weight": float(weight)}
        | {"by": list(shares) or None, "shares": list(map(float, shares.values())) or None}
        for tag, (weight, shares) in tags.items()
    ]
    dataset = dataset_of({RATED: [(user, "b", *rest) for user, *rest in ratings]}, NODES)
    table = EdgeTable(TAGGED, Rows.of(pa.Table.from_pylist(rows)), authors)
    return replace(dataset, edges=[*dataset.edges, table])


DAYS = [
    day(
        [("ann", 5, 20), ("bob", 1, 20), ("cy", 1, None)],
        {"hot": (3, {"ann": 1, "bob": 2}), "old": (1, {"cy": 1}), "odd": (2, {})},
    ),
    day([("ann", 2, 10), ("bob", 4, None), ("cy", 3, 5)], {"hot": (5, {"bob": 1, "cy": 4})}),
    day([("bob", None, 30)], {"hot": (3, {"cy": 2}), "odd": (1, {"ann": 1})}),
]


def test_the_later_rating_wins_and_earlier_authors_keep_their_shares():
    network = joint_network(DAYS)
    assert [each["rating"] for each in contents(network)[RATED].values()] == [5, 4, 3]
    tags = network.edges[TAGGED]
    assert tags.weight.tolist() == [5, 1, 1]
    assert tags.provenance.shares.toarray().tolist() == [[1, 1, 2], [1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("days", [DAYS, DAYS[::-1]])
def test_neo4j_agrees(connection, days):
    for dataset in days:
        load(connection, dataset, merge=True)
    assert_same_network(joint_network(days), connect(connection.driver, cache=False).network())


@settings(max_examples=8)
@given(crawls=st.lists(event_rows(), min_size=1, max_size=3), authors=st.booleans())
def test_files_and_neo4j_give_the_same_network(connection, crawls, authors):
    empty(connection)
    nodes = dataset_of({}, {label: {"a": {}, "b": {}} for label in ("User", "Business", "Tag")})
    datasets = []
    for rows in crawls:
        merged = Rows.of(merge_rows(event_table(rows, authors)))
        datasets.append(
            replace(nodes, edges=[EdgeTable(TAGGED, merged, "User" if authors else None)])
        )
        load(connection, datasets[-1])
    assert not load(connection, datasets[-1]).changed
    assert_same_network(joint_network(datasets), connect(connection.driver, cache=False).network())


def test_vectors_of_two_lengths_are_refused():
    crawls = [dataset_of({}, {"Tag": {str(n): {"embedding": [1.0] * n}}}) for n in (2, 3)]
    with pytest.raises(CrawlError, match="differ in length"):
        joint_network(crawls)


def test_crawls_that_read_one_relation_in_two_ways_are_refused():
    friends = [dataset_of({r: [("a", "b")]}) for r in (replace(FRIEND, undirected=False), FRIEND)]
    with pytest.raises(CrawlError, match="`undirected` agree"):
        joint_network(friends)
    with pytest.raises(CrawlError, match=r"Tag nodes are the authors.*says User"):
        joint_network([DAYS[0], day([], {"hot": (1, {"old": 1})}, authors="Tag")])
