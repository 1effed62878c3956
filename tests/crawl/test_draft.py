"""Drafts of made-up folders, whose names of files and columns say little or nothing."""

import random
import re
from itertools import product

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hinrec.crawl.drafting import draft as drafting
from hinrec.crawl.drafting.draft import draft, write_draft
from hinrec.errors import CrawlError
from tests.crawl.crawls import read, write


def table(header, rows, separator=","):
    lines = [header.split(), *rows] if header else rows
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


def pairs(sources, targets, count, seed=0):
    """Different pairs, among which every source and target occurs."""
    sources, targets, chance = list(sources), list(targets), random.Random(seed)
    cover = range(max(len(sources), len(targets)))
    found = {(sources[n % len(sources)], targets[(n + 1) % len(targets)]) for n in cover}
    found |= set(chance.sample([p for p in product(sources, targets) if p[0] != p[1]], count))
    return chance.sample(sorted(found), len(found))


def drafted(folder, files, doubts=0):
    assert len((result := write_draft(write(folder, files))).doubts) == doubts, result.doubts
    return read(folder)


def relations(crawl):
    return {name: len(rows) for name, rows in crawl.tables.items() if "[" in name}


USERS, ITEMS = [f"k{n}" for n in range(15)], [f"w{n}" for n in range(24)]
PAIRS = pairs(USERS, ITEMS, 70)
RATINGS = [(user, item, 1 + n * n % 7 % 5) for n, (user, item) in enumerate(PAIRS)]
RATED = table("kunde ware note", RATINGS)
NUMBERED = [(u, i, 1 + n * n % 7 % 5) for n, (u, i) in enumerate(pairs(range(40), range(90), 300))]


def test_a_column_of_actions_gives_a_relation_for_each(tmp_path):
    rows = [(u, "vu", i, 1_700_000_000 + n) for n, (u, i) in enumerate(PAIRS)]
    rows += [(u, "achat", i, 1_700_009_000 + n) for n, (u, i) in enumerate(PAIRS[:12])]
    crawl = drafted(tmp_path, {"journal.csv": table("qui geste quoi quand", rows, ";")})
    assert relations(crawl) == {"Qui-[achat]->Quoi": 12, "Qui-[vu]->Quoi": len(PAIRS)}
    assert all(row[2] > 1.6e9 for row in crawl["achat"])


def test_numbered_actions_are_no_ratings(tmp_path):
    rows = [(*pair, 1) for pair in PAIRS] + [(*p, 2 + n % 3) for n, p in enumerate(PAIRS[:15])]
    crawl = drafted(tmp_path, {"log.csv": table("user_id item_id behavior_type", rows)})
    assert list(relations(crawl).values()) == [len(PAIRS), 5, 5, 5]
    assert "User-[BEHAVIOR_TYPE_4]->Item" in crawl.tables


def test_two_files_of_actions_are_two_relations(tmp_path):
    files = {"vistas.csv": table("a b", PAIRS), "compras.csv": table("a b", PAIRS[:30])}
    assert sorted(relations(drafted(tmp_path, files)).items()) == [
        ("User-[COMPRAS]->Item", 30),
        ("User-[VISTAS]->Item", len(PAIRS)),
    ]


def test_numbered_parts_are_one_relation(tmp_path):
    files = {f"teil{n}.csv": table("kunde ware note", RATINGS[n::3]) for n in range(3)}
    assert drafted(tmp_path, files)["RATED"] == sorted(RATINGS)


def test_a_header_file_names_the_columns_of_its_parts(tmp_path):
    files = {f"r-part{n}.csv": table("", [r[::-1] for r in RATINGS[n::2]]) for n in range(2)}
    crawl = drafted(tmp_path, files | {"r-header.csv": "stars,film,user\n"})
    assert crawl["User-[RATED]->Film"] == sorted(RATINGS)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_adjacency_lists(tmp_path, separator):
    lists = pd.DataFrame(NUMBERED).groupby(0)[1].agg(list)
    rows = table("", [(user, *items) for user, items in lists.items()], separator)
    crawl = drafted(tmp_path, {"lernen.txt": rows, "test.txt": "0 1\n"})
    assert relations(crawl) == {"User-[INTERACTED]->Item": len(NUMBERED)}


def test_numbers_in_the_range_of_users_join_users(tmp_path):
    links = [(a, b, 1) for a, b in pairs(range(40), range(40), 90) if a != b]
    crawl = drafted(tmp_path, {"a.txt": table("", NUMBERED, " "), "b.txt": table("", links, " ")})
    assert relations(crawl) == {"User-[B]->User": len(links), "User-[RATED]->Item": len(NUMBERED)}


