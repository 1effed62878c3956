import os
import stat
import subprocess
from dataclasses import replace

import pytest

from hinrec.errors import GraphError
from hinrec.graph.server import LocalServer


def test_it_listens_on_one_loopback_port(server):
    listening = [each.laddr for each in server.process().net_connections() if not each.raddr]
    assert [f"bolt://{ip.removeprefix('::ffff:')}:{port}" for ip, port in listening] == [
        server.address
    ]


def test_it_reports_no_usage(connection):
    switches = ".*(usage_report|telemetry|fleet_manager|fleet_discovery)([.]enabled)?"
    found = connection.read("SHOW SETTINGS YIELD name, value WHERE name =~ $re", re=switches)
    assert len(found) >= 3
    assert {value for _, value in found} == {"false"}


def test_only_the_user_can_learn_the_password(server):
    if os.name == "posix":
        assert stat.S_IMODE(server.password_file.stat().st_mode) == 0o600
    logs = [path.read_text() for path in server.folder.rglob("*.log")]
    shown = [*server.process().cmdline(), *server.process().environ().values(), *logs]
    assert len(server.password) >= 32
    assert not any(server.password in text for text in shown)


def test_git_ignores_the_folder(server, tmp_path):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path], check=True)
    status = ["git", "--git-dir", tmp_path, "--work-tree", server.home, "status", "--porcelain"]
    assert subprocess.check_output(status) == b""


def test_a_running_server_is_not_started_again(server):
    before = server.process()
    assert not type(server)(server.home).start()
    assert server.process() == before


def test_a_copied_folder_does_not_claim_the_running_server(server, tmp_path):
    copy = LocalServer(tmp_path)
    copy.folder.mkdir()
    for name in ("neo4j.conf", "console.log"):
        (copy.folder / name).write_bytes((server.folder / name).read_bytes())
    assert not copy.stop()
    assert server.process()


def test_a_failed_start_gives_its_cause(server, tmp_path, monkeypatch):
    broken = replace(LocalServer.release, main_class="NoSuchServer")
    monkeypatch.setattr(LocalServer, "release", broken)
    with pytest.raises(GraphError, match=r"did not start: .*NoSuchServer.*console\.log"):
        LocalServer(tmp_path).start()
