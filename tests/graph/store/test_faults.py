"""Loads that are cut short for real, on a server of their own, through the command line."""

import subprocess
import sys
import time

import psutil
import pytest

from hinrec.errors import GraphError
from hinrec.graph.server import LocalServer, local
from hinrec.graph.store import ledger
from hinrec.graph.store.connection import Connection
from tests.databases import contents, empty

EDGES = 3000
IN_SMALL_BATCHES = (
    "from hinrec.graph.store.writing import batches; batches.BATCH_ROWS = 10; "
    "from hinrec.cli.main import main; main()"
)
MANIFEST = """
[[edges]]
file = "ratings.csv"
type = "RATED"
from = { label = "User", column = "user" }
to = { label = "Business", column = "business" }
rating = "stars"
"""


class Project:
    """A folder with a crawl and a local server."""

    def __init__(self, folder):
        self.folder, self.server = folder, LocalServer(folder / ".hinrec")
        (folder / "crawl.toml").write_text(MANIFEST)
        rows = "".join(f"u{i % 101},b{i % 53},{i % 5}\n" for i in range(EDGES))
        (folder / "ratings.csv").write_text("user,business,stars\n" + rows)

    def start(self, *arguments, program=("-m", "hinrec")):
        command = [sys.executable, *program, *arguments]
        return subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *arguments):
        return finished(self.start(*arguments))

    def load_halfway(self):
        """A load into an empty graph, paused once some edges are in."""
        with Connection.open(self.server) as connection:
            empty(connection)
            client = self.start("load", ".", program=("-c", IN_SMALL_BATCHES))
            while not connection.read("MATCH ()-[r]->() RETURN count(r)")[0][0]:
                assert client.poll() is None
                time.sleep(0.02)
        psutil.Process(client.pid).suspend()
        return client

    def assert_known_and_mended(self):
        with Connection.open(self.server) as connection:
            assert 0 < connection.read("MATCH ()-[r]->() RETURN count(r)")[0][0] < EDGES
            with pytest.raises(GraphError, match=r"unfinished.*hinrec load"):
                ledger.require_finished(connection)
            self.run("load", ".")
            assert contents(connection) == self.clean


def finished(client, status=0):
    output = client.communicate(timeout=600)[0]
    assert client.returncode == status, output
    assert "Traceback" not in output
    return output


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    try:
        project.first_words = list(map(finished, [project.start("load", ".") for _ in range(2)]))
        with Connection.open(project.server) as connection:
            project.clean = contents(connection)
        yield project
    finally:
        project.server.stop()


def test_two_commands_at_once_start_one_server_and_load_once(project):
    words = "".join(project.first_words)
    assert words.count("Starting the local Neo4j") == words.count("nothing changed") == 1
    assert set(project.clean.values()) == {1}
    assert len(project.clean) == 101 + 53 + EDGES + 1


def test_status_tells_how_to_connect_without_the_password(project):
    status = project.run("db", "status")
    assert project.server.address in status
    assert str(project.server.password_file) in status
    assert project.server.password not in status + "".join(project.first_words)


def test_a_killed_client(project):
    client = project.load_halfway()
    client.kill()
    client.communicate()
    project.assert_known_and_mended()


def test_a_killed_server(project):
    client = project.load_halfway()
    project.server.process().kill()
    psutil.Process(client.pid).resume()
    assert "Check that it is running" in finished(client, 1).splitlines()[-1]
    assert "not running" in project.run("db", "status")
    project.assert_known_and_mended()


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs a limit on file sizes")
@pytest.mark.slow
def test_a_full_disk(project, monkeypatch):
    client = project.load_halfway()
    project.server.process().rlimit(psutil.RLIMIT_FSIZE, (1, 1))
    psutil.Process(client.pid).resume()
    assert "disk" in finished(client, 1).splitlines()[-1]
    monkeypatch.setattr(local, "SECONDS_TO_STOP", 0.5)
    assert project.server.stop()
    project.assert_known_and_mended()


def test_stopping(project):
    assert "has stopped" in project.run("db", "stop")
    assert project.server.process() is None
