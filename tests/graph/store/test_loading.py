from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings

from hinrec.api.graph import connect
from hinrec.errors import CrawlError, GraphError
from hinrec.graph.joining import joint_network
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.writing import batches
from hinrec.graph.store.writing.loading import Loaded, load
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable, Rows
from tests.databases import contents, dataset_of, empty, pairs
from tests.graphs import assert_same_network
from tests.networks import FRIEND, LOCATED, RATED, TINY, small_graphs


def test_the_graph_is_what_a_cypher_user_expects(connection):
    loaded = load(
        connection, dataset_of(TINY, {"Business": {"b1": {"name": "Café", "price": 2.0}}})
    )
    assert loaded == Loaded("crawl", new_nodes=12, new_edges=11)
    assert pairs(connection, "RATED") == {row[:2]: row[2] for row in TINY[RATED]}
    assert connection.read(
        "MATCH (:User {id: 'ann'})-[:RATED {rating: 5}]->(b:Business) RETURN b.name, b.price"
    )[0].values() == ["Café", 2]
    with pytest.raises(GraphError, match="already exists"):
        connection.write("CREATE (:User {id: '007'})")


def test_loading_again_changes_nothing(connection):
    dataset = dataset_of(TINY, {"Business": {"b1": {"name": "Café"}}})
    load(connection, dataset)
    before = contents(connection)
    assert not load(connection, dataset).changed
    assert contents(connection) == before


def test_the_latest_rating_wins_whichever_crawl_comes_first(connection):
    first = [("ann", "b1", 2, 100), ("ann", "b2", 4, 300), ("bob", "b1", 1, 100)]
    later = [("ann", "b1", 5, 200), ("ann", "b2", 1, 200), ("bob", "b1", None, 200)]
    later.append(("cy", "b1", 0, None))
    for order in [(first, later), (later, first)]:
        empty(connection)
        for rows in order:
            load(connection, dataset_of({RATED: rows}))
        ratings = {("ann", "b1"): 5, ("ann", "b2"): 4, ("bob", "b1"): 1, ("cy", "b1"): 0}
        assert pairs(connection, "RATED") == ratings


def test_a_later_crawl_updates_properties_and_erases_none(connection):
    edges = {RATED: [("ann", "b1", 5)]}
    load(connection, dataset_of(edges, {"Business": {"b1": {"name": "Old", "price": 2.0}}}))
    later = {"b1": {"name": "New"}, "b2": {"name": "Other", "price": 1.0}}
    loaded = load(connection, dataset_of(edges, {"Business": later}))
    assert loaded == Loaded("crawl", new_nodes=1, updated_nodes=1)
    rows = connection.read("MATCH (b:Business) RETURN b.name, b.price ORDER BY b.id")
    assert list(map(tuple, rows)) == [("New", 2), ("Other", 1)]


def test_a_later_crawl_replaces_an_authors_share_and_keeps_the_other_authors(connection):
    def crawl(by, shares):
        row = {"source": "b1", "target": "Leeds", "weight": sum(shares), "by": by, "shares": shares}
        table = EdgeTable(LOCATED, Rows.of(pa.Table.from_pylist([row])), authors="User")
        return replace(dataset_of(TINY), edges=[table])

    load(connection, dataset_of(TINY))
    load(connection, crawl(["007", "ann"], [1.0, 2.0]), merge=True)
    load(connection, crawl(["7", "ann"], [4.0, 3.0]), merge=True)
    query = "MATCH ({id: 'b1'})-[r:LOCATED_IN]->() RETURN r.weight, r.by, r.shares"
    assert connection.read(query)[0].values() == [8, ["007", "7", "ann"], [1, 4, 3]]
    assert not load(connection, crawl(["7", "ann"], [4.0, 3.0]), merge=True).changed


def test_an_undirected_pair_is_one_relationship(connection):
    load(connection, dataset_of({FRIEND: [("ann", "bob")]}, {"User": {"cy": {}}}))
    connection.write("MATCH (a {id: 'ann'}), (c {id: 'cy'}) CREATE (c)-[:FRIEND]->(a)")
    load(connection, dataset_of({FRIEND: [("bob", "ann"), ("ann", "cy")]}))
    assert set(pairs(connection, "FRIEND")) == {("ann", "bob"), ("cy", "ann")}
    assert [each.undirected for each in ledger.read(connection).relations] == [True]
    with pytest.raises(CrawlError, match="undirected"):
        load(connection, dataset_of({replace(FRIEND, undirected=False): [("bob", "ann")]}))


@settings(max_examples=8)
@given(first=small_graphs(), later=small_graphs())
def test_two_crawls_give_their_union(connection, monkeypatch, first, later):
    monkeypatch.setattr(batches, "BATCH_ROWS", 5)
    empty(connection)
    load(connection, dataset_of(first))
    load(connection, dataset_of(later), merge=True)
    for relation in first:
        rows = first[relation] + later[relation]
        union = {tuple(sorted(row)) if relation.undirected else row for row in rows}
        assert set(pairs(connection, relation.type)) == union


