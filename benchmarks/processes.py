"""Running a command as a user would, with its time and peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: str, folder: Path, names: Mapping[str, object], module: str = "hinrec") -> Cost:
    """Run `python -m module command` in `folder`, never on the user's own Neo4j.

    `names` fills the command's braces. Only a benchmark's output is shown.
    """
    own = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    arguments = [sys.executable, "-m", module, *(word.format(**names) for word in command.split())]
    shown = subprocess.DEVNULL if module == "hinrec" else None
    start, peak = time.perf_counter(), 0
    with TemporaryFile() as log:
        child = psutil.Popen(arguments, cwd=folder, env=own, stdout=shown, stderr=log)
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
        if child.returncode:
            log.seek(0)
            raise RuntimeError(f"`{command}` failed: {log.read().decode()[-2000:]}")
    return Cost(time.perf_counter() - start, peak / 1e6)
