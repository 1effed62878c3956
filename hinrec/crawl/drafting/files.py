"""Grouping the files that one manifest entry can read: numbered parts, and their header file."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from hinrec.crawl import formats
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import Format, Keys
from hinrec.errors import CrawlError


def group_files(
    files: list[File], encodings: Mapping[str, str]
) -> list[tuple[str, list[File], Keys]]:
    """A name or pattern, its files and their format. Numbered parts with one header go together."""
    saved: dict[File, Keys] = {
        file: {"encoding": encodings[file.name]} if file.name in encodings else {} for file in files
    }
    first_rows: dict[File, tuple[str, ...]] = {}
    for file in files:
        parts = formats.data_files(file, files)
        with suppress(CrawlError, ValueError):
            if parts or re.search(r"\d", file.name):
                head = formats.peek(file, Format(**saved[file]))
                first_rows[file] = tuple(head.names)
                for part in () if len(head) else parts:
                    saved[part] |= {"header": file.name, "columns": [n or "-" for n in head.names]}
    headers = {keys.get("header") for keys in saved.values()}
    alike: dict[tuple, list[File]] = defaultdict(list)
    for file in (file for file in files if file.name not in headers):
        row = first_rows.get(file, ())
        numbers = any(re.search(r"\d", cell) for cell in row) or "header" in saved[file]
        pattern = re.sub(r"\d+(?=[^/]*\.)", "*", file.name)
        alike[pattern, len(row) if numbers else row, str(saved[file])].append(file)
    groups = []
    for (pattern, header, _), parts in alike.items():
        exact = sum(fnmatchcase(file.name, pattern) for file in files) == len(parts) > 1
        named = isinstance(header, tuple) or "header" in saved[parts[0]]
        if exact and (named or len(parts) > 4 or "part" in pattern.lower()):
            groups.append((pattern, parts, saved[parts[0]]))
        else:
            groups += [(file.name, [file], saved[file]) for file in parts]
    return groups