def test_ranges_that_fit_users_and_items_alike_are_in_doubt(tmp_path):
    rated = [(u, i, 1 + n % 5) for n, (u, i) in enumerate(pairs(range(40), range(42), 200))]
    groups = [(n, "abc"[n % 3]) for n in range(41)]
    write(tmp_path, {"a.txt": table("", rated), "b.txt": table("", groups)})
    with pytest.raises(CrawlError, match=r"more than one way.*b\.txt.*hinrec init"):
        read(tmp_path)
    result = draft(tmp_path)
    ((line, doubt),) = result.doubts
    assert "by their range alone" in doubt
    assert result.lines[line - 1].startswith("label = ")


def test_row_numbers_and_an_items_category_are_no_ends(tmp_path):
    rows = [(9000 + n, u, i % 4, i, r, "2020-01-02") for n, (u, i, r) in enumerate(NUMBERED)]
    crawl = drafted(tmp_path, {"x.txt": table("", rows)})
    assert [row[:3] for row in crawl["RATED"]] == sorted(
        (str(u), str(i), r) for u, i, r in NUMBERED
    )
    assert sorted(relations(crawl).values()) == [90, len(NUMBERED)]


def test_counts_are_weights_and_steps_are_times(tmp_path):
    rows = pd.DataFrame([(u, i, 1 + (n % 9) ** 3) for n, (u, i, _) in enumerate(NUMBERED)])
    rows[3] = rows.groupby(0).cumcount() + 1
    text = draft(write(tmp_path, {"x.txt": table("wer was mal schritt", rows.to_numpy())})).text
    assert 'weight = "mal"\ntime = "schritt"' in text


def test_an_id_map_joins_files_that_use_either_id(tmp_path):
    old = {n: f"B0{n * 7919:06}X" for n in range(90)}
    files = {
        "noten.csv": table("u p r", NUMBERED),
        "liste.txt": table("alt neu", [(id, n) for n, id in old.items()], " "),
        "marken.csv": table("asin marke", [(id, "xyz"[n % 3]) for n, id in old.items()]),
    }
    crawl = drafted(tmp_path, files)
    assert sorted(crawl["HAS_MARKE"]) == sorted((str(n), "xyz"[n % 3]) for n in old)
    assert sum("[" not in name for name in crawl.tables) == 3


@pytest.mark.parametrize("header", ["sujeto predicado objeto", ""])
def test_triples_give_a_relation_for_each_type(tmp_path, header):
    rows = [(item, "color", ["rojo", "azul"][n % 2]) for n, item in enumerate(ITEMS)]
    rows += [(item, "autor", f"p{n % 9}") for n, item in enumerate(ITEMS[:20])]
    crawl = drafted(tmp_path, {"a.csv": RATED, "b.tsv": table(header, rows, "\t")})
    assert relations(crawl) == {
        "Kunde-[RATED]->Ware": len(RATINGS),
        "Ware-[AUTOR]->Autor": 20,
        "Ware-[COLOR]->Color": 24,
    }


def test_a_node_may_have_a_row_for_each_value_of_an_attribute(tmp_path):
    rows = [(i, "NSO"[n % 3], s) for n, i in enumerate(ITEMS) for s in "abcde"[n % 4 :][:2]]
    crawl = drafted(tmp_path, {"a.csv": RATED, "b.csv": table("nr ort stil", rows)})
    assert crawl["Ware-[HAS_ORT]->Ort"] == sorted({row[:2] for row in rows})
    assert crawl["Ware-[HAS_STIL]->Stil"] == sorted(row[::2] for row in rows)


def test_codes_are_nodes_and_quantities_are_cut_into_bands(tmp_path):
    rows = [
        (
            n,
            f"Ding {n} x",
            201 + n % 20,
            10_007 + n % 15 * 5003,
            f"{3 + n * 1.37:.2f}",
            18 + n * n % 53,
        )
        for n in range(90)
    ]
    files = {
        "a.csv": table("u p r", NUMBERED),
        "b.csv": table("p titel firma plz preis alter", rows),
    }
    crawl = drafted(tmp_path, files)
    sizes = {label: len(crawl[label]) for label in ("Firma", "Plz", "Preis", "Alter")}
    assert sizes == {"Firma": 20, "Plz": 15, "Preis": 4, "Alter": 4}
    assert ("1", "Ding 1 x", 4.37, 19) in crawl["Item"]


def test_marks_of_missing_values_escaped_quotes_and_totals(tmp_path):
    items = "".join(f'"{i}","Der \\"{i}\\", neu",{"?xy"[n % 3]}\n' for n, i in enumerate(ITEMS))
    total = table("", [("Summe", "alle", sum(row[2] for row in RATINGS))])
    crawl = drafted(tmp_path, {"a.csv": RATED + total, "b.csv": "ware,titel,art\n" + items})
    assert crawl["RATED"] == sorted(RATINGS)
    assert crawl.ids("Art") == ["x", "y"]
    assert ("w0", 'Der "w0", neu') in crawl["Ware"]


