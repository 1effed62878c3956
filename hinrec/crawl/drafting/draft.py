"""Drafting a commented manifest, with a list of what it leaves out and of what is in doubt."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hinrec.crawl import naming
from hinrec.crawl.drafting.attributes import Entries
from hinrec.crawl.drafting.edge_types import interactions_first
from hinrec.crawl.drafting.evidence import (
    Evidence,
)
from hinrec.crawl.drafting.files import group_files
from hinrec.crawl.drafting.matching import Matching
from hinrec.crawl.drafting.relations import add_relation, type_from_file
from hinrec.crawl.drafting.sampling import Table, read_table
from hinrec.crawl.drafting.shapes import Shape, shape_of
from hinrec.crawl.formats.opening import File, listing
from hinrec.crawl.layouts import recognise
from hinrec.crawl.manifest import MANIFEST, VERSION, Keys
from hinrec.crawl.parsing import validate
from hinrec.errors import CrawlError, suggestion

SAMPLE_BYTES = 16 << 20
"""What is profiled of all large files together. It keeps drafting to seconds at any size."""
FILE_SAMPLE_BYTES = (512 << 10, 4 << 20)
"""The least and the most of one file."""

_INTRODUCTION = f"""\
# Drafted by `hinrec init`. Check the labels and types, then: hinrec load FOLDER --dry-run
#
# [[nodes]]   file, label, id; also name, properties, numbers, text, vector
# [[edges]]   file, type, from, to; also rating, scale, weight, time, undirected = true
# from, to    label, column; also split = "|", words = true or bands = [10, 20, 50]
# any entry   columns = [names] if the file has no header; separator, encoding, sheet,
#             decimal = ",", date_format = "%d/%m/%Y", missing = ["None"]

version = {VERSION}
# site = "name"   # Ids then read name:id, so that they cannot collide with another site's.
"""


@dataclass
class Draft:
    lines: list[str] = field(default_factory=_INTRODUCTION.splitlines)
    left_out: list[str] = field(default_factory=list)
    doubts: list[tuple[int, str]] = field(default_factory=list)
    """Each with the line of the manifest that settles it."""

    @property
    def text(self) -> str:
        return "\n".join([*self.lines, ""])

    def comment(self, text: str) -> None:
        self.lines.append("# " + re.sub(r"[\x00-\x1f\x7f]", " ", text))

    def leave_out(self, what: str, in_doubt: bool = False) -> None:
        self.comment(f"Left out: {what}")
        self.left_out.append(what)
        if in_doubt:
            self.doubts.append((len(self.lines), what))

    def add(
        self, kind: str, entry: Keys, file: str = "", doubts: Mapping[str, list[str]] = {}
    ) -> None:
        """Add an entry. Each doubt becomes a comment above the key that settles it."""
        self.lines += ["", f"[[{kind}]]"]
        for key, value in entry.items():
            own = [
                t
                for k, texts in doubts.items()
                for t in texts
                if key == (k if k in entry else "file")
            ]
            for text in own:
                self.comment(f"In doubt: {text}")
            self.lines.append(f"{key} = {_toml(value)}")
            self.doubts += [(len(self.lines), f"{file}: {text}") for text in own]


def write_draft(folder: Path, encodings: Mapping[str, str] | None = None) -> Draft:
    """Write the folder's manifest, unless it has one."""
    path = folder / MANIFEST
    if not folder.is_dir():
        raise CrawlError(f"There is no folder {folder}. Give the folder that holds the files.")
    if path.exists() or path.is_symlink():
        raise CrawlError(f"{path} exists already. Edit it, or move it away to start again.")
    drafted = draft(folder, encodings)
    with path.open("x", encoding="utf-8") as file:
        file.write(drafted.text)
    return drafted


def draft(path: Path, encodings: Mapping[str, str] | None = None) -> Draft:
    """The manifest for a folder or a file. `encodings` names those of files not in UTF-8."""
    files, encodings, drafted = listing(path), encodings or {}, Draft()
    names = [file.name for file in files]
    for name in sorted(set(encodings) - set(names)):
        raise CrawlError(f"{path} has no file {name!r}.{suggestion(name, names)}")
    drafted.lines.append("")
    for folder in sorted(path.glob("[!.]*/")) if path.is_dir() else ():
        drafted.leave_out(f"{folder.name}/, as folders are not searched.")
    if known := recognise(files):
        _add_layout(drafted, *known, names)
    else:
        _add_tables(drafted, list(_tables(files, encodings, drafted)))
    if not any(line.startswith("[[") for line in drafted.lines):
        causes = " ".join(f"Left out: {what}" for what in drafted.left_out)
        raise CrawlError(f"{path} has no table that could be read. {causes}".strip())
    return drafted


def _add_layout(drafted: Draft, layout: str, keys: Keys, names: list[str]) -> None:
    entries = [(kind, entry) for kind in ("nodes", "edges") for entry in keys[kind]]
    used = {entry.get(key) for _, entry in entries for key in ("file", "header")}
    drafted.comment(f"These files are in the {layout} layout.")
    for name in names:
        if name not in used:
            drafted.leave_out(f"{name}, which the {layout} layout does not use.")
    for kind, entry in entries:
        drafted.add(kind, entry)


