"""Re-savings of one table give the graph of the clean file."""

import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hinrec.crawl import read_table
from hinrec.crawl.formats import opening
from hinrec.errors import CrawlError
from tests.crawl.crawls import edges, read, read_edges, write, zipped

CLEAN = (
    "user,item,stars,date\n007,Café,4.5,2024-03-15\nNA,Café,0,2024-01-02\n007,夜车,3,2023-12-31\n"
)
RATED = [
    ("007", "Café", 4.5, 1710460800),
    ("007", "夜车", 3, 1703980800),
    ("NA", "Café", 0, 1704153600),
]
VALUES = {"rating": "stars", "time": "date"}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"user": str}, keep_default_na=False)
DATED = FRAME.assign(date=pd.to_datetime(FRAME["date"]))
RECORDS = FRAME.to_dict("records")


def saved(writer, **options):
    buffer = io.BytesIO()
    writer(buffer, **options)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2)
            book.sheets[name]["A1"] = "Exported ratings"
    return buffer.getvalue()


SAVINGS = {
    "clean.csv": CLEAN,
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "tabs.csv": CLEAN.replace(",", "\t"),
    "colons.dat": CLEAN.replace(",", "::"),
    "bars.txt": CLEAN.replace(",", "|"),
    "blanks.txt": CLEAN.replace(",", "   "),
    "german.csv": "sep=;\n"
    + DATED.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False),
    "quoted.csv": DATED.to_csv(quoting=1, date_format="%m/%d/%Y"),
    "padded.csv": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "titled.csv": f"Ratings, exported\n\n{HEADER.upper()},,,\n" + "\n".join(ROWS),
    "joined.csv": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "accents-apart.csv": CLEAN.replace("é", "e\u0301", 1),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "parts.zip": zipped(
        {"a.csv": HEADER + ROWS[0], "b/c.csv": HEADER + "".join(ROWS[1:]), "__MACOSX/a": "x"}
    ),
    "lines.json": "\n\n".join(map(json.dumps, RECORDS)),
    "python.json": "\n".join(map(repr, RECORDS)),
    "milliseconds.jsonl": FRAME.assign(date=[1710460800000, 1704153600000, 1703980800000]).to_json(
        orient="records", lines=True
    ),
    "list.json": json.dumps(RECORDS),
    "pretty.json": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped.json": json.dumps({"count": 3, "data": RECORDS}),
    "typed.parquet": saved(DATED.astype({"item": "category"}).to_parquet),
    "book.xlsx": workbook(notes=pd.DataFrame({"note": ["x"]}), ratings=DATED),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_every_saving_gives_the_same_edges(tmp_path, name):
    crawl = read_edges(tmp_path, SAVINGS[name], name, **VALUES)
    assert (crawl["RATED"], crawl.rejected) == (RATED, [])


@pytest.mark.parametrize("frame", [FRAME, DATED.set_index("user"), DATED.astype(object)])
def test_a_frame_stands_for_a_file(frame):
    assert read({"edges": [edges(frame, **VALUES)]})["RATED"] == RATED


def test_a_pattern_reads_several_files_without_headers(tmp_path):
    write(tmp_path, {"part-1.dat": ROWS[0], "part-2.dat": (ROWS[1] + ROWS[2]).replace(",", "::")})
    entry = edges(tmp_path / "part-*.dat", columns=list(FRAME), **VALUES)
    assert read({"edges": [entry]})["RATED"] == RATED


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le"])
def test_another_encoding_stops_until_the_manifest_names_it(tmp_path, encoding):
    with pytest.raises(CrawlError, match=r'rows.csv, line 2: .*encoding = "gbk"'):
        read_edges(tmp_path, CLEAN.encode(encoding))
    assert (
        read_edges(tmp_path, CLEAN.encode(encoding), encoding=encoding, **VALUES)["RATED"] == RATED
    )


def test_lone_quotes_between_tabs_are_text(tmp_path):
    items = ['"Weird" Owl', '"open', 'close"', '12" mix', '"never closed']
    rows = "user\titem\n" + "".join(f"u{n}\t{item}\n" for n, item in enumerate(items))
    assert [row[1] for row in read_edges(tmp_path, rows)["RATED"]] == items


def test_quotes_that_break_the_rules_of_csv_do_not_get_into_ids(tmp_path):
    rows = 'user,item\n"ann" , "a"\n"bob","the \\"b\\" side"\n'
    assert read_edges(tmp_path, rows)["RATED"] == [("ann", "a"), ("bob", 'the "b" side')]


def test_an_unclosed_quote_swallows_no_rows(tmp_path):
    rows = 'user,item\nann,a\nbob,"b\ncy,c\n'
    with pytest.raises(CrawlError, match=r"line 3: a quote opens.*quoted = false"):
        read_edges(tmp_path, rows)
    assert read_edges(tmp_path, rows, quoted=False).ids("Item") == ['"b', "a", "c"]


