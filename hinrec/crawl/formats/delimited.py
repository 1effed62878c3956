"""Text with a separator between its columns: CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl.formats import grid
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import LONGEST_LINE, File, too_long
from hinrec.crawl.manifest import Format
from hinrec.errors import CrawlError

SEPARATORS = ("\t", "::", ";", ",", "|", " ")
"""Of two that fit alike, the earlier is taken. A blank stands for any run of blanks and tabs."""

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


def read(file: File, format: Format, wanted: Sequence[str]) -> Iterator[Batch]:
    blocks = file.line_blocks(format.encoding)
    first = next(blocks, [""])
    if declared := re.fullmatch(r'"?sep=(.)"?', first[0]):  # Excel's way to name the separator
        first[0] = ""
    separator = format.separator or (declared[1] if declared else None)
    separator = separator or _separator(first, format.columns, wanted)
    grids = _grids(file.name, chain([first], blocks), separator, format.quoted)
    yield from grid.batches(file.name, grids, format.columns, wanted)


def _separator(lines: list[str], columns: list[str] | None, wanted: Sequence[str]) -> str:
    """The one that yields the wanted names, or else rows of one width."""
    head = [line[:20_000] for line in lines if line.strip()][: grid.HEAD] or [""]

    def fit(separator: str) -> tuple[float, ...]:
        plain = len(separator) > 1 or separator == "\t"
        rows = [_cut(line, separator) for line in head] if plain else list(_csv(head, separator))
        widths = Counter(map(len, rows))
        if columns:
            return widths[len(columns)], sum(len(row) > len(columns) for row in rows)
        named = max(grid.matches(row, wanted) for row in rows)
        width = len(rows[grid.header_row(rows, wanted)])
        even = widths[width] / len(rows) if width > 1 else 0
        return named, even > 0.5 and separator != " ", even * (separator != " " or even == 1)

    best = max(SEPARATORS, key=fit)
    return best if any(best in line for line in head) and len(columns or "..") > 1 else ","


def _grids(
    file: str, blocks: Iterator[list[str]], separator: str, quoted: bool
) -> Iterator[grid.Grid]:
    """Arrow cuts a block that has no quotes, many times faster than the csv module."""
    line = 1
    for block in blocks:
        text = pa.array(block, pa.string())
        if quoted and len(separator) == 1 and pc.any(pc.match_substring(text, '"')).as_py():
            yield _quoted(file, line, block, blocks, separator)
        elif separator == " ":
            cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text))
            yield np.arange(line, line + len(block)), cells
        else:
            yield np.arange(line, line + len(block)), pc.split_pattern(text, separator)
        line += len(block)


def _quoted(
    file: str, first: int, block: list[str], later: Iterator[list[str]], separator: str
) -> grid.Grid:
    """Cut a block by the rules of CSV. It grows by the lines that its last row runs on to."""
    start = end = 0

    def feed() -> Iterator[str]:
        nonlocal end
        size = 0
        while True:
            if end == len(block):
                block.extend(next(later, []))
            if end == len(block):
                return
            size = len(block[end]) + (size if end > start else 0) + 1
            if size > LONGEST_LINE:
                raise too_long(file, first + start)
            end += 1
            yield block[end - 1]

    reader = _csv(feed(), separator, strict=True)
    lines: list[int] = []
    rows: list[list[str]] = []
    while (start := end) < len(block):
        try:
            row = next(reader)
        except csv.Error:
            row = None
        taken = block[start:end]
        if row is not None and not (len(taken) > 1 and separator == "\t" and _even(taken, "\t")):
            lines.append(first + start)
            rows.append(row)
        elif separator == "\t" or (len(taken) == 1 and taken[0].count('"') % 2 == 0):
            lines.extend(range(first + start, first + end))
            rows.extend([*map(_unquoted, _cut(each, separator))] for each in taken)
        else:
            raise CrawlError(
                f"{file}, line {first + start}: a quote opens here and is not closed properly. "
                "If quotes in this file are plain text, say so in the manifest: quoted = false"
            )
    return np.array(lines), pa.array(rows, grid.ROW)


def _unquoted(cell: str) -> str:
    """A cell of a line that breaks the rules of CSV. Only quotes around all of it are not text."""
    whole = re.fullmatch(r'\s*"(.*)"\s*', cell)
    return re.sub(r'["\\]"', '"', whole[1]) if whole else cell


def _even(lines: list[str], separator: str) -> bool:
    """Is each line a whole row? Then a lone quote, not a cell of several lines, joined them."""
    counts = {line.count(separator) for line in lines}
    return len(counts) == 1 and counts != {0}


def _csv(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    ended = (f"{line.strip() if separator == ' ' else line}\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _cut(line: str, separator: str) -> list[str]:
    return line.split(None if separator == " " else separator)
