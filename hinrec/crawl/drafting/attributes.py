"""The entries for columns that describe nodes: names, properties, and links to shared values."""

import re
from dataclasses import dataclass, field

import numpy as np

from hinrec.crawl import cells, naming
from hinrec.crawl.drafting.columns import FEW_VALUES, Column
from hinrec.crawl.drafting.evidence import is_social
from hinrec.crawl.drafting.matching import Matching
from hinrec.crawl.drafting.shapes import Shape
from hinrec.crawl.manifest import Keys
from hinrec.crawl.numbers import Numbers
from hinrec.crawl.times import Times

_SECRET = re.compile(r"(?i)passw|pwd|pass_?hash|secret$|token$|api_?key|密码")


@dataclass
class Entries:
    """The entries of one table as they are drafted, and the columns that none reads."""

    shape: Shape
    matching: Matching
    kinds: dict[tuple[str, str], str]
    """The kind of each property of each label, shared by all tables."""
    nodes: list[Keys] = field(default_factory=list)
    edges: list[Keys] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def end(self, column: Column) -> Keys:
        """An end of an edge. Ids that an id map lists are translated."""
        end = naming.end(self.matching.label(column), column.name)
        if column in self.matching.aliases:
            shape, alias = self.matching.aliases[column]
            end["map"] = file_keys(shape) | {"from": alias.name, "to": shape.ends[0].name}
        return end

    def entry(self, keys: Keys, *columns: Column) -> Keys:
        """An entry that reads these columns. Ids may be `NA`, so the ends add no missing marks."""
        ends = self.shape.ends
        marks = {mark for column in columns if column not in ends for mark in column.missing}
        marks |= {mark for c in columns for mark in c.missing if c.is_opaque or not mark.isalpha()}
        missing = sorted(marks | {self.shape.table.total or ""} - {""})
        return file_keys(self.shape) | keys | ({"missing": missing} if missing else {})

    def leave_out(self, column: Column, reason: str = "") -> None:
        self.left_out.append(f"{column.name} ({reason})" if reason else column.name)

    def readable(self, column: Column, as_time: bool = False) -> bool:
        """Whether the reader can parse most of a column. Two readings are a doubt."""
        parser = Times(None, column.decimal) if as_time else Numbers(column.decimal)
        try:
            values, faults = parser(column.examples)
        except cells.Ambiguous as doubt:
            cause = f"{column.name} is left out: {doubt.cell!r} {doubt.cause}. {doubt.advice}"
            self.shape.doubts.append((f"{cause}, and name the column.", "file"))
            return False
        return len(faults) < len(values) / 4 and values.null_count < len(values)

    def link(self, owner: Column, column: Column, how: Keys | None = None) -> None:
        """Add edges from the owner's nodes to the values of a column."""
        how = how or {}
        values = column.listed_values if "split" in how else column
        target = self.end(values) | how if not how.get("words") else {}
        type = naming.having(column.header or target.get("label", ""))
        keys: Keys = {}
        if how.get("words"):
            target, type = naming.end("Word", column.name) | how, "DESCRIBED_AS"
        elif target["label"] == self.matching.label(owner) and is_social(column.header):
            keys = social_type(column.header)
        keys = {"type": type, "from": self.end(owner), "to": target} | keys
        if not owner.is_unique and owner.determines(column):
            keys["repeats"] = False
        self.edges.append(self.entry(keys, owner, column))

    def describe(self, owner: Column, columns: list[Column]) -> None:
        """Add the entries for columns that have one value for each of the owner's nodes."""
        end = self.end(owner)
        nodes: Keys = {"label": end["label"], "id": owner.name}
        nodes |= {"map": end["map"]} if "map" in end else {}
        for column in columns:
            if not column.count or _SECRET.search(column.header):
                self.leave_out(column, "it looks secret" if column.count else "empty")
        columns = [c for c in columns if c.count and not _SECRET.search(c.header)]
        kept = [owner]
        if name := _name_column(owner, columns, self.matching.is_user(owner)):
            nodes["name"] = name.name
            columns.remove(name)
        columns = self._without_flags(owner, columns)
        while columns:
            column = columns.pop(0)
            if group := self._describe_by(owner, column, columns):
                own = f"{column.name}_" if column.name in ("id", "name") else column.name
                if self.kinds.setdefault((end["label"], own), group) != group:
                    own = f"{own}_{group}"
                nodes.setdefault(group, {})[own] = column.name
                kept.append(column)
        for group, names in nodes.items():
            if isinstance(names, dict) and list(names) == list(names.values()):
                nodes[group] = list(names)
        if not self.shape.is_pairs or name or kept[1:]:
            self.nodes.append(self.entry(nodes, *kept))

    def _describe_by(self, owner: Column, column: Column, later: list[Column]) -> str | None:
        """Link to the column's values, or return the kind of property that it is, or both."""
        numeric = column.numbers is not None and not column.separator
        if column.role == "rating":
            self.leave_out(column, "a mean of ratings would give held-out ones away")
        elif column.is_vector or column.is_prose:
            return "vector" if column.is_vector else "text"
        elif column.separator:
            self.link(owner, column, {"split": column.separator})
        elif column.is_time:
            return "properties"
        elif self.matching.is_reference(column) or _is_category(column, owner.distinct):
            self.link(owner, column)
            names = [c for c in later if c.distinct >= 0.95 * column.distinct and not c.is_opaque]
            if (name := next(filter(column.determines, names), None)) and name.numbers is None:
                keys = {"label": self.matching.label(column), "id": column.name, "name": name.name}
                self.nodes.append(self.entry(keys, column))
                later.remove(name)
        elif numeric and column.distinct == 1:
            self.leave_out(column, "constant")
        elif numeric and not _is_identifier(column, owner) and self.readable(column):
            precise = column.matching(r"\.\d{4}") > 0.5 or column.role in ("coordinate", "weight")
            if not precise:
                self.link(owner, column, {"bands": _quartiles(column)})
            return "numbers"
        else:
            return "properties"
        return None

    def _without_flags(self, owner: Column, columns: list[Column]) -> list[Column]:
        """Three or more columns of 0 and 1 are one attribute, one-hot encoded."""
        flags = [c for c in columns if c.distinct <= 2 and c.matching("^[01]$") == 1 and c.header]
        if len(flags) < 3:
            return columns
        target = {"label": "Flag", "flags": [column.name for column in flags]}
        keys = {"type": "HAS_FLAG", "from": self.end(owner), "to": target}
        self.edges.append(self.entry(keys, owner, *flags))
        return [column for column in columns if column not in flags]


