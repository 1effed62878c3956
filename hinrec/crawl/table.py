"""A single table file, such as a list of pairs, read as a crawl's files are."""

import re
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hinrec.crawl import cells, formats
from hinrec.crawl.formats.batch import Batch, no_column
from hinrec.crawl.formats.opening import contents
from hinrec.crawl.manifest import Format
from hinrec.crawl.numbers import Numbers
from hinrec.errors import CrawlError


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] = (),
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> pd.DataFrame:
    """The file's cells as text, with the line of each row as the index. Any bad row is an error.

    The frame has the `columns`, in which no cell may be blank, and those of the `optional` ones
    that the file has, all matched in any letter case. Of these, the `numbers` are floats. With
    no names it has every column.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise CrawlError(f"There is no file {path}.")
    files = contents(path, Path())
    if len(files) != 1:
        raise CrawlError(f"{path} holds {len(files)} files, not one.")
    parser = cache(lambda name, decimal: Numbers(decimal) if name in numbers else None)
    frames = []
    for batch in formats.read(files[0], Format(), [*columns, *optional]):
        for line, reason, _ in batch.faults:
            raise CrawlError(f"{batch.file}, line {line}: {reason}.")
        names = [*columns, *(name for name in optional if name in batch)]
        table = [_column(batch, n, parser(n, batch.decimal(n)), n in columns) for n in names]
        if not (columns or optional):
            places = [n for n, name in enumerate(batch.names) if name or n]  # less pandas' index
            names, table = [batch.names[n] for n in places], [batch.at(n) for n in places]
        frame = pa.table(table, names=names).to_pandas()
        frames.append(frame.set_axis(pd.Index(batch.lines, name="line")))
    whole = pd.concat(frames)
    for place, (name, column) in enumerate(whole.items()):
        if name not in numbers and column.dropna().str.contains(cells.POINT_ZERO).all():
            whole.isetitem(place, column.str[:-2])
    return whole.rename(columns=lambda name: re.sub(r"^(\d+)\.0$", r"\1", name))  # if no header


def _column(batch: Batch, name: str, numbers: Numbers | None, required: bool) -> pa.Array:
    if required and len(batch) and name not in batch:
        raise CrawlError(no_column(batch.file, name, batch.names))
    text = batch[name]
    try:
        values, faults = numbers(text) if numbers else cells.ids(text) if required else (text, {})
    except cells.Ambiguous as doubt:
        faults = {text.index(doubt.cell).as_py(): f"{doubt.cause}. Write it like 1234.5 or 1234"}
    for row, cause in faults.items():
        cell = text[row].as_py()[:60]
        raise CrawlError(f"{batch.file}, line {batch.lines[row]}: {name} {cell!r} {cause}.")
    if required and values.null_count:
        row = values.is_null().index(True).as_py()
        raise CrawlError(f"{batch.file}, line {batch.lines[row]}: {name} is blank.")
    return values
