"""A held-out pair, with its tags, changes nothing that is fitted."""

import shutil

import pandas as pd
import pytest

import hinrec
from tests.evaluation import small


@pytest.mark.parametrize(
    ("compare", "options"),
    [(small.hybrid, {"paths": [*small.PATHS, "User-Tag"]}), (small.mfhlt, {})],
)
def test_results_equal_those_of_a_graph_that_never_had_the_pairs(crawl, tmp_path, compare, options):
    ratings = pd.read_csv(crawl / "movie_ratings.csv", dtype=str)
    held = ratings.index % 5 == 0
    ratings.loc[0, "tags"] = "sushi"  # given by no one else
    ratings[held].to_csv(tmp_path / "test.csv", index=False)
    results = []
    for name, rows in ("with", ratings), ("without", ratings[~held]):
        folder = shutil.copytree(crawl, tmp_path / name)
        rows.to_csv(folder / "movie_ratings.csv", index=False)
        assert ("sushi" in hinrec.connect(folder).network().nodes["Tag"].ids) == (name == "with")
        results.append(compare(folder, test=tmp_path / "test.csv", **options))
    assert results[0].record["Data fingerprint"] != results[1].record["Data fingerprint"]
    assert small.untimed(results[0]) == small.untimed(results[1])
