"""Finding a crawl's files, unpacking them, and reading their text within the limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain, pairwise
from pathlib import Path, PurePosixPath
from typing import IO, Any

from hinrec.errors import CrawlError

LONGEST_LINE = 4_000_000
"""In characters. It holds for a row of several lines and for a JSON record too."""
MOST_GROWTH = 200
"""A packed file may unpack to this many times its size, or else to `ANY_UNPACKED` bytes."""
ANY_UNPACKED = 64 << 20
BLOCK = 1 << 20

UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NO_TABLE = re.compile(r"^(readme|licen[cs]e)|\.(toml|md|pdf|html?|py|pl|sh|ipynb|png|jpe?g|log)$")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class File:
    """A file on disk, or one member of a zip archive."""

    path: Path
    name: str
    """As messages give it: relative to the crawl folder, and `data.zip/users.csv` for a member."""
    member: str | None = None

    @property
    def plain_name(self) -> PurePosixPath:
        """The name in lower case, without a suffix such as `.gz`."""
        name = PurePosixPath(self.name.lower())
        return name.with_suffix("") if name.suffix in UNPACKERS else name

    @property
    def size(self) -> int:
        """The bytes that it takes on disk."""
        if self.member is None:
            return self.path.stat().st_size
        with zipfile.ZipFile(self.path) as archive:
            return archive.getinfo(self.member).compress_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        with _intact(self.name), ExitStack() as stack:
            if self.member is None:
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            else:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                if archive.getinfo(self.member).flag_bits & 1:
                    raise CrawlError(f"{self.name} is encrypted. Unpack it first.")
                stream = stack.enter_context(archive.open(self.member))
            unpack = UNPACKERS.get(PurePosixPath(self.name).suffix.lower())
            yield stack.enter_context(unpack(stream)) if unpack else stream

    def check_growth(self, unpacked: int) -> None:
        if unpacked > ANY_UNPACKED and unpacked > MOST_GROWTH * self.size:
            raise CrawlError(
                f"{self.name} unpacks to more than the limit of {MOST_GROWTH} times its size. "
                "If it is sound, unpack it yourself, or save it as CSV."
            )

    def blocks(self, encoding: str) -> Iterator[str]:
        """The text in pieces, with every kind of line end as a line feed."""
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
            line, size = 1, 0
            try:
                while block := text.read(BLOCK):
                    size += len(block)
                    self.check_growth(size)
                    self._check_decoded(block, line, encoding)
                    yield block.replace("\N{BYTE ORDER MARK}", "")
                    line += block.count("\n")
            except UnicodeError:
                raise self._undecodable(line, encoding) from None

    def line_blocks(self, encoding: str) -> Iterator[list[str]]:
        """The lines, without their ends, many at a time."""
        rest, line = "", 1
        for block, following in pairwise(chain(self.blocks(encoding), [None])):
            lines = f"{rest}{block}".split("\n")
            if len(lines[0]) > LONGEST_LINE:
                raise too_long(self.name, line)
            rest = lines.pop() if following is not None or not lines[-1] else ""
            line += len(lines)
            if lines:
                yield lines

    def _check_decoded(self, block: str, line: int, encoding: str) -> None:
        try:
            block.encode()
        except UnicodeEncodeError as error:
            raise self._undecodable(line + block.count("\n", 0, error.start), encoding) from None
        if "\0" in block:
            line += block.count("\n", 0, block.index("\0"))
            raise CrawlError(
                f"{self.name}, line {line}: text cannot hold a NUL character. Take it out, or if "
                'the file is UTF-16, say so in the manifest: encoding = "utf-16-le"'
            )

    def _undecodable(self, line: int, encoding: str) -> CrawlError:
        return CrawlError(
            f"{self.name}, line {line}: this is not {encoding} text. Save the file as UTF-8, or "
            'name its encoding in the manifest: encoding = "gbk" (Chinese), "cp1252" (Western) '
            'or "utf-16".'
        )


def too_long(file: str, line: int) -> CrawlError:
    return CrawlError(
        f"{file}, line {line}: the row is longer than the limit of {LONGEST_LINE:,} characters."
    )


def find(folder: Path, pattern: str) -> list[File]:
    """The files that a manifest's `file` names, in the order of their names."""
    parts = PurePosixPath(pattern.replace("\\", "/")).parts
    cut = next((n for n, part in enumerate(parts, 1) if part.lower().endswith(".zip")), len(parts))
    outer, inner = Path(*parts[:cut]), "/".join(parts[cut:])
    if (folder / outer).is_file():
        paths = [folder / outer]
    else:
        root = folder / outer.anchor
        try:
            paths = sorted(root.glob(str(outer.relative_to(outer.anchor))))
        except ValueError, IndexError:
            return []
        paths = [path for path in paths if path.is_file() and not _hidden(path.name)]
    files = [file for path in paths for file in contents(path, folder)]
    return [
        file
        for file in files
        if not inner or inner == file.member or fnmatchcase(file.member or "", inner)
    ]


def listing(path: Path) -> list[File]:
    """The files in a folder or a zip archive that may be tables."""
    paths = sorted(path.iterdir()) if path.is_dir() else [path]
    folder = path if path.is_dir() else path.parent
    shown = [each for each in paths if each.is_file() and not _hidden(each.name)]
    files = [file for each in shown for file in contents(each, folder)]
    return [file for file in files if not _NO_TABLE.search(file.plain_name.name)]


def contents(path: Path, folder: Path) -> list[File]:
    """The file itself, or the members of a zip archive."""
    name = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
    if path.suffix.lower() != ".zip":
        return [File(path, name)]
    with _intact(name), zipfile.ZipFile(path) as archive:
        members = sorted({each.filename for each in archive.infolist() if not each.is_dir()})
    return [File(path, f"{name}/{each}", each) for each in members if not _hidden(each)]


def _hidden(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)


@contextmanager
def _intact(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise CrawlError(f"{name} cannot be read: {cause}.") from None
