import csv
import json

import pandas as pd
import pytest

from hinrec import export
from hinrec.errors import RequestError

IDS = ["007", "NA", "9007199254740993", "-b1_xQ"]
FRAME = pd.DataFrame({"source": IDS, "score": [0.5, -1.0, 2.0, 3.0]})


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_ids_survive_every_format_when_streamed(tmp_path):
    for name in ("out.csv", "out.JSON", "out.parquet"):
        export.write(iter([FRAME[:0], FRAME[:1], FRAME[1:]]), tmp_path / name)
    assert [row[0] for row in rows(tmp_path / "out.csv")] == ["source", *IDS]
    assert json.loads((tmp_path / "out.JSON").read_text()) == FRAME.to_dict("records")
    assert pd.read_parquet(tmp_path / "out.parquet").equals(FRAME)


@pytest.mark.parametrize("column", ["target", "target_name"])
@pytest.mark.parametrize("text", ['=HYPERLINK("x")', "+SUM(A1)", "-2+cmd|'x'!A0", "@SUM(A1)"])
def test_a_formula_stays_text_in_a_spreadsheet(tmp_path, column, text):
    export.write(pd.DataFrame({column: [text], text: ["-3"]}), tmp_path / "out.csv")
    assert rows(tmp_path / "out.csv") == [[column, f"'{text}"], [f"'{text}", "-3"]]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(RequestError, match=r"\.csv, \.json, \.parquet"):
        export.write(FRAME, tmp_path / "out.txt")
