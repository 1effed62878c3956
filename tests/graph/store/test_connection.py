import socket

import neo4j
import pytest

from hinrec.errors import GraphError
from hinrec.graph.store.connection import Connection


def refusal(*where, **how):
    with pytest.raises(GraphError) as failure:
        Connection.open(*where, **how)
    assert "\n" not in str(failure.value)
    return str(failure.value)


def test_the_environment_names_the_server(neo4j_env, server, tmp_path):
    with Connection.open(home=tmp_path / "unused") as connection:
        assert connection.address == server.address
    assert not (tmp_path / "unused").exists()


def test_the_callers_driver_stays_open(server):
    with neo4j.GraphDatabase.driver(server.address, auth=("neo4j", server.password)) as driver:
        with Connection.open(driver) as connection:
            assert connection.read("RETURN $query", query=1)[0][0] == 1
        assert driver.execute_query("RETURN 2").records[0][0] == 2


def test_a_wrong_password_is_named_but_not_shown(server):
    message = refusal(server.address, password="wrong-hunter2")
    assert "NEO4J_PASSWORD" in message
    assert "hunter2" not in message


def test_a_password_in_the_address_is_refused_and_not_shown(server):
    assert "hunter2" not in refusal(server.address.replace("//", "//neo4j:hunter2@"))


def test_an_unreachable_server():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"bolt://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"Cannot reach Neo4j at {address}" in refusal(address)


@pytest.mark.parametrize(
    "address", ["crawls/yelp", "ftp://", "bolt://[", "bolt://:port", "bolt://a..b"]
)
def test_what_is_no_address(address):
    assert "bolt://" in refusal(address)


def test_an_unknown_database(server):
    assert "nowhere" in refusal(server.address, password=server.password, database="nowhere")


def test_reading_cannot_write(connection):
    with pytest.raises(GraphError, match="read access mode"):
        connection.read("CREATE ()")


def test_a_transaction_that_fails_leaves_nothing(connection):
    with pytest.raises(GraphError, match="by zero"), connection.transaction(write=True) as opened:
        opened.run("CREATE ()")
        opened.run("RETURN 1 / 0").consume()
    assert connection.read("MATCH (n) RETURN n") == []
