"""The profile of a column: distinct values, range, kind of value, and functional dependencies."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import cells, naming
from hinrec.crawl.numbers import BLANKS, Numbers
from hinrec.graph.rating_scale import rating_scale
from hinrec.memo import cached_property

FEW_VALUES = 12
"""A column with no more distinct values is a category, whatever its values look like."""
EXAMPLES = 1000
"""Kinds of value are told from this many cells, spread over the column."""

_MISSING = pa.array(sorted(BLANKS - {"无", "none", "nat", "na"}))
_MISSING_AS_WRITTEN = pa.array(["None", "NaT", "NA"])
"""In another letter case these are words, and among ids that are names they may be names."""
_INTEGER = r"^-?(0|[1-9]\d{0,14})(\.0+)?$|^\d\.\d+[eE]\+\d+$"
_NUMBER = r"^[^\pL\d]{0,2}\d[\d.,]*([eE][-+]?\d+)?[^\dA-Za-z]{0,2}$"
_DATE = (
    r"^\d{4}[-/.年]\d\d?[-/.月]\d|^\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})(\s|$)"
    r"|^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{6})?$"
    r"|(?i:\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ \-.][\d ,:+]*\d{4})"
)
_UNIX_TIME = r"^([7-9]\d{8}|1\d{9})(\d{3}){0,3}(\.\d+)?$"
_EXTRA_ROLES = {
    "type": "type action event behavior behaviour relation relationship predicate attribute "
    "property interaction activity 行为 关系 属性",
    "label": "label click clicked liked target",
    "code": "category categories cat zip zipcode postcode code class group occupation 邮编",
    "measure": "age year price cost amount length duration runtime size pages height "
    "年龄 价格 年份 人均",
    "context": "day month hour minute second weekday week position rank ranking helpful votes",
    "coordinate": "lat latitude lon lng longitude 经度 纬度",
    "order": "step order seq sequence",
    "tag": "tag tags keyword keywords 标签",
    "name": "login screenname displayname 昵称",
}
_EXTRA_ROLE_OF = {word: role for role, names in _EXTRA_ROLES.items() for word in names.split()}


@dataclass(eq=False)
class Column:
    """The sampled cells of one column, with null for each mark of a missing value."""

    name: str
    """As the manifest gives it. It is made up if the file has no header."""
    header: str
    cells: pa.Array
    position: int
    share: float = 1.0
    """About how much of the file the sample holds."""
    decimal: str | None = None
    missing: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, header: str, text: pa.Array, position: int, share: float, decimal: str | None
    ) -> Column:
        values = text.unique().drop_null()
        known = pc.is_in(pc.utf8_lower(values), _MISSING)
        ids = naming.is_id(header) or naming.role(header) in ("user", "item", "friend", "followee")
        if not ids or pc.match_substring_regex(values, r"\d").true_count > len(values) / 2:
            known = pc.or_(known, pc.is_in(values, _MISSING_AS_WRITTEN))
        marks = values.filter(known)
        text = pc.if_else(pc.is_in(text, marks), None, text)
        name = header or f"column{position + 1}"
        return cls(name, header, text, position, share, decimal, tuple(sorted(marks.to_pylist())))

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    @property
    def values(self) -> pa.Array:
        """The distinct values."""
        return self._encoded.dictionary

    @cached_property
    def codes(self) -> np.ndarray:
        """Each cell's position in `values`, or -1."""
        return self._encoded.indices.fill_null(-1).to_numpy().astype(np.int64)

    @cached_property
    def frequencies(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=self.distinct)

    @property
    def count(self) -> int:
        return len(self.cells) - self.cells.null_count

    @property
    def distinct(self) -> int:
        return len(self.values)

    @property
    def is_unique(self) -> bool:
        """A whole file may list a few nodes twice. In a sample, any repeat stands for many."""
        return self.distinct >= self.count * (0.98 if self.share == 1 else 0.9995)

    @cached_property
    def examples(self) -> pa.Array:
        filled = self.cells.drop_null()
        return filled.take(np.arange(0, len(filled), max(1, len(filled) // EXAMPLES)))

    def matching(self, pattern: str) -> float:
        """The share of cells that match a regular expression."""
        found = pc.match_substring_regex(self.examples, pattern)
        return found.true_count / max(1, len(found))

    @cached_property
    def role(self) -> str | None:
        """What the header suggests, as a whole or by its last word: `movie_title` is a name."""
        words = naming.words(self.header)
        endings = [words[-1][-n:] for n in (2, 3) if not words[-1].isascii()]
        for word in self.header, words[-1], *endings:
            if role := naming.role(word) or _EXTRA_ROLE_OF.get(word.lower()):
                describes = role not in ("user", "item", "friend", "followee", "type", "tag")
                return None if describes and self.named_id else role
        return None

    @property
    def named_id(self) -> bool:
        return naming.is_id(self.header)

    @cached_property
    def integers(self) -> np.ndarray | None:
        """The values as numbers, if all are whole numbers without leading zeros."""
        if not self.count or self.matching(_INTEGER) < 1:
            return None
        if pc.match_substring_regex(self.values, _INTEGER).false_count:
            return None
        numbers = self.values.cast(pa.float64()).to_numpy()
        return (
            numbers
            if (numbers % 1 == 0).all() and np.abs(numbers).max() < cells.MAX_EXACT
            else None
        )

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The examples as numbers, if most are. An ambiguous decimal mark is taken for a point."""
        if self.matching(_NUMBER) <= 0.6:
            return None
        try:
            values, _ = Numbers(self.decimal)(self.examples)
        except cells.Ambiguous:
            values, _ = Numbers(".")(self.examples)
        return values.drop_null().to_numpy() if values.null_count < len(values) / 2 else None

    @property
    def density(self) -> float:
        """For whole numbers, the share of their range that occurs."""
        return 0 if self.integers is None else self.distinct / (np.ptp(self.integers) + 1)

    @cached_property
    def is_scale(self) -> bool:
        """Could these be ratings? Usual scales end at 10, or go to 100 in steps of five."""
        if self.numbers is None or self.named_id:
            return False
        low, high = rating_scale(self.numbers)
        on_scale = ((low <= self.numbers) & (self.numbers <= high)).mean() > 0.9
        stepped = high <= 100 and not (self.numbers % 5).any()
        return bool(on_scale and low >= -10 and (high <= 10 or stepped))

    @property
    def is_count(self) -> bool:
        """Counts have a long tail, or fall off steeply from their lowest value."""
        if self.integers is None or self.integers.min() < 0 or self.numbers is None:
            return False
        if self.is_scale:
            return self.count > 20 and (self.numbers == self.integers.min()).mean() > 0.5
        return self.numbers.mean() > 1.2 * np.median(self.numbers)

    @property
    def is_binary(self) -> bool:
        return self.distinct == 2 and self.matching(r"(?i)^(-?[01](\.0)?|true|false|yes|no)$") == 1

    @cached_property
    def is_time(self) -> bool:
        counted = self.matching(_UNIX_TIME) > 0.9 and not self.named_id
        dated = self.matching(_DATE) > 0.7 and self.mean_length < 60 and not self.named_id
        return counted or dated or self.role == "time"

    @property
    def is_opaque(self) -> bool:
        """Whether the values look like generated ids, and not like words."""
        return self.matching(r"^\S*\d\S*$") > 0.9

    @cached_property
    def mean_length(self) -> float:
        return pc.mean(pc.utf8_length(self.examples)).as_py() or 0.0

    @cached_property
    def prefix(self) -> str:
        """What all values have before their first digit, such as the `u` of `u17`."""
        starts = pc.replace_substring_regex(self.examples, r"(?s)\d.*", "").unique()
        return starts[0].as_py() if len(starts) == 1 else ""

    @property
    def is_vector(self) -> bool:
        listed = self.matching(r'^\[?([\s",;]*-?\d[\d.eE+\-]*){4,}[\s"]*]?$') > 0.95
        return listed and self.matching(r"\d\.\d+[\s\",;]+-?\d\.\d") > 0.5

    @cached_property
    def is_prose(self) -> bool:
        if self.role == "text" and self.numbers is None and not self.is_opaque:
            return True
        long = self.matching(r"(\S+\s+){8}|\p{Han}.{15}") > 0.5
        return long and self.role != "name" and not self.separator and not self.is_vector

    @cached_property
    def separator(self) -> str | bool:
        """What separates several values in a cell, as a manifest's `split`. False if nothing."""
        if self.role in ("text", "name") or self.is_vector or self.is_time:
            return False
        if self.matching(r"(?s)^([\[{].*[\]}]$|set\()") > 0.5:
            return True
        texts = [" ".join(text[:2000].split()) for text in self.examples.to_pylist()]
        for separator in "|", " / ", ";", "、", ",", "，", " ":
            parts = [part.strip() for text in texts for part in text.split(separator)]
            lists = sum(separator in text for text in texts)
            if (
                lists <= max(0.1 * len(texts), len(texts) > 5)
                or np.mean([len(part) for part in parts]) >= 30
            ):
                continue
            if separator == " ":
                return all(re.fullmatch(r"[^\W\d]*\d+", part) for part in parts) and separator
            firsts = {text.split(separator)[0] for text in texts}  # titles differ in their start
            repeated = len(set(parts)) < 0.7 * len(parts) and len(firsts) < 0.8 * len(texts)
            decimal = separator == "," and self.matching(r"^\D{0,2}[\d.]+(,\d+)?\D{0,2}$") == 1
            if (repeated or separator not in ",，") and not decimal:
                return separator
        return False

    @cached_property
    def listed_values(self) -> Column:
        """A column of the values in the cells' lists."""
        parse = lambda cell: cells.several(cell, self.separator)  # noqa: E731
        lists, _ = cells.each(self.examples, parse, cells.TEXTS)
        share = self.share * len(self.examples) / self.count
        return Column(self.name, self.header, lists.flatten(), self.position, share)

    @cached_property
    def may_be_id(self) -> bool:
        if self.count < 0.75 * len(self.cells) or not self.count:
            return False
        if self.position == 0 and not (self.is_time and (self.header or self.integers is None)):
            return not self.is_prose
        fractional = self.integers is None and self.matching(r"^\D{0,2}\d*[.,]\d+\D{0,2}$") > 0.1
        measured = self.numbers is not None and self.role in _MEASURED
        return (
            not (fractional or measured or self.is_time or self.is_prose or self.separator)
            and not self.is_vector
        )

    def determines(self, other: Column) -> bool:
        """Does each value always come with the same value of `other`, and not by chance?"""
        both = (self.codes >= 0) & (other.codes >= 0)
        own, theirs = self.codes[both], other.codes[both]
        chosen = np.full(self.distinct, -1)
        chosen[own] = theirs
        repeats = len(own) - (chosen >= 0).sum()
        if not repeats:
            return False
        collision = ((other.frequencies / other.count) ** 2).sum()
        violations = (chosen[own] != theirs).sum()
        return violations <= 0.02 * repeats * (1 - collision) and collision**repeats < 0.05

    def distinct_with(self, *others: Column) -> int:
        """The number of different rows in this column and the others."""
        return len(distinct_rows([self, *others]))


_MEASURED = ("rating", "weight", "measure", "context", "coordinate", "order")


def distinct_rows(columns: list[Column]) -> np.ndarray:
    """The position of the first of each set of equal rows."""
    codes = {str(n): column.codes for n, column in enumerate(columns)}
    table = pa.table(codes | {"row": np.arange(len(columns[0].cells))})
    return np.sort(table.group_by(list(codes)).aggregate([("row", "min")])["row_min"].to_numpy())
