"""How strongly two columns' values and names say that they hold the same nodes."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import naming
from hinrec.crawl.drafting.columns import Column
from hinrec.crawl.drafting.sampling import Table

CERTAIN = 1.1
"""Shared values or names score at least this. Equal ranges alone score at most 1."""
LIKELY = 0.62
"""The least score at which two ranges of numbers are taken for the same nodes."""

_GENERIC = frozenset(
    """
    id no nr num number key code index idx name org original remap new old other list map mapping
    source src target dst from to head tail value node entity data info meta train all full column
    behavior behaviour log history interaction activity
    """.split()  # noqa: SIM905
)
_SOCIAL = re.compile(r"(?i)trust|friend|follow|social|contact|好友|关注")
_KIND_OF_RATINGS = re.compile(r"(?i)([a-z]+)[-_ ](?:ratings|reviews)")
"""`book_ratings` and `music_ratings` number their items separately."""


def noun(name: str) -> str:
    """What a name says that a column holds: `movie` for `movieId`, `user` for `uid` or `friend`."""
    if _SOCIAL.search(name):
        return "user"
    words = [word.rstrip("0123456789") for word in naming.words(re.sub("(?i)2id$", "", name))]
    words = [word for word in words if word not in _GENERIC and (len(word) > 1 or word > "z")]
    last = naming.label(words[-1]).lower() if words else ""
    is_user = "user" in (naming.role(name), naming.role(last)) and last not in ("person", "member")
    return "user" if is_user else "item" if naming.role(last) == "item" else last


def is_social(name: str) -> bool:
    return bool(_SOCIAL.search(name))


@dataclass
class Evidence:
    """Scores for pairs of columns, from the values and from the nouns that names give them."""

    nouns: dict[Column, set[str]] = field(default_factory=dict)
    file_nouns: dict[Column, str] = field(default_factory=dict)
    """For columns that the header does not name, what the file's name calls them."""
    _value_scores: dict[frozenset[Column], float] = field(default_factory=dict)

    @classmethod
    def of(cls, tables: list[Table]) -> Evidence:
        evidence = cls()
        stems = {table: naming.stem(table.name).replace("*", "") for table in tables}
        evidence._forget_generic_headers([column for table in tables for column in table.columns])
        for table, stem in stems.items():
            others = [each for each in tables if each is not table]
            known = {noun(word) for each in others for word in naming.words(stems[each])}
            known |= {noun(column.header) for each in others for column in each.columns}
            evidence._read_file_name(table, stem, known | {"user", "item"})
        return evidence

    def _forget_generic_headers(self, columns: list[Column]) -> None:
        """A header of several unique columns, and of no other, is a word such as `id` or `name`."""
        by_header: dict[str, list[Column]] = defaultdict(list)
        for column in columns:
            by_header[column.header].append(column)
        for same in by_header.values():
            unique = len(same) > 1 and all(column.is_unique and column.count > 5 for column in same)
            if unique and not (same[0].named_id or same[0].role in ("user", "item")):
                self.nouns |= {column: set() for column in same}

    def _read_file_name(self, table: Table, stem: str, known: set[str]) -> None:
        words, columns = naming.words(stem), table.columns
        nouns = [
            noun(word) if naming.role(word) in (None, "user", "item") else "" for word in words
        ]
        named: dict[Column, str] = {}
        if is_social(stem) and nouns[0] in ("user", ""):
            named = dict.fromkeys(columns[:2], "user")
        elif (kind := _KIND_OF_RATINGS.fullmatch(stem)) and noun(kind[1]) not in ("user", ""):
            items = [c for c in columns if noun(c.header) == "item"]
            named = dict.fromkeys(items if table.has_header else columns[1:2], noun(kind[1]))
        elif len(words) == 2 and not table.has_header and nouns[0] in known - {""}:
            named = dict(zip(columns, nouns, strict=False))
        for column, name in named.items():
            if name and noun(column.header) in ("", "item"):
                self.nouns[column], self.file_nouns[column] = {name}, name
        own = next(filter(None, nouns), "")
        for column in columns:
            is_key = column.position < 2 and column.may_be_id and column.is_unique
            if own and is_key and not self.nouns_of(column):
                self.nouns[column], self.file_nouns[column] = {own}, own

    def nouns_of(self, column: Column) -> set[str]:
        if column not in self.nouns:
            self.nouns[column] = {noun(column.header)} - {""}
        return self.nouns[column]

    def names_differ(self, one: Column, other: Column) -> bool:
        nouns = self.nouns_of(one), self.nouns_of(other)
        return all(nouns) and not nouns[0] & nouns[1]

    def score(self, one: Column, other: Column) -> float:
        """From `CERTAIN` up if values or names agree, and else the overlap of two ranges."""
        key = frozenset((one, other))
        if key not in self._value_scores:
            self._value_scores[key] = _value_score(one, other)
        score = self._value_scores[key]
        if self.nouns_of(one) & self.nouns_of(other):
            alike = (one.integers is None) == (
                other.integers is None
            ) and one.prefix == other.prefix
            return CERTAIN + score if score or alike else 0
        if score < CERTAIN and self.names_differ(one, other):
            return score * (0.6 if one in self.file_nouns and other in self.file_nouns else 0.8)
        return score


