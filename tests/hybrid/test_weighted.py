"""The paper's hybrids: HM-1, HM-IGW and the thresholded ones."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hinrec.components.base import Task
from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.hybrid import fit, weighted
from hinrec.hybrid.fitting import propose
from hinrec.hybrid.swarm import Trial, swarm_weights
from hinrec.model import metrics, splits
from tests.hybrid.towns import town
from tests.networks import LOCATED, RATED, TINY, network_of


def fitted(edges, paths=None, **options):
    network = network_of(edges)
    named = paths and [parse(path, network.schema) for path in paths]
    return fit(network, parse("UB", network.schema), paths=named, **{"weights": "gain"} | options)


@cache
def by_gain():
    return fitted(town())


def test_the_schema_gives_the_papers_components():
    names = set(by_gain().summary()["component"])
    assert names >= {
        "user-knn User-Business",
        "user-knn User-Business-Category",
        "user-knn User-Business-Location",
        "user-knn User-Business-Location-Business",
        "item-knn Business-User-Business-User",
        "cosine User-Business-Category × Business-Category",
        "popularity",
    }


def test_gains_follow_the_papers_rules_and_weights_its_equation():
    table = fitted(TINY, ["UB", "UBL", "BL"]).summary().set_index("component")
    gains = table["gain"].tolist()
    assert table["kind"].tolist() == ["user-knn", "user-knn", "item-knn", "cosine", "popularity"]
    assert gains[:3] == pytest.approx([1.9219, 0.9710, 0.9710], abs=1e-4)
    assert table["weight"].tolist() == pytest.approx(np.array(gains) / sum(gains))
    table = by_gain().summary().set_index("component")["gain"]
    own, its = table["user-knn User-Business-Category"], table["item-knn Business-Category"]
    assert table["cosine User-Business-Category × Business-Category"] == own < its
    assert table["popularity"] == table.drop("popularity").min()


def test_weights_are_equal_when_every_gain_is_zero():
    one_city = TINY | {LOCATED: [(business, "Leeds") for business, _ in TINY[LOCATED]]}
    assert fitted(one_city, ["UBL", "BL"]).summary()["weight"].tolist() == [0.25] * 4


def test_a_score_is_the_weighted_sum_of_scaled_components():
    model = by_gain()
    sources, unseen = np.arange(len(model.sources)), model.history.toarray() == 0
    expected = np.zeros(unseen.shape)
    scores = model.panel.at(model.panel.vectors(sources), np.indices(unseen.shape, np.int32)[1])
    for weight, raw in zip(model.weights, scores.swapaxes(0, 1), strict=True):
        peaks = (raw * unseen).max(axis=1, keepdims=True)
        expected += weight * raw / (peaks + peaks[~unseen.all(axis=1)].mean())
    assert model.score(sources) == pytest.approx(expected, abs=1e-5)


def test_a_threshold_drops_components_before_they_are_built(monkeypatch):
    table, built, build = by_gain().summary(), [], weighted.build
    monkeypatch.setattr(weighted, "build", lambda *given: built.append(given[1]) or build(*given))
    kept = fitted(town(), threshold=0.2).summary()["component"].tolist()
    assert kept == table[table["relative_gain"] >= 0.2]["component"].tolist()
    assert [len(components) for components in built] == [len(kept)] != [len(table)]
    with pytest.raises(RequestError, match="No component reaches"):
        fitted(town(), threshold=1)


def test_the_swarm_improves_the_true_recall_on_its_held_out_pairs():
    network, target = by_gain().network, by_gain().target
    split = splits.at_random(network, target)
    task = Task(split.train, target)
    equal = weighted.build(task, propose(task))
    trial = Trial.of(equal, split)
    weights = swarm_weights(trial)
    sources, truth = metrics.relevant(split.sources, split.targets, len(equal.targets))
    found = metrics.hits(replace(equal, weights=weights).rank(sources, 10)[0], truth)
    assert trial.recall(weights) == pytest.approx(metrics.recall(found, truth, 10).mean())
    assert trial.recall(weights) > trial.recall(equal.weights)
    only = swarm_weights(trial, kept=np.arange(len(weights)) == 2)
    assert only.tolist() == np.eye(len(weights))[2].tolist()


def test_the_swarm_leaves_no_trace(tmp_path):
    script = """
import logging, numpy as np
from hinrec.hybrid.swarm import Trial, swarm_weights
root, handler = logging.getLogger(), logging.NullHandler()
root.addHandler(handler)
np.random.seed(5)
swarm_weights(Trial(np.ones((2, 3, 4), np.float32), np.ones((3, 4))))
assert (root.handlers, root.level) == ([handler], logging.WARNING)
assert np.random.random() == np.random.RandomState(5).random()
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_a_path_through_a_hub_takes_little_memory():
    edges = {
        RATED: [(f"u{i % 5000}", f"b{i}") for i in range(50_000)],
        LOCATED: [(f"b{i}", "Leeds") for i in range(50_000)],
    }
    by_gain()
    tracemalloc.start()
    lists = fitted(edges, ["UBLB"]).recommend("u1")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(lists) == 10
    assert peak < 200e6  # the projection has 250 million entries
