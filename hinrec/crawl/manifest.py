"""`crawl.toml`: which columns of which files are which nodes and edges."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

import pyarrow as pa
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from hinrec.crawl import cells
from hinrec.graph.schema import Relation

MANIFEST = "crawl.toml"
VERSION = 1
_A_DAY = datetime(2024, 3, 15, tzinfo=UTC)

type Keys = dict[str, Any]
"""A manifest, or a part of one, before it is checked."""


def _as_properties(columns: object) -> object:
    """A column, or a list of them, stands for properties of the same names."""
    columns = [columns] if isinstance(columns, str) else columns
    if isinstance(columns, list) and all(isinstance(each, str) for each in columns):
        return {PurePosixPath(each).stem if is_matrix(each) else each: each for each in columns}
    return columns


def is_matrix(column: str) -> bool:
    """Whether an entry's `vector` names an `.npy` file, and not a column."""
    return column.lower().endswith(".npy")


Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Properties = Annotated[dict[Name, Text], BeforeValidator(_as_properties)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class Format(Strict):
    """How a file is saved. Every key may be left out."""

    columns: list[Text] | None = Field(default=None, min_length=1)
    separator: Annotated[str, Field(pattern=r'^[^\x00\r\n"]{1,20}$')] | None = None
    encoding: Text = "utf-8"
    quoted: bool = True
    quote: Literal['"', "'"] = '"'
    escape: Annotated[str, Field(pattern=r"^[^\x00\s\"']$")] | None = None
    header: Text | None = None
    adjacency: bool = False
    sheet: Text | None = None
    records: Text | None = None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"there is no encoding called {encoding!r}") from None
        return encoding

    @model_validator(mode="after")
    def _check_format(self) -> Self:
        if self.header and self.columns:
            raise ValueError("give either header or columns")
        if self.adjacency and len(self.columns or ()) != 2:
            raise ValueError('adjacency needs two names, such as columns = ["user", "item"]')
        marks = [self.separator, self.quote, self.escape]
        if self.separator and len(set(marks)) < len(marks):
            raise ValueError("separator, quote and escape must differ")
        return self


class Table(Format):
    """Some files, how they are saved, and which of their rows to read."""

    file: Text
    where: dict[Text, str] = {}

    @property
    def format(self) -> Format:
        return Format(**{key: getattr(self, key) for key in Format.model_fields})


class IdMap(Table):
    """A table that translates the ids of one column into those that the graph uses."""

    source: Text = Field(alias="from")
    target: Text = Field(alias="to")


class Derived(Strict):
    """A column made by joining others, or by taking the part that a pattern's group matches."""

    columns: list[Text] = Field(min_length=1)
    join: str = "|"
    pattern: Text | None = None

    @field_validator("pattern")
    @classmethod
    def _check_pattern(cls, pattern: str) -> str:
        try:
            cells.derive([pa.array(["text"])], "", pattern)
        except pa.ArrowInvalid:
            raise ValueError("it is not a regular expression with a group in brackets") from None
        return pattern


class Entry(Table):
    """What `[[nodes]]` and `[[edges]]` share."""

    derived: dict[Text, Derived] = {}
    missing: list[str] = []
    decimal: Literal[".", ","] | None = None
    date_format: Text | None = None

    @field_validator("date_format")
    @classmethod
    def _check_date_format(cls, pattern: str | None) -> str | None:
        if pattern is None or pattern in ("unix", "excel"):
            return pattern
        with suppress(ValueError, re.error):
            if datetime.strptime(_A_DAY.strftime(pattern), pattern).year == _A_DAY.year:
                return pattern
        raise ValueError("it is not a pattern such as %d/%m/%Y, nor unix or excel")

    @property
    def needed(self) -> list[str]:
        """The columns of the file that the entry reads."""
        derived = {name: each.columns for name, each in self.derived.items()}
        return [own for name in self._columns() for own in derived.get(name, [name])]

    def _columns(self) -> list[str]:
        return list(self.where)


class NodeEntry(Entry):
    label: Name
    id: Text
    map: IdMap | None = None
    name: Text | None = None
    properties: Properties = {}
    numbers: Properties = {}
    text: Properties = {}
    vector: Properties = {}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        indexed = [n for n in self.text if self.strings[n] != self._plain_strings.get(n)]
        names = ["id", *["name"] * bool(self.name), *self.properties, *indexed]
        names += [*self.numbers, *self.vector]
        if len(set(names)) < len(names) or "name" in self.numbers | self.vector:
            raise ValueError("each property needs a name of its own, other than id and name")
        return self

    @property
    def strings(self) -> dict[str, str]:
        """The column of each property that is kept as a string."""
        return self._plain_strings | self.text

    @property
    def _plain_strings(self) -> dict[str, str]:
        return ({"name": self.name} if self.name else {}) | self.properties

    def _columns(self) -> list[str]:
        vectors = [column for column in self.vector.values() if not is_matrix(column)]
        return [self.id, *self.strings.values(), *self.numbers.values(), *vectors, *self.where]


