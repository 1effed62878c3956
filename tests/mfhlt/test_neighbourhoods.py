"""Neighbourhood residuals: the equation, and what a fit makes of it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from hinrec.linalg.kernels import Rows
from hinrec.mfhlt.model.neighbourhood import Neighbourhood, Residuals, TimeNeighbourhood
from hinrec.mfhlt.training.neighbours import shrunk_weights
from hinrec.model import file
from hinrec.model.metrics import rmse
from tests.mfhlt.worlds import error, fit, held_out
from tests.networks import CATEGORY, FRIEND, RATED, network_of


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 9))
def test_a_neighbourhood_adds_a_damped_mean_of_residuals(seed, height, width):
    random, shape = np.random.default_rng(seed), (height, width)
    rated = random.random(shape) < 0.5
    residuals = rated * random.normal(size=shape)
    similar = random.uniform(-1, 1, (width, width)).clip(0)
    expected = pytest.approx(0.7 * (residuals @ similar.T) / (rated @ similar.T + 2), abs=1e-5)
    items = Neighbourhood("x", 1, csr_array(similar), 2.0, 0.7)
    by_user, by_item = Rows.of(csr_array(residuals)), Rows.of(csr_array(residuals.T))
    order = random.permutation(height * width)
    users, targets = np.unravel_index(order, shape)
    assert items.at(targets, by_user, users)[np.argsort(order)].reshape(shape) == expected
    for_users, for_items = np.zeros(shape, np.float32), np.zeros(shape[::-1], np.float32)
    items.add_for_others(by_user, for_users)
    items.add_for_nodes(np.arange(width), by_item, for_items)
    assert for_users == expected
    assert for_items.transpose() == expected


def test_residuals_count_less_the_further_they_are_in_time():
    residuals = Residuals(Rows.of(csr_array([[1.0, -2.0, 5.0]])), np.array([0, 86_400, np.nan]))
    found = TimeNeighbourhood(0, 1.0, 1.0).at(residuals, [0, 0, -1], [0, np.nan, 0])
    assert found == pytest.approx([(1 - 2 / np.e) / (2 + 1 / np.e), 0, 0])


def test_a_prediction_follows_a_users_mood_at_its_time():
    random = np.random.default_rng(0)
    moods = random.normal(0, 0.8, (200, 4))
    rows = [
        (f"u{u}", f"b{b}", 3 + moods[u, n % 4] + random.normal(0, 0.3), 1e9 + 3e6 * (n % 4) + n)
        for u in range(200)
        for n, b in enumerate(random.choice(100, 40, replace=False))
    ]
    asked = pd.DataFrame(rows[:200:5], columns=["source", "target", "rating", "time"])
    model = fit(network_of({RATED: [row for n, row in enumerate(rows) if n >= 200 or n % 5]}))
    timed, untimed = (
        model.predict(each)["prediction"] for each in (asked, asked.drop(columns="time"))
    )
    truth = asked["rating"].to_numpy()
    assert rmse(timed, truth) < 0.6 * rmse(untimed, truth)
    assert model.predict(asked.assign(time=np.nan))["prediction"].equals(untimed)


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
    assert {"Business-Category", "User-User"} <= {
        each.name for each in fitted().fitted.neighbourhoods
    }
    assert error(fitted(), chains()) < 0.93 * error(
        fit(chains().train, config={"residuals": {"min_z": 1e6}}), chains()
    )


def test_where_nothing_is_local_there_are_no_neighbourhoods():
    assert not fit(chains(0, 0).train).fitted.neighbourhoods


def test_one_that_passes_by_luck_counts_for_little_and_a_real_one_in_full():
    random, real, lucky = np.random.default_rng(0), [], []
    for _ in range(200):
        columns = {(name, 1): random.normal(size=900) for name in "abcde"}
        weights = shrunk_weights(columns, 0.5 * columns["a", 1] + random.normal(size=900), 2)
        real.append(weights.pop(("a", 1)))
        lucky += weights.values()
    assert np.mean(real) == pytest.approx(0.5, abs=0.02)
    assert 0 < np.mean(lucky) < 1 / 30  # one standard error; least squares gives them over two


@pytest.mark.parametrize("backward", [False, True])
def test_lists_and_explanations_agree_after_saving(backward, tmp_path):
    model = fit(chains().train, "Business-User") if backward else fitted()
    model.save(tmp_path / "model")
    lists = file.load(tmp_path / "model").recommend(model.sources.ids[:20], 3)
    assert lists.equals(model.recommend(model.sources.ids[:20], 3))
    for source, target, score in lists[["source", "target", "score"]].to_numpy()[:5]:
        parts = model.explain(source, target).parts
        assert sum(part.value for part in parts) == pytest.approx(score, abs=1e-4)
        assert "scale" not in [part.name for part in parts if abs(part.value) > 0.2]


def test_a_new_users_ratings_carry_over_to_similar_items_and_are_named():
    profile = {"Business": {"b0": 5, "b1": 5, "b2": 5, "b6": 1, "b7": 1, "b8": 1}}
    grown, _ = fitted().add("User", "zoe", profile)
    grown, _ = grown.add("Business", "new", {"Category": ["c0"]})
    liked, disliked, new = grown.predict([("zoe", b) for b in ("b3", "b9", "new")])["prediction"]
    assert liked > disliked + 1
    assert 1 < new < 5
    parts = {part.name: part for part in grown.explain("zoe", "b9").parts}
    part = parts["Business neighbourhood residuals, by Business-Category"]
    assert part.value < 0
    assert part.reason.startswith("zoe rated b")
    assert part.reason.endswith("lower than expected")
    assert all(name in part.reason for name in ("b6", "b7", "b8"))