def test_vectors_and_texts_come_back(connection):
    def crawl(**vectors):
        column = pa.array(vectors.values(), pa.list_(pa.float32()))
        rows = Rows.of(pa.table({"id": list(vectors), "plot": list(vectors), "embedding": column}))
        return Dataset("films", [NodeTable("Film", rows, ("plot",))], [], named=True)

    crawls = [crawl(a=[0.1, 2], b=None, c=[1, 1]), crawl(a=None, c=[3, 4])]
    for dataset in crawls:
        load(connection, dataset)
    network = connect(connection.driver, cache=False).network()
    assert_same_network(network, joint_network(crawls))
    assert network.nodes["Film"].texts == ("plot",)
    assert network.nodes["Film"].vectors["embedding"][1:].tolist() == [[0, 0], [3, 4]]


WRONG = {RATED: [("ann", "b1", 5, 9), ("typo", "b2", 1, 9)], FRIEND: [("ann", "typo")]}
RIGHT = {RATED: [("ann", "b1", 2, 3), ("bob", "b1", 1, 3)]}


def test_a_corrected_crawl_replaces_the_data_set(connection):
    load(connection, dataset_of(RIGHT))
    clean = contents(connection, ledger=False), ledger.read(connection).relations
    empty(connection)
    load(connection, dataset_of(WRONG, {"User": {"ann": {"name": "Anne"}}}))
    assert "keeps 2 stored edges" in str(load(connection, dataset_of(RIGHT)))
    assert load(connection, dataset_of(RIGHT), replacing=True).changed
    assert (contents(connection, ledger=False), ledger.read(connection).relations) == clean


@pytest.mark.parametrize("commits", [2, 8, 13])
def test_an_interrupted_replacement_is_finished_by_any_load(connection, monkeypatch, commits):
    load(connection, dataset_of(RIGHT))
    clean = contents(connection, ledger=False)
    load(connection, dataset_of(WRONG))
    execute, left = ledger.Change.execute, iter(range(commits))

    def interrupted(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return execute(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(ledger.Change, "execute", interrupted)
        with pytest.raises(KeyboardInterrupt):
            load(connection, dataset_of(RIGHT), replacing=True)
    with pytest.raises(GraphError, match="unfinished"):
        ledger.require_finished(connection)
    load(connection, dataset_of(RIGHT))
    assert contents(connection, ledger=False) == clean


def test_a_replacement_keeps_the_links_of_accounts_that_stay(connection):
    load(connection, dataset_of({RATED: [("ann", "b1"), ("bob", "b1"), ("typo", "b1")]}))
    connection.write(
        "MATCH (a {id: 'ann'}), (b:User) WHERE a <> b "
        "CREATE (a)-[:SAME_AS {evidence: 'known'}]->(b)"
    )
    load(connection, dataset_of(RIGHT), replacing=True)
    assert set(pairs(connection, "SAME_AS")) == {("ann", "bob")}


def test_odd_names_stay_names(connection):
    label, key = "电 影`) DELETE n //", "a\\u0060b"
    dataset = dataset_of(
        {Relation(label, "`]->() //", label): [("'", "`")]}, {label: {"'": {key: "=1+1"}}}
    )
    load(connection, dataset)
    assert not load(connection, dataset).changed
    ((labels, value, type),) = connection.read(
        "MATCH (n)-[r]->() RETURN labels(n), n[$key], type(r)", key=key
    )
    assert (labels, value, type) == ([label], "=1+1", "`]->() //")


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ({RATED: [("é" * 4001, "b1")]}, "over 8,000 bytes"),
        ({Relation("User", "HINREC_RECOMMENDS", "User"): []}, "hinrec's own"),
    ],
)
def test_what_cannot_be_stored_is_refused_before_writing(connection, edges, cause):
    with pytest.raises(CrawlError, match=cause):
        load(connection, dataset_of(edges))
    assert not contents(connection)


def test_an_edge_is_never_dropped_silently(connection):
    short = replace(dataset_of(TINY), nodes=dataset_of({RATED: TINY[RATED][:2]}).nodes)
    with pytest.raises(GraphError, match="missing"):
        load(connection, short)
    with pytest.raises(GraphError, match="unfinished"):
        ledger.require_finished(connection)


def test_loads_at_once_take_turns(connection, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 100)
    dataset = dataset_of({RATED: [(f"u{i % 41}", f"b{i % 23}", i % 5) for i in range(900)]})
    load(connection, dataset)
    clean = contents(connection)
    empty(connection)
    with ThreadPoolExecutor() as pool:
        loads = list(pool.map(lambda _: load(connection, dataset), range(3)))
    assert sorted(each.new_edges for each in loads) == [0, 0, 900]
    assert contents(connection) == clean
