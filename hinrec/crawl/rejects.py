"""The rows that were not loaded, each with its file, line and reason."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from hinrec.crawl.formats.batch import Fault

COLUMNS = ["file", "line", "reason", "text"]
MAX_TEXT = 1000


class Rejects:
    """Rejected rows, kept in a scratch file, since there may be millions."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._path.touch()
        self.count = 0

    def add(self, file: str, faults: list[Fault]) -> None:
        with self._path.open("a", encoding="ascii") as out:
            for line, reason, text in faults:
                print(json.dumps([file, line, reason, text[:MAX_TEXT]]), file=out)
        self.count += len(faults)

    def frames(self, rows: int = 50_000) -> Iterator[pd.DataFrame]:
        """The rows, in at least one frame."""
        with self._path.open(encoding="ascii") as lines:
            for _ in range(0, max(self.count, 1), rows):
                yield pd.DataFrame(map(json.loads, islice(lines, rows)), columns=COLUMNS)
