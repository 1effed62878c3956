"""Parquet files and pandas frames. A row's line is its number, from 1."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetFile

from hinrec.crawl.cells import MAX_EXACT
from hinrec.crawl.formats.batch import ROWS, Batch, normalise_name
from hinrec.crawl.formats.opening import MAX_LINE, File, too_long
from hinrec.crawl.formats.values import text
from hinrec.crawl.manifest import Format
from hinrec.errors import CrawlError


@dataclass(frozen=True)
class Frame:
    """A pandas frame in the place of a file."""

    name: str
    rows: pd.DataFrame = field(compare=False)


def read_frame(frame: Frame) -> Iterator[Batch]:
    """A named index is a column too."""
    levels = [name for name in frame.rows.index.names if name and name not in frame.rows]
    rows = frame.rows.reset_index(levels) if levels else frame.rows
    for start in range(0, max(len(rows), 1), ROWS):
        part = rows.iloc[start : start + ROWS]
        columns = [(str(name), column) for name, column in part.items()]
        yield _batch(frame.name, start, len(part), list(_flattened(columns)))


def read_parquet(file: File, format: Format, wanted: Sequence[str]) -> Iterator[Batch]:
    with file.open() as stream:
        try:
            facts = ParquetFile(stream).metadata
            groups = map(facts.row_group, range(facts.num_row_groups))
            file.check_unpacked_size(sum(group.total_byte_size for group in groups))
            names = facts.schema.to_arrow_schema().names
            flat = [column.path for column in facts.schema if column.path in names]
            parquet = ParquetFile(stream, read_dictionary=flat, buffer_size=1 << 20)
            start = 0
            for part in parquet.iter_batches(ROWS // 5):
                _check_sizes(file, part, start, wanted)
                columns = zip(part.schema.names, part.columns, strict=True)
                yield _batch(file.name, start, len(part), list(_flattened(list(columns))))
                start += len(part)
        except (pa.ArrowException, UnicodeError) as error:
            raise CrawlError(f"{file.name} cannot be read as Parquet: {error}") from None
        if not start:
            yield _batch(file.name, 0, 0, [(name, pa.nulls(0)) for name in names])


type Column = pd.Series | pa.Array


def _batch(file: str, start: int, size: int, columns: list[tuple[str, Column]]) -> Batch:
    def cells(position: int) -> pa.Array:
        try:
            return _text(columns[position][1])
        except (pa.ArrowException, UnicodeError) as error:
            raise CrawlError(f"{file}: {columns[position][0]} cannot be read: {error}") from None

    def typed(position: int) -> bool:
        column = columns[position][1]
        if isinstance(column, pd.Series):
            return "float" in pd.api.types.infer_dtype(column)
        return pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)

    def lists(position: int) -> pa.Array | None:
        column = columns[position][1]
        with suppress(pa.ArrowException):
            array = pa.array(column) if isinstance(column, pd.Series) else column
            return array.cast(pa.list_(pa.float32()), safe=False)
        return None

    lines = np.arange(start + 1, start + size + 1)
    return Batch(file, lines, [name for name, _ in columns], cells, typed=typed, lists=lists)


def _flattened(columns: list[tuple[str, Column]]) -> Iterator[tuple[str, Column]]:
    """Each column, and after a nested one its fields as `outer.inner`."""
    for name, column in columns:
        yield name, column
        if isinstance(column, pa.StructArray):
            fields = zip(column.type, column.flatten(), strict=True)
            yield from _flattened([(f"{name}.{inner.name}", cells) for inner, cells in fields])


def _text(column: Column) -> pa.Array:
    if isinstance(column, pd.Series):
        if column.dtype == object:
            return pa.array(map(text, column), pa.string())
        column = pa.chunked_array([pa.array(column)]).combine_chunks()
    if pa.types.is_dictionary(column.type):
        return _text(column.dictionary).take(column.indices)
    if pa.types.is_nested(column.type):
        return pa.array(map(text, column.to_pylist(maps_as_pydicts="lossy")), pa.string())
    if not pa.types.is_floating(column.type):
        return column.cast(pa.string())
    column = pc.if_else(pc.is_nan(column), pa.scalar(None, column.type), column)
    whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), float(MAX_EXACT)))
    return pc.if_else(whole, column.cast(pa.int64(), False).cast("string"), column.cast("string"))


def _check_sizes(file: File, part: pa.RecordBatch, start: int, wanted: Sequence[str]) -> None:
    """Parquet stores a repeated text once, so a small file can unpack to a huge table."""
    for name, column in zip(part.schema.names, part.columns, strict=True):
        used = not wanted or normalise_name(name) in map(normalise_name, wanted)
        if used and pa.types.is_dictionary(column.type) and column.null_count < len(column):
            sizes = pc.binary_length(column.dictionary).take(column.indices).fill_null(0).to_numpy()
            if sizes.max() > MAX_LINE:
                raise too_long(file.name, start + 1 + int(sizes.argmax()))
            file.check_unpacked_size(int(sizes.sum()))
