import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from hinrec.evaluation import significance, tables


def test_holm_by_hand():
    corrected = significance.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert corrected == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_each_model_is_tested_against_the_baseline_and_corrected():
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("abc"))
    scores["a"] += 0.6
    p = significance.against(scores, "b")
    assert p["a"] == pytest.approx(2 * ttest_rel(scores["a"], scores["b"]).pvalue)
    assert p["c"] == pytest.approx(ttest_rel(scores["c"], scores["b"]).pvalue)
    assert np.isnan(p["b"])


@pytest.mark.parametrize("differences", [[0.0, 0.0, 0.0], [0.3], []])
def test_no_difference_or_one_source_proves_nothing(differences):
    assert significance.paired_t(np.array(differences)) == 1


@pytest.mark.parametrize(
    ("best", "shift", "baseline", "outcome"),
    [
        ("max", 1.0, "high", "is ahead of"),
        ("max", -1.0, "high", "is behind"),
        ("min", -3.0, "low", "is ahead of"),
        ("max", 0.0, "high", "cannot be told apart from"),
    ],
)
def test_the_verdict_says_what_the_figures_say(best, shift, baseline, outcome):
    noise = np.tile([0.1, -0.1], 20)
    scores = pd.DataFrame({"ours": 5 + shift + noise, "high": 5.0, "low": 4.0})
    roles = ["default", "baseline", "yours"]
    table = pd.DataFrame({"model": scores.columns, "role": roles, "x": scores.mean().to_numpy()})
    shares = [(model, scores.index, column.to_numpy()) for model, column in scores.items()]
    verdict = tables.verdict(tables.tested(table, "x", best, shares), "x", best)
    assert f"{outcome} the best baseline, {baseline}" in verdict
