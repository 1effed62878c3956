"""Reading a single table file, such as a list of pairs, with the readers that crawls use."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hinrec import export
from hinrec.crawl import cells, formats, naming
from hinrec.crawl.formats.batch import Batch, no_column, normalise_name
from hinrec.crawl.formats.opening import contents
from hinrec.crawl.manifest import Format
from hinrec.crawl.numbers import Numbers
from hinrec.errors import CrawlError

_ROLES = {"source": "user", "target": "item"}
"""The role, in `naming`, of the usual names for a pair's two columns."""


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] = (),
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
    labels: Sequence[str] = (),
) -> pd.DataFrame:
    """The file's cells as text, with the line of each row as the index. Any bad row is an error.

    The frame has the `columns`, in which no cell may be blank, and those of the `optional` ones
    that the file has. They are found by `match_columns`, which takes the `labels`. The `numbers`
    among them are floats. If no column is named, the frame has them all.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise CrawlError(f"There is no file {path}.")
    files = contents(path, Path())
    if len(files) != 1:
        raise CrawlError(f"{path} holds {len(files)} files, not one.")
    parser = cache(lambda name, decimal: Numbers(decimal) if name in numbers else None)
    wanted, frames = [*columns, *optional], []
    for batch in formats.read(files[0], Format(), [*wanted, *labels]):
        for line, reason, _ in batch.faults:
            raise CrawlError(f"{batch.file}, line {line}: {reason}.")
        if wanted:
            found = {name: name for name in columns} | match_columns(batch.names, wanted, labels)
            names = list(found)
            table = [
                _column(batch, own, parser(name, batch.decimal(own)), name in columns)
                for name, own in found.items()
            ]
        else:  # every column but the unnamed index that pandas saves
            positions = [n for n, name in enumerate(batch.names) if name or n]
            names, table = [batch.names[n] for n in positions], [batch.at(n) for n in positions]
        if formats.is_delimited(files[0]):
            table = [_unescaped(column) for column in table]
        frame = pa.table(table, names=names).to_pandas()
        frames.append(frame.set_axis(pd.Index(batch.lines, name="line")))
    whole = pd.concat(frames)
    for position, (name, column) in enumerate(whole.items()):
        if name not in numbers and column.dropna().str.contains(cells.POINT_ZERO).all():
            whole.isetitem(position, column.str[:-2])
    return whole.rename(columns=lambda name: re.sub(r"^(\d+)\.0$", r"\1", name))  # if no header


def match_columns(
    header: Iterable[str], wanted: Sequence[str], labels: Sequence[str] = ()
) -> dict[str, str]:
    """For each of the `wanted` columns that a table has, its name in the table's `header`.

    A column is found by its own name, in any letter case. Failing that, `source` and `target` are
    found by their two `labels` (`movie` or `movie_id` for `Movie`), and then any column by a usual
    name for it: `user_id` for `source`, `item_id` for `target`, `stars` for `rating`.
    """
    label_of = dict(zip(_ROLES, map(naming.label, labels), strict=False))
    tests = (
        lambda name, own: normalise_name(own) == normalise_name(name),
        lambda name, own: naming.label(own) == label_of.get(name),
        lambda name, own: naming.role(own) == _ROLES.get(name, name),
    )
    unmatched, found = list(header), {}
    for test in tests:
        for name in wanted:
            matches = [own for own in unmatched if name not in found and test(name, own)]
            if matches:
                found[name] = min(matches, key=lambda own: (own != name, not naming.is_id(own)))
                unmatched.remove(found[name])
    return {name: found[name] for name in wanted if name in found}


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


def _unescaped(column: pa.Array) -> pa.Array:
    """Remove the apostrophe that `export.write_csv` puts before text that looks like a formula."""
    if not pa.types.is_string(column.type):
        return column
    return pc.replace_substring_regex(column, f"^'({export.FORMULA})", r"\1")