def _tables(files: list[File], encodings: Mapping[str, str], drafted: Draft) -> Iterator[Table]:
    training = [file for file in files if not naming.is_held_out(file.name)] or files
    for file in files:
        if file not in training:
            drafted.leave_out(f"{file.name}, whose name says that it is held out.")
    groups = group_files(training, encodings)
    large = sum(sum(file.size for file in each) > 256 << 10 for _, each, _ in groups)
    size = min(max(SAMPLE_BYTES // max(1, large), FILE_SAMPLE_BYTES[0]), FILE_SAMPLE_BYTES[1])
    for name, parts, saved in groups:
        try:
            header = saved.pop("header", None)
            validate({"nodes": [{"file": name, "label": "Any", "id": "any", **saved}]}, name)
            table = read_table(name, parts, saved, size)
            table.saved |= {"header": header} if header else {}
            yield table
        except CrawlError as error:
            retry = f" Or delete any {MANIFEST} and draft again with --encoding {name}=NAME."
            harmless = re.search(r"(is empty|has no rows)\.$", str(error))
            drafted.leave_out(f"{error}{retry * ('encoding' in str(error))}", not harmless)


def _add_tables(drafted: Draft, tables: list[Table]) -> None:
    evidence, shapes = Evidence.of(tables), []
    for table in tables:
        if shape := shape_of(table, tables, evidence):
            shapes.append(shape)
            shape.doubts += [(doubt, "file") for doubt in table.doubts]
        else:
            drafted.leave_out(f"{table.name}, which has no column of ids.")
    main, parts = interactions_first(shapes, evidence)
    matching = Matching(parts, main, evidence)
    for shape in matching.unused:
        drafted.leave_out(f"{shape.table.name}, which lists types and no nodes.")
        parts.remove(shape)
    for shape in parts:
        labels = [matching.label(end).lower() for end in shape.ends]
        for end, name in zip(shape.ends, labels, strict=True):
            if not end.header and name not in ("rating", "weight", "time", "where"):
                repeat = end is shape.ends[-1] and labels.count(name) > 1
                _rename(shape, end.name, f"other_{name}" if repeat else name)
    kinds: dict[tuple[str, str], str] = {}
    found = [Entries(shape, matching, kinds) for shape in parts]
    for entries in found:
        if entries.shape.is_pairs:
            add_relation(entries)
        else:
            entries.describe(entries.shape.ends[0], entries.shape.others)
    _separate_relations([entries for entries in found if entries.shape.is_pairs])
    for entries in found:
        _write(drafted, entries)


def _rename(shape: Shape, old: str, new: str) -> None:
    """Name a column of a file without a header, unless the file's first line gives the names."""
    if shape.table.saved.get("columns"):
        return
    for column in shape.table.columns:
        if column.name == old:
            column.name = new


def _separate_relations(tables: list[Entries]) -> None:
    """Views and purchases in two files are two relations, each named after its file."""
    alike: dict[str, list[Entries]] = defaultdict(list)
    for entries in tables:
        edge = entries.edges[0]
        alike[str((edge["from"]["label"], edge["type"], edge["to"]["label"]))].append(entries)
    for group in alike.values():
        types = [type_from_file(entries.shape.table.name) for entries in group]
        for entries, type in zip(group, types, strict=True) if len(set(types)) > 1 else ():
            if entries.edges[0]["type"] == "INTERACTED":
                entries.edges[0]["type"] = type
            elif entries is not group[0] and not entries.shape.type_column:
                doubt = f"Its edges join those of {group[0].shape.table.name} in one relation."
                entries.shape.doubts.append((doubt, "type"))


def _write(drafted: Draft, entries: Entries) -> None:
    shape, table = entries.shape, entries.shape.table
    drafted.lines.append("")
    drafted.comment(f"---- {table.name}")
    if columns := [*entries.left_out, *table.unnamed]:
        drafted.leave_out(
            f"{table.name}, {'columns' if columns[1:] else 'column'} {', '.join(columns)}."
        )
    if table.total:
        drafted.leave_out(f"{table.name}, the last row, {table.total!r}, which sums up the others.")
    doubts: dict[str, list[str]] = defaultdict(list)
    for text, key in dict.fromkeys(shape.doubts):
        doubts[key].append(text)
    groups = [("edges", entries.edges), ("nodes", entries.nodes)]
    own = groups if shape.is_pairs else [("nodes", entries.nodes[::-1]), groups[0]]
    for number, (kind, entry) in enumerate((kind, e) for kind, each in own for e in each):
        drafted.add(kind, entry, table.name, {} if number else doubts)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        keys = [key if re.fullmatch(r"[A-Za-z0-9_]+", key) else _toml(key) for key in value]
        pairs = [f"{key} = {_toml(item)}" for key, item in zip(keys, value.values(), strict=True)]
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
