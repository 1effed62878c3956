"""Reading a table file of any kind as batches of text cells."""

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
MOST_KINDS = 1000
FOREIGN = (".xls", ".ods", ".numbers", ".pkl", ".pickle", ".mat", ".7z", ".rar", ".tar", ".tgz")


def read(file: File | Frame, format: Format, wanted: Sequence[str] = ()) -> Generator[Batch]:
    """At least one batch. The `wanted` columns help to find the separator, header and sheet."""
    if isinstance(file, Frame):
        yield from columnar.read_frame(file)
        return
    if (suffix := file.plain_name.suffix) in (*FOREIGN, ".zip"):
        raise CrawlError(f"{file.name}: {suffix} is not read here. Unpack it, or save it as CSV.")
    yield from READERS.get(suffix, delimited.read)(file, format, wanted)


def peek(file: File, format: Format, wanted: Sequence[str] = ()) -> Batch:
    """The first rows."""
    with closing(read(file, format, wanted)) as batches:
        return next(batches)


def distinct(file: File, format: Format, column: str) -> list[str]:
    """The values of a column that names kinds of rows. A blank is the empty text."""
    values: set[str] = set()
    for batch in read(file, format):
        values.update(batch[column].fill_null("").unique().to_pylist())
        if len(values) > MOST_KINDS:
            raise CrawlError(f"{file.name}: {column} has more than {MOST_KINDS:,} kinds of value.")
    return sorted(values)
