"""Excel workbooks. A row's line is its number in the sheet."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
lazy from openpyxl import load_workbook

from hinrec.crawl.formats import grid
from hinrec.crawl.formats.batch import ROWS, Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.formats.values import text
from hinrec.crawl.manifest import Format
from hinrec.errors import CrawlError, suggestion

CELLS_PER_BATCH = 20 * ROWS
MAX_ROWS = 1 << 20
"""As in Excel."""

_DAMAGE = (KeyError, ValueError, TypeError, IndexError, SyntaxError)


def read(file: File, format: Format, wanted: Sequence[str]) -> Iterator[Batch]:
    fractions: set[int] = set()
    with file.open() as stream:
        file.check_unpacked_size(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
                book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                sheet = _sheet(file.name, book.worksheets, format.sheet, wanted)
                grids = _grids(file.name, sheet, fractions)
                for batch in grid.batches(file.name, grids, format.columns, wanted, ragged=True):
                    yield replace(batch, typed=fractions.__contains__)
        except _DAMAGE as error:
            raise CrawlError(f"{file.name} cannot be read as a workbook: {error}") from None


def _sheet(file: str, sheets: list[Any], name: str | None, wanted: Sequence[str]) -> Any:
    """The sheet of that name, or else the only one with the wanted columns."""
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    titles = [sheet.title for sheet in sheets]
    if name is not None:
        if name not in titles:
            raise CrawlError(f"{file} has no sheet {name!r}.{suggestion(name, titles)}")
        return sheets[titles.index(name)]
    fits = [_header_matches(sheet, wanted) for sheet in sheets]
    best = [title for title, fit in zip(titles, fits, strict=True) if fit == max(fits)]
    if len(best) > 1 and max(fits):
        raise CrawlError(
            f"{file} has several sheets that could be meant: {', '.join(best)}. "
            f'Name one in the manifest: sheet = "{best[0]}"'
        )
    return sheets[titles.index(best[0])]


def _header_matches(sheet: Any, wanted: Sequence[str]) -> int:
    head = map(_cells, islice(sheet.values, grid.HEAD))
    return max((1 + grid.matches(row, wanted) for row in head if any(row)), default=0)


def _grids(file: str, sheet: Any, fractions: set[int]) -> Iterator[grid.Grid]:
    """Also gathers the columns that hold real fractions, not text."""
    rows: list[list[str]] = []
    first, size = 1, 0
    for line, row in enumerate(sheet.values, 1):
        if line > MAX_ROWS:
            raise CrawlError(f"{file} has more than the limit of {MAX_ROWS:,} rows in a sheet.")
        fractions.update(n for n, cell in enumerate(row) if isinstance(cell, float) and cell % 1)
        rows.append(_cells(row))
        size += len(row) + sum(map(len, rows[-1])) // 8
        if size > CELLS_PER_BATCH:
            yield np.arange(first, line + 1), pa.array(rows, grid.ROW)
            rows, first, size = [], line + 1, 0
    yield np.arange(first, first + len(rows)), pa.array(rows, grid.ROW)


def _cells(row: Sequence[object]) -> list[str]:
    return ["" if cell is None else text(cell) or "" for cell in row]
