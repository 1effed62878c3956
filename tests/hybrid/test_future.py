"""The default hybrid where order matters: fashions that pass, and series watched in turn."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hinrec
from hinrec.graph.metapath import parse
from hinrec.hybrid import fit
from hinrec.model import metrics, splits
from tests.hybrid.towns import all_scores
from tests.networks import RATED, network_of


@cache
def fashions():
    """Business b is in fashion around day 10 b, and the early ones drew the most users."""
    random = np.random.default_rng(0)
    arrivals = 1000 * random.random(400) ** 1.5
    rated = [
        (f"u{user}", f"b{int(day / 10 + random.normal(0, 3))}", 3, day)
        for user, first in enumerate(arrivals)
        for day in first + random.exponential(random.choice([3, 200]), 12)
        if day < 1000
    ]
    return network_of({RATED: list({row[:2]: row for row in rated}.values())})


@cache
def series():
    """Each user goes through three stretches of the businesses, in order."""
    random = np.random.default_rng(0)
    rated = [
        (f"u{user}", f"b{business}", 3, day + random.random())
        for user in range(200)
        for stretches in [random.choice(20, 3, replace=False)[:, None] * 10 + np.arange(5)]
        for day, business in enumerate((stretches + random.integers(5, size=(3, 1))).ravel())
    ]
    return network_of({RATED: rated})


def target(network):
    return parse("UB", network.schema)


def ndcg(held, **options):
    model = fit(held.train, target(held.train), **options)
    sources, truth = metrics.relevant(held.sources, held.targets, len(model.targets))
    return metrics.ndcg(metrics.hits(model.rank(sources, 10)[0], truth), truth, 10).mean()


def test_learning_by_time_foresees_the_future_better():
    held = splits.by_time(fashions(), target(fashions()), 0.03)
    assert ndcg(held, split="time") > 1.5 * ndcg(held, split="random")


def test_learning_by_the_last_edge_foresees_the_next_better():
    held = splits.leave_last_out(series(), target(series()))
    assert ndcg(held, split="last") > 1.3 * ndcg(held, split="random")


@pytest.mark.parametrize("split", ["random", "time"])
def test_a_new_user_gets_what_is_in_fashion_now(split, tmp_path):
    fit(fashions(), target(fashions()), split=split).save(tmp_path / "model")
    model, _ = hinrec.load_model(tmp_path / "model").add("User", "zoe", {})
    best = model.recommend("zoe", 3)["target"]
    assert min(int(name[1:]) for name in best) > 80
    explanation = model.explain("zoe", best[0])
    assert any("of the latest" in part.reason and part.value > 0 for part in explanation.parts)
    assert sum(part.value for part in explanation.parts) == pytest.approx(explanation.score, 1e-4)


def test_what_serves_new_users_is_not_crowded_out():
    model = fit(fashions(), target(fashions()), split="random", selection={"retrievers": 3})
    assert "decayed-popularity" in set(model.summary()["kind"])


@settings(max_examples=12)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abcd"), st.sampled_from("wxyz")),
        st.none() | st.integers(-2, 3),
    ),
    st.sampled_from(["auto", "random", "time", "last"]),
    st.sampled_from(["UB", "BU", "UBU"]),
)
def test_any_times_give_a_model(times, split, path):
    times = times | {("e", "w"): 1, ("f", "w"): None}
    network = network_of({RATED: [(*pair, 3, time) for pair, time in times.items()]})
    model = fit(network, parse(path, network.schema), split=split)
    grown, _ = model.add("User", "zoe", {"Business": ["w"]})
    assert np.isfinite(all_scores(grown)).all()
