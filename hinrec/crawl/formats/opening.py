"""Finding a crawl's files, decompressing them, and reading their text within the size limits."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import chain, pairwise
from pathlib import Path, PurePosixPath
from typing import IO, Any

import webencodings

from hinrec.errors import CrawlError

MAX_LINE = 4_000_000
"""In characters. It holds for a row of several lines and for a JSON record too."""
MAX_RATIO = 200
"""A compressed file may unpack to this many times its size. Real tables stay far below."""
SIZE_ALLOWANCE = 64 << 20
"""Or to this many bytes, which the members of an archive or the files of a pattern share."""
BLOCK = 1 << 20
UNMEASURED_BYTES = 4 << 20
"""Before more than this is parsed, a compressed file is measured, which takes far less time."""

DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_NO_TABLE = re.compile(r"^(readme|licen[cs]e)|\.(toml|md|pdf|html?|py|pl|sh|ipynb|png|jpe?g|log)$")
_DAMAGE = (
    *(OSError, EOFError, NotImplementedError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
)


@dataclass(frozen=True)
class File:
    """A file on disk, or one member of a zip archive."""

    path: Path
    name: str
    """As messages give it: relative to the crawl folder, and `data.zip/users.csv` for a member."""
    member: str | None = None
    allowance: int = field(default=SIZE_ALLOWANCE, compare=False)
    """Its share of `SIZE_ALLOWANCE`."""

    @property
    def decompressor(self) -> Callable[..., Any] | None:
        return DECOMPRESSORS.get(PurePosixPath(self.name).suffix.lower())

    @property
    def plain_name(self) -> PurePosixPath:
        """The name in lower case, without a suffix such as `.gz`."""
        name = PurePosixPath(self.name.lower())
        return name.with_suffix("") if self.decompressor else name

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
        with _reporting_damage(self.name), ExitStack() as stack:
            if self.member is None:
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            else:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                if archive.getinfo(self.member).flag_bits & 1:
                    raise CrawlError(f"{self.name} is encrypted. Unpack it first.")
                stream = stack.enter_context(archive.open(self.member))
            yield stack.enter_context(self.decompressor(stream)) if self.decompressor else stream

    def check_unpacked_size(self, unpacked: int) -> None:
        if unpacked > self.allowance and unpacked > MAX_RATIO * self.size:
            raise CrawlError(
                f"{self.name} unpacks to more than the limit of {MAX_RATIO} times its size. "
                "If you trust it, unpack it yourself, or save it as CSV."
            )

    def blocks(self, encoding: str) -> Iterator[str]:
        """The text in pieces, with every kind of line end as a line feed.

        With the default encoding, a byte-order mark selects UTF-8 or UTF-16.
        """
        decoder: Any = (
            webencodings.IncrementalDecoder(encoding, "surrogateescape")
            if encoding == "utf-8"
            else codecs.getincrementaldecoder(encoding)("surrogateescape")
        )
        decoder, line = io.IncrementalNewlineDecoder(decoder, translate=True), 1
        for chunk in chain(self.chunks(), [b""]):
            try:
                block = decoder.decode(chunk, final=not chunk)
            except UnicodeError:
                raise self._undecodable(line, encoding) from None
            self._check_decoded(block, line, encoding)
            if block := block.replace("\N{BYTE ORDER MARK}", ""):
                yield block
            line += block.count("\n")

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes in pieces, within the limit on their size."""
        size = 0
        with self.open() as stream:
            while chunk := stream.read(BLOCK):
                if self.decompressor and size <= UNMEASURED_BYTES < size + len(chunk):
                    self._measure()
                size += len(chunk)
                self.check_unpacked_size(size)
                yield chunk

    def _measure(self) -> None:
        with self.open() as stream:
            while stream.read(BLOCK):
                self.check_unpacked_size(stream.tell())

    def line_blocks(self, encoding: str) -> Iterator[list[str]]:
        """The lines, without their ends, many at a time."""
        rest, line = "", 1
        for block, following in pairwise(chain(self.blocks(encoding), [None])):
            lines = f"{rest}{block}".split("\n")
            if len(lines[0]) > MAX_LINE:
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
            "or another."
        )


def too_long(file: str, line: int) -> CrawlError:
    return CrawlError(
        f"{file}, line {line}: the row is longer than the limit of {MAX_LINE:,} characters."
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
    return _sharing_allowance(
        [f for f in files if not inner or inner == f.member or fnmatchcase(f.member or "", inner)]
    )


def listing(path: Path) -> list[File]:
    """The files in a folder or a zip archive that may be tables."""
    paths = sorted(path.iterdir()) if path.is_dir() else [path]
    folder = path if path.is_dir() else path.parent
    shown = [each for each in paths if each.is_file() and not _hidden(each.name)]
    files = [file for each in shown for file in contents(each, folder)]
    return _sharing_allowance([f for f in files if not _NO_TABLE.search(f.plain_name.name)])


def contents(path: Path, folder: Path) -> list[File]:
    """The file itself, or the members of a zip archive."""
    name = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
    if path.suffix.lower() != ".zip":
        return [File(path, name)]
    with _reporting_damage(name), zipfile.ZipFile(path) as archive:
        entries = [each for each in archive.infolist() if not each.is_dir()]
    File(path, name).check_unpacked_size(sum(each.file_size for each in entries))
    members = sorted({each.filename for each in entries if not _hidden(each.filename)})
    return [File(path, f"{name}/{each}", each, SIZE_ALLOWANCE // len(members)) for each in members]


def _sharing_allowance(files: list[File]) -> list[File]:
    share = SIZE_ALLOWANCE // max(1, sum(bool(file.decompressor) for file in files))
    return [replace(file, allowance=min(file.allowance, share)) for file in files]


def _hidden(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise CrawlError(f"{name} cannot be read: {cause}.") from None
