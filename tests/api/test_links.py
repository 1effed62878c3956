import logging

import pandas as pd
import pytest

import hinrec
from hinrec.errors import NotFoundError


def site(label, names):
    ratings = pd.DataFrame({"user": list(names), "name": list(names.values())})
    return {
        "nodes": [{"file": ratings, "label": "User", "id": "user", "name": "name"}],
        "edges": [
            {
                "file": ratings.assign(item="1", stars=4),
                "type": "RATED",
                "from": {"label": "User", "column": "user"},
                "to": {"label": label, "column": "item"},
                "rating": "stars",
            }
        ],
    }


@pytest.fixture
def graph(neo4j_env):
    with hinrec.connect() as graph:
        graph.load(site("Movie", {"42": "kite", "1": "pennystar88"}), site="films")
        graph.load(site("Restaurant", {"42": "kite", "2": "PennyStar88"}), site="food")
        yield graph


def people(graph):
    return graph.network().nodes["User"].ids.tolist()


def test_equal_ids_are_two_people_until_linked_and_then_one(graph, caplog):
    with caplog.at_level(logging.INFO, "hinrec"):
        assert hinrec.link(graph, names=False).empty
    assert "do not overlap" in caplog.text
    assert people(graph) == ["films:1", "films:42", "food:2", "food:42"]

    known = pd.DataFrame({"films": ["42"], "food": ["42"]})
    assert len(hinrec.link(graph, known, dry_run=True)) == 2
    assert hinrec.links(graph).empty
    found = hinrec.link(graph, known)[["evidence", "stored"]]
    assert found.to_numpy().tolist() == [["known", True], ["name", False]]
    assert hinrec.links(graph)["evidence"].tolist() == ["known"]
    assert hinrec.link(graph, known, names=True)["stored"].tolist() == [True]
    assert hinrec.links(graph)["evidence"].tolist() == ["name", "known"]
    network = graph.network()
    assert people(graph) == ["films:1", "films:42"]
    assert [edges.matrix.sum(axis=1).tolist() for edges in network.edges.values()] == [[1, 1]] * 2


def test_an_undone_link_is_not_guessed_again(graph):
    hinrec.link(graph, names=True)
    assert hinrec.unlink(graph, "food:2")["detail"].tolist() == ["pennystar88 (24 bits)"]
    assert hinrec.link(graph).empty
    assert len(people(graph)) == 4
    with pytest.raises(NotFoundError):
        hinrec.unlink(graph, evidence="name")
    hinrec.link(graph, pd.DataFrame({"source": ["films:1"], "target": ["food:2"]}))
    assert len(people(graph)) == 3
