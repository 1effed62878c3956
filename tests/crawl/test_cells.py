import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hinrec.crawl.cells import Ambiguous, Unreadable, several
from hinrec.crawl.numbers import Numbers
from hinrec.crawl.times import Times
from hinrec.errors import CrawlError
from hinrec.words import words
from tests.crawl.crawls import read_edges

IDES = 1710460800  # 2024-03-15


def parsed(parser, *cells):
    values, faults = parser(pa.array(cells, pa.string()))
    return ["rejected" if n in faults else value for n, value in enumerate(values.to_pylist())]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4.5", "1,234", "1e2", "−3", "４"], [4.5, 1234, 100, -3, 4]),
        (["4,5", "1.234", "1.234,5", "1\u00a0200"], [4.5, 1234, 1234.5, 1200]),
        (["$5 - $9", "5-10 €"], [7, 7.5]),
        (["￥88", "$1,299.00", "12 €", "38元", "-", "N/A"], [88, 1299, 12, 38, None, None]),
        (["inf", "4 stars", "1.2.3", "5 - 9", "4/5", "4 5", "1e999"], ["rejected"] * 7),
    ],
)
def test_numbers(cells, numbers):
    assert parsed(Numbers(None), *cells) == numbers


@pytest.mark.parametrize(
    "cell",
    [
        *["1710460800", "1710460800000", "1.7104608e+009", "1,710,460,800", "20240315"],
        *["2024-03-15", "2024/3/15", "15/03/2024", "3/15/24", "15.03.2024 00:00", "2024年3月15日"],
        *["15 Mar 2024", "March 15, 2024 12:00 AM", "2024-03-15T08:00:00+08:00"],
        *["Fri Mar 15 08:00:00 +0800 2024", "2024-03-15 00:00:00 UTC"],
        "Fri Mar 15 2024 08:00:00 GMT+0800 (China Standard Time)",
    ],
)
def test_spellings_of_a_time(cell):
    assert parsed(Times(None, None), cell, None) == [IDES, None]


def test_what_is_no_time_is_rejected():
    cells = "yesterday", "March 15", "2024-13-45", "2024-03-15 08:00 CST"
    assert parsed(Times(None, None), *cells) == ["rejected"] * 4


def test_a_column_remembers_what_settled_it():
    times, numbers = Times(None, None), Numbers(None)
    assert parsed(times, "15/03/2024") + parsed(times, "01/04/2024", "03/15/2024") == [
        IDES,
        IDES + 17 * 86400,
        "rejected",
    ]
    assert parsed(numbers, "4,5") + parsed(numbers, "1,234") == [4.5, 1.234]


@pytest.mark.parametrize(
    ("cell", "value", "key", "setting", "expected"),
    [
        ("01/04/2024", "time", "date_format", "%d/%m/%Y", IDES + 17 * 86400),
        ("45366", "time", "date_format", "excel", IDES),
        ("1971", "time", "date_format", "%Y", 365 * 86400),
        ("1.234", "weight", "decimal", ",", 1234),
        ("1,234", "weight", "decimal", ",", 1.234),
    ],
)
def test_doubt_stops_with_the_key_that_settles_it(tmp_path, cell, value, key, setting, expected):
    rows = f"user;item;cell\nann;a;\nann;b;{cell}\n"
    with pytest.raises(CrawlError, match=f"rows.csv, line 3: cell '{cell}'.*{key} = \"{setting}\""):
        read_edges(tmp_path, rows, **{value: "cell"})
    assert read_edges(tmp_path, rows, **{value: "cell", key: setting})["RATED"][1][2] == expected


@pytest.mark.parametrize(
    "cell",
    ["a|b", "a, b,", "a\u2009/\u2009b", "a、b", '["a", "b"]', "{'a', 'b'}", "[[u'a'], ['b']]"],
)
def test_several_values_in_a_cell(cell):
    assert sorted(several(cell, True)) == ["a", "b"]


def test_cells_that_only_look_like_lists():
    assert several("set()", True) == several("[]", "|") == []
    assert several("(no genres listed)", "|") == ["(no genres listed)"]
    assert several("(1999)", "|") == ["(1999)"]
    assert several("AC/DC / Queen", " / ") == ["AC/DC", "Queen"]
    for broken in "['a', 'b]", "['a', 'b'":
        with pytest.raises(Unreadable):
            several(broken, True)


def test_words():
    text = "The broth<br>wasn’t DEEP: 10 http://example.org/x Café 节奏很好，结尾意外"
    assert words(text) == ["broth", "wasn't", "deep", "café", "节奏", "很", "好", "结尾", "意外"]


@given(st.lists(st.text("0123456789.,-/: eE+T$'[]{}", min_size=1, max_size=12), max_size=20))
def test_any_cell_is_read_rejected_or_doubted(cells):
    for parser in Numbers(None), Times(None, None):
        try:
            assert len(parsed(parser, *cells)) == len(cells)
        except Ambiguous as doubt:
            assert doubt.cell in cells
