from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings

from hinrec.errors import CrawlError, GraphError
from hinrec.graph.schema import Relation
from hinrec.graph.store import ledger
from hinrec.graph.store.writing import batches
from hinrec.graph.store.writing.loading import Loaded, load
from hinrec.graph.tables import EdgeTable, Rows
from tests.databases import contents, dataset_of, empty, pairs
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


def test_a_later_crawl_replaces_a_givers_share_and_keeps_the_other_givers(connection):
    def crawl(by, shares):
        row = {"source": "b1", "target": "Leeds", "weight": sum(shares), "by": by, "shares": shares}
        table = EdgeTable(LOCATED, Rows.of(pa.Table.from_pylist([row])), authors="User")
        return replace(dataset_of(TINY), edges=[table])

    load(connection, dataset_of(TINY))
    load(connection, crawl(["007", "ann"], [1.0, 2.0]), merge=True)
    load(connection, crawl(["7", "ann"], [4.0, 3.0]), merge=True)
    query = "MATCH ({id: 'b1'})-[r:LOCATED_IN]->() RETURN r.weight, r.by, r.shares"
    assert connection.read(query)[0].values() == [8, ["007", "ann", "7"], [1, 3, 4]]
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
        ledger.require_whole(connection)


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
