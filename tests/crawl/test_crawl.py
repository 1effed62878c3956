import random

import pandas as pd
import pytest

from hinrec.crawl import find_crawls, open_crawl, staging
from hinrec.errors import CrawlError
from tests.crawl.crawls import edges, read, read_edges, write
from tests.networks import contents

MANIFEST = """\
[[edges]]
file = "ratings.csv"
type = "RATED"
from = { label = "User", column = "user" }
to = { label = "Item", column = "item" }
rating = "stars"
"""


def test_ids_are_text_and_scoped_by_label(tmp_path):
    users = ["007", "7", "9007199254740993", "NA", "1e3", "7.0", "null"]
    crawl = read_edges(tmp_path, "user,item\n" + "".join(f"{user},7\n" for user in users))
    assert crawl.ids("User") == sorted(users)
    assert crawl.ids("Item") == ["7"]


def test_ids_saved_as_floats_meet_their_whole_numbers(tmp_path):
    rows = "user,item\n1.0,1.0000000e+000\n20.0,2.5000000e+001\n3.0,9.0072E+15\n"
    crawl = read_edges(tmp_path, rows)
    assert crawl["RATED"] == [("1", "1"), ("20", "25")]
    assert "lost its last digits" in dict(crawl.rejected)[4]


def test_a_repeated_pair_keeps_its_latest_rating(tmp_path):
    crawl = read_edges(tmp_path, "user,item,stars\nann,a,2\nann,a,5\nann,a,\n", rating="stars")
    assert crawl["RATED"] == [("ann", "a", 5.0)]
    assert crawl.summary["User-[RATED]->Item"]["repeats"] == 2


def test_the_latest_is_by_time_if_there_is_one(tmp_path):
    rows = "user,item,stars,at\nann,a,5,200\nann,a,2,100\nann,a,1,\n"
    crawl = read_edges(tmp_path, rows, rating="stars", time="at")
    assert crawl["RATED"] == [("ann", "a", 5, 200, [100])]


@pytest.mark.parametrize("rows_per_merge", [1, 2, 100])
def test_repeats_without_a_rating_add_up_and_keep_their_times(
    tmp_path, monkeypatch, rows_per_merge
):
    monkeypatch.setattr(staging, "ROWS_PER_MERGE", rows_per_merge)
    rows = "user,item,plays,at\nann,a,2,30\nann,b,1,5\nann,a,3,10\nann,a,1,20\n"
    assert read_edges(tmp_path, rows, time="at")["RATED"] == [
        ("ann", "a", 3, 30, [10, 20]),
        ("ann", "b", None, 5, None),
    ]
    assert [row[2] for row in read_edges(tmp_path, rows, weight="plays")["RATED"]] == [6, 1]


def test_a_pairs_weight_does_not_depend_on_other_rows(tmp_path):
    rows = "user,item,stars,plays\nann,a,4,2\nann,a,5,3\n"
    alone, among = (
        read_edges(tmp_path, text, rating="stars", weight="plays")["RATED"][0][:4]
        for text in (rows, rows + "bob,a,,7\nbob,a,,1\n")
    )
    assert alone == among == ("ann", "a", 5, 3)


def test_an_undirected_pair_listed_both_ways_is_one_edge(tmp_path):
    rows = "user,item\nbob,ann\nann,bob\ncy,cy\n"
    crawl = read_edges(tmp_path, rows, how={"label": "User"}, undirected=True)
    assert crawl["RATED"] == [("ann", "bob"), ("cy", "cy")]


def test_zero_is_a_rating_and_what_is_no_number_is_reported(tmp_path, caplog):
    caplog.set_level("INFO")
    rows = 'user,item,stars\nann,a,0\n\n"b\nb",a,2\nann,b,five\nann,c,n/a\n,d,1\ncy,a\ncy,b,1\n'
    crawl = read_edges(tmp_path, rows, rating="stars")
    assert crawl["RATED"] == [("ann", "a", 0), ("ann", "c", None), ("b\nb", "a", 2), ("cy", "b", 1)]
    assert crawl.rejected == [
        (6, "stars 'five' is not a number"),
        (8, "user is blank"),
        (9, "it has 2 cells, not 3"),
    ]
    assert crawl.summary["User-[RATED]->Item"]["rejected"] == 3
    assert "rows.csv, line 6: stars 'five' is not a number" in caplog.text
    assert "rows.csv, line 7: stars 'n/a' is no rating" in caplog.text


