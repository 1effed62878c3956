"""Reading a sample of a file's rows, and finding how the file is saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pyarrow as pa

from hinrec.crawl import formats
from hinrec.crawl.drafting.columns import Column, distinct_rows
from hinrec.crawl.formats import delimited, records
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import BLOCK, File
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError

PIECES = 64
"""A large text file is sampled in this many places, so that a sorted one shows its whole range."""
MAX_COLUMNS = 200


@dataclass(frozen=True)
class Excerpt(File):
    """Whole lines from all over a text file, which stand in for it."""

    content: bytes = b""
    share: float = 1.0

    def chunks(self) -> Iterator[bytes]:
        return (self.content[at : at + BLOCK] for at in range(0, len(self.content), BLOCK))


@dataclass(eq=False)
class Table:
    """A profiled sample of the files that one manifest entry can read."""

    name: str
    saved: Keys
    """The keys that say how to read it, besides `file` and `columns`."""
    columns: list[Column]
    has_header: bool
    unnamed: list[str] = field(default_factory=list)
    """The columns that no entry can name, or that are past `MAX_COLUMNS`."""
    total: str | None = None
    """The title of a last row that sums the others."""
    doubts: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells)

    def subset(self, rows: np.ndarray) -> Table:
        columns = [replace(column, cells=column.cells.take(rows)) for column in self.columns]
        return replace(self, columns=columns)


def sample(file: File, format: Format, size: int) -> tuple[list[Batch], float]:
    """About `size` bytes of a file's rows, and about what share of the file they are."""
    with suppress(CrawlError):  # a cut may fall inside a quoted cell or a JSON document
        if isinstance(part := excerpt(file, size), Excerpt):
            batches = list(formats.read(part, format))
            if sum(len(each.faults) for each in batches) < 0.01 * sum(map(len, batches)):
                return batches, part.share
    is_json = formats.READERS.get(file.plain_name.suffix) is records.read
    wanted = 2 + size // (records.CHARACTERS_PER_BATCH if is_json else BLOCK)
    with closing(formats.read(file, format)) as reader:
        batches = list(islice(reader, wanted))
    return batches, 1.0 if len(batches) < wanted else min(0.5, size / file.size)


