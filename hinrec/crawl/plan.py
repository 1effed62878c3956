"""Finding the manifest for a folder, file or dict, and the files that its entries name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hinrec.crawl import formats
from hinrec.crawl.cells import ids
from hinrec.crawl.formats.columnar import Frame
from hinrec.crawl.formats.opening import File, find, listing
from hinrec.crawl.layouts import recognise
from hinrec.crawl.manifest import MANIFEST, Format, IdMap, Manifest, Table
from hinrec.crawl.parsing import MAX_CHARACTERS, locate, parse, validate
from hinrec.crawl.vectors import open_matrix
from hinrec.errors import CrawlError, suggestion
from hinrec.memo import cached_property, memoised
from hinrec.progress import note
lazy from hinrec.crawl.drafting.draft import draft

type Source = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Plan:
    """A manifest, with the folder or the frames that it reads."""

    manifest: Manifest
    folder: Path
    name: str
    origin: str = "the manifest"
    text: str = ""
    frames: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    remark: str = ""
    """What the user should know of how the manifest was chosen."""
    _maps: dict[str, pd.Series] = field(default_factory=dict)

    def location(self, number: int) -> str:
        """Where the entry with this number in `manifest.entries` is written."""
        if not self.text and not self.frames:
            return self.origin
        nodes = len(self.manifest.nodes)
        path = ("nodes", number) if number < nodes else ("edges", number - nodes)
        return locate(self.origin, self.text, path)

    def files(self, pattern: str) -> Sequence[File | Frame]:
        if pattern in self.frames:
            return [Frame(pattern, self.frames[pattern])]
        files = find(self.folder, pattern)
        if not files:
            hint = suggestion(pattern, (path.name for path in self.folder.iterdir()))
            raise CrawlError(f"{self.folder} has no file {pattern!r}.{hint}")
        return files

    def format(self, table: Table) -> Format:
        """How a table's files are saved, with the names from its header file as the `columns`."""
        format = table.format
        if not format.header:
            return format
        names = formats.peek(self.files(format.header)[0], format).names
        return format.model_copy(update={"columns": [name or "-" for name in names]})

    def matrix(self, name: str) -> np.ndarray:
        return open_matrix(self.folder / name)

    def translate(self, id_map: IdMap, ids: pa.ChunkedArray) -> pa.Array:
        """The ids that the map gives for these, and null for each that it lacks."""
        lookup = memoised(self._maps, id_map.model_dump_json(), lambda: self._read_map(id_map))
        found = lookup.index.get_indexer(ids.to_pandas())
        return pa.array(lookup.array.take(found, allow_fill=True)).cast(pa.string())

    def _read_map(self, id_map: IdMap) -> pd.Series:
        names = [id_map.source, id_map.target]
        parts = [
            pa.table([ids(batch[name])[0] for name in names], names=["old", "new"]).filter(
                batch.matching(id_map.where)
            )
            for file in self.files(id_map.file)
            for batch in formats.read(file, self.format(id_map), names)
        ]
        pairs = pa.concat_tables(parts).drop_null().to_pandas().drop_duplicates()
        for old in pairs["old"][pairs["old"].duplicated()]:
            raise CrawlError(f"{id_map.file} maps {old!r} to two ids. Keep one of them.")
        return pairs.set_index("old")["new"]

    @cached_property
    def prefixes(self) -> dict[str, str]:
        """What goes before the ids of each label. Words are the same on every site."""
        manifest = self.manifest
        ends = [end for entry in manifest.edges for end in (entry.source, entry.target)]
        shared = {*manifest.shared, *(end.label for end in ends if end.words)}
        return dict.fromkeys(manifest.labels - shared, f"{manifest.site}:") if manifest.site else {}


