import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile

import pytest

from hinrec import compute
from hinrec.api.graph import connect
from hinrec.crawl.sample import write_sample
from hinrec.errors import BudgetError, GraphError, NotFoundError
from hinrec.graph.store import ledger
from hinrec.graph.store.reading import edges as edge_export
from hinrec.graph.store.reading import export
from hinrec.graph.store.reading import nodes as node_export
from hinrec.graph.store.reading.naming import Naming
from tests.graphs import REVIEWS, assert_same_network, loaded
from tests.networks import FOLLOWS, FRIEND, RATED, TINY, contents, network_of

RATE = "MATCH ({id: 'ann'})-[r:RATED]->({id: 'b1'}) SET r.rating = $rating"


@pytest.fixture(autouse=True)
def cached(connection, tmp_path, monkeypatch):
    monkeypatch.setenv("HINREC_CACHE", str(tmp_path))
    return lambda: list(tmp_path.glob("networks/*"))


@pytest.fixture
def after_each_reading(monkeypatch):
    """A list of things to do, as another client might, one just before each reading ends."""
    actions, read = [], export._read

    def interrupted(*arguments):
        reading = read(*arguments)
        actions.pop(0)()
        return reading

    monkeypatch.setattr(export, "_read", interrupted)
    return actions


def rating(network):
    return contents(network)[RATED]["ann", "b1"]["rating"]


def test_neo4j_gives_the_network_of_the_files_in_chunks_of_any_size(
    connection, tmp_path, monkeypatch
):
    folder = write_sample(tmp_path / "sample", scale=0.2)
    files, graph = connect(folder), connect(connection.driver, cache=False)
    graph.load(folder)
    assert any(edges.provenance for edges in files.network().edges.values())
    assert_same_network(graph.network(), files.network())
    assert graph.schema().to_frame().equals(files.schema().to_frame())
    monkeypatch.setattr(node_export, "NODES_AT_ONCE", 40)
    monkeypatch.setattr(edge_export, "NODES_AT_ONCE", 40)
    monkeypatch.setattr(edge_export, "EDGES_AT_ONCE", 500)
    assert_same_network(graph.network(), files.network())


def test_blanks_keep_their_places_and_empty_relations_stay(connection):
    edges = {RATED: [("a", "x", None, 1), ("b", "x", 0, None), ("c", "y", 5, 3)], FOLLOWS: []}
    nodes = {"User": {"a": {"age": 3.0}, "b": {"name": "NaN"}, "lone": {"name": ""}}}
    assert_same_network(loaded(connection, edges, nodes).network(), network_of(edges, nodes))


def test_an_empty_graph_says_what_to_do(connection):
    with pytest.raises(GraphError, match=r"empty.*hinrec load"):
        connect(connection.driver).network()
    assert connect(connection.driver).schema().to_frame().empty


def test_an_unfinished_load_is_refused_even_with_a_cache(connection):
    graph = loaded(connection, TINY)
    graph.network()
    ledger.Change(connection, ledger.read(connection).entry("test"), "cut short")
    for read in (graph.network, graph.schema, lambda: graph.path("UB", engine="cypher")):
        with pytest.raises(GraphError, match="unfinished"):
            read()


def test_a_graph_over_the_budget_is_refused(connection):
    graph = loaded(connection, TINY)
    with compute.using(memory=100), pytest.raises(BudgetError, match="Reading"):
        graph.network()


def test_a_path_reads_only_what_it_needs(connection):
    loaded(connection, TINY)
    path = connect(network_of(TINY)).resolve(["UB"])[1][0]
    network = export.export(connection, Naming(), lambda _: export.for_path(path, False))
    assert (list(network.nodes), list(network.edges)) == (["Business", "User"], [RATED])
    assert not network.edges[RATED].values
    network = export.export(connection, Naming(), lambda _: export.for_path(path, False, ["7"]))
    assert contents(network)[RATED] == {("7", "b4"): {}}


