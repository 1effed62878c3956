"""CSV files for `neo4j-admin database import`, whose headers mark ids, labels and types."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import formats, naming
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError

_FIELD = re.compile(r"(.*?)(?::([A-Za-z_]+(?:\[])?)(?:\((.*?)\))?(?:\{.*})?)?", re.DOTALL)
_NUMBERS = ("INT", "LONG", "FLOAT", "DOUBLE", "SHORT", "BYTE")


@dataclass(frozen=True)
class _Field:
    column: str
    name: str
    kind: str
    space: str

    @classmethod
    def of(cls, column: str) -> _Field:
        name, kind, space = _FIELD.fullmatch(column).groups("")  # type: ignore[union-attr]
        return cls(column, name, kind.upper(), space)


@dataclass(frozen=True)
class _Part:
    """The rows of a file that have one label or type."""

    file: File
    format: Format
    fields: list[_Field]
    name: str
    where: dict[str, str]

    def __getitem__(self, kind: str) -> _Field:
        return next(field for field in self.fields if field.kind == kind)

    def keys(self) -> Keys:
        saved = {"file": self.file.name, **self.format.model_dump(exclude_defaults=True)}
        return saved | ({"where": self.where} if self.where else {})

    def ids(self, kind: str) -> Iterator[pa.Array]:
        for batch in formats.read(self.file, self.format):
            ids = batch[self[kind].column]
            for column, value in self.where.items():
                ids = ids.filter(pc.equal(batch[column].fill_null(""), value))
            yield ids


def describe(files: list[File]) -> Keys | None:
    tables = list(_tables(files))
    nodes = [part for table in tables for part in _parts(*table, {"ID"}, "LABEL")]
    if not nodes:
        return None
    keys: Keys = {"nodes": [], "edges": []}
    for part in nodes:
        _add_nodes(keys, part)
    for table in tables:
        keys["edges"] += [_edges(p, nodes) for p in _parts(*table, {"START_ID", "END_ID"}, "TYPE")]
    return keys


def _tables(files: list[File]) -> Iterator[tuple[File, Format, list[_Field], str]]:
    """`movies_header.csv` is the header of `movies.csv` and `movies_part2.csv`."""
    tables = [file for file in files if file.plain_name.suffix in (".csv", ".tsv")]
    for file in tables:
        with suppress(CrawlError):
            head = formats.peek(file, Format())
            fields = [_Field.of(name) for name in head.names]
            stem = re.sub(r"(?i)[-_.]?header.*", "", naming.stem(file.name))
            if len(head) or stem == naming.stem(file.name):
                yield file, Format(), fields, stem
                continue
            for other in tables:
                if re.fullmatch(
                    rf"{re.escape(stem)}([-_]?(part)?[-_]?\d+)?", naming.stem(other.name)
                ):
                    yield other, Format(columns=list(head.names)), fields, stem


def _parts(
    file: File, format: Format, fields: list[_Field], stem: str, marks: set[str], kind: str
) -> list[_Part]:
    """Without a label or type in the rows, it is the ID space or the file's name."""
    columns = {field.kind: field for field in fields}
    if not marks <= set(columns):
        return []
    default = columns["ID"].space or naming.label(stem) if "ID" in marks else naming.shout(stem)
    if kind not in columns:
        return [_Part(file, format, fields, default, {})]
    column = columns[kind].column
    values = formats.distinct(file, format, column)
    return [
        _Part(file, format, fields, value.partition(";")[0] or default, {column: value})
        for value in values
    ]


def _add_nodes(keys: Keys, part: _Part) -> None:
    """The values of an array, such as `genres:String[]`, become nodes of their own."""
    owner = naming.end(part.name, part["ID"].column)
    nodes: Keys = part.keys() | {"label": part.name, "id": part["ID"].column}
    for field in part.fields:
        if field.kind == "STRING[]":
            values = naming.end(naming.label(field.name), field.column) | {"split": ";"}
            entry = naming.edges(part.file.name, naming.having(field.name), owner, values)
            keys["edges"].append(part.keys() | entry)
        elif field.name.lower() in ("name", "title") and "name" not in nodes:
            nodes["name"] = field.column
        elif field.name and field.kind not in ("ID", "LABEL", "IGNORE"):
            name = f"{field.name}_" if field.name in ("id", "name") else field.name
            group = "numbers" if field.kind in _NUMBERS else "properties"
            nodes.setdefault(group, {})[name] = field.column
    keys["nodes"].append(nodes)


def _edges(part: _Part, nodes: list[_Part]) -> Keys:
    source, target = (
        naming.end(_label(part, kind, nodes), part[kind].column) for kind in ("START_ID", "END_ID")
    )
    entry = part.keys() | naming.edges(part.file.name, part.name, source, target)
    for field in part.fields:
        if (role := naming.role(field.name)) in ("rating", "weight", "time"):
            entry.setdefault(role, field.column)
    return entry


def _label(edges: _Part, kind: str, nodes: list[_Part]) -> str:
    """The label at one end: that of the ID space, or else that of the nodes with these ids."""
    parts = [part for part in nodes if part["ID"].space == edges[kind].space]
    if len({part.name for part in parts}) > 1:
        used = pa.chunked_array([ids.unique() for ids in edges.ids(kind)]).unique()
        parts = [p for p in parts if any(pc.is_in(ids, used).true_count for ids in p.ids("ID"))]
    labels = sorted({part.name for part in parts})
    if len(labels) != 1:
        raise CrawlError(
            f"{edges.file.name}: the {edges[kind].column} of {edges.name} must be nodes of one "
            f"label, but the node files give {' and '.join(labels) or 'none'}. "
            "Give each label its own relationship file."
        )
    return labels[0]
