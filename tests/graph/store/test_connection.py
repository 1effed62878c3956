import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import neo4j
import pytest

from hinrec.api.graph import connect
from hinrec.errors import GraphError, RequestError
from hinrec.graph.store.connection import Connection
from tests.graphs import loaded
from tests.networks import TINY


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


def test_an_http_address_is_answered_with_the_bolt_address():
    assert "bolt://127.0.0.1:7687" in refusal("http://127.0.0.1:7474/browser/")
    assert "neo4j+s://[::1]:7687" in refusal("https://[::1]:7473")


def test_bolt_on_an_http_port():
    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            self.request.recv(100)
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.handle_request).start()
        assert "answers HTTP" in refusal(f"bolt://127.0.0.1:{http.server_port}")


def test_a_misuse_of_the_driver_is_not_called_unreachable(connection):
    with pytest.raises(GraphError, match="ResultConsumedError"), connection.transaction() as opened:
        result = opened.run("RETURN 1")
        result.consume()
        result.single()


def test_a_deadlock_is_retried(connection):
    connection.write("CREATE (:Count {id: 0, n: 0}), (:Count {id: 1, n: 0})")
    both_hold_one, attempts = threading.Barrier(2, timeout=60), []

    def count(first):
        def work(transaction):
            attempts.append(first)
            for id in (first, 1 - first):
                transaction.run("MATCH (c:Count {id: $id}) SET c.n = c.n + 1", id=id).consume()
                if id == first and attempts.count(first) == 1:
                    both_hold_one.wait()

        connection.execute(work, write=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count, [0, 1]))
    assert len(attempts) > 2
    assert connection.read("MATCH (c:Count) RETURN collect(c.n)")[0][0] == [2, 2]


def test_a_lost_connection_is_retried_and_writes_once(connection):
    attempts = []

    def work(transaction):
        transaction.run("CREATE (:Once)").consume()
        attempts.append(1)
        if len(attempts) == 1:  # as the driver reports a leader that has gone
            raise neo4j.exceptions.SessionExpired("Failed to read from defunct connection")

    connection.execute(work, write=True)
    assert len(attempts) == 2
    assert connection.read("MATCH (n:Once) RETURN count(n)")[0][0] == 1


def test_a_users_query_may_begin_with_options_and_comments(connection, server):
    graph = loaded(connection, TINY)
    query = (
        "MATCH (u:User)-[:RATED]->(b:Business) WHERE u.id <> '; // x' "
        "RETURN u AS source, b AS target"
    )
    version = 5 if server.release.version.startswith("5.") else 25
    plain = graph.path(query)
    assert len(plain)
    for start in (f"CYPHER {version} ", "// mine\ncypher 5 runtime=slotted /* a\nb */ PROFILE "):
        assert graph.path(f"{start}{query}; // the end").equals(plain)
        with pytest.raises(RequestError, match="--write"):
            graph.cypher(f"{start}MATCH (n) DETACH DELETE n")
    assert len(connect(connection.driver).cypher(f"// mine\nCYPHER {version} SHOW DATABASES"))
