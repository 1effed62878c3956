"""Numbers as people write them: `4.5`, `4,5`, `1 200`, `￥88`. A price range gives its middle."""

import math
import re
import unicodedata
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl.cells import Ambiguous, Parsed, Unreadable, each

BLANKS = frozenset(r"- -- – — ? na n/a #n/a nan nat null none \n 暂无 无".split())  # noqa: SIM905
"""What stands for no number or no time, in any letter case."""

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽元円]|USD|EUR|GBP|CNY|RMB|JPY|CHF)"
_WITH_CURRENCY = re.compile(rf"([-+]?)(?:{_CURRENCY} ?)?(.*?)(?: ?{_CURRENCY})?", re.DOTALL)
_PRICE_RANGE = re.compile(rf"({_CURRENCY}[^-–]+)[-–]([^-–]+)|([^-–]+)[-–]([^-–]+{_CURRENCY})")
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class Numbers:
    """Reads one column, batch after batch.

    `1,234` and `1.234` take their meaning from the manifest, or from the column's other cells.
    """

    def __init__(self, decimal: str | None) -> None:
        self._decimal = decimal

    def __call__(self, cells: pa.Array) -> Parsed:
        if self._decimal is None:
            self._decimal = _decimal_mark(cells)
        if self._decimal != ",":
            with suppress(pa.ArrowInvalid):
                values = cells.cast(pa.float64())
                if pc.all(pc.is_finite(values), min_count=0).as_py():
                    return values, {}
        return each(cells, self._number, pa.float64())

    def _number(self, cell: str) -> float | None:
        if cell.lower() in BLANKS:
            return None
        if len(cell) <= 100 and (prices := _PRICE_RANGE.fullmatch(cell)):
            return sum(self._single(price.strip()) for price in prices.groups() if price) / 2
        return self._single(cell)

    def _single(self, cell: str) -> float:
        text, mark = _plain(cell), self._decimal or "."
        if _WRITTEN[mark].fullmatch(text):
            with suppress(ValueError):
                number = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
                if math.isfinite(number):
                    return number
        raise Unreadable("is not a number")


def _plain(cell: str) -> str:
    """A number without its currency, and with plain digits, blanks and minus."""
    text = unicodedata.normalize("NFKC", cell[:100]).replace("\N{MINUS SIGN}", "-")
    parts = _WITH_CURRENCY.fullmatch(text)
    return "".join(parts.groups()) if parts and len(cell) <= 100 else ""


def _decimal_mark(cells: pa.Array) -> str | None:
    """The mark that these cells use, if any has one."""
    marked = cells.filter(pc.match_substring_regex(cells, "[.,]")).unique()[:10_000].to_pylist()
    doubtful: list[str] = []
    proofs: dict[str, str] = {}
    for cell in marked:
        fitting = [mark for mark, form in _WRITTEN.items() if form.fullmatch(_plain(cell))]
        if len(fitting) == 1 and any(map(str.isdigit, cell)):
            proofs.setdefault(fitting[0], cell)
        elif re.match(_EITHER, _plain(cell)):
            doubtful.append(cell)
    keys = 'decimal = "."', 'decimal = ","'
    if len(proofs) == 2:
        raise Ambiguous(proofs[","], f"has another decimal mark than {proofs['.']!r}", *keys)
    if doubtful and not proofs:
        raise Ambiguous(doubtful[0], "may be a fraction or thousands", *keys)
    return next(iter(proofs), None)


def banded(numbers: pa.Array, bounds: list[float]) -> pa.Array:
    """The name of each number's band. A band holds its lower bound and not its upper one."""
    marks = [f"{bound:.12g}" for bound in bounds]
    between = [f"{low} to {high}" for low, high in pairwise(marks)]
    names = pa.array([f"under {marks[0]}", *between, f"{marks[-1]} and over"])
    values = numbers.to_numpy(zero_copy_only=False)
    return names.take(pa.array(np.searchsorted(bounds, values, "right"), mask=np.isnan(values)))