def test_descriptions_embeddings_and_flags(tmp_path):
    rows = [
        (i, f"{i} " + "word " * 12, f"0.{n} 0.5 -1.5 2.5", n % 2, n % 3 % 2, 1)
        for n, i in enumerate(ITEMS)
    ]
    text = draft(write(tmp_path, {"a.csv": RATED, "b.csv": table("ware a b x y z", rows)})).text
    assert 'text = ["a"]\nvector = ["b"]' in text
    assert 'flags = ["x", "y", "z"]' in text


def test_one_id_full_of_separators_makes_no_column_of_lists(tmp_path):
    crawl = drafted(tmp_path, {"a.csv": RATED + "k1," + "x;" * 20 + ",3\n"})
    assert relations(crawl) == {"Kunde-[RATED]->Ware": len(RATINGS) + 1}


def test_ratings_of_nothing_are_in_doubt(tmp_path):
    rows = [(user, rating / 2) for user, _, rating in RATINGS]
    ((_, doubt),) = draft(write(tmp_path, {"a.csv": table("kunde note", rows)})).doubts
    assert "no other column has ids" in doubt


def test_a_rating_off_the_scale_is_rejected(tmp_path):
    crawl = drafted(tmp_path, {"a.csv": RATED + "k1,w99,999\n"})
    assert [reason for _, reason in crawl.rejected] == ["note is outside the scale of 1 to 5"]


def test_a_folder_or_file_with_nothing_in_doubt_needs_no_manifest(tmp_path, caplog):
    caplog.set_level("INFO")
    write(tmp_path, {"a.csv": RATED, "valid.csv": RATED})
    assert read(tmp_path)["RATED"] == read(tmp_path / "a.csv")["RATED"] == sorted(RATINGS)
    assert "read as Kunde-[RATED]->Ware.\nLeft out: valid.csv" in caplog.text
    assert not (tmp_path / "crawl.toml").exists()


def test_a_large_sorted_file_is_sampled_from_end_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr(drafting, "FILE_SAMPLE_BYTES", (20_000, 20_000))
    chance = random.Random(0)
    rows = [(n // 10, chance.randrange(9000), chance.randint(1, 5)) for n in range(30_000)]
    groups = [(n, "abc"[n % 3]) for n in range(3000)]
    crawl = drafted(tmp_path, {"a.txt": table("", rows), "b.txt": table("", groups)})
    assert [name.partition("-")[0] for name in relations(crawl)] == ["User", "User"]


NAMES = st.text("bcdfgkpqvxzжзкл夜山川", min_size=3, max_size=7)


@settings(max_examples=20, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None)
@given(
    st.lists(NAMES, min_size=12, max_size=12, unique=True),
    st.lists(st.sampled_from([",", ";", "\t", "|", "::", " "]), min_size=3, max_size=3),
    st.tuples(st.integers(8, 50), st.integers(8, 50), st.integers(3, 7), st.integers(0, 99)),
    st.sampled_from([("u", "i", "g"), ("", "", ""), ("", "i", "")]),
    st.tuples(st.booleans(), st.booleans()),
)
def test_a_saved_graph_is_drafted_back_or_is_in_doubt(
    tmp_path_factory, names, separators, sizes, prefixes, choices
):
    (*counts, seed), (headers, social) = sizes, choices
    users, items, groups = (
        [f"{p}{n}" for n in range(c)] for p, c in zip(prefixes, counts, strict=True)
    )
    chance = random.Random(seed)
    graph = [
        [(*pair, chance.randint(1, 5)) for pair in pairs(users, items, 3 * len(users), seed)],
        [(item, groups[n % len(groups)]) for n, item in enumerate(items)],
        [pair for pair in pairs(users, users, len(users), seed) if pair[0] != pair[1]] * social,
    ]
    files = {
        f"{name}.txt": table(" ".join(header[: len(rows[0])]) * headers, rows, separator)
        for rows, separator, (name, *header) in zip(
            graph, separators, [names[:4], names[4:8], names[8:]], strict=True
        )
        if rows
    }
    folder = write(tmp_path_factory.mktemp("graph"), files)
    if draft(folder).doubts:
        assert not prefixes[0], "ids that are text leave no doubt"
        return
    found = {tuple(rows): name for name, rows in read(folder).tables.items() if "[" in name}
    assert set(found) == {tuple(sorted(rows)) for rows in graph if rows}
    (user, item), (described, group), *friends = (
        re.split(r"-\[.*]->?", found[tuple(sorted(rows))]) for rows in graph if rows
    )
    assert (described, friends) == (item, [[user, user]] * social)
    assert len({user, item, group}) == 3
