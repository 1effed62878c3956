"""CSV files for `neo4j-admin database import`, whose headers mark ids, labels and types."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from hinrec.crawl import formats, naming
from hinrec.crawl.formats.opening import File
from hinrec.crawl.layouts.property_graph import ExportTable, Id, Property, manifest_of
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError

_FIELD = re.compile(r"([^:]*)(?::([A-Za-z_]+(?:\[])?)(?:\((.*?)\))?(?:\{(.*)})?)?", re.DOTALL)
_KINDS = {
    **dict.fromkeys(("INT", "LONG", "FLOAT", "DOUBLE", "SHORT", "BYTE"), "numbers"),
    **dict.fromkeys(("FLOAT[]", "DOUBLE[]", "VECTOR"), "vector"),
    "STRING[]": "list",
}
_STRUCTURE = ("ID", "START_ID", "END_ID", "LABEL", "TYPE", "IGNORE")


@dataclass(frozen=True)
class _Field:
    """One entry of a header: `name:TYPE(space){options}`."""

    column: str
    name: str
    type: str = ""
    space: str = ""
    options: str = ""

    @classmethod
    def of(cls, column: str) -> _Field:
        if not (parts := _FIELD.fullmatch(column)):
            return cls(column, column)
        name, type, space, options = parts.groups("")
        return cls(column, name, type.upper(), space, options)


def describe(files: list[File]) -> Keys | None:
    """The manifest for these files, if they are in this layout."""
    tables = [table for found in _with_headers(files) if (table := _table(*found))]
    return manifest_of(tables) if any(len(table.ids) == 1 for table in tables) else None


def _with_headers(files: list[File]) -> Iterator[tuple[File, File, list[str]]]:
    """Each data file, the file of its header, and the header's names."""
    tables = [file for file in files if file.plain_name.suffix in (".csv", ".tsv")]
    for file in tables:
        with suppress(CrawlError):
            if not re.search(r"(?i):(START_)?ID\b", next(file.blocks("utf-8"), "")[:100_000]):
                continue
            head = formats.peek(file, Format())
            parts = [] if len(head) else formats.data_files(file, tables)
            yield from ((part, file, list(head.names)) for part in parts or [file])


def _table(file: File, header: File, names: list[str]) -> ExportTable | None:
    fields: dict[str, list[_Field]] = defaultdict(list)
    for each in map(_Field.of, names):
        fields[each.type].append(each)
    ends = ["ID"] if fields["ID"] else ["START_ID", "END_ID"]
    if not all(fields[end] for end in ends):
        return None
    start = next(file.blocks("utf-8"), "")[:100_000]
    saved: Keys = {"header": header.name} if header != file else {}
    if len(re.findall(r"(?m)(?:^|[,;\t])'[^\n]*?'(?=[,;\t]|$)", start)) > start.count('"') / 2:
        saved["quote"] = "'"  # as BioCypher writes text
    stem = formats.without_part_number(naming.stem(header.name))
    marked = fields["LABEL" if fields["ID"] else "TYPE"]
    option = re.search(r"label\s*:\s*['\"]?(\w+)", " ".join(f.options for f in fields["ID"]))

    def kind(cell: str) -> str:
        """Of several labels, the one that the file is named after, or else the first."""
        if not fields["ID"]:
            return cell or naming.relationship_type(stem)
        labels = [*(option.groups() if option else ()), *filter(None, re.split("[;|]", cell))]
        named = [label for label in labels if naming.label(label) == naming.label(stem)]
        return [*named, *labels, fields["ID"][0].space or naming.label(stem)][0]

    columns = [name or "-" for name in names] if header != file else None
    return ExportTable(
        file,
        Format(columns=columns, quote=saved.get("quote", '"')),
        saved,
        [Id([each.column for each in fields[end]], fields[end][0].space) for end in ends],
        [
            Property(each.name, [each.column], _KINDS.get(each.type, "properties"))
            for each in map(_Field.of, names)
            if each.name and each.type not in _STRUCTURE
        ],
        marked[0].column if marked else None,
        kind,
        array_separator="|" if "quote" in saved else ";",
    )
