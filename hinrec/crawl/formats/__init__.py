"""Reading a table file of any kind as batches of text cells."""

from collections.abc import Iterator, Sequence

from hinrec.crawl.formats import delimited
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format


def read(file: File, format: Format, wanted: Sequence[str] = ()) -> Iterator[Batch]:
    """At least one batch. The `wanted` columns help to find the separator and the header."""
    return delimited.read(file, format, wanted)
