"""The paper's hybrids: HM-1, HM-IGW and the thresholded ones."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.hybrid import HybridConfig, blend, fit
from hinrec.hybrid.proposals import propose
from hinrec.hybrid.swarm import Trial, swarm_weights
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.model import metrics
from hinrec.model.queries import Queries
from hinrec.model.validation import HeldOut
from hinrec.scorers.component import Search
from tests.hybrid.towns import all_scores, town
from tests.networks import LOCATED, RATED, TINY, network_of


def fitted(edges, paths=None, **options):
    network = network_of(edges)
    named = paths and [parse(path, network.schema) for path in paths]
    return fit(
        network,
        parse("UB", network.schema),
        paths=named,
        **{"weights": "gain", "objective": "any"} | options,
    )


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
    queries, unseen = Queries.everyone(model.training), model.history.toarray() == 0
    expected = np.zeros(unseen.shape)
    for weight, component in zip(model.scorer.weights, model.scorer.components, strict=True):
        raw = component.score(queries)
        peaks = (raw * unseen).max(axis=1, keepdims=True)
        expected += weight * raw / (peaks + peaks[~unseen.all(axis=1)].mean())
    assert all_scores(model) == pytest.approx(expected, abs=1e-5)


def test_a_threshold_drops_components_before_they_are_built(monkeypatch):
    table, built, build = by_gain().summary(), [], blend.fitted
    monkeypatch.setattr(blend, "fitted", lambda *given: built.append(given[1]) or build(*given))
    kept = fitted(town(), threshold=0.2).summary()["component"].tolist()
    assert kept == table[table["relative_gain"] >= 0.2]["component"].tolist()
    assert {len(components) for components in built} == {len(kept)} != {len(table)}
    with pytest.raises(RequestError, match="No component reaches"):
        fitted(town(), threshold=1)


def test_the_swarm_improves_the_true_recall_on_its_held_out_pairs():
    held_out = HeldOut.of(by_gain().training)
    training, sources, truth = held_out.training, held_out.sources, held_out.truth
    components = blend.fitted(training, propose(Search(training)))
    equal = WeightedHybrid().with_components(training, components)
    trial = Trial.of(equal, sources, truth, HybridConfig())
    weights = swarm_weights(trial)
    lists, _ = replace(equal, weights=weights).retrieve(Queries(training, sources), 10)
    found = metrics.hits(lists, truth)
    assert trial.recall(weights) == pytest.approx(metrics.recall(found, truth, 10).mean())
    assert trial.recall(weights) > trial.recall(equal.weights)
    only = swarm_weights(trial, kept=np.arange(len(weights)) == 2)
    assert only.tolist() == np.eye(len(weights))[2].tolist()


def test_the_swarm_leaves_no_trace(tmp_path):
    script = """
import logging, numpy as np
from hinrec.hybrid.config import SwarmConfig
from hinrec.hybrid.swarm import Trial, swarm_weights
root, handler = logging.getLogger(), logging.NullHandler()
root.addHandler(handler)
np.random.seed(5)
swarm_weights(Trial(np.ones((2, 3, 4), np.float32), np.ones((3, 4)), SwarmConfig()))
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
