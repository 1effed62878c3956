import datetime

import pytest

from hinrec.api.graph import connect
from hinrec.errors import GraphError, RequestError
from tests.databases import contents
from tests.graphs import loaded
from tests.networks import TINY


def test_a_query_is_a_table_of_plain_values(connection):
    table = loaded(connection, TINY).cypher(
        """MATCH p = (u:User {id: $id})-[r:RATED]->() UNWIND [9007199254740993, null] AS big
        RETURN u, r, p, big, date('2020-01-02') AS day, [u.id] AS ids;""",
        {"id": "007"},
    )
    assert table.loc[0].to_dict() == {
        "u": {"id": "007"},
        "r": {"rating": 3},
        "p": [{"id": "007"}, "RATED", {"id": "b3"}],
        "big": 9007199254740993,
        "day": datetime.date(2020, 1, 2),
        "ids": ["007"],
    }


def test_a_query_only_reads_unless_asked(connection):
    graph = loaded(connection, TINY)
    before = contents(connection)
    for query in (
        "MATCH (n) DETACH DELETE n",
        "profile CREATE (:User)",
        "CALL () { CREATE () } IN TRANSACTIONS",
        "CREATE INDEX FOR (u:User) ON u.age",
        "CALL db.createLabel('New')",
        "CALL db.clearQueryCaches()",
        "RETURN COLLECT { LOAD /* */ CSV FROM 'file:///rows.csv' AS row RETURN row }",
    ):
        with pytest.raises(RequestError, match="--write"):
            graph.cypher(query)
    assert contents(connection) == before
    assert graph.cypher("RETURN 'LOAD CSV' AS words")["words"][0] == "LOAD CSV"
    assert "neo4j" in graph.cypher("SHOW DATABASES")["name"].tolist()
    graph.cypher("CALL () { CREATE (:User {id: 'zoe'}) } IN TRANSACTIONS", write=True)
    assert graph.schema().labels["User"] == 6


def test_a_bad_query_gets_one_line(connection):
    graph = connect(connection.driver)
    with pytest.raises(GraphError, match="Invalid input"):
        graph.cypher("MATCH (n RETURN n")
    with pytest.raises(GraphError, match="Expected parameter"):
        graph.cypher("RETURN $absent")
    with pytest.raises(RequestError, match="empty"):
        graph.cypher(" ")
    with pytest.raises(RequestError, match="parameters"):
        graph.cypher("RETURN $n", {"n": 2**70})
