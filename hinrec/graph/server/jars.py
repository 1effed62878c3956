"""The server's jars: fetched by Maven coordinates, checked against `jars.lock`, cached per user."""

import hashlib
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import truststore
from filelock import FileLock
lazy from jgo.config import GlobalSettings
lazy from jgo.maven import MavenContext

from hinrec import progress
from hinrec.errors import GraphError
from hinrec.files import cache_root

DOWNLOADS_AT_ONCE = 8


class DownloadError(GraphError):
    """The server cannot be downloaded. Crawl folders can still be read without it."""


@dataclass(frozen=True)
class Jar:
    sha256: str
    size: int
    coordinates: str
    """`group:artifact:version`, then `:classifier` if it has one."""

    def path(self, folder: Path) -> Path:
        return folder / f"{self.coordinates.replace(':', '_')}.jar"

    def is_in(self, folder: Path) -> bool:
        return self.path(folder).is_file() and self.path(folder).stat().st_size == self.size


@dataclass(frozen=True)
class Release:
    """One version of Neo4j Community, and the file that pins its jars."""

    version: str
    main_class: str
    lock_file: Path

    def jars(self) -> list[Jar]:
        lines = [line.split() for line in self.lock_file.read_text().splitlines() if line[0] != "#"]
        return [Jar(sha256, int(size), coordinates) for sha256, size, coordinates in lines]

    def class_path(self) -> str:
        """Java's class path for this release. The first call on a machine downloads the jars."""
        folder = (cache_root() / f"neo4j-{self.version}").resolve()
        return os.pathsep.join(map(str, fetch(self.jars(), folder)))


CURRENT = Release(
    "2026.10.2", "org.neo4j.server.Neo4jCommunity", Path(__file__).with_name("jars.lock")
)


def fetch(jars: list[Jar], folder: Path) -> list[Path]:
    """Download the jars that `folder` lacks, verify their checksums, and return all paths."""
    if not all(jar.is_in(folder) for jar in jars):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "download.lock"):
            _download([jar for jar in jars if not jar.is_in(folder)], folder)
    return [jar.path(folder) for jar in jars]


def _download(jars: list[Jar], folder: Path) -> None:
    if not jars:
        return
    size = sum(jar.size for jar in jars)
    progress.note(f"Downloading Neo4j Community ({size / 1e6:.0f} MB), once.")
    scratch = folder / "partial"
    shutil.rmtree(scratch, ignore_errors=True)
    pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
    truststore.inject_into_ssl()  # the system's certificates, which a proxy may need
    try:
        maven = _maven(scratch)
        with progress.task("Downloading Neo4j", size) as advance:
            for done in pool.map(lambda jar: _download_one(maven, jar, folder), jars):
                advance(done)
    except (OSError, RuntimeError, ElementTree.ParseError) as error:
        cause = re.sub(r"//[^/\s]*@", "//", " ".join(str(error).split()))  # no mirror's password
        raise DownloadError(
            f"Cannot download Neo4j: {cause}. Check the network, the proxy and your Maven mirror, "
            "or point --graph at a crawl folder or a running server."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        truststore.extract_from_ssl()
        shutil.rmtree(scratch, ignore_errors=True)


def _download_one(maven: MavenContext, jar: Jar, folder: Path) -> int:
    group, name, version, *classifier = jar.coordinates.split(":")
    draft = maven.project(group, name).at_version(version).artifact(*classifier).resolve()
    with draft.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != jar.sha256:
            raise RuntimeError(f"{jar.coordinates} does not have its pinned checksum")
    draft.replace(jar.path(folder))
    return jar.size


def _maven(scratch: Path) -> MavenContext:
    """A Maven client for the user's mirrors, or else for Maven Central."""
    mirrors = GlobalSettings.load().repositories or _maven_mirrors()
    return MavenContext(repo_cache=scratch, remote_repos=mirrors or None, timeout=30)


def _maven_mirrors() -> dict[str, str]:
    """The mirrors of Maven Central in the user's `settings.xml`."""
    settings = Path.home() / ".m2" / "settings.xml"
    mirrors = ElementTree.parse(settings).findall(".//{*}mirror") if settings.exists() else []
    return {
        mirror.findtext("{*}id", ""): mirror.findtext("{*}url", "").strip().rstrip("/")
        for mirror in mirrors
        if (covered := set(re.split(r"[,\s]+", mirror.findtext("{*}mirrorOf", ""))))
        & {"*", "central", "external:*"}
        and "!central" not in covered
    }
