import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from hinrec import link, load_model
from hinrec.api.graph import connect
from hinrec.errors import NotFoundError, RequestError
from hinrec.graph.accounts import LINK
from hinrec.graph.schema import Relation
from hinrec.model.base import Model
from tests.graphs import assert_same_network, by_both_engines, counts, loaded
from tests.networks import RATED, TINY, contents, network_of

MANIFEST = """
site = "{site}"
[[edges]]
file = "rated.csv"
type = "RATED"
from = {{ label = "User", column = "user" }}
to = {{ label = "Item", column = "item" }}
"""


@pytest.fixture
def sites(tmp_path):
    for site, rows in {"films": "42,a\nann,b\n", "food": "42,c\n"}.items():
        (tmp_path / site).mkdir()
        (tmp_path / site / "crawl.toml").write_text(MANIFEST.format(site=site))
        (tmp_path / site / "rated.csv").write_text(f"user,item\n{rows}")
    return tmp_path


def test_a_folder_is_read_without_the_driver(sites):
    script = "import hinrec, sys; hinrec.connect('films').path('UI'); print('neo4j' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=sites).strip() == b"False"


def test_a_bare_id_works_where_it_is_clear(connection, sites):
    graph = connect(connection.driver)
    assert graph.load(sites)["site"].tolist() == ["films"] * 3 + ["food"] * 3
    assert by_both_engines(graph, "User-Item", "ann") == {("films:ann", "films:b"): 1}
    assert by_both_engines(graph, "User-Item", "food:42") == {("food:42", "food:c"): 1}
    with pytest.raises(NotFoundError, match="'42'"):
        graph.path("User-Item", "42")
    assert_same_network(graph.network(), connect(sites).network())


def test_models_see_one_person_where_paths_see_accounts(connection):
    same = Relation("User", LINK, "User", undirected=True)
    graph = loaded(connection, TINY)
    connection.write(f"MATCH (a:User {{id: '7'}}), (b {{id: '007'}}) CREATE (a)-[:{LINK}]->(b)")
    assert len(graph.nodes("user")) == 5
    assert same in graph.schema().relations
    assert counts(graph.path("UB", "7")) == {("7", "b4"): 1}
    assert {("007", "b3"), ("007", "b4")} <= contents(graph.network())[RATED].keys()


def test_least_counts_narrow_what_models_see():
    graph = connect(network_of(TINY), least={"User-Business": 2})
    assert graph.network().nodes["User"].ids.tolist() == ["ann"]
    assert graph.schema().labels["User"] == 5


def test_recommendations_go_back_and_are_never_read(connection):
    graph = loaded(connection, TINY)
    before = graph.network()
    ends = {"sources": before.nodes["User"], "targets": before.nodes["Business"]}
    lists = pd.DataFrame({"source": ["ann"], "target": ["b3"], "score": [0.5], "rank": [1]})
    assert graph.write_back(Mock(Model, **ends), "first", lists) == 1
    assert_same_network(graph.network(), before)
    assert graph.schema().to_frame().equals(before.schema.to_frame())


def test_lists_asked_for_by_a_bare_id_go_back_to_the_full_one(connection):
    graph, end = connect(connection.driver), {"label": "User", "column": "a"}
    edges = {"file": pd.DataFrame({"a": ["ann"], "b": ["bob"]}), "type": "FOLLOWS"}
    graph.load({"name": "fm", "edges": [edges | {"from": end, "to": end | {"column": "b"}}]}, "fm")
    users = graph.network().nodes["User"]
    lists = pd.DataFrame({"source": ["bob"], "target": ["fm:ann"], "score": [0.5], "rank": [1]})
    graph.write_back(Mock(Model, sources=users, targets=users), "first", lists)
    written = graph.cypher("MATCH (u)-[:HINREC_RECOMMENDS]->() RETURN u.id AS id")
    assert written["id"].tolist() == ["fm:bob"]


def test_a_models_events_and_lists_reach_the_graph(connection):
    fixtures = Path(__file__).parents[1] / "fixtures" / "v1"
    graph, model = connect(connection.driver), load_model(fixtures / "hybrid.model")
    graph.load(fixtures / "crawl")
    (stored,) = graph.record(model, [{"source": "zoe", "target": "m1", "rating": 4}])
    assert (stored["type"], stored["changed"]) == ("RATED", True)
    assert counts(graph.path("User-Movie", "zoe")) == {("zoe", "m1"): 1}
    everyone = graph.write_back(model, "best")
    graph.write_back(model, "best", model.recommend("u1", 1), sources=["u2"])
    left = graph.cypher("MATCH ()-[r:HINREC_RECOMMENDS]->() RETURN count(r) AS n")["n"][0]
    assert left == everyone - len(model.recommend(["u1", "u2"])) + 1


@pytest.mark.parametrize(
    ("argument", "call"),
    [
        ("The graph", lambda _: connect(42)),
        ("least", lambda graph: connect(graph, least={"User-Business": "2"})),
        ("only", lambda graph: connect(graph, only=3)),
        ("id_property", lambda graph: connect(graph, id_property=["id"])),
        ("label", lambda graph: graph.nodes(None)),
        ("path", lambda graph: graph.path(["UB"])),
        ("query", lambda graph: graph.cypher(None)),
        ("crawl", lambda graph: graph.load(7)),
        ("model", lambda graph: graph.write_back("best.model", "best")),
        (
            "lists",
            lambda graph: graph.write_back(
                Mock(Model, sources=graph.nodes("User"), targets=graph.nodes("User")),
                "best",
                pd.DataFrame({"a": [1]}),
            ),
        ),
        ("known", lambda graph: link(graph, [("a", "b")])),
    ],
)
def test_a_bad_argument_is_named(connection, argument, call):
    with pytest.raises(RequestError, match=f"^`?{argument}"):
        call(loaded(connection, TINY))


def test_closing_a_borrowed_graph_leaves_its_owner_open(neo4j_env):
    with connect() as graph:
        connect(graph).close()
        assert graph.cypher("RETURN 1 AS one")["one"].tolist() == [1]


def test_what_needs_neo4j_says_so():
    network = network_of(TINY)
    graph = connect(network)
    for use in (
        lambda: graph.cypher("RETURN 1"),
        lambda: graph.path("UB", engine="cypher"),
        lambda: graph.resolve(["MATCH (a)--(b) RETURN a AS source, b AS target"]),
        lambda: connect(network, id_property="name"),
    ):
        with pytest.raises(RequestError, match="Neo4j"):
            use()
