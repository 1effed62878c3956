"""Drafting a commented manifest for a folder of files."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from hinrec.crawl.formats.opening import File, listing
from hinrec.crawl.guessing import Guesser
from hinrec.crawl.layouts import recognise
from hinrec.crawl.manifest import MANIFEST, VERSION, Keys, parse, validate
from hinrec.errors import CrawlError, suggestion

LEFT_OUT = "Left out:"
_INTRODUCTION = """\
# Drafted by `hinrec init`. Check the labels and types, then: hinrec load FOLDER --dry-run
#
# [[nodes]]   file, label, id; also name, properties = [columns], numbers = [columns]
# [[edges]]   file, type, from, to; also rating, weight, time, undirected = true
# from, to    label, column; also split = "|", words = true or bands = [10, 20, 50]
# any entry   columns = [names] if the file has no header; separator, encoding, sheet,
#             decimal = ",", date_format = "%d/%m/%Y", missing = ["None"]

version = {version}
# site = "name"   # Ids then read name:id, so that they cannot collide with another site's.
"""


def write_draft(folder: Path, encodings: Mapping[str, str] | None = None) -> Path:
    """Write the folder's manifest, unless it has one."""
    path = folder / MANIFEST
    if path.exists() or path.is_symlink():
        raise CrawlError(f"{path} exists already. Edit it, or move it away to start again.")
    text = draft(folder, encodings)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return path


def draft(folder: Path, encodings: Mapping[str, str] | None = None) -> str:
    """A known layout's manifest, or else a guess. `encodings` names those of files not in UTF-8."""
    if not folder.is_dir():
        raise CrawlError(f"There is no folder {folder}.")
    files, encodings = listing(folder), encodings or {}
    names = [file.name for file in files]
    for name in sorted(set(encodings) - set(names)):
        raise CrawlError(f"{folder} has no file {name!r}.{suggestion(name, names)}")
    if known := recognise(files):
        name, keys = known
        parts = [_comment(f"These files are in the {name} layout."), *_entries(keys)]
    else:
        parts = [part for file in files for part in _guessed(file, encodings.get(file.name))]
    if not any(part.startswith("[[") for part in parts):
        causes = " ".join(" ".join(parts).replace("# ", "").split())
        raise CrawlError(f"{folder} has no table that could be read. {causes}".strip())
    text = "\n".join([_INTRODUCTION.format(version=VERSION), *parts])
    parse(text, "The draft")
    return text


def _guessed(file: File, encoding: str | None) -> list[str]:
    if re.search(r"(?i)(^|[\W_])(test|valid|validation)([\W_]|$)", file.plain_name.name):
        return [_comment(f"{LEFT_OUT} {file.name}, whose name says that it is held out.")]
    saved = {"file": file.name, "label": "Any", "id": "any", "encoding": encoding or "utf-8"}
    format = validate({"nodes": [saved]}, file.name).nodes[0].format
    try:
        guess = Guesser(file, format).guess()
    except CrawlError as error:
        retry = f" Or delete any {MANIFEST} and draft again with --encoding {file.name}=NAME."
        return [_comment(f"{LEFT_OUT} {error}{retry if 'encoding' in str(error) else ''}")]
    entries = _entries({"nodes": guess.nodes, "edges": guess.edges})
    title = f"---- {file.name}" if entries else f"{LEFT_OUT} {file.name} has no ids."
    return ["".join(map(_comment, [title, *dict.fromkeys(guess.remarks)])), *entries]


def _entries(keys: Keys) -> list[str]:
    return [
        f"[[{kind}]]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in entry.items())
        for kind in ("nodes", "edges")
        for entry in keys[kind]
    ]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        keys = [key if re.fullmatch(r"[A-Za-z0-9_]+", key) else _toml(key) for key in value]
        pairs = [f"{key} = {_toml(item)}" for key, item in zip(keys, value.values(), strict=True)]
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return "# " + re.sub(r"[\x00-\x1f\x7f]", " ", text) + "\n"