def find_crawls(path: str | PathLike[str]) -> list[Path]:
    """The crawl at `path`, or else those in the folders directly under it."""
    path = Path(path).expanduser()
    if not path.is_dir() or _is_crawl(path):
        return [path]
    folders = {each for each in path.iterdir() if each.is_dir() and not each.name.startswith(".")}
    crawls = set(filter(_is_crawl, folders))
    for folder in sorted(folders - crawls) if crawls else ():
        note(f"Not read: {folder} has no {MANIFEST}. To draft one: hinrec init {folder}")
    return sorted(crawls) or [path]


def _is_crawl(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or recognise(listing(folder)) is not None


def plan_for(source: Source, site: str | None = None) -> Plan:
    plan = _of_dict(source) if isinstance(source, Mapping) else _of_path(Path(source).expanduser())
    manifest = plan.manifest
    if site is not None:
        keys = manifest.model_dump(by_alias=True, exclude_defaults=True)
        manifest = validate(keys | {"site": site}, f"The site {site!r}")
    return replace(plan, manifest=manifest, name=manifest.name or plan.name)


def _of_path(path: Path) -> Plan:
    if not path.exists():
        address = re.fullmatch(r"[\w.\-]{2,}:\d+", str(path))
        hint = f" A server's address is written like bolt://{path}." if address else ""
        raise CrawlError(f"There is no folder or file {path}.{hint}")
    file = path / MANIFEST if path.is_dir() else path
    if not (file.is_file() and file.suffix.lower() == ".toml"):
        return _of_files(path)
    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise CrawlError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    name = file.resolve().parent.name if file.name == MANIFEST else file.stem
    return Plan(parse(text, str(file)), file.parent, name, str(file), text)


def _of_files(path: Path) -> Plan:
    """The plan of a known layout, or else of a draft that has nothing in doubt."""
    files, folder = listing(path), path if path.is_dir() else path.parent
    name = path.resolve().name if path.is_dir() else path.stem
    if not (known := recognise(files)):
        return _of_draft(path, folder, name)
    layout, keys = known
    origin = f"the {layout} layout, which `hinrec init {folder}` writes out to be changed"
    manifest = validate(keys, f"The {layout} layout")
    used = {name for entry in manifest.entries for name in (entry.file, entry.header)}
    unused = ", ".join(file.name for file in files if file.name not in used)
    remark = f"{path} is in the {layout} layout." + f" Not read: {unused}." * bool(unused)
    return Plan(manifest, folder, name, origin, remark=remark)


def _of_draft(path: Path, folder: Path, name: str) -> Plan:
    drafted = draft(path)
    if drafted.doubts:
        raise CrawlError(
            f"{path} has no {MANIFEST}, and its files can be read in more than one way. "
            f"{' '.join(text for _, text in drafted.doubts[:3])} "
            f"Draft a manifest, and settle it there: hinrec init {folder}"
        )
    manifest = parse(drafted.text, "The draft")
    relations = ", ".join(dict.fromkeys(str(entry.relation) for entry in manifest.edges))
    remarks = [f"{path} has no {MANIFEST}, and is read as {relations or 'nodes alone'}."]
    remarks += [f"Left out: {what}" for what in drafted.left_out]
    origin = f"the draft, which `hinrec init {folder}` writes out to be changed"
    return Plan(manifest, folder, name, origin, remark="\n".join(remarks))


def _of_dict(keys: Mapping[str, Any]) -> Plan:
    frames: dict[str, pd.DataFrame] = {}

    def named(entry: object, name: str) -> object:
        """Each frame gets the name of the first entry that reads it."""
        if not isinstance(entry, Mapping) or "file" not in entry:
            return entry
        if not isinstance(file := entry["file"], pd.DataFrame):
            return {**entry, "file": str(file) if isinstance(file, PathLike) else file}
        name = next((known for known, frame in frames.items() if frame is file), name)
        frames[name] = file
        return {**entry, "file": name}

    plain = dict(keys)
    for kind in "nodes", "edges":
        if isinstance(entries := keys.get(kind), list | tuple):
            plain[kind] = [
                named(e, f"the frame of {kind} entry {n}") for n, e in enumerate(entries, 1)
            ]
    return Plan(validate(plain), Path(), "frames", frames=frames)
