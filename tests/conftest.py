import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from hinrec.graph.server import DownloadError
from hinrec.graph.store.connection import Connection
from tests.databases import empty
from tests.servers import SERVERS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_server_of_the_user():
    """Tests empty the graph that they use, so they must never see the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # quicker for short lives
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real Neo4j for the run, of the kind that HINREC_TEST_NEO4J names.

    One in the folder HINREC_TEST_HOME is reused and left running.
    """
    kind = os.environ.get("HINREC_TEST_NEO4J", "for-tests")
    kept = os.environ.get("HINREC_TEST_HOME")
    server = SERVERS[kind](Path(kept or tmp_path_factory.mktemp("server")) / kind)
    try:
        server.start()
        yield server
    except DownloadError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
    finally:
        if not kept:
            server.stop()


@pytest.fixture
def connection(server):
    """A connection to the test server, emptied."""
    with FileLock(server.home / "test.lock"), Connection.open(server) as connection:
        empty(connection)
        yield connection


@pytest.fixture
def neo4j_env(connection, server, monkeypatch):
    """The same, with NEO4J_URI and its password set for commands and child processes."""
    monkeypatch.setenv("NEO4J_URI", server.address)
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    return connection
