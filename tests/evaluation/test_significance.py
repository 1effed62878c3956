import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from hinrec.evaluation import significance, studies
from hinrec.evaluation.engine import Result
from hinrec.evaluation.protocol import Fold
from hinrec.evaluation.summary import Summary
from hinrec.evaluation.tasks import RatingPrediction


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


def results(**errors):
    """A run in which each model misses each of 40 users' one rating by these amounts."""
    pairs = pd.DataFrame({"source": range(40), "rating": 0.0})
    roles = {"ours": "default", "paper": "paper"}
    return [
        Result(Fold("", 1, 0), name, roles.get(name, "baseline"), own, {}, {"fit seconds": 0}, {})
        for name, missed in errors.items()
        for own in [pairs.assign(prediction=missed)]
    ]


NOISE = np.tile([0.1, -0.1], 20)


@pytest.mark.parametrize(
    ("shift", "verdict"),
    [
        (-1, "ours (RMSE 3.0017) is ahead of the runner-up and best baseline, low"),
        (0, "low (RMSE 4.0000) cannot be told apart from the runner-up, ours"),
        (2, "ours (RMSE 6.0008) is behind the best baseline, low"),
    ],
)
def test_the_verdict_says_what_the_figures_say(shift, verdict):
    summary = Summary.of(RatingPrediction(), results(ours=4 + shift + NOISE, high=5.0, low=4.0))
    assert verdict in summary.verdicts()[-1]


@pytest.mark.parametrize(("paper", "marks"), [(3.001, ["*", "*", ""]), (3.5, ["*†", "*", ""])])
def test_the_winner_is_tested_against_the_runner_up(paper, marks):
    groups = {(): results(low=4.0, paper=paper - NOISE, ours=3 + NOISE)}
    main, tests, _ = studies.main(RatingPrediction(), groups, (), "", "")
    assert main.marks["MAE"].tolist() == marks
    assert tests.table["against"].tolist()[:2] == ["paper (runner-up)", "low (best baseline)"]


def test_the_interval_is_that_of_a_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 40))
    summary = Summary.of(RatingPrediction(), results(ours=first, low=second))
    ends = ["95% from", "95% to"]
    wanted = np.array(ttest_rel(first, second).confidence_interval())
    assert summary.against("MAE", "low")[ends].iloc[0].tolist() == pytest.approx(wanted)
    wanted = np.array(ttest_rel(first**2, second**2).confidence_interval())
    wanted /= summary.table["RMSE"].sum()
    assert summary.against("RMSE", "low")[ends].iloc[0].tolist() == pytest.approx(wanted)
