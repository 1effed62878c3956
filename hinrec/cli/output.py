"""Results go to `--out`, or to standard output: a table in a terminal, CSV in a pipe."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

lazy import pandas as pd
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

lazy from hinrec import export, progress

MOST_ROWS_IN_A_TABLE = 500


def emit(frames: pd.DataFrame | Iterable[pd.DataFrame], out: Path | None = None) -> None:
    """Deliver a command's result: one frame, or a stream of one or more."""
    if out:
        export.write(frames, out)
        progress.note(f"Wrote {out}.")
        return
    rest = iter([frames] if isinstance(frames, pd.DataFrame) else frames)
    if not sys.stdout.isatty():
        sys.stdout.flush()
        export.write_csv(rest, sys.stdout.buffer)
        return
    for frame in rest:
        for start in range(0, max(len(frame), 1), MOST_ROWS_IN_A_TABLE):
            show(frame.iloc[start : start + MOST_ROWS_IN_A_TABLE])


def show(frame: pd.DataFrame, title: str | None = None) -> None:
    """Print a table for people on standard output, in a pipe too."""
    table = Table(title=title and Text(printable(title)), title_justify="left", box=box.SIMPLE_HEAD)
    for name, column in frame.items():
        numeric = pd.api.types.is_numeric_dtype(column)
        table.add_column(_cell(name), justify="right" if numeric else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*map(_cell, row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def printable(text: str) -> str:
    """Text with no control character that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def _cell(value: object) -> Text:
    if pd.api.types.is_float(value):
        return Text("" if pd.isna(value) else f"{value:.4f}")
    return Text("" if value is None else printable(str(value)))
