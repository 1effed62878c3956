"""A store that Neo4j 5.26 wrote, as hinrec 0.3.0 left it, opens whole."""

import shutil
from dataclasses import replace

import pytest

import hinrec
from hinrec.errors import GraphError
from hinrec.graph.server import LocalServer
from hinrec.graph.server.local import VERSION_FILE
from hinrec.graph.store.connection import Connection
from tests.databases import contents
from tests.servers import Neo4j5

CONSTRAINTS = "SHOW CONSTRAINTS YIELD name RETURN name ORDER BY name"


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def state(server):
    with Connection.open(server) as connection:
        return contents(connection), connection.read(CONSTRAINTS)


def test_an_upgrade_loses_nothing_whether_it_fails_or_succeeds(server, tmp_path, monkeypatch):
    old, new = Neo4j5(tmp_path / "home"), LocalServer(tmp_path / "home")
    try:
        with Connection.open(old) as connection, hinrec.connect(connection.driver) as graph:
            graph.load(hinrec.write_sample(tmp_path / "sample"))
        before, password = state(old), old.password
        (old.data / VERSION_FILE).unlink()
        old_process = old.process()

        with monkeypatch.context() as patch:
            patch.setattr(LocalServer, "release", replace(new.release, main_class="NoSuchServer"))
            with pytest.raises(GraphError, match=r"upgrade failed.*unchanged.*NoSuchServer"):
                new.start()
        assert not old_process.is_running()
        assert new.store_version() == "5.26.30"
        original = files(old.data)

        half_copied = new.home / "staging/neo4j/data"  # as a kill would leave it
        shutil.copytree(old.data, half_copied, ignore=shutil.ignore_patterns("*relationship*"))
        assert state(new) == before
        assert new.password == password
        assert new.release.main_class in new.process().cmdline()
        (backup,) = new.folder.glob("backup-*")
        assert files(backup) == original
        assert not (new.home / "staging").exists()
    finally:
        if process := new.process():
            process.kill()


def test_an_upgrade_that_was_killed_between_its_two_renames_is_finished(tmp_path, monkeypatch):
    upgraded = tmp_path / "staging/neo4j/data"
    (upgraded / "databases/system").mkdir(parents=True)
    (upgraded / VERSION_FILE).write_text(LocalServer.release.version)
    (tmp_path / "neo4j/backup-1").mkdir(parents=True)
    monkeypatch.setattr(LocalServer, "release", replace(LocalServer.release, main_class="Stop"))
    with pytest.raises(GraphError, match="did not start"):
        LocalServer(tmp_path).start()
    assert (tmp_path / "neo4j/data/databases/system").exists()
