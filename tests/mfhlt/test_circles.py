"""Corrections from the nearest ratings: the equation, and what a fit makes of it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import hinrec
from hinrec.mfhlt.model.neighbourhood import Circle, Misses
from hinrec.mfhlt.training.neighbours import shrunk_weights
from tests.mfhlt.worlds import error, fit, held_out
from tests.networks import CATEGORY, FRIEND, RATED, network_of


@given(st.integers(0, 10**6), st.sampled_from([0, 1]), st.integers(1, 9), st.integers(1, 9))
def test_a_circle_is_a_damped_mean_of_misses(seed, side, height, width):
    random, shape = np.random.default_rng(seed), (height, width)
    rated = random.random(shape) < 0.5
    missed = rated * random.normal(size=shape)
    alike = random.uniform(-1, 1, (shape[side],) * 2).clip(0)
    totals, counts = (each @ alike.T if side else alike @ each for each in (missed, rated))
    expected = pytest.approx(0.7 * totals / (counts + 1), abs=1e-5)
    circle, misses = Circle("x", side, csr_array(alike), 0.7), Misses(csr_array(missed))
    order = random.permutation(height * width)
    at_pairs = circle.at(misses, *np.unravel_index(order, shape))
    assert at_pairs[np.argsort(order)].reshape(shape) == expected
    by_user, by_item = np.zeros(shape, np.float32), np.zeros(shape[::-1], np.float32)
    circle.add(misses, 0, np.arange(height), by_user)
    circle.add(misses, 1, np.arange(width), by_item)
    assert by_user == expected
    assert by_item.transpose() == expected


@cache
def chains(own=0.7, shared=0.5):
    """Each user has an own view of each chain of six businesses, and shares some with a friend."""
    random = np.random.default_rng(0)
    views, evenings = random.normal(size=(300, 60)), random.normal(size=(150, 360))
    quality = random.normal(0, 0.4, 360)
    rated = [
        (f"u{u}", f"b{b}", float(np.clip(3 + quality[b] + liking + random.normal(0, 0.3), 1, 5)))
        for u in range(300)
        for chain in np.random.default_rng(u // 2).choice(60, 6, replace=False)
        for b in 6 * chain + random.choice(6, 5, replace=False)
        for liking in [own * views[u, chain] + shared * evenings[u // 2, b]]
    ]
    friends = [(f"u{u}", f"u{u + 1}") for u in range(0, 300, 2)]
    kinds = [(f"b{b}", f"c{b // 6}") for b in range(360)]
    return held_out(network_of({RATED: rated, FRIEND: friends, CATEGORY: kinds}))


@cache
def fitted():
    return fit(chains().train)


def test_the_fit_finds_what_factors_cannot_hold():
    assert {"Business-Category", "User-User"} <= {circle.name for circle in fitted().circles}
    assert error(fitted(), chains()) < 0.93 * error(replace(fitted(), circles=()), chains())


def test_where_nothing_is_local_there_are_no_circles():
    assert not fit(chains(0, 0).train).circles


def test_a_circle_that_passes_by_luck_counts_for_little_and_a_real_one_in_full():
    random, real, lucky = np.random.default_rng(0), [], []
    for _ in range(200):
        columns = {(name, 1): random.normal(size=900) for name in "abcde"}
        weights = shrunk_weights(columns, 0.5 * columns["a", 1] + random.normal(size=900))
        real.append(weights.pop(("a", 1)))
        lucky += weights.values()
    assert np.mean(real) == pytest.approx(0.5, abs=0.02)
    assert 0 < np.mean(lucky) < 1 / 30  # one standard error; least squares gives them over two


@pytest.mark.parametrize("backward", [False, True])
def test_lists_predictions_and_explanations_agree_after_saving(backward, tmp_path):
    model = replace(fitted(), target=fitted().target.reversed) if backward else fitted()
    model.save(tmp_path / "model")
    lists = hinrec.load_model(tmp_path / "model").recommend(model.sources.ids[:20], 3)
    assert model.predict(lists)["prediction"].to_numpy() == pytest.approx(lists["score"], abs=1e-4)
    for source, target, score in lists[["source", "target", "score"]].to_numpy()[:5]:
        parts = model.explain(source, target).parts
        assert sum(part.value for part in parts) == pytest.approx(score, abs=1e-4)
        assert "scale" not in [part.name for part in parts if abs(part.value) > 0.2]


def test_a_newcomers_ratings_carry_over_to_like_items_and_are_named():
    profile = {"Business": {"b0": 5, "b1": 5, "b2": 5, "b6": 1, "b7": 1, "b8": 1}}
    grown, _ = fitted().add("User", "zoe", profile)
    grown, _ = grown.add("Business", "new", {"Category": ["c0"]})
    liked, disliked, new = grown.predict([("zoe", b) for b in ("b3", "b9", "new")])["prediction"]
    assert liked > disliked + 1
    assert 1 < new < 5
    parts = {part.name: part for part in grown.explain("zoe", "b9").parts}
    part = parts["similar Business, by Business-Category"]
    assert part.value < 0
    assert part.reason.startswith("zoe rated b")
    assert part.reason.endswith("lower than expected")
    assert all(name in part.reason for name in ("b6", "b7", "b8"))
