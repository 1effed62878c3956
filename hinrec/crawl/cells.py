"""Parsing the text of cells: ids, lists of ids, and flags."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXTS = pa.list_(pa.string())
MAX_ID_LENGTH = 1000
"""In characters: Neo4j cannot index much more."""

MAX_EXACT = 2**53
"""From here on, a float cannot hold every whole number."""

POINT_ZERO = r"(?:^|:)\d+\.0$"
"""If all ids of a column look so, as when pandas saves one with a gap, they lose the `.0`."""

_FLOAT_ID = r"^\d(\.\d+)?[eE]\+\d{2,3}$"
_LITERAL = re.compile(
    r"""[\[{]\s*(u?['"]|[\[(\d-].*[\]}]$|[\]}]$)|\(\s*(u?['"]|\)$)|set\(""", re.DOTALL
)
_SEPARATORS = re.compile(r"[|,;，、；]|\s/\s")
_FLAGS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "x"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "false", "no", "n"), False)


class Unreadable(ValueError):
    """A cell that is not what its column should hold. Its row is rejected."""


class Ambiguous(Exception):
    """A cell that can be read in two ways. Reading stops until the manifest settles it."""

    def __init__(self, cell: str, cause: str, *choices: str) -> None:
        self.cell, self.cause = cell, cause
        self.advice = f"Settle it in the manifest: {' or '.join(choices)}"


type Parsed = tuple[pa.Array, dict[int, str]]
"""A value for each cell, and what is wrong with those at some positions."""


def each(cells: pa.Array, parse: Callable[[str], object], kind: pa.DataType) -> Parsed:
    """Parse every distinct cell once."""
    coded = cells.dictionary_encode()
    values: list[object] = []
    causes: dict[int, str] = {}
    for code, cell in enumerate(coded.dictionary.to_pylist()):
        try:
            values.append(parse(cell))
        except Unreadable as error:
            values.append(None)
            causes[code] = str(error)
    codes = coded.indices.fill_null(-1).to_numpy()
    faults = {int(n): causes[codes[n]] for n in np.flatnonzero(np.isin(codes, list(causes)))}
    return pa.array(values, kind).take(coded.indices), faults


def ids(cells: pa.Array) -> Parsed:
    """Ids as they are written, except that `1.0000000e+000` gives `1`."""
    odd = pc.greater(pc.utf8_length(cells), MAX_ID_LENGTH)
    if pc.any(pc.match_substring(cells, "+")).as_py():
        odd = pc.or_(odd, pc.match_substring_regex(cells, _FLOAT_ID))
    return each(cells, _id, pa.string()) if pc.any(odd).as_py() else (cells, {})


def _id(cell: str) -> str:
    if len(cell) > MAX_ID_LENGTH:
        raise Unreadable(f"is longer than the limit of {MAX_ID_LENGTH:,} characters for an id")
    if not re.match(_FLOAT_ID, cell):
        return cell
    number = Decimal(cell)
    if int(number.as_tuple().exponent) > 0 or number >= MAX_EXACT:
        raise Unreadable("is an id that lost its last digits when it was saved as a number")
    return str(int(number)) if number == int(number) else cell


def several(cell: str, separator: str | bool, unsplit: Sequence[str] = ()) -> list[str]:
    """The values in a cell: a JSON or Python list or set, or else text between separators.

    The `unsplit` values stay whole, although they contain the separator.
    """
    values = _listed(cell) if _LITERAL.match(cell) else None
    for whole in unsplit if values is None else ():
        if whole in cell:
            before, _, after = cell.partition(whole)
            others = [value for value in unsplit if value != whole]
            rest = [several(part, separator, others) for part in (before, after.replace(whole, ""))]
            return [*rest[0], whole, *rest[1]]
    if values is None and isinstance(separator, str):
        spaced = separator.startswith(" ")  # " / " leaves AC/DC whole, and takes any kind of blank
        values = (" ".join(cell.split()) if spaced else cell).split(
            separator if spaced else separator.rstrip(" ")
        )
    elif values is None:
        values = _SEPARATORS.split(cell)
    return [_id(value) for value in map(str.strip, values) if value]


def _listed(cell: str) -> list[str] | None:
    try:
        return _leaves(json.loads(cell, parse_int=str, parse_float=str))
    except ValueError, RecursionError:
        pass
    try:
        return _leaves(python_literal(re.sub(r"^set\((.*)\)$", r"[\1]", cell)))
    except ValueError:
        if re.match(r"""[\[{]\s*['"]""", cell):
            raise Unreadable("is not a well-formed list") from None
        return None


def python_literal(text: str) -> object:
    """Parse a value that Python's `repr` wrote, without running any code."""
    if len(text) > 500_000:
        raise ValueError("too long for a syntax tree")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, TypeError, MemoryError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _leaves(value: object) -> list[str]:
    if isinstance(value, dict):
        return [str(key) for key, flag in value.items() if flag not in (None, False, "0", "False")]
    if isinstance(value, list | tuple | set):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value is None else [encodable(str(value))]


def encodable(text: str) -> str:
    """Replace lone surrogates, which crawlers leave when they cut an emoji in half."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def derive(columns: list[pa.Array], separator: str, pattern: str | None) -> pa.Array:
    """Join the cells of each row, and then keep the part that the pattern's group matches."""
    cells = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
    present = pc.coalesce(*columns).is_valid()
    if pattern:
        present = pc.and_(present, pc.match_substring_regex(cells, pattern))
        cells = pc.replace_substring_regex(cells, rf"(?s)^.*?(?:{pattern}).*$", r"\1")
    return pc.if_else(pc.and_(present, pc.not_equal(cells, "")), cells, None)


def relationship_type(cell: str) -> str:
    if len(cell) > 200 or re.search(r"[\x00-\x1f]", cell):
        raise Unreadable("cannot be a relationship type, which is one line of up to 200 characters")
    return cell


def flag(cell: str) -> bool:
    if cell.lower() not in _FLAGS:
        raise Unreadable("is neither 0 nor 1")
    return _FLAGS[cell.lower()]
