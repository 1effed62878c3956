"""Time `hinrec init` on a generated folder with no manifest.

python benchmarks/drafting.py [--megabytes 1000]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter, WriteOptions

ROWS_AT_ONCE = 200_000


def write_folder(folder: Path, megabytes: int) -> None:
    """Ratings sorted by user, a trust file without a header, and a table of items."""
    random = np.random.default_rng(0)
    users, items = 1000 * megabytes, 300 * megabytes

    def ratings(part: int) -> dict:
        share = users // 10
        return {
            "kunde": np.sort(random.integers(0, share, ROWS_AT_ONCE)) + part % 10 * share,
            "ware": (items * random.random(ROWS_AT_ONCE) ** 2).astype(int),
            "note": random.integers(1, 6, ROWS_AT_ONCE),
            "wann": random.integers(1_500_000_000, 1_700_000_000, ROWS_AT_ONCE),
        }

    def trust(part: int) -> dict:
        first, step = random.integers(1, users, (2, ROWS_AT_ONCE))
        return {"first": first, "second": (first + step) % users}

    def catalogue(part: int) -> dict:
        ids = pa.arange(0, items)
        titles = pc.binary_join_element_wise("Title of item", ids.cast(pa.string()), " ")
        return {"nr": ids, "titel": titles, "art": random.choice(list("abcdefgh"), items)}

    files = ("a.csv", ratings, 0.85), ("b.csv", trust, 0.14), ("c.csv", catalogue, 0)
    for name, rows, share in files:
        options = WriteOptions(include_header=rows is not trust, quoting_style="none")
        table, part = pa.table(rows(0)), 0
        with (
            (folder / name).open("wb") as file,
            CSVWriter(file, table.schema, write_options=options) as writer,
        ):
            while not part or file.tell() < share * megabytes * 1e6:
                writer.write(pa.table(rows(part)))
                part += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    with TemporaryDirectory() as scratch:
        write_folder(Path(scratch), parser.parse_args().megabytes)
        size = sum(file.stat().st_size for file in Path(scratch).iterdir())
        start = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("hinrec"), "init", scratch], check=True)
        print(f"Drafted {size / 1e6:,.0f} MB in {time.perf_counter() - start:.1f} s.")


if __name__ == "__main__":
    main()