class TypeColumn(Strict):
    """A column that gives each row's relationship type."""

    column: Text
    prefix: Annotated[str, Field(max_length=50, pattern=r"^[^\x00-\x1f]*$")] = ""


class Column(Strict):
    """A column of ids."""

    label: Name
    column: Text
    map: IdMap | None = None


class End(Strict):
    """One end of an edge: the nodes that a row names."""

    label: Name
    column: Text | None = None
    flags: list[Text] | None = Field(default=None, min_length=1)
    split: Text | bool = False
    unsplit: list[Text] = []
    words: bool = False
    map: IdMap | None = None
    bands: list[float] | None = Field(default=None, min_length=1)

    @model_validator(mode="after")
    def _check_end(self) -> Self:
        if (self.column is None) == (self.flags is None):
            raise ValueError("give either column or flags")
        if sum(map(bool, (self.flags, self.split, self.words, self.bands))) > 1:
            raise ValueError("give only one of flags, split, words and bands")
        if any(low >= high for low, high in pairwise(self.bands or [])):
            raise ValueError("bands must rise")
        return self

    @property
    def needed(self) -> list[str]:
        return [self.column] if self.column else self.flags or []

    @property
    def several(self) -> bool:
        """Can one row name several nodes?"""
        return bool(self.flags or self.split or self.words)


class EdgeEntry(Entry):
    type: Name | TypeColumn
    source: End = Field(alias="from")
    target: End = Field(alias="to")
    rating: Text | None = None
    scale: list[float] | None = Field(default=None, min_length=2, max_length=2)
    weight: Text | None = None
    time: Text | None = None
    undirected: bool = False
    repeats: bool = True
    by: Column | Literal[False] | None = None

    @model_validator(mode="after")
    def _check_edges(self) -> Self:
        if self.undirected and self.source.label != self.target.label:
            raise ValueError("only edges between nodes of one label can be undirected")
        if self.source.several and self.target.several:
            raise ValueError("only one of from and to can hold several values")
        if self.by and (self.rating or self.undirected):
            raise ValueError("by cannot go with rating or undirected")
        if not self.repeats and (self.values or self.by):
            raise ValueError("repeats = false cannot go with rating, weight, time or by")
        if self.scale and not (self.rating and self.scale[0] < self.scale[1]):
            raise ValueError("scale needs a rating, and is written [lowest, highest]")
        return self

    @property
    def relation(self) -> Relation:
        """If a column gives the types, the column's name stands in for them."""
        type = self.type if isinstance(self.type, str) else f"({self.type.column})"
        return Relation(self.source.label, type, self.target.label, self.undirected)

    @property
    def has_words(self) -> bool:
        return self.source.words or self.target.words

    @property
    def values(self) -> dict[str, str]:
        """The column of each of rating, weight and time that the entry has."""
        columns = {"rating": self.rating, "weight": self.weight, "time": self.time}
        return {value: column for value, column in columns.items() if column}

    def _columns(self) -> list[str]:
        others = [
            each.column for each in (self.by, self.type) if isinstance(each, Column | TypeColumn)
        ]
        ends = [*self.source.needed, *self.target.needed]
        return [*ends, *self.values.values(), *others, *self.where]


class Manifest(Strict):
    version: int = Field(default=VERSION, ge=1)
    name: Name | None = None
    site: Annotated[str, Field(pattern=r"^[\w.\-]{1,100}$")] | None = None
    shared: list[Name] = []
    nodes: list[NodeEntry] = []
    edges: list[EdgeEntry] = []

    @model_validator(mode="after")
    def _check_entries(self) -> Self:
        if not self.entries:
            raise ValueError("it has no [[nodes]] and no [[edges]]")
        undirected = {entry.relation for entry in self.edges if entry.undirected}
        for entry in self.edges:
            if entry.relation in undirected and not entry.undirected:
                raise ValueError(f"{entry.type} is undirected in one entry and not in another")
        kinds: dict[tuple[str, str], str] = {}
        for each in self.nodes:
            groups = {"text": each.strings, "a number": each.numbers, "a vector": each.vector}
            for kind, name in ((kind, name) for kind, names in groups.items() for name in names):
                if (first := kinds.setdefault((each.label, name), kind)) != kind:
                    raise ValueError(
                        f"{each.label}'s {name} is {first} in one entry and {kind} in another"
                    )
        for label in sorted(set(self.shared) - self.labels):
            raise ValueError(f"shared names {label!r}, which no entry has")
        return self

    @property
    def entries(self) -> list[NodeEntry | EdgeEntry]:
        return [*self.nodes, *self.edges]

    @property
    def labels(self) -> set[str]:
        ends = [end for e in self.edges for end in (e.source, e.target, e.by) if end]
        return {each.label for each in self.nodes} | {end.label for end in ends}