def test_rejected_rows_are_saved_inert_and_the_folder_is_left_alone(tmp_path):
    rows = 'user,item,stars\nann,a,1\nbob,a,2\n"=HYPERLINK(""x"")",a,bad\n'
    folder = write(tmp_path / "crawl", {"crawl.toml": MANIFEST, "ratings.csv": rows})
    with open_crawl(folder) as crawl:
        crawl.save_rejected(tmp_path / "rejected.csv")
        assert crawl.rejected_count == 1
    (saved,) = pd.read_csv(tmp_path / "rejected.csv").to_numpy().tolist()
    assert saved[:2] == ["ratings.csv", 4]
    assert saved[3] == '\'=HYPERLINK("x") | a | bad'
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"rating.csv": "a"}, r"no file 'ratings.csv'. Did you mean 'rating.csv'.*toml, line 1"),
        ({"ratings.csv": "user,item,star\nann,a,1"}, "no column 'stars'. Did you mean 'star'"),
        ({"ratings.csv": "user,item,stars,stars\nann,a,1,2"}, "2 columns called 'stars'"),
        ({"ratings.csv": "user,item,stars\nann,a,good"}, "line 2: stars 'good' .* 1 of 1 rows"),
        ({"ratings.csv": "\n"}, "ratings.csv is empty"),
    ],
)
def test_a_file_that_does_not_fit_its_entry_is_an_error(tmp_path, files, message):
    with pytest.raises(CrawlError, match=message):
        read(write(tmp_path, {"crawl.toml": MANIFEST, **files}))


def test_the_order_of_rows_does_not_matter():
    rows = [(f"u{n % 7}", f"i{n % 5}", n % 3, n, f"t{n % 4}") for n in range(60)]

    def network():
        frame = pd.DataFrame(rows, columns=["user", "item", "stars", "at", "tag"])
        entries = [edges(frame, rating="stars", time="at"), edges(frame, "HAS", "item", "tag")]
        with open_crawl({"edges": entries}) as crawl:
            return contents(crawl.network())

    before = network()
    random.Random(0).shuffle(rows)
    assert network() == before


def test_text_stays_text():
    titles = ['=HYPERLINK("x")', "<img onerror=x>", "a`b'); DROP TABLE t1; --"]
    frame = pd.DataFrame({"id": titles, 'a"b': titles})
    nodes = {"file": frame, "label": "x`y", "id": "id", "properties": ['a"b']}
    assert read({"nodes": [nodes]})["x`y"] == [(title, title) for title in sorted(titles)]


def test_nodes_have_properties_numbers_and_bands():
    shops = pd.DataFrame(
        {"shop": [*"abca"], "title": ["A", "B", None, "New A"], "price": ["￥88", "-", "$5", ""]}
    )
    nodes = {"file": shops, "label": "Shop", "id": "shop", "name": "title", "numbers": ["price"]}
    priced = edges(shops, "PRICED", "shop", "price", {"bands": [10, 88]})
    crawl = read({"nodes": [nodes], "edges": [priced]})
    assert crawl["Shop"] == [("a", "New A", 88), ("b", "B", None), ("c", None, 5)]
    assert crawl["PRICED"] == [("a", "88 and over"), ("c", "under 10")]
    assert crawl.summary["Shop"]["repeats"] == 1
    assert crawl.summary["Shop-[PRICED]->Price"]["blank"] == 2


