from contextlib import contextmanager
from itertools import groupby

import pandas as pd
import pytest

from hinrec.api.graph import connect
from hinrec.errors import GraphError, RequestError
from hinrec.graph.store.writing import writeback
from hinrec.graph.store.writing.loading import load
from hinrec.graph.store.writing.writeback import write_back
from tests import networks
from tests.databases import dataset_of


def top(*targets, source="ann"):
    ranks = range(1, len(targets) + 1)
    scores = [1 / rank for rank in ranks]
    return pd.DataFrame({"source": source, "target": targets, "score": scores, "rank": ranks})


def written(connection, model):
    rows = connection.read(
        "MATCH ()-[r:HINREC_RECOMMENDS {model: $model}]->(b) RETURN b.id, r.score ORDER BY r.rank",
        model=model,
    )
    return list(map(tuple, rows))


def current(connection, model):
    rows = connection.read(
        "MATCH (m:HinrecLists {model: $model}) "
        "MATCH ()-[r:HINREC_RECOMMENDS {model: m.model, version: m.version}]->(b) "
        "RETURN b.id, r.score ORDER BY r.rank",
        model=model,
    )
    return list(map(tuple, rows))


@pytest.fixture
def write(connection):
    load(connection, dataset_of(networks.TINY))
    return lambda model, lists: write_back(connection, model, "User", "Business", lists)


def test_a_model_replaces_its_own_edges_only(connection, write):
    write("other", top("7"))
    assert [write("best", top("b3", "b4", "7")) for _ in range(2)] == [3, 3]
    assert len(written(connection, "best")) == 3
    write("best", top("b4", "b3"))
    assert written(connection, "best") == [("b4", 1), ("b3", 0.5)]
    assert write("best", top()) == 0
    assert (written(connection, "best"), written(connection, "other")) == ([], [("7", 1)])


def test_they_are_never_read_into_a_network(neo4j_env, write):
    write("best", top("b3", "b4"))
    with connect() as graph:
        read = networks.contents(graph.network())
    assert read == networks.contents(networks.network_of(networks.TINY))


@pytest.mark.parametrize(("at_once", "view"), [(3, written), (1, current)])
def test_readers_see_the_old_lists_or_the_new(connection, write, monkeypatch, at_once, view):
    write("best", top("b3", "7"))
    seen, transaction = [], connection.transaction

    @contextmanager
    def watched(write=False, **options):
        with transaction(write, **options) as opened:
            yield opened
        if write:
            seen.append([target for target, _ in view(connection, "best")])

    monkeypatch.setattr(writeback, "EDGES_AT_ONCE", at_once)
    monkeypatch.setattr(connection, "transaction", watched)
    write("best", top("b4", "b2", "b1"))
    assert [each for each, _ in groupby(seen)] == [["b3", "7"], ["b4", "b2", "b1"]]
    assert len(written(connection, "best")) == 3


def test_a_query_that_could_read_them_cannot_be_a_path(neo4j_env):
    load(neo4j_env, dataset_of(networks.TINY))
    query = "MATCH (u:User)-{}->(b:Business) RETURN u AS source, b AS target"
    lists = pd.DataFrame({"source": ["ann", "~node9"], "target": "b3", "score": 1.0, "rank": 1})
    assert write_back(neo4j_env, "model", "User", "Business", lists) == 1
    with connect() as graph:
        assert len(graph.path(query.format("[:RATED]"))) == 5
        with pytest.raises(RequestError, match="plain type"):
            graph.path(query.format(""))


def test_an_unknown_id_keeps_the_old_lists(connection, write, monkeypatch):
    monkeypatch.setattr(writeback, "EDGES_AT_ONCE", 1)
    write("best", top("b3"))
    with pytest.raises(GraphError, match="Business whose id is 'gone'"):
        write("best", top("b4", "gone"))
    assert written(connection, "best") == current(connection, "best") == [("b3", 1)]


def test_a_graph_with_other_id_properties(connection):
    connection.write("CREATE (:Person {`user id`: 42}), (:Film {title: 'Up', id: 1})")
    write_back(connection, "best", "Person", "Film", top("Up", source="42"), "user id", "title")
    assert written(connection, "best") == [(1, 1)]
