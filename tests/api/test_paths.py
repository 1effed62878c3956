import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import load_npz

from hinrec import compute
from hinrec.api.graph import connect
from hinrec.errors import BudgetError, NotFoundError, RequestError
from hinrec.graph.metapath import metapaths
from hinrec.graph.schema import Relation
from tests.databases import empty
from tests.graphs import brute_force, by_both_engines, counts, loaded
from tests.networks import FRIEND, LOCATED, RATED, TINY, network_of, small_graphs

UBLB = "User-Business-Location-Business"


def test_walks_may_double_back(connection):
    graph = loaded(connection, TINY)
    expected = {("ann", "b1"): 2, ("ann", "b2"): 2, ("ann", "b3"): 2}
    assert by_both_engines(graph, UBLB, "ann") == expected
    assert counts(graph.cypher(graph.path_cypher(UBLB, "ann"))) == expected
    assert by_both_engines(graph, UBLB, "NA") == by_both_engines(graph, UBLB, []) == {}


def test_ids_that_look_like_numbers_stay_apart(connection):
    graph = loaded(connection, TINY)
    assert by_both_engines(graph, "UB", ["9007199254740993", "007", "7", "007"]) == {
        ("9007199254740993", "7"): 1,
        ("007", "b3"): 1,
        ("7", "b4"): 1,
    }
    assert by_both_engines(graph, "UU", "NA") == {("NA", "ann"): 1}
    for engine in ("sparse", "cypher"):
        with pytest.raises(NotFoundError, match=r"'anne'.*Did you mean 'ann'"):
            graph.path("UB", "anne", engine=engine)


@settings(max_examples=8)
@given(small_graphs(), st.data())
def test_both_engines_equal_a_brute_force_count(connection, edges, data):
    empty(connection)
    graph = loaded(connection, edges, {"User": {"alone": {}}}, cache=False)
    choices = metapaths(network_of(edges).schema, "User", 4)
    for path in data.draw(st.lists(st.sampled_from(choices), min_size=2, max_size=2)):
        assert by_both_engines(graph, str(path)) == brute_force(edges, path)


@given(small_graphs(), st.data())
def test_a_network_in_memory_equals_a_brute_force_count(edges, data):
    network = network_of(edges)
    path = data.draw(st.sampled_from(metapaths(network.schema, "User", 4)))
    assert counts(connect(network).path(str(path))) == brute_force(edges, path)


def test_weights_count_only_on_request(connection):
    graph = loaded(connection, {**TINY, FRIEND: [("ann", "ann"), ("ann", "NA")]})
    connection.write("MATCH ({id: 'ann'})-[r:RATED]->({id: 'b1'}) SET r.weight = 2.5")
    connection.write("MATCH (a)-[r:FRIEND]->(a) SET r.weight = 3")
    assert by_both_engines(graph, "UUBL", "ann") == {("ann", "Leeds"): 2}
    assert by_both_engines(graph, "UUBL", "ann", weighted=True) == {("ann", "Leeds"): 10.5}


def test_a_dash_means_the_rated_relation(connection):
    graph = loaded(connection, {**TINY, Relation("User", "TIPPED", "Business"): [("7", "b1")]})
    connection.write("MATCH (u:User {id: '7'}), (b {id: 'b2'}) CREATE (b)-[:INVITED]->(u)")
    assert by_both_engines(graph, "UB", "7") == {("7", "b4"): 1}


def test_odd_names_stay_text(connection):
    odd = Relation("My `User` \\u0060", "看 过`]->() DELETE r //", "电影")
    id = '=HYPERLINK("x") \' \\ \\u0027 `\n<img onerror=x>'
    graph = loaded(connection, {odd: [(id, "一")]})
    path = graph.paths(odd.source, 1)["path"][0]
    assert by_both_engines(graph, path, id) == {(id, "一"): 1}
    assert counts(graph.cypher(graph.path_cypher(path, id))) == {(id, "一"): 1}


def test_a_path_through_a_hub_streams_or_is_refused():
    shops = [f"b{number}" for number in range(50_000)]
    rated = [(f"u{number}", shop) for number, shop in enumerate(shops[:2000])]
    graph = connect(network_of({RATED: rated, LOCATED: [(shop, "Leeds") for shop in shops]}))
    with compute.using(memory="100MB"):
        assert len(next(graph.path_frames(UBLB))) <= 500_000
        assert len(graph.path(UBLB, "u7")) == 50_000
        for whole in (graph.path, graph.path_matrix):
            with pytest.raises(BudgetError, match=r"this projection needs about (10,000|2,400) MB"):
                whole(UBLB)


def test_a_matrix_is_saved_with_its_ids(tmp_path):
    connect(network_of(TINY)).path_matrix("UBL", ["ann", "7"]).save(tmp_path / "ubl.npz")
    assert load_npz(tmp_path / "ubl.npz").toarray().tolist() == [[2, 0], [0, 1]]
    ids = np.load(tmp_path / "ubl.npz")
    assert (ids["sources"].tolist(), ids["targets"].tolist()) == (["ann", "7"], ["Leeds", "York"])


def test_counts_too_large_to_be_exact_are_refused():
    everyone = [(f"u{user}", f"b{shop}") for user in range(40) for shop in range(40)]
    with pytest.raises(RequestError, match="too many walks"):
        connect(network_of({RATED: everyone})).path("UB" * 6 + "U")


def test_paths_come_with_gain_and_size():
    table = connect(network_of(TINY)).paths("user", 2).set_index("path")
    assert len(table) == 6
    assert table.loc["User-Business-Location", "gain"] == pytest.approx(0.9710, abs=1e-4)
    assert table.loc["User-Business-Location", "pairs"] == 4
