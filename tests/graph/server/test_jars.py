import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hinrec.graph.server import DownloadError, jars

BYTES = b"not really a jar" * 1000
JAR = jars.Jar(hashlib.sha256(BYTES).hexdigest(), len(BYTES), "org.example:thing:1.0")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The one file of a Maven mirror that the user's settings.xml names, with a password."""
    file = tmp_path / "mirror/org/example/thing/1.0/thing-1.0.jar"
    file.parent.mkdir(parents=True)
    file.write_bytes(BYTES)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        (tmp_path / ".m2").mkdir()
        (tmp_path / ".m2/settings.xml").write_text(
            '<settings xmlns="urn:maven"><mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf>'
            f"<url>http://me:hunter2@127.0.0.1:{http.server_port}/</url></mirror></mirrors></settings>"
        )
        for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME"):
            monkeypatch.setenv(name, str(tmp_path))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield file
        http.shutdown()


def test_every_jar_is_pinned_once(tmp_path):
    pinned = jars.CURRENT.jars()
    assert len({jar.path(tmp_path) for jar in pinned}) == len(pinned)
    assert {len(jar.sha256) for jar in pinned} == {64}
    assert f"org.neo4j:neo4j:{jars.CURRENT.version}" in {jar.coordinates for jar in pinned}


def test_jars_come_from_the_users_mirror_once(mirror, tmp_path):
    with ThreadPoolExecutor() as pool:
        fetched = list(pool.map(lambda _: jars.fetch([JAR], tmp_path / "cache"), range(3)))
    mirror.unlink()
    assert fetched == [jars.fetch([JAR], tmp_path / "cache")] * 3
    assert fetched[0][0].read_bytes() == BYTES


def test_a_half_finished_download_is_done_again(mirror, tmp_path):
    draft = tmp_path / "cache/partial/org/example/thing/1.0/thing-1.0.jar"
    draft.parent.mkdir(parents=True)
    draft.write_bytes(BYTES[:100])
    JAR.path(tmp_path / "cache").write_bytes(BYTES[:200])
    assert jars.fetch([JAR], tmp_path / "cache")[0].read_bytes() == BYTES


def test_a_jar_with_another_checksum_is_never_kept(mirror, tmp_path):
    mirror.write_bytes(BYTES[::-1])
    with pytest.raises(DownloadError, match=r"thing:1\.0 does not have its pinned checksum"):
        jars.fetch([JAR], tmp_path / "cache")
    assert not list((tmp_path / "cache").rglob("*.jar"))


def test_a_failed_download_says_why_without_the_mirrors_password(mirror, tmp_path):
    mirror.unlink()
    with pytest.raises(DownloadError, match="not found") as failure:
        jars.fetch([JAR], tmp_path / "cache")
    assert "hunter2" not in str(failure.value)
