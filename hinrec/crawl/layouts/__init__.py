"""Known layouts: public data sets and exports that need no manifest of their own.

A layout is a manifest in this folder, and adding the file adds the layout. Entries whose file or
columns are absent are left out, and of several for one label or relation the first that fits is
taken. A layout is recognised if one of the types in its `recognised_by` is there, by default that
of its first edges.
"""

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from importlib.resources import files as resources
from typing import Any

from hinrec.crawl import formats
from hinrec.crawl.formats.batch import Batch
from hinrec.crawl.formats.opening import File
from hinrec.crawl.layouts import apoc, neo4j_admin, recbole
from hinrec.crawl.manifest import EdgeEntry, Keys, NodeEntry
from hinrec.errors import CrawlError

type Heads = dict[tuple[File, str], Batch]
"""The first rows of each file, by the format that it was read in."""


def recognise(files: list[File]) -> tuple[str, Keys] | None:
    """The name of the layout that these files are in, and its manifest for just these files."""
    paths = sorted(resources(__name__).iterdir(), key=lambda path: path.name)
    heads: Heads = {}
    for path in paths:
        if path.name.endswith(".toml"):
            layout = tomllib.loads(path.read_text(encoding="utf-8"))
            if keys := _manifest_for(layout, files, heads):
                return path.name.removesuffix(".toml"), keys
    for name, module in ("recbole", recbole), ("neo4j-admin", neo4j_admin), ("apoc", apoc):
        if keys := module.describe(files):  # Their headers say what a manifest would.
            return name, keys
    return None


def _manifest_for(layout: Keys, files: list[File], heads: Heads) -> Keys | None:
    def subject(keys: Keys) -> object:
        return keys.get("label") or (keys["from"]["label"], keys["type"], keys["to"]["label"])

    types = layout.get("recognised_by", [layout["edges"][0]["type"]])
    main = [keys for keys in layout["edges"] if keys["type"] in types]
    try:
        if not any(any(_matching_entries(EdgeEntry, keys, files, heads)) for keys in main):
            return None
    except CrawlError:
        return None
    fitted: Keys = {}
    for kind, model in ("nodes", NodeEntry), ("edges", EdgeEntry):
        taken: dict[tuple[object, File], Keys] = {}
        for keys in layout.get(kind, []):
            if all(_named(keys["file"], file) for known, file in taken if known == subject(keys)):
                for file, entry in _matching_entries(model, keys, files, heads):
                    taken.setdefault((subject(keys), file), entry)
        fitted[kind] = list(taken.values())
    return fitted


def _named(pattern: str, file: File) -> bool:
    return fnmatch(file.plain_name.name, pattern.lower())


def _matching_entries(
    model: Any, keys: Keys, files: list[File], heads: Heads
) -> Iterator[tuple[File, Keys]]:
    """The entry for each file that has its columns, less the properties that the file lacks."""
    for file in files:
        if not _named(keys["file"], file):
            continue
        whole = model.model_validate(keys)
        key = file, whole.format.model_dump_json()
        if key not in heads:
            heads[key] = formats.peek(file, whole.format)
        head, entry = heads[key], keys | {"file": file.name}
        for group in {"properties", "numbers"} & set(keys):
            columns = getattr(whole, group).items()
            found = {name: own for name, own in columns if own in head or own in whole.derived}
            entry[group] = found if isinstance(keys[group], dict) else list(found)
        if len(head) and all(column in head for column in model.model_validate(entry).needed):
            yield file, entry
