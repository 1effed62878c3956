"""Networks read from Neo4j, kept on disk for as long as the graph is provably unchanged."""

import hashlib
import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from hinrec.errors import ModelFileError
from hinrec.files import cache_root
from hinrec.graph.network import Network
from hinrec.graph.store.stamp import Stamp
from hinrec.model import file

FORMAT = 3
MAX_FILES = 8
"""Enough for the graphs and subsets of a working day."""


class DiskCache:
    """A file's name says which state of which graph it holds. The cache may always be deleted.

    It holds every property of every node, so its folder is open to its owner alone.
    """

    def __init__(self) -> None:
        self.folder = cache_root() / "networks"

    def get(self, stamp: Stamp, request: str) -> Network | None:
        path = self._path(stamp, request)
        with suppress(ModelFileError, OSError):
            network = file.load(path)
            path.touch()
            return network
        return None

    def put(self, stamp: Stamp, request: str, network: Network) -> None:
        """Keep the network, and drop earlier states of its graph and the files longest unused."""
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            files = sorted(self.folder.glob("*-*-*.zip"), key=lambda path: -path.stat().st_mtime)
            for place, path in enumerate(files, start=1):
                database, state, _ = path.name.split("-", 2)
                stale = database == _digest(stamp.database) and state != _digest(stamp.state)
                if stale or place >= MAX_FILES:
                    path.unlink()
            file.save(network, self._path(stamp, request))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, stamp: Stamp, request: str) -> Path:
        parts = stamp.database, stamp.state, f"{FORMAT} {version('hinrec')} {request}"
        return self.folder / f"{'-'.join(map(_digest, parts))}.zip"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
