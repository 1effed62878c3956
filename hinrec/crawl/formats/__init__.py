"""Reading a table file of any kind as batches of text cells."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing

from hinrec.crawl.formats import columnar, delimited, records, sheets
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.columnar import Frame
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format
from hinrec.errors import CrawlError

READERS = {
    ".json": records.read,
    ".jsonl": records.read,
    ".ndjson": records.read,
    ".parquet": columnar.read_parquet,
    ".xlsx": sheets.read,
    ".xlsm": sheets.read,
}
"""By suffix. Any other file is text with a separator."""
MAX_TYPES = 1000
UNSUPPORTED = (
    ".xls",
    ".ods",
    ".numbers",
    ".pkl",
    ".pickle",
    ".mat",
    ".npy",
    ".npz",
    ".7z",
    ".rar",
    ".tar",
    ".tgz",
)


def read(file: File | Frame, format: Format, wanted: Sequence[str] = ()) -> Generator[Batch]:
    """At least one batch. The `wanted` columns help to find the separator, header and sheet."""
    if isinstance(file, Frame):
        yield from columnar.read_frame(file)
        return
    if (suffix := file.plain_name.suffix) in (*UNSUPPORTED, ".zip"):
        raise CrawlError(f"{file.name}: {suffix} is not read here. Unpack it, or save it as CSV.")
    yield from READERS.get(suffix, delimited.read)(file, format, wanted)


def is_delimited(file: File) -> bool:
    return file.plain_name.suffix not in (*READERS, *UNSUPPORTED, ".zip")


def peek(file: File | Frame, format: Format, wanted: Sequence[str] = ()) -> Batch:
    """The first rows."""
    with closing(read(file, format, wanted)) as batches:
        return next(batches)


def data_files(header: File, files: Sequence[File]) -> list[File]:
    """The files that a header file belongs to: `movies-part1.csv` for `movies-header.csv`."""
    stem = header.plain_name.with_suffix("")
    if "header" not in stem.name and header.plain_name.suffix != ".header":
        return []
    name = without_part_number(stem.name)
    return [
        file
        for file in files
        if "header" not in file.plain_name.name
        and file.plain_name.parent == stem.parent
        and without_part_number(file.plain_name.stem) == name
    ]


def without_part_number(stem: str) -> str:
    """`movies` for `movies-part001`, `movies_2` and `movies_header`."""
    return re.sub(r"(?i)[-_. ]?headers?[-_. ]?|[-_. ]?(part)?[-_. ]?\d+$", "", stem)


def check_types(file: str, column: str, count: int) -> None:
    if count > MAX_TYPES:
        raise CrawlError(f"{file}: {column} has more than the limit of {MAX_TYPES:,} types.")
