import json
import os
import subprocess
import sys

import numpy as np
import pytest

from hinrec.model import metrics

RANX = """
import json, sys, ranx
truth, lists, names = json.load(sys.stdin)
qrels = ranx.Qrels({source: dict.fromkeys(targets, 1) for source, targets in truth.items()})
run = ranx.Run({s: {t: -float(place) for place, t in enumerate(ts)} for s, ts in lists.items()})
values = ranx.evaluate(qrels, run, names, return_mean=False)
print(json.dumps({name: each.tolist() for name, each in values.items()}))
"""


def measured(lists, sources, targets, k):
    _, truth = metrics.relevant(np.array(sources), np.array(targets), 40)
    found = metrics.hits(np.array(lists), truth)
    return {
        "precision": metrics.precision(found, k),
        "recall": metrics.recall(found, truth, k),
        "f1": metrics.f1(found, truth, k),
        "ndcg": metrics.ndcg(found, truth, k),
        "hit_rate": metrics.hit_rate(found, k),
        "mrr": metrics.reciprocal_rank(found, k),
        "map": metrics.average_precision(found, truth, k),
    }


def test_one_hit_in_second_place_of_two_wanted():
    values = measured([[0, 1, 2, 3, 4]], [0, 0], [1, 25], k=5)
    wanted = [0.2, 0.5, 0.2857, 0.3869, 1, 0.5, 0.25]
    assert np.ravel(list(values.values())) == pytest.approx(wanted, abs=5e-5)


def test_a_source_with_an_empty_list_halves_the_means():
    values = measured([[0, 1, 2, 3, 4], [-1] * 5], [0, 0, 1], [1, 25, 39], k=5)
    means = [each.mean() for each in values.values()]
    assert means == pytest.approx([0.1, 0.25, 0.2857 / 2, 0.3869 / 2, 0.5, 0.25, 0.125], abs=5e-5)


def test_a_repeated_pair_counts_once_and_lists_may_be_shorter_than_k():
    values = measured([[7]], [3, 3], [7, 7], k=10)
    assert (values["recall"], values["ndcg"], values["precision"]) == (1, 1, 0.1)


def test_list_metrics_equal_those_of_ranx():
    random = np.random.default_rng(0)
    lists = np.array([random.permutation(40)[:10] for _ in range(60)])
    lists[np.arange(10) >= random.integers(1, 16, size=(60, 1))] = -1
    wanted = [random.permutation(40)[: random.integers(1, 20)] for _ in lists]
    sources = np.repeat(np.arange(60), list(map(len, wanted)))
    ours = {
        f"{name}@{k}": values
        for k in (1, 3, 10)
        for name, values in measured(lists, sources, np.concatenate(wanted), k).items()
    }
    truth, run = (
        {f"{source:02}": [str(t) for t in row if t >= 0] for source, row in enumerate(rows)}
        for rows in (wanted, lists)
    )
    answer = subprocess.run(
        [sys.executable, "-c", RANX],
        input=json.dumps([truth, run, list(ours)]),
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},  # compiling ranx takes a minute
        capture_output=True,
        text=True,
        check=True,
    )
    theirs = json.loads(answer.stdout)
    for name, values in ours.items():
        assert values == pytest.approx(theirs[name]), name


def test_rating_errors():
    predictions, ratings = np.array([4, 1, 0], np.float32), np.array([5.0, 4, 0])
    assert metrics.mae(predictions, ratings) == pytest.approx(4 / 3)
    assert metrics.rmse(predictions, ratings) == pytest.approx((10 / 3) ** 0.5)