def test_a_site_goes_before_all_ids_but_shared_labels_and_words():
    rows = pd.DataFrame({"user": [42], "item": [1], "genre": ["Noir"], "word": ["Gripping"]})
    entries = [
        edges(rows),
        edges(rows, "HAS", "item", "genre"),
        edges(rows, "SAYS", "item", "word", {"words": True}),
    ]
    crawl = read({"shared": ["Genre"], "site": "old", "edges": entries}, site="films")
    assert crawl["RATED"][0][:2] == ("films:42", "films:1")
    assert crawl["HAS"] == [("films:1", "Noir")]
    assert crawl["SAYS"] == [("films:1", "gripping", 1, ["films:42"], [1])]
    with pytest.raises(CrawlError, match="The site 'a:b'"):
        read({"edges": entries}, site="a:b")


REVIEWS = pd.DataFrame(
    [
        ("ann", "a", 5, "deep broth, deep", "Leeds"),
        ("bob", "a", 3, "thin broth", "Leeds"),
        ("ann", "b", 4, "sushi", "York"),
    ],
    columns=["user", "item", "stars", "word", "city"],
)


def reviewed(rows, **keys):
    return {
        "edges": [
            edges(rows, rating="stars"),
            edges(rows, "SAYS", "item", "word", {"words": True}, **keys),
            edges(rows, "WROTE", "user", "word", {"words": True}),
            edges(rows, "IN", "item", "city"),
        ]
    }


def test_words_have_authors_but_a_city_has_none(monkeypatch):
    crawl = read(reviewed(REVIEWS))
    assert crawl.authors == {"SAYS": "User", "WROTE": "Item"}
    assert crawl["SAYS"][:2] == [
        ("a", "broth", 2, ["ann", "bob"], [1, 1]),
        ("a", "deep", 2, ["ann"], [2]),
    ]
    assert read(reviewed(REVIEWS, by=False)).authors == {"WROTE": "Item"}
    monkeypatch.setattr(staging, "ROWS_PER_MERGE", 2)
    assert sorted(read(reviewed(REVIEWS))["SAYS"]) == crawl["SAYS"]


def test_tags_in_another_file_have_authors_by_its_columns_or_by_the_manifest():
    tags = pd.DataFrame({"user": ["ann", "cy"], "item": ["a", "a"], "tag": ["warm", "loud"]})
    renamed = tags.rename(columns={"user": "who"})
    for entry in (
        edges(tags, "HAS", "item", "tag"),
        edges(renamed, "HAS", "item", "tag", by={"label": "User", "column": "who"}),
    ):
        crawl = read({"edges": [edges(REVIEWS), entry]})
        assert crawl["HAS"] == [("a", "loud", 1, ["cy"], [1]), ("a", "warm", 1, ["ann"], [1])]
        assert crawl.ids("User") == ["ann", "bob", "cy"]


def test_a_held_out_pair_leaves_nothing_of_its_review():
    from hinrec.graph.masking import without

    with open_crawl(reviewed(REVIEWS)) as whole, open_crawl(reviewed(REVIEWS[1:])) as rest:
        network, never = whole.network(), rest.network()
    (hop,) = network.schema.hops("User", "Item")
    held = without(
        network, hop, network.nodes["User"].locate(["ann"]), network.nodes["Item"].locate(["a"])
    )
    for label in "User", "Item":
        (words,) = network.schema.hops(label, "Word")
        assert (held[words].valued("weight") != never[words].valued("weight")).nnz == 0
    assert held.nodes["Word"].ids.tolist() == ["broth", "sushi", "thin"]


def test_crawls_are_found_under_a_parent(tmp_path, caplog):
    caplog.set_level("INFO")
    write(tmp_path, {"b/crawl.toml": MANIFEST, "a/u.data": "1\t2\t3\t4\n", "c/notes.txt": "hello"})
    assert find_crawls(tmp_path) == [tmp_path / "a", tmp_path / "b"]
    assert f"Not read: {tmp_path / 'c'}" in caplog.text
    assert find_crawls(tmp_path / "b") == [tmp_path / "b"]
    with pytest.raises(CrawlError, match="no table that could be read"):
        read(tmp_path / "c")
