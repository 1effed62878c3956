"""The shapes of data that a manifest entry can describe."""

from compression import zstd

import numpy as np
import pandas as pd
import pytest

from hinrec import export
from hinrec.crawl import open_crawl, read_table
from hinrec.errors import CrawlError, RequestError
from hinrec.graph.rating_scale import check_ratings, off_scale
from tests.crawl.crawls import edges, read, read_edges, write

RATINGS = "user,item,stars\n" + "".join(f"u{n},a,{1 + n % 5}\n" for n in range(20))


@pytest.mark.parametrize("rating", ["999", "1e308", "-99", "44"])
def test_a_rating_far_off_the_scale_is_named_until_a_scale_rejects_it(tmp_path, rating):
    rows = f"{RATINGS}ann,b,{rating}\n"
    with pytest.raises(CrawlError, match=rf"line 22: stars '{rating}' is far off.*= \[1, 5\]"):
        read_edges(tmp_path, rows, rating="stars")
    crawl = read_edges(tmp_path, rows, rating="stars", scale=[1, 5])
    assert crawl.rejected == [(22, "stars is outside the scale of 1 to 5")]
    assert len(crawl["RATED"]) == 20


def test_a_wide_scale_keeps_every_rating(tmp_path):
    crawl = read_edges(tmp_path, RATINGS + "ann,b,999\n", rating="stars", scale=[0, 1000])
    assert ("ann", "b", 999) in crawl["RATED"]


@pytest.mark.parametrize(
    "ratings",
    [
        [5] * 99 + [1, np.nan],
        [0] * 99 + [10],
        [0, 20, 40, 60, 80, 100],
        [-10, -3.5, 9.9],
        np.random.default_rng(0).lognormal(3, 1.5, 5000).round(),
        [],
    ],
)
def test_ordinary_scales_and_long_tails_have_no_rating_off_the_scale(ratings):
    assert not off_scale(np.array(ratings, float)).any()


def test_ratings_from_elsewhere_are_checked_by_the_same_rule():
    with pytest.raises(RequestError, match=r"RATED has the rating 999, .* 2 to 4.*: 1\. Mend"):
        check_ratings(np.array([2, 999, 4.0]), "RATED", "Mend it.")


def test_a_column_gives_the_relationship_type(tmp_path):
    rows = "user,item,did,at\nann,a,1,10\nann,a,2,20\nbob,a,1,30\nbob,b,,40\n"
    crawl = read_edges(tmp_path, rows, type={"column": "did", "prefix": "DID_"}, time="at")
    assert crawl["DID_1"] == [("ann", "a", 10), ("bob", "a", 30)]
    assert crawl["DID_2"] == [("ann", "a", 20)]
    assert crawl.rejected == [(5, "did is blank")]
    assert [row["repeats"] for row in crawl.summary.values()] == [0] * 4


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_an_adjacency_list_joins_the_first_id_to_each_other(tmp_path, separator):
    rows = "0 5 6 7\n1\n\n2 5 \n".replace(" ", separator)
    crawl = read_edges(tmp_path, rows, adjacency=True, columns=["user", "item"])
    assert crawl["RATED"] == [("0", "5"), ("0", "6"), ("0", "7"), ("2", "5")]
    assert crawl.rejected == []


def test_an_id_map_translates_ids_and_says_which_it_lacks(tmp_path, caplog):
    caplog.set_level("INFO")
    write(tmp_path, {"map.txt": "old new\nB01 0\nB02 1\n"})
    id_map = {"file": str(tmp_path / "map.txt"), "from": "old", "to": "new"}
    crawl = read_edges(tmp_path, "user,item\nann,B02\nann,B09\n", how={"map": id_map})
    assert crawl["RATED"] == [("ann", "1")]
    assert "the id 'B09' is not in" in caplog.text
    write(tmp_path, {"map.txt": "old new\nB01 0\nB01 1\n"})
    with pytest.raises(CrawlError, match="maps 'B01' to two ids"):
        read_edges(tmp_path, "user,item\nann,B01\n", how={"map": id_map})


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("a.csv", 'user,item\nann,"12\\" é, b"\n', {"escape": "\\"}),
        ("a.csv", "user,item\nann,'12\" é, b'\n", {"quote": "'"}),
        ("a.csv", 'user,item\t\t\nann,"12"" é, b"\t\t\n', {}),
        ("a.txt", 'user\titem\r\nann\t12" é, b\r\n'.encode("utf-16"), {}),
        ("a.txt", '\ufeffuser\titem\nann\t12" é, b\n'.encode("utf-16-be"), {}),
        ("a.tsv.zst", zstd.compress('user\titem\nann\t12" é, b\n'.encode()), {}),
    ],
)
def test_ways_of_saving_text_give_the_same_cell(tmp_path, name, content, keys):
    assert read_edges(tmp_path, content, name, **keys)["RATED"] == [("ann", '12" é, b')]


