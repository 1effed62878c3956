"""Lists hold what a user is likely to choose and to like."""

from functools import cache

import numpy as np
import pytest

from hinrec.model.queries import Queries
from hinrec.model.scorer import Scorer
from tests.mfhlt.worlds import all_ratings, fit
from tests.networks import RATED, network_of


@cache
def towns(local=True):
    """Each user goes out in one of ten towns, or anywhere. Everyone dislikes every third place."""
    random = np.random.default_rng(0)
    rows = [
        (f"u{u}", f"b{b}", np.clip(round(random.normal(1.5 if b % 3 == 0 else 4.3, 0.7)), 1, 5))
        for u in range(400)
        for b in (
            10 * random.choice(24, 8, replace=False)
            + (u % 10 if local else random.integers(10, size=8))
        )
    ]
    return network_of({RATED: rows})


@cache
def fitted():
    return fit(towns())


def numbers(column):
    return column.str[1:].astype(int)


def test_lists_hold_good_places_in_the_users_own_town():
    lists = fitted().recommend(n=5)
    assert (numbers(lists["source"]) % 10 == numbers(lists["target"]) % 10).mean() > 0.95
    assert (numbers(lists["target"]) % 3 > 0).mean() > 0.98
    new, _ = fitted().add("User", "zoe", {"Business": {"b7": 5, "b17": 4}})
    assert set(numbers(new.recommend("zoe", 5)["target"]) % 10) == {7}


def test_the_choice_model_changes_no_rating_and_can_be_turned_off():
    plain = fit(towns(), config={"choice": {"weights": []}})
    assert np.array_equal(all_ratings(plain), all_ratings(fitted()))
    lists = plain.recommend(n=5)
    assert plain.predict(lists)["prediction"].to_numpy() == pytest.approx(lists["score"], abs=1e-4)
    assert (numbers(lists["source"]) % 10 == numbers(lists["target"]) % 10).mean() < 0.3


def test_where_choices_are_random_lists_go_by_the_rating():
    assert fit(towns(local=False)).fitted.choice is None


def test_the_lift_is_that_of_a_probability():
    choice, queries = fitted().fitted.choice, Queries(fitted().training, np.array([0, 7, -1]))
    assert np.exp(choice.bonus(queries) / choice.weight).mean(axis=1) == pytest.approx(1, abs=1e-3)


def test_parts_add_up_to_the_blended_score():
    for row in fitted().recommend(["u1", "u2"], 2).itertuples():
        parts = {part.name: part for part in fitted().explain(row.source, row.target).parts}
        assert sum(part.value for part in parts.values()) == pytest.approx(row.score, abs=1e-4)
        rating = row.score - parts["popularity"].value - parts["rp3beta"].value
        assert fitted().predict([row[1:3]])["prediction"][0] == pytest.approx(rating, abs=1e-4)


@pytest.mark.parametrize("preset", ["default", "tuned"])
def test_history_effects_follow_those_of_really_leaving_each_entry_out(preset):
    model = fitted() if preset == "default" else fit(towns(), preset=preset)
    quick, real = [], []
    for source in range(20):
        query = Queries(model.training, np.array([source]))
        targets = model.scorer.retrieve(query, 5)[0][0]
        quick += [*model.scorer.history_effects(query, targets).ravel()]
        real += [*Scorer.history_effects(model.scorer, query, targets).ravel()]
    assert np.corrcoef(quick, real)[0, 1] > 0.95
