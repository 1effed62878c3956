"""Parsing and validating a manifest, with errors that name the line and the key."""

import re
import tomllib
from typing import Any

from pydantic import ValidationError

from hinrec.crawl.manifest import (
    MANIFEST,
    VERSION,
    Column,
    Derived,
    EdgeEntry,
    End,
    IdMap,
    Keys,
    Manifest,
    NodeEntry,
    Strict,
    TypeColumn,
)
from hinrec.errors import CrawlError, suggestion

MAX_CHARACTERS = 1_000_000

_SECTIONS: dict[str, type[Strict]] = {
    "nodes": NodeEntry,
    "edges": EdgeEntry,
    "from": End,
    "to": End,
    "by": Column,
    "type": TypeColumn,
    "map": IdMap,
    "derived": Derived,
}


def parse(text: str, origin: str = MANIFEST) -> Manifest:
    """Read a manifest's text. `origin` names it in errors."""
    if len(text) > MAX_CHARACTERS:
        raise CrawlError(f"{origin} is longer than the limit of {MAX_CHARACTERS:,} characters.")
    if re.search(r"(?m)^[^=,#.\n]*+(\.[^=,#.\n]*+){50}", text):  # tomllib is quadratic in these
        raise CrawlError(f"{origin} nests its keys too deeply.")
    try:
        keys = tomllib.loads(text)
    except ValueError as error:
        raise CrawlError(f"{origin} is not valid TOML: {error}.") from None
    except RecursionError:
        raise CrawlError(f"{origin} nests its brackets too deeply.") from None
    return validate(keys, origin, text)


def validate(keys: Keys, origin: str = "The manifest", text: str = "") -> Manifest:
    version = keys.get("version")
    if isinstance(version, int) and version > VERSION:
        raise CrawlError(f"{origin} is of a later version than {VERSION}. Upgrade hinrec.")
    try:
        return Manifest.model_validate(keys)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise CrawlError(f"{locate(origin, text, fault['loc'])}: {_cause(fault)}") from None


def locate(origin: str, text: str, path: tuple[int | str, ...]) -> str:
    """Name the line of a key such as `("edges", 2, "rating")`, or else of its entry."""
    lines = text.split("\n")

    def matching(pattern: str, start: int = 0, end: int = len(lines)) -> list[int]:
        return [n for n in range(start, end) if re.match(rf"\s*{pattern}", lines[n])]

    found: list[int] = []
    start, end, keys = 0, len(lines), path
    if len(path) > 1 and isinstance(path[1], int) and path[0] in ("nodes", "edges"):
        found = matching(rf"\[\[\s*{path[0]}\s*]]")[path[1] :]
        if not found:
            return f"{origin}, {path[0]} entry {path[1] + 1}"
        start, keys = found[0], path[2:]
        end = [*matching(r"\[\[", start + 1), end][0]
    if keys:
        found = matching(rf"\[*\"?{re.escape(str(keys[0]))}\b", start, end) or found
    return f"{origin}, line {found[0] + 1}" if found else origin


def _cause(fault: Any) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str)]
    if fault["type"] == "extra_forbidden":
        parents = [key for key in keys[:-1] if key in _SECTIONS]
        section = "derived" if "derived" in parents else parents[-1] if parents else ""
        fields = _SECTIONS.get(section, Manifest).model_fields
        known = [field.alias or name for name, field in fields.items()]
        hint = suggestion(keys[-1], known) or f" The keys here are {', '.join(known)}."
        return f"there is no key {keys[-1]!r}.{hint}"
    if fault["type"] == "missing":
        return f"the key {keys[-1]!r} is missing."
    cause = fault["msg"].removeprefix("Value error, ")
    subject = f"{'.'.join(keys[1:3] or keys)}: " if keys else ""
    return f"{subject}{cause[0].lower()}{cause[1:]}."