def file_keys(shape: Shape) -> Keys:
    table = shape.table
    keys: Keys = {"file": table.name, **table.saved}
    if not table.has_header and "columns" not in keys:
        keys["columns"] = [column.name for column in table.columns] + table.unnamed
    if shape.type_column and shape.type_value:
        keys["where"] = {shape.type_column.name: shape.type_value}
    return keys


def social_type(name: str) -> Keys:
    """The type of edges between users, from the name of their column or file."""
    if re.search("(?i)friend|contact|好友", name):
        return {"type": "FRIEND", "undirected": True}
    return {"type": "TRUSTS" if "trust" in name.lower() else "FOLLOWS"}


def _name_column(owner: Column, columns: list[Column], of_people: bool) -> Column | None:
    """A column called a name, or else the first of words that differ from node to node.

    People's names go into model files, so nothing is taken for one without a header that says so.
    """
    texts = [c for c in columns if c.numbers is None and not (c.is_time or c.is_vector)]
    distinct = [c for c in texts if c.distinct >= 0.8 * owner.distinct]
    named = [c for c in texts if naming.role(c.header) == "name"]
    named += [c for c in distinct if c.role == "name" or (of_people and c.role == "user")]
    words = [c for c in distinct if not (c.is_prose or c.separator or c.matching("@|://") > 0.5)]
    words = [c for c in words if c.role is None and c.count > 2 and not of_people]
    return next(iter([*named, *sorted(words, key=lambda column: column.is_opaque)]), None)


def _is_category(column: Column, nodes: int) -> bool:
    """Whether nodes share the column's values, and any numbers among them are codes."""
    if column.distinct > max(0.8 * min(nodes, column.count), min(nodes - 1, FEW_VALUES)):
        return column.named_id and column.distinct < nodes
    if column.numbers is None or column.named_id or column.role == "code":
        return True
    if column.role in ("weight", "coordinate") or column.distinct == 1:
        return False
    if column.distinct <= FEW_VALUES:
        return True
    if column.role == "measure" or column.integers is None:
        return column.matching(r"^0\d+$") > 0
    low, high = column.integers.min(), column.integers.max()
    if _are_years(column.integers):
        return False
    same_width = len(f"{low:.0f}") == len(f"{high:.0f}") > 2
    round_numbers = (column.integers % 5 == 0).mean() > 0.6
    numbered = column.density > 0.9 and (low <= 1 or high - low < low / 2)
    repeated = column.distinct < 0.7 * min(nodes, high - low)
    return numbered or (same_width and repeated and not round_numbers)


def _is_identifier(column: Column, key: Column) -> bool:
    """Whether numbers that few nodes share are further ids, such as ISBNs, and no quantity."""
    if column.named_id or column.role == "code" or column.matching(r"^0\d+$") > 0:
        return True
    if column.role or column.integers is None or _are_years(column.integers):
        return False
    large = column.integers.min() >= 1000 and not column.is_count
    return column.is_unique and (large or column.density > 0.9 or column.position < key.position)


def _are_years(numbers: np.ndarray) -> bool:
    return 1800 <= np.median(numbers) <= numbers.max() <= 2100


def _quartiles(column: Column) -> list[float]:
    """Bounds that cut a quantity into four bands, rounded unless they are years."""
    assert column.numbers is not None
    bounds = np.quantile(column.numbers, [0.25, 0.5, 0.75])
    digits = 4 if np.ptp(bounds) < 0.05 * abs(bounds[1]) else 2
    rounded = sorted({float(f"{bound:.{digits}g}") for bound in bounds})
    return [int(bound) if bound.is_integer() and abs(bound) < 1e15 else bound for bound in rounded]