def test_a_header_may_be_in_a_file_of_its_own(tmp_path):
    write(tmp_path, {"head.csv": "item;user\n", "p1.csv": "a;ann\n", "p2.csv": "b;bob\n"})
    crawl = read({"edges": [edges(tmp_path / "p*.csv", header=str(tmp_path / "head.csv"))]})
    assert crawl["RATED"] == [("ann", "a"), ("bob", "b")]


def test_a_column_of_times_has_one_unit_and_zeros_are_no_date(tmp_path):
    rows = "user,item,at\nann,a,86400000\nann,b,1700000000000\nann,c,1600000000000\n"
    assert read_edges(tmp_path, rows, time="at")["RATED"][0] == ("ann", "a", 86400)
    rows = "user,item,at\nann,a,19700102\nann,b,00000000\nann,c,19700103\n"
    times = [row[2] for row in read_edges(tmp_path, rows, time="at")["RATED"]]
    assert times == [86400, None, 172800]


FILMS = pd.DataFrame({"id": [*"bac"], "plot": ["B", "A", None], "emb": [[3.0, 4], [1.5, 2], None]})


def films(file, **keys):
    with open_crawl({"nodes": [{"file": file, "label": "Film", "id": "id", **keys}]}) as crawl:
        return crawl.network().nodes["Film"], crawl.rejected()["reason"].tolist()


@pytest.mark.parametrize("suffix", ["frame", "parquet", "json", "csv"])
def test_nodes_have_vectors_and_free_text(tmp_path, suffix):
    file = FILMS
    if suffix != "frame":
        export.write(FILMS, file := tmp_path / f"films.{suffix}")
    nodes, rejected = films(file, vector="emb", text="plot")
    assert nodes.vectors["emb"].tolist() == [[1.5, 2], [3, 4], [0, 0]]
    assert (nodes.texts, nodes.properties["plot"][0], rejected) == (("plot",), "A", [])


def test_a_vector_of_another_length_or_without_numbers_is_rejected():
    cells = ["1 2", "3 4", "5 6", "1 2 3", "1 x"]
    nodes, rejected = films(pd.DataFrame({"id": [*"abcde"], "emb": cells}), vector="emb")
    assert nodes.vectors["emb"].shape == (3, 2)
    assert rejected == [
        "emb has 3 numbers, where other vectors have 2",
        "emb is not a list of finite numbers",
    ]


def test_an_npy_file_gives_vectors_in_the_order_of_the_rows(tmp_path):
    np.save(path := tmp_path / "poster.npy", np.arange(6.0).reshape(3, 2))
    assert films(FILMS, vector=str(path))[0].vectors["poster"].tolist() == [[2, 3], [0, 1], [4, 5]]
    for matrix, message in (np.ones((2, 2)), "has 2 rows, and"), (np.array([{}]), "cannot be read"):
        np.save(path, matrix)
        with pytest.raises(CrawlError, match=message):
            films(FILMS, vector=str(path))


@pytest.mark.parametrize("header", ["target,source", "item_id,User ID", "film,viewer"])
def test_the_columns_of_pairs_are_found_by_name(tmp_path, header):
    path = write(tmp_path, {"pairs.csv": f"{header}\na,ann\n"}) / "pairs.csv"
    table = read_table(path, ["source", "target"], labels=["Viewer", "Film"])
    assert table.to_dict("records") == [{"source": "ann", "target": "a"}]


def test_ids_written_to_csv_are_read_back_unchanged(tmp_path):
    ids = ["+44 77", "=1+1", "'+x y", "'quoted", "-b1", "@a b"]
    export.write(pd.DataFrame({"source": ids, "target": ids}), tmp_path / "lists.csv")
    assert read_table(tmp_path / "lists.csv", ["source", "target"])["target"].tolist() == ids
