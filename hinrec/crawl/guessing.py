"""A first guess at what a file holds, from its column names and its first rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import cells, formats, naming
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format, Keys
from hinrec.crawl.numbers import Numbers
from hinrec.crawl.times import Times

MOST_COLUMNS = 60
FEW_VALUES = 12
_OF_A_KIND = re.compile(r"(?i)(?!train|user|all|new|old)([a-z]+)[-_ ](?:ratings|reviews)")
"""`book_ratings` and `music_ratings` number their items apart."""
_SOCIAL = {"friend": "FRIEND", "followee": "FOLLOWS"}


@dataclass
class Guess:
    nodes: list[Keys] = field(default_factory=list)
    edges: list[Keys] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class Guesser:
    """A file lists pairs, such as ratings, or else nodes. Its other columns describe those."""

    def __init__(self, file: File, format: Format) -> None:
        self._head, format = _with_header(file, format)
        self._stem = naming.stem(file.name)
        self._saved: Keys = {"file": file.name, **format.model_dump(exclude_defaults=True)}
        names = [name for name in self._head.names if name and len(name) < 100]
        outer = {name.rpartition(".")[0] for name in names}
        self._left = [n for n in names if n not in outer and names.count(n) == 1][:MOST_COLUMNS]
        self._guess = Guess(remarks=[f"Columns: {', '.join(self._left)}."])

    def guess(self) -> Guess:
        if secrets := [
            name for name in self._left if re.search("(?i)passw|pwd|secret$|token$", name)
        ]:
            self._guess.remarks.append(f"Not used, as they look secret: {', '.join(secrets)}.")
        self._left = [
            name for name in self._left if name not in secrets and len(self._values(name))
        ]
        keys = [name for name in self._left if self._is_key(name)]
        if pair := self._pair(keys):
            self._pairs(*pair)
        elif keys:
            self._nodes(keys[0])
        if self._left:
            self._guess.remarks.append(f"Not used: {', '.join(self._left)}.")
        return self._guess

    def _pair(self, keys: list[str]) -> tuple[str, str] | None:
        """The two columns that each row joins, unless the rows are nodes."""
        users = [name for name in keys if naming.role(name) == "user"]
        first = next(iter(users or keys), None)
        others = [name for name in keys if name != first and not self._numbers_rows(name)]
        if not first or not others:
            return None
        second = min(others, key=lambda name: not naming.is_id(name))
        acted = users and "user" not in self._stem.lower() and self._first("rating")
        joined = acted or not self._unique(first) or naming.role(second) in _SOCIAL
        return (first, second) if joined else None

    def _pairs(self, first: str, second: str) -> None:
        source, target = self._take(first), self._take(second)
        role = naming.role(second) or ""
        by_user = naming.role(first) == "user"
        kind = _SOCIAL.get(role) or ("INTERACTED" if by_user else naming.having(target["label"]))
        entry = self._saved | _edges(self._saved["file"], kind, source, target)
        if role in _SOCIAL:
            target["label"] = source["label"]
            entry |= {"undirected": True} if role == "friend" else {}
        for value in "rating", "weight", "time":
            parser = partial(Times, None) if value == "time" else Numbers
            if (column := self._first(value)) and self._parsed(column, parser) is not None:
                entry[value] = column
                self._left.remove(column)
        if "rating" in entry:
            entry["type"] = "RATED"
        self._guess.edges.append(entry)
        for column in self._left.copy():
            if spread := self._spread(column):
                self._link(target, column, spread)

    def _nodes(self, key: str) -> None:
        owner = self._take(key)
        entry: Keys = self._saved | {"label": owner["label"], "id": key}
        logins = (column for column in self._left if column == "username")
        if name := self._first("name") or (owner["label"] == "User" and next(logins, None)):
            entry["name"] = name
            self._left.remove(name)
        for column in self._left.copy():
            if how := self._spread(column) or self._grouped(column):
                self._link(owner, column, how)
                if "bands" in how and column not in ("id", "name"):
                    entry.setdefault("numbers", []).append(column)  # for filters like price<30
            elif naming.role(column) != "rating" and column not in ("id", "name"):
                entry.setdefault("properties", []).append(column)
                self._left.remove(column)
        self._guess.nodes.append(entry)

    def _link(self, owner: Keys, column: str, how: Keys) -> None:
        target, kind = self._take(column) | how, naming.having(column)
        if how.get("words"):
            target["label"], kind = "Word", "DESCRIBED_AS"
        elif social := _SOCIAL.get(naming.role(column) or ""):
            target["label"], kind = owner["label"], social
        entry = self._saved | _edges(self._saved["file"], kind, owner, target)
        self._guess.edges.append(entry | ({"undirected": True} if kind == "FRIEND" else {}))

    def _spread(self, column: str) -> Keys | None:
        """How a cell of several values, or of free text, comes apart."""
        values = self._values(column)[:1000].to_pylist()
        if sum(bool(re.match(r"[\[{].*[\]}]$|set\(", value)) for value in values) > len(values) / 2:
            return {"split": True}
        for separator in "|", " / ", ";", "、", ",":
            lists = [" ".join(value.split()).split(separator) for value in values]
            parts = [part.strip() for each in lists for part in each]
            repeating = separator != "," or len(set(parts)) < 0.6 * len(parts)
            short = np.mean([len(part) for part in parts]) < 30 and not self._numeric(column)
            if (
                len(parts) > 1.1 * len(lists)
                and repeating
                and short
                and naming.role(column) != "text"
            ):
                return {"split": separator}
        prose = np.mean([len(value.split()) for value in values]) > 7
        return {"words": True} if prose or naming.role(column) == "text" else None

    def _grouped(self, column: str) -> Keys | None:
        """Values that many nodes share are nodes. Numbers of many values fall into bands."""
        values = self._values(column)
        distinct = len(values.unique())
        if naming.role(column) in ("rating", "time", "weight"):
            return None
        if distinct > FEW_VALUES and self._numeric(column) and not naming.is_id(column):
            numbers = self._parsed(column, Numbers)
            if numbers is None:
                return None
            quartiles = pc.quantile(numbers, [0.25, 0.5, 0.75]).to_pylist()
            digits = 4 if "year" in column.lower() else 2
            bounds = sorted({float(f"{q:.{digits}g}") for q in quartiles})
            return {"column": column, "bands": [int(b) if b.is_integer() else b for b in bounds]}
        shared = distinct <= max(len(values) / 2, min(len(values) - 1, FEW_VALUES))
        shared &= distinct > 1 or not self._numeric(column)
        return {"column": column} if shared or naming.is_id(column) else None

    def _take(self, column: str) -> Keys:
        self._left.remove(column)
        if naming.role(column) == "user" and column.isascii():
            return naming.end("User", column)
        name = naming.label(column)
        if name == "Id":
            name = naming.label(self._stem)
        elif name == "Item" and (kind := _OF_A_KIND.fullmatch(self._stem)):
            name = naming.label(kind[1])
        return naming.end(name, column)

    def _first(self, role: str) -> str | None:
        return next((name for name in self._left if naming.role(name) == role), None)

    def _values(self, column: str) -> pa.Array:
        return self._head[column].drop_null()

    def _unique(self, column: str) -> bool:
        return len(self._values(column).unique()) == len(self._head)

    def _is_key(self, column: str) -> bool:
        named = naming.role(column) in (None, "user", "item", *_SOCIAL) or column == self._left[0]
        full = len(self._values(column)) > 0.9 * len(self._head)
        return named and full and (column == self._left[0] or not self._spread(column))

    def _numbers_rows(self, column: str) -> bool:
        """Is it the id of a review, say, and of nothing that the review joins?"""
        own = naming.label(column) in ("Id", "Review", "Rating", "Index", naming.label(self._stem))
        return own and self._unique(column)

    def _numeric(self, column: str) -> bool:
        digits = pc.match_substring_regex(
            self._values(column), r"^[^\pL\d]{0,2}[\d.,]+[^\dA-Za-z]{0,2}$"
        )
        return digits.true_count > 0.6 * len(digits)

    def _parsed(
        self, column: str, parser: Callable[[str | None], Numbers | Times]
    ) -> pa.Array | None:
        try:
            values, faults = parser(self._head.decimal(column))(self._values(column))
        except cells.Ambiguous as doubt:
            self._guess.remarks.append(f"{column}: {doubt.cell!r} {doubt.cause}. {doubt.advice}")
            return None
        return values if len(faults) < len(values) / 4 and values.null_count < len(values) else None


def _with_header(file: File, format: Format) -> tuple[Batch, Format]:
    """A first row with numbers in it is no header. `user_movie.dat` then names two columns."""
    head = formats.peek(file, format)
    numbers = any(re.fullmatch(r"[-+]?\d[\d.,e+\-: ]*", name) for name in head.names)
    if not numbers or head.keyed or file.plain_name.suffix == ".parquet":
        return head, format
    names = [f"column{number}" for number in range(1, len(head.names) + 1)]
    head = formats.peek(file, format.model_copy(update={"columns": names}))
    words = re.findall(r"[^\W\d_]{2,}", naming.stem(file.name).lower())
    if len(names) == 1 or (len(head[names[0]].unique()) == len(head) and len(words) == 1):
        known = ["id"]
    elif len(words) == 2 and naming.role(words[1]) in (None, "item") and words[0] != words[1]:
        known = words
    else:
        known = ["user", "followee" if words == ["user", "user"] else "item"]
    for name in names[len(known) :]:
        role = _role_of_values(head[name]) if known[0] == "user" else None
        known.append(role if role and role not in known else name)
    format = format.model_copy(update={"columns": known})
    return formats.peek(file, format), format


def _edges(file, type, source, target):
    return {"file": file, "type": type, "from": source, "to": target}


def _role_of_values(values: pa.Array) -> str | None:
    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())

    if all_match(r"^(\d|10)([.,]\d+)?$") and len(values.unique()) > 1:
        return "rating"
    return "time" if all_match(r"^\d{9,13}$|^\d{4}-\d\d-\d\d") else None