def excerpt(file: File, size: int) -> File:
    """The file itself if it is small, or is no text. A compressed file is read only so far."""
    packed = file.member is not None or file.decompressor
    binary = formats.READERS.get(file.plain_name.suffix, records.read) is not records.read
    if binary or isinstance(file, Excerpt) or (file.size <= size and not packed):
        return file
    with file.open() as opened:
        stream = io.BytesIO(opened.read(8 * size)) if packed else opened
        length = stream.seek(0, io.SEEK_END)
        if length <= size:
            return file
        pieces = []
        for start in np.linspace(0, length - size // PIECES, PIECES).astype(int).tolist():
            stream.seek(start)
            piece = stream.read(size // PIECES)
            pieces.append(piece[piece.find(b"\n") + 1 if start else 0 : piece.rfind(b"\n") + 1])
    if pieces[0].startswith((b"\xff\xfe", b"\xfe\xff")):
        return file  # UTF-16 cannot be cut at a byte
    whole = max(length + 1, 4 * file.size) if packed and length == 8 * size else length
    return Excerpt(file.path, file.name, file.member, content=b"".join(pieces), share=size / whole)


def read_table(name: str, files: Sequence[File], saved: Keys, size: int) -> Table:
    """Profile some files of one format. `saved` has what is known of it, `columns` included."""
    saved = dict(saved)
    doubts: list[str] = []
    if formats.is_delimited(files[0]):
        text = "".join(islice(excerpt(files[0], size).blocks(Format(**saved).encoding), 16))
        saved |= {"escape": "\\"} if _escapes_quotes(text) else {}
        if "columns" not in saved:
            saved |= _adjacency(files[0], Format(**saved), doubts)
    has_header = not saved.get("adjacency")
    chosen = files[:: max(1, len(files) // 4)]

    def read() -> tuple[list[str], list[Column]]:
        samples = [sample(file, Format(**saved), size // len(chosen)) for file in chosen]
        share = np.mean([share for _, share in samples]) * len(chosen) / len(files)
        return _columns([each for batches, _ in samples for each in batches], share, has_header)

    names, columns = read()
    keyed = formats.READERS.get(files[0].plain_name.suffix) not in (None, formats.sheets.read)
    if "columns" not in saved and not keyed and _is_data(names, columns):
        has_header, saved["columns"] = False, [f"column{n + 1}" for n in range(len(names))]
        names, columns = read()
        while len(columns) == len(names) > 1 and not (columns[-1].count or columns[-1].missing):
            names, columns = names[:-1], columns[:-1]  # separators that only end the rows
    if not columns or not len(columns[0].cells):
        raise CrawlError(f"{name} has no rows.")
    if has_header or saved["columns"][0] == "column1":
        saved.pop("columns", None)
    else:  # the names of an adjacency list's first line
        columns[0].name, columns[1].name = saved["columns"]
    used = {column.position for column in columns}
    unnamed = [each for n, each in enumerate(names) if each and n not in used]
    unnamed = [each for each in unnamed if not any(n.startswith(f"{each}.") for n in names)]
    table = Table(name, saved, columns, has_header, unnamed, _total(columns), doubts)
    rows = distinct_rows(columns)
    return table.subset(rows[rows < table.rows - bool(table.total)])


def _columns(batches: list[Batch], share: float, named: bool) -> tuple[list[str], list[Column]]:
    """All names, and the columns that an entry can name. A nested field replaces its parent."""
    keyed = batches[0].keyed
    names = list(dict.fromkeys(n for b in batches for n in b.names) if keyed else batches[0].names)
    parents, counts = {name.rpartition(".")[0] for name in names if keyed}, Counter(names)
    usable = [
        (position, name)
        for position, name in enumerate(names)
        if 0 < len(name) < 100 and name not in parents and counts[name] == 1
        if not re.search(r"[\x00-\x1f]", name)
    ]
    columns = []
    for position, name in usable[:MAX_COLUMNS]:
        text = pa.concat_arrays([batch[name] for batch in batches])
        columns.append(Column.of(name * named, text, position, share, batches[0].decimal(name)))
    return names, columns


def _is_data(first_row: list[str], columns: list[Column]) -> bool:
    """Is the first row like the rows below it? Then the file has no header."""
    if any(re.fullmatch(r"[-+]?\d[\d.,e+\-:/ ]*", cell) for cell in first_row):
        typed = [c for c in columns if c.matching(r"^[-+]?\d[\d.,e+\-:/ ]*$") == 1]
        return sum(not re.search(r"\d", c.header) for c in typed) <= len(typed) / 4
    if any(column.numbers is not None and column.count > 1 for column in columns):
        return any(c.numbers is not None and re.match(r"\W?\d", c.header) for c in columns)

    def like_the_rest(column: Column) -> bool:
        pattern = rf"^{re.escape(column.prefix)}\S*\d"
        opaque = column.is_opaque and bool(re.match(pattern, column.header))
        return opaque or column.header in column.values.to_pylist()

    repeated = len(set(first_row) - {""}) < len([cell for cell in first_row if cell])
    return any(map(like_the_rest, columns)) or (repeated and not columns)


def _escapes_quotes(text: str) -> bool:
    """Are more lines well-formed CSV if a backslash escapes a quote than if it does not?"""
    lines = [line for line in text.split("\n") if '\\"' in line][:200] if '\\"' in text else []

    def well_formed(line: str, escape: str | None) -> bool:
        with suppress(csv.Error):
            cells = csv.reader([re.sub("[;|\t]", ",", line)], escapechar=escape, strict=True)
            return not any(re.search(r'\\"', cell) for cell in next(cells)) or '""' in line
        return False

    return sum(well_formed(line, "\\") - well_formed(line, None) for line in lines) > 0


def _adjacency(file: File, format: Format, doubts: list[str]) -> Keys:
    """The keys for a file whose lines are lists of ids, of different lengths."""
    keys: Keys = {"adjacency": True, "columns": ["column1", "column2"]}
    if not (rows := _first_rows(file, format.model_copy(update=keys | {"quoted": False}))):
        return {}
    if len(rows[0]) == 2 and not re.search(r"\d", "".join(rows[0])):
        keys["columns"] = rows.pop(0)  # the reader skips a row that repeats the names
    tokens = [cell for row in rows for cell in row]
    if len(rows) < 3 or not all(re.fullmatch(r"[\w.\-]+", token) for token in tokens):
        return {}
    widths = Counter(map(len, rows))
    usual, count = widths.most_common(1)[0]
    owners = len({row[0] for row in rows}) == len(rows)
    numbered = np.mean([bool(re.fullmatch(r"\w*\d\w*", token)) for token in tokens]) > 0.97
    if len(widths) > 2 and count < 0.8 * len(rows):
        plain = {len(row) for row in _first_rows(file, format, blanks=True)}
        if not numbered and len(plain) == 1 and plain != {1}:
            return {}
    elif not (numbered and owners and usual > 3 and _one_pool(rows)):
        return {}
    if not owners or all(row[0] == str(len(row) - 1) for row in rows):
        doubts.append("Each line is read as an id and its neighbours, but the first ids repeat.")
    return keys


def _one_pool(rows: list[list[str]]) -> bool:
    """Do the cells after the first differ within each row, and yet come from one set of ids?"""
    if any(len(set(row[1:])) < len(row) - 1 for row in rows):
        return False
    columns = [set(column) for column in zip(*rows, strict=False)][1:]
    pool = Counter(value for column in columns for value in column)
    return all(sum(pool[value] > 1 for value in each) > len(each) / 4 for each in columns)


def _first_rows(file: File, format: Format, blanks: bool = False) -> list[list[str]]:
    with closing(delimited.split_lines(file, format)) as grids:
        _, rows = next(grids)
    cells = [[cell.strip() for cell in row[:1000]] for row in rows[:500].to_pylist()]
    return [row if blanks else list(filter(None, row)) for row in cells if any(row)]


def _total(columns: list[Column]) -> str | None:
    """The word that starts the last row, if a number in that row sums or averages the others."""
    last = [(column, column.cells[-1].as_py()) for column in columns if column.cells[-1].is_valid]
    if not last or last[0][0].share < 1 or len(last[0][0].cells) < 4:
        return None
    first, title = last[0]
    if re.search(r"\d", title) or first.frequencies[first.codes[-1]] > 1:
        return None
    for column, _ in last[1:]:
        with suppress(pa.ArrowInvalid):
            *above, final = column.cells.drop_null().cast(pa.float64()).to_numpy()
            is_sum = len(above) > 2 and np.isclose(final, sum(above)) and final > max(above)
            is_mean = len(above) > 2 and abs(final - np.mean(above)) < 0.051
            if is_sum or (is_mean and len(last) < len(columns) and final not in above):
                return title
    return None