def test_a_reading_for_some_sources_never_stands_for_others(connection):
    graph = loaded(connection, TINY)
    assert [len(graph.path("UB", ids)) for ids in ("7", "ann", None, "ann")] == [1, 2, 5, 2]


def test_the_cache_serves_an_unchanged_graph(connection, after_each_reading, cached):
    graph = loaded(connection, TINY)
    after_each_reading.append(lambda: None)  # a second reading would find nothing to pop
    assert_same_network(graph.network(), connect(connection.driver).network())
    assert len(cached()) == 1


def test_any_commit_ends_the_cache(connection, cached):
    graph = loaded(connection, TINY)
    assert rating(graph.network()) == 5
    connection.write(RATE, rating=1)
    assert rating(graph.network()) == 1
    assert len(cached()) == 1


def test_a_damaged_cache_is_read_again(connection, cached):
    graph = loaded(connection, TINY)
    graph.network()
    cached()[0].write_bytes(b"PK")
    assert rating(graph.network()) == 5


def test_a_reading_during_which_anything_was_written_is_not_cached(
    connection, after_each_reading, cached
):
    graph = loaded(connection, TINY)
    after_each_reading += [lambda: connection.write(RATE, rating=1), lambda: None]
    assert rating(graph.network()) == 5
    assert not cached()
    assert rating(graph.network()) == 1
    assert cached()[0].parent.stat().st_mode & 0o077 == 0


def test_the_stamp_changes_with_any_commit(connection):
    graph = loaded(connection, TINY)
    before = graph.stamp()
    assert before == graph.stamp()
    connection.write(RATE, rating=1)
    assert graph.stamp() not in (before, None)


def test_a_graph_is_read_while_others_create_and_delete(connection, monkeypatch):
    monkeypatch.setattr(edge_export, "EDGES_AT_ONCE", 200)
    old = {RATED: [(f"u{n % 37}", f"b{n % 23}", 1 + n % 5) for n in range(600)]}
    graph, stop = loaded(connection, old, cache=False), threading.Event()

    def write(writer):
        for round in takewhile(lambda _: not stop.is_set(), count()):
            connection.write(
                "MATCH (old:Business) WHERE old.id STARTS WITH 'b' "
                "CREATE (u:User {id: $id + old.id, new: $id})-[:RATED {rating: 3}]->(old), "
                "(u)-[:RATED {rating: 3}]->(:Business {id: $id + old.id, new: $id})",
                id=f"{writer}.{round}",
            )
            connection.write("MATCH (n {new: $id}) DETACH DELETE n", id=f"{writer}.{round - 1}")

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, writer) for writer in range(2)]
        try:
            networks = [contents(graph.network()) for _ in range(6)]
        finally:
            stop.set()
    assert [each.result() for each in writers]
    expected = contents(network_of(old))[RATED]
    for network in networks:
        assert expected.items() <= network[RATED].items()
        assert not [id for id in network["User"] + network["Business"] if "~node" in id]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"only": "rated"}, ["Business", "User", RATED]),
        ({"only": ["User", "Business"]}, ["Business", "User", FRIEND, RATED]),
        ({"only": ["User-Business", "Location"]}, ["Business", "Location", "User", RATED]),
        ({"exclude": ["Location", FRIEND]}, ["Business", "User", RATED]),
    ],
)
def test_only_and_exclude_choose_what_is_read(connection, choice, expected):
    network = loaded(connection, TINY, **choice).network()
    assert list(contents(network)) == expected
    assert_same_network(network, connect(network_of(TINY), **choice).network())


def test_what_is_excluded_cannot_stop_a_reading(connection):
    connection.write(REVIEWS + "CREATE (ann)-[:PAID {weight: -1}]->(:Order {id: 1})")
    for choice in {"exclude": "Order"}, {"only": "RATED"}, {"only": ["User", "Business"]}:
        assert len(connect(connection.driver, **choice).network().edges[RATED]) == 3
    with pytest.raises(NotFoundError, match="Did you mean 'Order'"):
        connect(connection.driver, exclude="Orders").network()
