"""JSON and JSON Lines. A nested field is the column `outer.inner`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from hinrec.crawl.cells import python_literal
from hinrec.crawl.formats.batch import ROWS, Batch, Fault, normalise_name
from hinrec.crawl.formats.opening import MAX_LINE, File, too_long
from hinrec.crawl.formats.values import text
from hinrec.crawl.manifest import Format
from hinrec.errors import CrawlError

MAX_DEPTH = 50
CHARACTERS_PER_BATCH = 4_000_000

type Record = tuple[int, str, object]
"""Its line, its text and its value."""

_DECODER = json.JSONDecoder(parse_int=str, strict=False)
_NOT_BLANK = re.compile(r"\S")
_WRAPPED = re.compile(r'\s*\{[^\[]*?"([^"\\.]+)"\s*:\s*\[\s*\{')


def read(file: File, format: Format, wanted: Sequence[str]) -> Iterator[Batch]:
    head = next(file.blocks(format.encoding), "").lstrip()
    if not head:
        raise CrawlError(f"{file.name} is empty.")
    key = format.records or _records_key(head, wanted)
    first = head.partition("\n")[0].rstrip(", \t")
    by_line = file.plain_name.suffix != ".json" or (first[0], first[-1]) == ("{", "}")
    if by_line and not key and first[0] != "[":
        records = _lines(file, format.encoding)
    else:
        records = _Document(file, format.encoding).records(key.split(".") if key else [])
    yield from _batches(file.name, records)


def _records_key(head: str, wanted: Sequence[str]) -> str | None:
    """The key of the records, if the file is one object around a list of them."""
    wrapped = _WRAPPED.match(head[:10_000])
    if not wrapped or wrapped[0].count("{") - wrapped[0].count("}") != 2:
        return None
    try:
        outer, end = _DECODER.raw_decode(head)
    except ValueError, RecursionError:
        return None if re.search(r"}\s*\n\{", head) else wrapped[1]
    itself = wanted and {normalise_name(name) for name in wanted} <= set(
        map(normalise_name, _flattened(outer))
    )
    return None if itself or head[end:].strip() else wrapped[1]


def _lines(file: File, encoding: str) -> Iterator[Record]:
    """A line may also be a Python dict, as in Amazon's older metadata."""
    for number, line in enumerate(chain.from_iterable(file.line_blocks(encoding)), 1):
        if line := line.strip().removesuffix(","):
            try:
                value = python_literal(line) if line.startswith("{'") else _DECODER.decode(line)
            except ValueError:
                value = None
            except RecursionError:
                raise _too_deep(file.name, number) from None
            yield number, line, value


class _Document:
    """A streaming reader for a JSON document of any size, which decodes one record at a time."""

    def __init__(self, file: File, encoding: str) -> None:
        self._name, self._blocks = file.name, file.blocks(encoding)
        self._text, self._at, self._line = "", 0, 1

    def records(self, path: list[str]) -> Iterator[Record]:
        while self._peek():
            yield from self._records_at(path)

    def _records_at(self, path: list[str]) -> Iterator[Record]:
        if path:
            found = False
            for _ in self._items("{", "}"):
                key = self._value()[2]
                self._expect(":")
                if key == path[0]:
                    found = True
                    yield from self._records_at(path[1:])
                else:
                    self._value()
            if not found:
                raise CrawlError(f"{self._name}, line {self._line}: there is no key {path[0]!r}.")
        elif self._peek() == "[":
            for _ in self._items("[", "]"):
                yield self._value()
        else:
            yield self._value()

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        """Yield once before each item between the brackets, for the caller to read it."""
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _value(self) -> Record:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise _too_deep(self._name, self._line) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                if not (cut and self._extend()):
                    self._move(error.pos)
                    raise self._invalid(error.msg.removesuffix(" at")) from None
            else:
                if end < len(self._text) - 2 or not self._extend():
                    record = self._line, self._text[self._at : end], value
                    self._move(end)
                    return record

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._invalid(f"Expecting {mark!r}")
        self._at += 1

    def _peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while not (found := _NOT_BLANK.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._extend():
                return ""
        self._move(found.start())
        return found[0]

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _extend(self) -> bool:
        if len(self._text) - self._at > MAX_LINE:
            raise too_long(self._name, self._line)
        if more := next(self._blocks, ""):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _invalid(self, cause: str) -> CrawlError:
        return CrawlError(f"{self._name}, line {self._line}: this is not valid JSON ({cause}).")


def _batches(file: str, records: Iterable[Record]) -> Iterator[Batch]:
    rows: list[tuple[int, dict[str, object]]] = []
    faults: list[Fault] = []
    size = 0
    for line, source, value in records:
        if source.count("{") + source.count("[") > MAX_DEPTH and _deeper(value, MAX_DEPTH):
            raise _too_deep(file, line)
        if isinstance(value, dict):
            rows.append((line, _flattened(value)))
        else:
            faults.append((line, "it is not a whole JSON object", source))
        size += len(source)
        if size > CHARACTERS_PER_BATCH or len(rows) + len(faults) == ROWS:
            yield _batch(file, rows, faults)
            rows, faults, size = [], [], 0
    yield _batch(file, rows, faults)


def _batch(file: str, rows: list[tuple[int, dict]], faults: list[Fault]) -> Batch:
    names = list(dict.fromkeys(chain.from_iterable(row for _, row in rows)))

    def cells(position: int) -> pa.Array:
        return pa.array([text(row.get(names[position])) for _, row in rows], pa.string())

    def typed(position: int) -> bool:
        return any(isinstance(row.get(names[position]), float) for _, row in rows)

    lines = np.array([line for line, _ in rows], dtype=int)
    return Batch(file, lines, names, cells, faults, keyed=True, typed=typed)


def _flattened(record: dict, prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in record.items():
        name = f"{prefix}{text(key)}"
        flat[name] = value
        if isinstance(value, dict):
            flat |= _flattened(value, f"{name[:200]}.")
    return flat


def _deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper(item, levels - 1) for item in items)


def _too_deep(file: str, line: int) -> CrawlError:
    return CrawlError(f"{file}, line {line}: it nests deeper than the limit of {MAX_DEPTH} levels.")