@pytest.mark.parametrize("name", ["nested.jsonl", "nested.parquet"])
def test_nested_fields_and_lists(tmp_path, name):
    frame = pd.DataFrame({"user": [1, 2], "shop": [{"tags": ["a, b", "c"]}, None]})
    content = (
        frame.to_json(orient="records", lines=True) if "json" in name else saved(frame.to_parquet)
    )
    crawl = read_edges(tmp_path, content, name, target="shop.tags", how={"split": ","})
    assert crawl["RATED"] == [("1", "a, b"), ("1", "c")]


def test_json_keeps_large_ids_and_rejects_broken_lines(tmp_path):
    rows = '{"user": 9007199254740993, "item": "\\ud83d", "stars": 1.234}\n'
    rows += '{"user": 1, "it\n{"user": 2, "item": 3}'
    crawl = read_edges(tmp_path, rows, "rows.jsonl", rating="stars")
    assert crawl["RATED"] == [("2", "3", None), ("9007199254740993", "\ufffd", 1.234)]
    assert crawl.rejected == [(2, "it is not a whole JSON object")]


def test_records_and_sheets_can_be_named(tmp_path):
    pages = "\n".join(json.dumps({"page": {"hits": [record]}}) for record in RECORDS)
    assert (
        read_edges(tmp_path, pages, "pages.json", records="page.hits", **VALUES)["RATED"] == RATED
    )
    book = workbook(old=DATED[:1], new=DATED)
    with pytest.raises(CrawlError, match='sheet = "old"'):
        read_edges(tmp_path, book, "book.xlsx")
    assert read_edges(tmp_path, book, "book.xlsx", sheet="new", **VALUES)["RATED"] == RATED


@pytest.mark.parametrize(
    "name", ["packed.csv.gz", "parts.zip", "list.json", "typed.parquet", "book.xlsx"]
)
def test_a_file_cut_short_is_an_error(tmp_path, name):
    with pytest.raises(CrawlError, match=name):
        read_edges(tmp_path, SAVINGS[name][:-30], name)


CELLS = st.text('ab,;"\n \té夜\\{', min_size=1, max_size=6).filter(
    lambda cell: cell == cell.strip()
)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.integers(30, 60))
def test_cells_survive_wherever_a_block_ends(tmp_path, monkeypatch, rows, block):
    monkeypatch.setattr(opening, "BLOCK", block)
    frame = pd.DataFrame(rows, columns=["source", "target"])
    files = {
        "a.csv": frame.to_csv(index=False),
        "a.json": frame.to_json(orient="records", indent=1),
    }
    for name in files:
        table = read_table(write(tmp_path, files) / name, ["source", "target"])
        assert list(table.itertuples(index=False, name=None)) == rows


def test_a_single_table_is_text_with_its_lines(tmp_path):
    write(tmp_path, {"pairs.csv": "Pairs\nSOURCE;Target;Rating\n007;1.0;4,5\n\nNA;2.0;\n"})
    table = read_table(tmp_path / "pairs.csv", ["source", "target"], ["rating", "time"], ["rating"])
    assert table.fillna(-1).to_dict("index") == {
        3: {"source": "007", "target": "1", "rating": 4.5},
        5: {"source": "NA", "target": "2", "rating": -1},
    }
    assert list(read_table(tmp_path / "pairs.csv")) == ["SOURCE", "Target", "Rating"]


def test_ids_that_pandas_saved_beside_a_gap_are_whole_again(tmp_path):
    pd.DataFrame({"films": [42, 7], "food": [None, 9], "x": None}).to_csv(tmp_path / "known.csv")
    assert read_table(tmp_path / "known.csv").fillna("").to_numpy().tolist() == [
        ["42", "", ""],
        ["7", "9", ""],
    ]


def test_a_single_table_may_repeat_a_name(tmp_path):
    table = read_table(write(tmp_path, {"pairs.txt": "1 1.0 5\n1 2.0 3"}) / "pairs.txt")
    assert [list(table), *table.to_numpy().tolist()] == [["1", "1", "5"], ["1", "2", "3"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("source,target\na,\n", "line 2: target is blank"),
        ("source,target\na,b\na,b,c\n", "line 3: it has 3 cells"),
        ("source,other\na,b\n", "no column 'target'"),
        ("source,target,rating\na,b,x\n", "line 2: rating 'x' is not a number"),
    ],
)
def test_a_bad_row_of_a_single_table_is_an_error(tmp_path, rows, message):
    path = write(tmp_path, {"pairs.csv": rows}) / "pairs.csv"
    with pytest.raises(CrawlError, match=message):
        read_table(path, ["source", "target"], ["rating"], ["rating"])


def test_a_lone_cell_is_a_repeated_header_only_in_the_same_spelling(tmp_path):
    (tmp_path / "ids.csv").write_text("id\nID\nid\nb1\n")
    assert read_table(tmp_path / "ids.csv", ["id"])["id"].tolist() == ["ID", "b1"]
