import pandas as pd
import pytest

from hinrec.api.graph import connect
from hinrec.errors import GraphError, RequestError
from hinrec.graph.store.writing import writeback
from hinrec.graph.store.writing.loading import load
from hinrec.graph.store.writing.writeback import End, write_back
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
    return lambda model, lists, *more: write_back(
        connection, model, End("User"), End("Business"), lists, *more
    )


def test_a_model_replaces_its_own_edges_only(connection, write):
    write("other", top("7"))
    assert [write("best", top("b3", "b4", "7")) for _ in range(2)] == [3, 3]
    assert len(written(connection, "best")) == 3
    write("best", top("b4", "b3"))
    assert written(connection, "best") == [("b4", 1), ("b3", 0.5)]
    assert write("best", top(), ["ann"]) == 0
    assert (written(connection, "best"), written(connection, "other")) == ([], [("7", 1)])


def test_they_are_never_read_into_a_network(neo4j_env, write):
    write("best", top("b3", "b4"))
    with connect() as graph:
        read = networks.contents(graph.network())
    assert read == networks.contents(networks.network_of(networks.TINY))


def test_writing_some_sources_lists_leaves_the_others(connection, write):
    write("best", pd.concat([top("b3"), top("b1", "b2", source="7")]))
    write("best", top("b4"))
    assert sorted(current(connection, "best")) == [("b1", 1), ("b2", 0.5), ("b4", 1)]


def test_an_interruption_leaves_each_source_one_whole_list(connection, write, monkeypatch):
    write("best", pd.concat([top("b3", "b4"), top("b3", "b4", source="7")]))
    replace = writeback._replace

    def interrupted(*arguments):
        counts = replace(*arguments)
        if "7" in arguments[4]:
            raise KeyboardInterrupt
        return counts

    monkeypatch.setattr(writeback, "EDGES_AT_ONCE", 1)
    monkeypatch.setattr(writeback, "_replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write("best", pd.concat([top("b1", "b2"), top("b1", "b2", source="7")]))
    query = "MATCH (u)-[:HINREC_RECOMMENDS]->(b) RETURN u.id + b.id AS pair ORDER BY pair"
    assert [pair for (pair,) in connection.read(query)] == ["7b3", "7b4", "annb1", "annb2"]


def test_a_query_that_could_read_them_cannot_be_a_path(neo4j_env):
    load(neo4j_env, dataset_of(networks.TINY))
    query = "MATCH (u:User)-{}->(b:Business) RETURN u AS source, b AS target"
    lists = pd.DataFrame({"source": ["ann", "~node9"], "target": "b3", "score": 1.0, "rank": 1})
    assert write_back(neo4j_env, "model", End("User"), End("Business"), lists) == 1
    with connect() as graph:
        assert len(graph.path(query.format("[:RATED]"))) == 5
        with pytest.raises(RequestError, match="plain type"):
            graph.path(query.format(""))


def test_a_deleted_item_is_skipped_and_counted(connection, write, caplog):
    with caplog.at_level("INFO", logger="hinrec"):
        assert write("best", top("gone", "b4")) == 1
    assert current(connection, "best") == [("b4", 0.5)]
    assert "Skipped 1 " in caplog.text
    with pytest.raises(GraphError, match="no User whose id is 'stranger'"):
        write("best", top("b4", source="stranger"))


def test_a_graph_with_other_id_properties(connection):
    connection.write("CREATE (:Person {`user id`: 42}), (:Film {title: 'Up', id: 1})")
    write_back(
        connection, "best", End("Person", "user id"), End("Film", "title"), top("Up", source="42")
    )
    assert written(connection, "best") == [(1, 1)]
