"""Input past a stated limit is refused, in a process that could not hold it."""

import gzip
import io
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hinrec.errors import CrawlError
from tests.crawl.crawls import edges, read, write, zipped

READER = """
import resource, sys
import openpyxl, psutil, pyarrow.parquet
from hinrec.crawl import read_table
from hinrec.errors import CrawlError

read_table(sys.argv[1])
cap = psutil.Process().memory_info().data + (500 << 20)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
seconds = int(sum(psutil.Process().cpu_times()[:2])) + 10
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
for path in sys.argv[2:]:
    try:
        print("read", len(read_table(path, ["a"])))
    except CrawlError as error:
        print(error)
"""


def endless(start, repeated):
    """A gigabyte of text in a megabyte of gzip."""
    return gzip.compress(start) + gzip.compress(repeated * ((1 << 20) // len(repeated))) * 1024


def swollen_parquet():
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 10_000), pa.array(["x" * 500_000]))
    buffer = io.BytesIO()
    pq.write_table(pa.table({"a": column}), buffer, store_schema=False)
    return buffer.getvalue()


def swollen_workbook():
    buffer = io.BytesIO()
    pd.DataFrame({"a": ["x"]}).to_excel(buffer)
    with zipfile.ZipFile(buffer) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    return zipped(parts | {"xl/sharedStrings.xml": b" " * (65 << 20)})


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_input_past_the_limits_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    long, deep, large = "longer than the limit", "deeper than the limit", "unpacks to more than"
    cases = {
        "line.csv": (b"a,b\n" + b"x" * 5_000_000, long),
        "cell.csv": (b'a,b\n1,"' + (b"x" * 999 + b"\n") * 5000, long),
        "record.json": (b'[{"a": "' + b"x" * 6_000_000, long),
        "rows.csv.gz": (endless(b"a,b\n", b"1,2\n"), large),
        "members.zip": (zipped({f"{n}.csv": b"a\n" * (1 << 20) for n in range(40)}), large),
        "blanks.json.gz": (endless(b"[", b" "), large),
        "wide.csv": (b"a," * 30_000, "limit of 20,000 columns"),
        "deep.json": (b"[" * 100_000, deep),
        "deep.jsonl": (b'{"a":' * 60 + b"1" + b"}" * 60, deep),
        "swollen.parquet": (swollen_parquet(), large),
        "swollen.xlsx": (swollen_workbook(), large),
    }
    write(tmp_path, {"small.csv": "a\n1"} | {name: content for name, (content, _) in cases.items()})
    command = [sys.executable, "-c", READER, "small.csv", *cases]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    for (name, (_, cause)), message in zip(cases.items(), result.stdout.splitlines(), strict=True):
        assert message.startswith(name)
        assert cause in message


@pytest.mark.parametrize("pattern", ["*.csv.gz", "all.zip"])
def test_many_small_compressed_files_share_one_allowance(tmp_path, pattern):
    part = gzip.compress(b"user,item\n" + b"1,2\n" * (1 << 18))
    parts = {f"{n}.csv.gz": part for n in range(100)}
    write(tmp_path, parts | {"all.zip": zipped(parts)})
    with pytest.raises(CrawlError, match="unpacks to more than"):
        read({"edges": [edges(tmp_path / pattern)]})
