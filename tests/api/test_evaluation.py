import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import hinrec
from hinrec.cli.main import app
from hinrec.errors import RequestError
from tests.networks import RATED, network_of

LISTS = pd.DataFrame({"user": "ann", "item": list("edcba"), "rank": [5, 4, 3, 2, 1]})
TEST = pd.DataFrame({"user": "ann", "item": ["b", "z"], "rating": [5, 2]})
ROWS = [(f"u{u}", f"b{b}", 1 + u * b % 5) for u in range(20) for b in range(u % 3, 24, 3)]
HELD = pd.DataFrame([*ROWS[::7], ("new", "b1", 3)], columns=["source", "target", "rating"])
NETWORK = network_of({RATED: [row for place, row in enumerate(ROWS) if place % 7]})


def values(*arguments, **options):
    return hinrec.evaluate(*arguments, **options).set_index("metric")["value"]


@pytest.mark.parametrize(
    "lists",
    [
        LISTS,
        pl.DataFrame({"item": list("edcba"), "user": ["ann"] * 5, "score": range(5)}),
        LISTS[::-1].drop(columns="rank"),
    ],
)
def test_another_tool_s_lists_go_by_rank_by_score_or_as_written(lists):
    wanted = {"precision": 0.2, "recall": 0.5, "ndcg": 0.38685, "hit_rate": 1, "mrr": 0.5}
    assert values(lists, TEST, 5).to_dict() == pytest.approx(wanted | {"map": 0.25}, abs=1e-5)


def test_a_user_with_no_list_scores_zero():
    test = pd.concat([TEST, pd.DataFrame({"user": ["bob"], "item": ["a"]})])
    assert values(LISTS, test, 5)["recall"] == 0.25
    each = hinrec.evaluate(LISTS, test, [1, 5], per_user=True).query("metric == 'recall'")
    assert each[["source", "cutoff", "value"]].to_numpy().tolist() == [
        ["ann", 1, 0], ["ann", 5, 0.5], ["bob", 1, 0], ["bob", 5, 0],
    ]  # fmt: skip


def test_a_rating_threshold_gives_ndcg_over_liked_and_over_all_pairs():
    found = values(LISTS, TEST, 5, min_rating=4)
    assert found[["ndcg", "ndcg_all"]].tolist() == pytest.approx([1 / np.log2(3), 0.38685], 1e-4)


def test_training_pairs_give_coverage_and_popularity():
    train = pd.DataFrame({"user": ["x", "y", "x", "y"], "item": ["a", "a", "b", "q"]})
    found = values(LISTS, TEST, 3, train=train)
    assert found[["coverage", "popularity_bias", "novelty"]].tolist() == [2 / 3, 1, 2 / 3]
    assert found["diversity"] == pytest.approx(1 - 0.5**0.5 / 3)


def test_the_command_scores_a_saved_model_as_it_scores_the_model_s_lists(tmp_path):
    model = hinrec.fit_hybrid(NETWORK, "User-Business", weights="gain")
    model.save(tmp_path / "fitted")
    model.recommend(n=5).to_csv(tmp_path / "lists.csv", index=False)
    HELD.to_csv(tmp_path / "test.csv", index=False)
    tables = []
    for name in "fitted", "lists.csv":
        files = [str(tmp_path / name), str(tmp_path / "test.csv")]
        result = CliRunner().invoke(app, ["evaluate", *files, "--cutoff", "2", "--cutoff", "5"])
        tables.append(pd.read_csv(io.StringIO(result.stdout)))
    assert list(tables[0].columns) == ["metric", "cutoff", "value"] and len(tables[0]) == 20
    assert tables[0]["value"].min() > 0
    pd.testing.assert_frame_equal(tables[0][:12], tables[1])


def test_a_rating_model_and_its_predictions_have_the_same_errors():
    model = hinrec.fit_mfhlt(NETWORK, "User-Business", preset="paper")
    predicted = model.predict(HELD)
    errors = predicted["prediction"] - HELD["rating"]
    wanted = pytest.approx([(errors**2).mean() ** 0.5, errors.abs().mean()])
    assert values(model, HELD)[["rmse", "mae"]].tolist() == wanted
    assert values(predicted, HELD).tolist() == wanted
    with pytest.raises(RequestError, match="was fitted on"):
        hinrec.evaluate(model, pd.DataFrame(ROWS))
    with pytest.raises(RequestError, match="no prediction for 1 rated"):
        hinrec.evaluate(predicted[1:], HELD)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cutoffs": 0}, "cutoffs cannot be 0"),
        ({"cutoffs": "ten"}, "cutoffs cannot be"),
        ({"min_rating": 9}, "Lower `min_rating`"),
        ({"test": [1, 2]}, "`test` must be a pandas"),
        ({"test": TEST[:0]}, "`test` has no rows"),
        ({"test": TEST.assign(user="bob")}, "no source in common"),
        ({"model": pd.concat([LISTS, LISTS])}, "repeat a target"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(RequestError, match=message):
        hinrec.evaluate(**{"model": LISTS, "test": TEST, **arguments})
