"""Rows of cells, from a text file or a sheet: finding the header, and the rows that fit it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl.formats.batch import MAX_COLUMNS, Batch, normalise_name, trim
from hinrec.errors import CrawlError
from hinrec.progress import note

HEAD = 50
"""The header is among this many rows."""
ROW = pa.list_(pa.string())

type Grid = tuple[np.ndarray, pa.ListArray]
"""The line numbers and the cells of some rows."""


def batches(
    file: str,
    grids: Iterable[Grid],
    columns: list[str] | None,
    wanted: Sequence[str],
    ragged: bool = False,
) -> Iterator[Batch]:
    """Without `columns`, the header is the row that names most of the `wanted` columns.

    `ragged` rows may stop short of the last column.
    """
    filled = (grid for grid in map(_without_empty_rows, grids) if len(grid[0]))
    lines, rows = next(filled, (np.zeros(0, int), pa.array([], ROW)))
    if not len(rows):
        raise CrawlError(f"{file} is empty.")
    if not columns:
        if pc.max(pc.list_value_length(rows[:HEAD])).as_py() > MAX_COLUMNS:
            raise CrawlError(f"{file} has more than the limit of {MAX_COLUMNS:,} columns.")
        head = rows[:HEAD].to_pylist()
        at = header_row(head, wanted)
        columns = [name.strip() for name in head[at]]
        if at and wanted:
            note(f"{file}: the header is on line {lines[at]}; what is above it is not read.")
        lines, rows = lines[at + 1 :], rows[at + 1 :]
    for grid in chain([(lines, rows)], filled):
        yield _batch(file, *grid, columns, ragged)


def header_row(rows: list[list[str]], wanted: Sequence[str]) -> int:
    """The first row with most of the wanted names. A title has few cells, and is skipped."""
    named = [matches(row, wanted) for row in rows]
    if max(named):
        return named.index(max(named))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(filled).most_common(), key=lambda each: each[::-1])[0]
    return next((n for n, count in enumerate(filled) if count > usual / 2), 0)


def matches(row: list[str], wanted: Sequence[str]) -> int:
    return len({normalise_name(cell) for cell in row} & {normalise_name(name) for name in wanted})


def _without_empty_rows(grid: Grid) -> Grid:
    lines, rows = grid
    if not trim(_column(rows, 0)).null_count:
        return grid
    kept = _filled(rows) > 0
    return lines[kept], rows.filter(kept)


def _filled(rows: pa.ListArray) -> np.ndarray:
    """The number of cells in each row that are not blank."""
    filled = trim(rows.flatten()).is_valid().to_numpy(zero_copy_only=False)
    return np.bincount(pc.list_parent_indices(rows).to_numpy()[filled], minlength=len(rows))


def _batch(
    file: str, lines: np.ndarray, rows: pa.ListArray, names: list[str], ragged: bool
) -> Batch:
    """Empty cells past the last column are ignored, as are repeats of the header."""
    width = len(names)
    counts = pc.list_value_length(rows).to_numpy()
    fits = (counts >= max(n for n, name in enumerate(names, 1) if name)) | ragged
    if (counts > width).any():
        fits &= _filled(pc.list_slice(rows, width)) == 0
    faults = [
        (line, f"it has {len(row)} cells, not {width}", " | ".join(row))
        for line, row in zip(lines[~fits].tolist(), rows.filter(~fits).to_pylist(), strict=True)
    ]
    kept = fits & ~_repeated_headers(rows, names)
    if not kept.all():
        lines, rows = lines[kept], rows.filter(kept)
    return Batch(file, lines, names, partial(_column, rows), faults)


def _repeated_headers(rows: pa.ListArray, names: list[str]) -> np.ndarray:
    if len(names) == 1:  # with one column, `ID` under `id` may be a real id
        return pc.equal(_column(rows, 0), names[0]).fill_null(False).to_numpy(zero_copy_only=False)
    same = (
        pc.equal(pc.utf8_lower(trim(_column(rows, n))), name.lower()).fill_null(False)
        for n, name in [(n, name) for n, name in enumerate(names) if name][:2]
    )
    return reduce(pc.and_, same).to_numpy(zero_copy_only=False)


def _column(rows: pa.ListArray, position: int) -> pa.Array:
    starts = rows.offsets.to_numpy()
    places = starts[:-1] + position
    return rows.values.take(pa.array(places, mask=places >= starts[1:]))
