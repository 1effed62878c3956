"""Writing tables as CSV, JSON or Parquet, a frame at a time."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
lazy from pyarrow.parquet import ParquetWriter

from hinrec.errors import RequestError
from hinrec.files import replacing

ID_COLUMNS = ("source", "target", "id")

FORMULA = r"'*[=+\-@\t\r]"
"""The start of a formula. Leading apostrophes count too, so that escaping can be undone."""
_HARMLESS_ID = r"[-+@][\w.\-]*"


def write(frames: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """Write one frame, or a stream of them, in the format that the extension names."""
    writer = writer_for(path)
    with replacing(path) as file:
        writer([frames] if isinstance(frames, pd.DataFrame) else frames, file)


def writer_for(path: Path) -> Callable[[Iterable[pd.DataFrame], BinaryIO], None]:
    writers = {".csv": write_csv, ".json": _write_json, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise RequestError(f"Cannot tell what to write to {path}. End it in {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def write_csv(frames: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front.

    Ids such as `-b1_xQ` stay as they are: they can call nothing, and other programs join on them.
    `read_table` takes the apostrophe off again.
    """
    for number, frame in enumerate(frames):
        safe = pd.DataFrame(
            {place: _escaped(column) for place, (_, column) in enumerate(frame.items())}
        )
        header = _escaped(pd.Series(frame.columns, dtype="str")).tolist() if number == 0 else False
        safe.to_csv(file, index=False, header=header, lineterminator="\n")


def _escaped(column: pd.Series) -> pd.Series:
    if not (column.dtype == object or pd.api.types.is_string_dtype(column)):
        return column
    text = column.astype("str")
    risky = text.str.match(FORMULA) & ~text.str.fullmatch(r"[-+]?\d+(\.\d+)?")
    if column.name in ID_COLUMNS:
        risky &= ~text.str.fullmatch(_HARMLESS_ID)
    return text.mask(risky, "'" + text) if risky.any() else text


def _write_json(frames: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    file.write(b"[")
    for number, frame in enumerate(frame for frame in frames if len(frame)):
        records = frame.to_json(
            orient="records",
            force_ascii=False,
            double_precision=15,
            date_format="iso",
            default_handler=str,
        )
        file.write(("," * bool(number) + records[1:-1]).encode())
    file.write(b"]\n")


def _write_parquet(frames: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables, pa.table({}))
    with ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
