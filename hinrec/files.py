"""Where hinrec's files go, and writing one so that readers never see a part of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from hinrec.errors import RequestError


def cache_root() -> Path:
    """The user's own folder for what hinrec can fetch or work out again."""
    return Path(os.environ.get("HINREC_CACHE") or user_cache_path("hinrec"))


def file_version(path: Path) -> str:
    """A short text that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return sha256(repr(stamp).encode()).hexdigest()[:12]


def check_writable(path: Path) -> None:
    """Raise now what `replacing` would raise after a long piece of work."""
    folder = next(each for each in path.absolute().parents if each.exists())
    if path.is_dir():
        raise RequestError(f"{path} is a folder. Name a file to write.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise RequestError(f"Cannot write {path}: {folder} is not a folder that you may write in.")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` if the block ends well.

    It is never more open to others than the file that it replaces.
    """
    check_writable(path)
    path = path.resolve()
    mode &= path.stat().st_mode if path.exists() else mode
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
