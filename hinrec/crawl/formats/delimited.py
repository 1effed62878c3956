"""Text with a separator between its columns: CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl.formats import grid
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import MAX_LINE, File, too_long
from hinrec.crawl.manifest import Format
from hinrec.errors import CrawlError

SEPARATORS = ("\t", "::", ";", ",", "|", " ")
"""Of two that fit alike, the earlier is taken. A blank stands for any run of blanks and tabs."""

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))


def read(file: File, format: Format, wanted: Sequence[str]) -> Iterator[Batch]:
    grids: Iterator[grid.Grid] = split_lines(file, format, wanted)
    if format.adjacency:
        grids = map(_adjacent_pairs, grids)
    yield from grid.batches(file.name, grids, format.columns, wanted)


def split_lines(file: File, format: Format, wanted: Sequence[str] = ()) -> Generator[grid.Grid]:
    """The file's rows of cells, the header among them."""
    blocks = file.line_blocks(format.encoding)
    first = next(blocks, [""])
    if declared := re.fullmatch(r'"?sep=(.)"?', first[0]):  # Excel's way to name the separator
        first[0] = ""
    separator = format.separator or (declared[1] if declared else _separator(first, format, wanted))
    format = format.model_copy(update={"separator": separator})
    yield from _grids(file.name, chain([first], blocks), format)


def _separator(lines: list[str], format: Format, wanted: Sequence[str]) -> str:
    """The one that yields the wanted names, or else rows of one width."""
    head = [line[:20_000] for line in islice(filter(str.strip, lines), grid.HEAD)] or [""]
    inner = [line.strip() for line in head]  # tabs that only end the lines separate nothing
    columns = format.columns
    if format.adjacency:
        return max(SEPARATORS, key=lambda separator: sum(line.count(separator) for line in inner))

    def fit(separator: str) -> tuple[float, ...]:
        if len(separator) > 1 or separator == "\t":
            rows = [_split(line, separator) for line in head]
        else:
            rows = list(_csv(head, format.model_copy(update={"separator": separator})))
        widths = Counter(map(len, rows))
        if columns:
            return widths[len(columns)], sum(len(row) > len(columns) for row in rows)
        named = max(grid.matches(row, wanted) for row in rows)
        width = len(rows[grid.header_row(rows, wanted)])
        even = widths[width] / len(rows) if width > 1 else 0
        return named, even > 0.5 and separator != " ", even * (separator != " " or even == 1)

    candidates = [each for each in SEPARATORS if each != "\t" or any("\t" in x for x in inner)]
    best = max(candidates, key=fit)
    if any(best in line for line in inner) and len(columns or "..") > 1:
        return best
    return "\t" if all("\t" in line for line in head) else ","


def _adjacent_pairs(rows: grid.Grid) -> grid.Grid:
    """Turn each line `a b c` into the rows `a b` and `a c`. A lone `a` gets a blank second cell."""
    lines, cells = rows
    starts, counts = cells.offsets.to_numpy()[:-1], pc.list_value_length(cells).to_numpy()
    pairs = np.maximum(counts - 1, counts > 0)
    row = np.repeat(np.arange(len(lines)), pairs)
    step = np.arange(len(row)) - (pairs.cumsum() - pairs)[row] + 1
    positions = np.column_stack([starts[row], starts[row] + step]).ravel()
    absent = np.column_stack([np.zeros(len(row), bool), step >= counts[row]]).ravel()
    values = cells.values.take(pa.array(positions, mask=absent)).fill_null("")
    return lines[row], pa.ListArray.from_arrays(np.arange(0, len(values) + 1, 2), values)


def _grids(file: str, blocks: Iterator[list[str]], format: Format) -> Iterator[grid.Grid]:
    """Arrow splits a block that has no quotes, many times faster than the csv module."""
    line, separator = 1, format.separator or ","
    special = [format.quote] * format.quoted + [format.escape] * bool(format.escape)
    for block in blocks:
        if format.escape:  # database dumps write a null as an escaped N
            other = f"[^{re.escape(separator)}]"
            null = rf"(?<!{other}){re.escape(format.escape)}N(?!{other})"
            block[:] = [re.sub(null, "", each) for each in block]
        text = pa.array(block, pa.string())
        if len(separator) == 1 and any(pc.match_substring(text, c).true_count for c in special):
            yield _quoted(file, line, block, blocks, format)
        elif separator == " ":
            cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text))
            yield np.arange(line, line + len(block)), cells
        else:
            yield np.arange(line, line + len(block)), pc.split_pattern(text, separator)
        line += len(block)


def _quoted(
    file: str, first: int, block: list[str], later: Iterator[list[str]], format: Format
) -> grid.Grid:
    """Split a block by the rules of CSV. It grows by the lines that its last row runs on to."""
    separator, quote = format.separator or ",", format.quote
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
            if size > MAX_LINE:
                raise too_long(file, first + start)
            end += 1
            yield block[end - 1]

    reader = _csv(feed(), format, strict=True)
    lines: list[int] = []
    rows: list[list[str]] = []
    while (start := end) < len(block):
        try:
            row = next(reader)
        except csv.Error:
            row = None
        taken = block[start:end]
        joined = len(taken) > 1 and separator == "\t" and _are_whole_rows(taken, "\t")
        if row is not None and not joined:
            lines.append(first + start)
            rows.append(row)
        elif separator == "\t" or (len(taken) == 1 and taken[0].count(quote) % 2 == 0):
            lines.extend(range(first + start, first + end))
            rows.extend([_unquoted(c, quote) for c in _split(each, separator)] for each in taken)
        else:
            raise CrawlError(
                f"{file}, line {first + start}: a quote opens here and is not closed properly. "
                "If quotes in this file are plain text, say so in the manifest: quoted = false. "
                "If a backslash escapes them: escape = '\\'"
            )
    return np.array(lines), pa.array(rows, grid.ROW)


def _unquoted(cell: str, quote: str) -> str:
    """A cell of a line that breaks the rules of CSV. Only quotes around all of it are not text."""
    whole = re.fullmatch(rf"\s*{quote}(.*){quote}\s*", cell)
    return re.sub(rf"[{quote}\\]{quote}", quote, whole[1]) if whole else cell


def _are_whole_rows(lines: list[str], separator: str) -> bool:
    """Is each line a whole row? Then a lone quote, not a cell of several lines, joined them."""
    counts = {line.count(separator) for line in lines}
    return len(counts) == 1 and counts != {0}


def _csv(lines: Iterable[str], format: Format, strict: bool = False) -> Iterator[list[str]]:
    separator = format.separator or ","
    return csv.reader(
        (f"{_without_padding(line, separator)}\n" for line in lines),
        delimiter=separator,
        quotechar=format.quote,
        quoting=csv.QUOTE_MINIMAL if format.quoted else csv.QUOTE_NONE,
        escapechar=format.escape,
        skipinitialspace=True,
        strict=strict,
    )


def _without_padding(line: str, separator: str) -> str:
    """Tabs after a row's closing quote would break the rules of CSV."""
    if separator == " ":
        return line.strip()
    return re.sub(r'(?<=[^,;|]")\t+$', "", line) if line[-1:] == "\t" != separator else line


def _split(line: str, separator: str) -> list[str]:
    return line.split(None if separator == " " else separator)
