from hypothesis import given
from hypothesis import strategies as st

from hinrec.graph.metapath import Metapath
from hinrec.graph.schema import Hop, Relation, Schema
from hinrec.model.explanation import Node, Walk
from hinrec.web.layout import MAX_WALKS, draw_schema, draw_walks
from tests.networks import FOLLOWS
from tests.web.walker import FORMULA, MARKUP, ODD_IDS, town


def test_search_ignores_case_and_accents_and_puts_the_best_match_first(client):
    def found(**question):
        return [node["id"] for node in client.get("/search", params=question).json()]

    assert found(q="EMERY") == ["ann"]
    assert found(q="ann") == ["ann", "cy"]
    assert found(q="cafe", label="category") == ["Café"]
    assert found(q=".*") == []
    assert found(n=2) == ["ann", "bob"]


def test_history_is_best_first_and_comes_in_pages(client):
    first = {"target": "b01", "target_name": FORMULA, "rating": 5, "time": 20}
    assert client.get("/history?source=ann&n=1").json() == {"total": 2, "history": [first]}
    assert client.get("/history?source=ann&offset=1").json()["history"][0]["target"] == "b00"


def test_nodes_are_described_by_properties_and_neighbours(client):
    b02, b03 = client.get("/nodes?id=b02&id=b03").json()
    assert [each["name"] for each in b02["neighbours"]] == [MARKUP, "York"]
    assert (b02["properties"], b03["properties"]) == ({}, {"price": 12})


def test_schema_counts_labels_and_relations(client):
    schema = client.get("/schema").json()
    assert {each["label"]: each["count"] for each in schema["labels"]}["Business"] == 101
    friends = next(each for each in schema["relations"] if each["type"] == "FRIEND")
    assert (friends["count"], friends["undirected"]) == (2, True)
    assert len(schema["drawing"]["edges"]) == len(schema["relations"]) == 4


@given(st.integers(1, 6), st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_any_schema_is_drawn_with_its_labels_apart(size, pairs):
    relations = {Relation(str(a % size), "R", str(b % size)): 1 for a, b in pairs}
    drawing = draw_schema(Schema({str(label): 1 for label in range(size)}, relations))
    assert len({(spot.x, spot.y) for spot in drawing.nodes}) == size
    assert all(0 <= spot.x <= 1 and 0 <= spot.y <= 1 for spot in drawing.nodes)


@given(st.lists(st.lists(st.sampled_from("abcde"), min_size=2, max_size=5), max_size=MAX_WALKS))
def test_any_walks_are_drawn_whole_with_nothing_on_top_of_a_node(trails):
    walks = [
        Walk(Metapath((Hop(FOLLOWS),) * (len(ids) - 1)), tuple(Node("User", i, i) for i in ids))
        for ids in trails
    ]
    drawing = draw_walks(walks)
    names = [spot.name for spot in drawing.nodes]
    steps = {(ids[i], ids[i + 1]) for ids in trails for i in range(len(ids) - 1)}
    assert {(names[line.source], names[line.target]) for line in drawing.edges} == steps
    points = {(spot.x, spot.y) for spot in drawing.nodes}
    assert len(points) == len(names)
    assert not points & {point for line in drawing.edges for point in line.via}


def test_a_notebook_shows_an_explanation_with_names_as_text():
    html = town().explain("ann", "b02")._repr_html_()
    assert "+2.000" in html
    assert "MATCH" in html
    assert "&lt;img" in html
    assert "<img" not in html


def test_a_target_has_its_history_and_an_audience_that_lacks_it(client):
    history = client.get("/target-history?target=b00").json()["history"]
    assert [(each["source"], each["rating"]) for each in history] == [("ann", 4), ("bob", 3)]
    audience = client.get("/audience?target=b02&n=100").json()
    scores = town().predict([(each["source"], "b02") for each in audience])["prediction"]
    assert [each["score"] for each in audience] == sorted(scores, reverse=True)
    assert audience[0]["source"] == "ann"
    assert {each["source"] for each in audience} == {"ann", "cy", *ODD_IDS}
