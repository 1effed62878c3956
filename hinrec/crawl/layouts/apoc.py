"""The exports of `apoc.export.csv` and `apoc.export.json`: nodes and relationships in one file."""

import re
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from hinrec.crawl import formats
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.layouts.property_graph import ExportTable, Id, Property, manifest_of
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError

_CSV_STRUCTURE = ("_id", "_labels", "_start", "_end", "_type")
_NUMBER = r"-?\d+(\.\d+)?([eE][-+]?\d+)?"
_KINDS = {
    "numbers": rf"^{_NUMBER}$",
    "vector": r'^\[\s*"?-?\d+\.\d[-+\d.eE", ]*]$',
    "list": r"^\[.*]$",
}


def describe(files: list[File]) -> Keys | None:
    """The manifest for these files, if they are in this layout."""
    tables: list[ExportTable] = []
    for file in files:
        with suppress(CrawlError):
            if file.plain_name.suffix in (".csv", ".json", ".jsonl"):
                start = next(file.blocks("utf-8"), "")[:1000]
                if re.match(r'"?_id"?,"?_labels\b', start):
                    tables += _csv_tables(file)
                elif re.match(r'\s*(\{\s*"nodes"\s*:\s*)?\[?\s*\{\s*"type"\s*:\s*"node"', start):
                    tables += _json_tables(file, wrapped='"nodes"' in start.partition("[")[0][:20])
    return manifest_of(tables) if tables else None


def _csv_tables(file: File) -> Iterator[ExportTable]:
    properties = _properties(file, Format(), "")
    yield ExportTable(file, Format(), {}, [Id(["_id"])], properties, "_labels", _first_label)
    if "_start" in formats.peek(file, Format()):
        ends = [Id(["_start"]), Id(["_end"])]
        yield ExportTable(file, Format(), {}, ends, properties, "_type", lambda cell: cell)


def _json_tables(file: File, wrapped: bool) -> Iterator[ExportTable]:
    """`wrapped` is APOC's format `JSON`, one object with the lists `nodes` and `rels`."""
    sections = (
        ("nodes", "node", [Id(["id"])], "labels", _first_label),
        ("rels", "relationship", [Id(["start.id"]), Id(["end.id"])], "label", lambda cell: cell),
    )
    for records, type, ids, column, kind in sections:
        saved: Keys = {"records": records} if wrapped else {}
        format = Format(**saved)
        properties = _properties(file, format, "properties.")
        yield ExportTable(file, format, saved, ids, properties, column, kind, {"type": type})


def _first_label(cell: str) -> str | None:
    """From `:Person:Actor` or `["Person", "Actor"]`."""
    found = re.search(r'[^:\["\],]+', cell)
    return found[0] if found else None


def _properties(file: File, format: Format, prefix: str) -> list[Property]:
    """The export states no types, so a property is of the first kind that fits all its values."""
    fitting: dict[str, list[str]] = {}
    counts: dict[str, int] = {}
    for batch in formats.read(file, format):
        for name in dict.fromkeys(batch.names):
            if name.startswith(prefix) and name not in _CSV_STRUCTURE:
                counts[name] = list(batch.names).count(name)
                values = _values(batch, [name] * counts[name])
                fitting[name] = [
                    kind
                    for kind in fitting.get(name, _KINDS)
                    if not pc.match_substring_regex(values, _KINDS[kind]).false_count
                ]
    return [
        Property(name.removeprefix(prefix), [name] * counts[name], [*kinds, "properties"][0])
        for name, kinds in fitting.items()
    ]


def _values(batch: Batch, columns: list[str]) -> pa.Array:
    return pc.coalesce(*batch.several(columns)).drop_null()