def containment(one: Column, other: Column) -> float:
    """The share of the smaller column's distinct values that the larger one has too."""
    small, large = sorted((one, other), key=lambda column: column.distinct)
    if small.integers is not None and large.integers is not None:
        return _shared(small.integers, large.integers) / small.distinct
    return pc.is_in(large.values, small.values).true_count / max(1, small.distinct)


def _shared(values: np.ndarray, among: np.ndarray) -> int:
    return pc.is_in(pa.array(values), pa.array(among)).true_count


def range_overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The Jaccard index of two ranges of whole numbers."""
    lows, highs = sorted((one.min(), other.min())), sorted((one.max(), other.max()))
    return max(0, highs[0] - lows[1] + 1) / (highs[1] - lows[0] + 1)


def _value_score(one: Column, other: Column) -> float:
    """Shared text proves much. Shared numbers prove nothing if their whole range occurs."""
    small, large = sorted((one, other), key=lambda column: column.distinct)
    sampled = min(one.share, other.share) < 1
    if small.integers is None or large.integers is None:
        if (small.integers is None) != (large.integers is None) and small.density > 0.2:
            mostly_numbers = large.matching(r"^\d+$") > 0.9
            return containment(one, other) * small.distinct / large.distinct * mostly_numbers
        shared = containment(one, other)
        enough = shared >= 0.3 or (sampled and shared * small.distinct >= 20 and small.is_opaque)
        return CERTAIN + shared if enough else 0
    if not (overlap := range_overlap(small.integers, large.integers)):
        return 0
    shared, low, high = containment(one, other), small.integers.min(), small.integers.max()
    chance = ((low <= large.integers) & (large.integers <= high)).sum() / (high - low + 1)
    surprise = (shared - chance) * np.sqrt(small.distinct / max(chance * (1 - chance), 0.01))
    if surprise > 4 and shared > (1 + chance) / 2 - 0.1 and chance < 0.6:
        return CERTAIN + shared
    if sampled:
        return overlap
    far_from_zero = min(low, large.integers.min()) > 3 * np.ptp(large.integers) + 20
    return (
        CERTAIN
        if far_from_zero and shared > 0.8
        else overlap * min(1, shared / max(chance, 0.01)) * (shared > 0.3)
    )


def reciprocity(source: Column, target: Column) -> tuple[bool, bool]:
    """Two signs that a table of numbers joins nodes of one label, as trust and friendship do.

    The first is that far more pairs occur both ways than chance would have it. The second, weaker
    one is that a number is paired with itself less often than by chance.
    """
    if source.integers is None or target.integers is None:
        return False, True
    both = (source.codes >= 0) & (target.codes >= 0)
    ends = np.r_[source.integers[source.codes[both]], target.integers[target.codes[both]]]
    codes, ids = pd.factorize(ends)
    starts, stops = codes.reshape(2, -1)
    loops, pairs = starts == stops, starts * len(ids) + stops
    out, into = (np.bincount(each, minlength=len(ids)) for each in (starts, stops))
    expected_loops = float(out @ into) / max(1, len(starts))
    mutual = _shared(stops[~loops] * len(ids) + starts[~loops], pairs)
    few_loops = loops.sum() <= expected_loops / 4
    return few_loops and mutual > 2 * expected_loops**2 + 8, few_loops
