import logging

import numpy as np
import pytest

from hinrec import compute, mfhlt
from hinrec.errors import BudgetError, RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.mfhlt import baselines
from hinrec.mfhlt.kernels import ridge
from hinrec.mfhlt.training.validation import Validation
from tests.mfhlt.worlds import (
    WATCHED,
    all_ratings,
    answers,
    error,
    fit,
    held_out,
    sample,
    small,
    two_sites,
)
from tests.networks import CATEGORY, RATED, network_of

EVERY = [*mfhlt.PRESETS, *baselines.NAMES]


def any_fit(name, network, target="User-Business"):
    if name in mfhlt.PRESETS:
        return fit(network, target, preset=name)
    return baselines.fit(name, network, parse(target, network.schema))


def predicted(model, *pairs):
    return model.predict(pairs)["prediction"].to_numpy()


def test_each_addition_lowers_the_error_on_the_sample():
    split = held_out(sample(), "User-Restaurant")
    names = "mean", "biases", "CMF", "tuned", "default"
    errors = [error(any_fit(name, split.train, "User-Restaurant"), split) for name in names]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.8 * errors[1]


@pytest.mark.parametrize("name", [*mfhlt.PRESETS, *baselines.NAMES[2:]])
def test_every_factorisation_learns_what_biases_cannot(name):
    split = held_out(network_of(two_sites(users=80)))
    assert error(any_fit(name, split.train), split) < 0.9 * error(
        any_fit("biases", split.train), split
    )


@pytest.mark.parametrize("preset", ["default", "tuned"])
def test_on_pure_noise_the_fit_is_no_worse_than_biases(preset):
    edges, random = two_sites(users=150), np.random.default_rng(1)
    edges[RATED] = [(*row[:2], random.integers(1, 6)) for row in edges[RATED]]
    split = held_out(network_of(edges))
    plain = error(any_fit("biases", split.train), split)
    assert error(fit(split.train, preset=preset), split) < 1.01 * plain


def test_a_relation_of_noise_does_no_harm_and_gets_little_strength():
    edges, random = two_sites(users=150), np.random.default_rng(1)
    noise = [(f"u{u}", f"n{n}") for u in range(150) for n in random.choice(30, 5)]
    splits = [
        held_out(network_of(edges | more)) for more in ({}, {Relation("User", "X", "Noise"): noise})
    ]
    before, after = (fit(split.train) for split in splits)
    assert error(after, splits[1]) < 1.03 * error(before, splits[0])
    assert after.features().set_index("feature")["strength"]["User-Noise"] < 0.08


@pytest.mark.parametrize("name", EVERY)
def test_equal_ratings_and_an_item_without_words_give_that_rating(name):
    ratings = [(user, item, 4) for user in "abc" for item in "xyz" if user + item != "az"]
    network = network_of({RATED: ratings, CATEGORY: [("x", "p"), ("x", "q"), ("y", "p")]})
    model = (
        fit(network, preset=name, factors=16) if name in mfhlt.PRESETS else any_fit(name, network)
    )
    assert predicted(model, ("a", "z"), ("nobody", "x")) == pytest.approx(4)
    assert sum(part.value for part in model.explain("a", "z").parts) == pytest.approx(4)


def test_zero_is_a_rating_and_a_blank_is_none():
    given = {"x": 0, "y": 2, "z": None}
    network = network_of({RATED: [(f"u{u}", *each) for u in range(30) for each in given.items()]})
    assert predicted(any_fit("mean", network), ("u0", "z")) == pytest.approx(1)
    assert fit(network).predict([("u0", "x"), ("u0", "z")])["cold"].tolist() == [False, True]
    low, high = predicted(fit(network), ("new", "x"), ("new", "y"))
    assert low < 0.3 and high > 1.7


@pytest.mark.parametrize("preset", ["default", "tuned"])
def test_a_user_of_the_other_site_and_an_item_with_only_features_get_real_predictions(preset):
    edges = two_sites(users=80)
    edges[RATED] = [row for row in edges[RATED] if row[0] != "u0" and row[1] not in ("b0", "b1")]
    model = fit(network_of(edges), preset=preset, features=["Business-Category"])
    for user, liked, disliked in [("u0", "b2", "b3"), ("u2", "b0", "b1"), ("u3", "b1", "b0")]:
        high, low = predicted(model, (user, liked), (user, disliked))
        assert high > low + 0.3


def test_generosity_on_one_site_carries_over_to_another():
    edges = two_sites(users=120, items=30)
    edges[RATED] = edges[RATED][::8]
    split = held_out(network_of(edges))
    alone, both = (error(fit(split.train, sites=sites, features=[]), split) for sites in ([], None))
    assert both < 0.8 * alone


@pytest.mark.parametrize("preset", ["default", "tuned"])
def test_newcomers_are_placed_by_ratings_friends_or_features(preset):
    model = fit(network_of(two_sites(users=80)), preset=preset)
    for profile in (
        {"Business": {"b0": 4, "b1": 2, "b4": 4}},
        {"Movie": {"m0": 80, "m1": 40}},
        {"User": ["u0", "u2"]},
    ):
        liked, disliked = predicted(
            model.add("User", "zoe", profile)[0], ("zoe", "b2"), ("zoe", "b3")
        )
        assert liked > disliked + 0.2, profile
    for profile in ({"Category": ["c0"]}, {"User": {"u0": 5, "u1": 1, "u2": 5, "u3": 1}}):
        grown, _ = model.add("Business", "new", profile)
        row = all_ratings(grown)[:, -1] - all_ratings(grown).mean(axis=1)
        even = np.array([int(each[1:]) % 2 == 0 for each in grown.sources.ids])
        assert row[even].mean() > row[~even].mean() + 0.4, profile
        assert predicted(grown, ("u9", "b1")) == predicted(model, ("u9", "b1"))


@pytest.mark.parametrize("zeros", [0, 2])
def test_a_site_of_nearly_equal_ratings_does_no_harm(zeros):
    edges = two_sites(users=80)
    edges[WATCHED] = [(*row[:2], int(n >= zeros)) for n, row in enumerate(edges[WATCHED])]
    split = held_out(network_of(edges))
    assert error(fit(split.train), split) < 1.1 * error(fit(split.train, sites=[]), split)


def test_strong_tastes_are_found_in_few_ratings():
    split = held_out(network_of(two_sites(users=40, density=0.35)))
    plain = error(any_fit("biases", split.train), split)
    assert error(fit(split.train, sites=[], features=[]), split) < 0.85 * plain


def test_the_target_may_run_from_items_to_users():
    forward, backward = fit(small()), fit(small(), "Business-User")
    assert predicted(backward, ("b1", "u2")) == predicted(forward, ("u2", "b1"))
    assert all_ratings(backward) == pytest.approx(all_ratings(forward).T, abs=1e-5)
    assert backward.similar("b2", 3, label="Business").equals(forward.similar("b2", 3))


def test_one_lucky_rating_does_not_top_the_list():
    random = np.random.default_rng(0)
    means = {f"b{b}": mean for b, mean in enumerate(np.linspace(2.5, 4.5, 20))}
    ratings = [
        (f"u{u}", item, np.clip(round(random.normal(mean, 0.8)), 1, 5))
        for u in range(100)
        for item, mean in means.items()
        if random.random() < 0.4
    ]
    once = [(f"u{n}", f"once{n}", n % 5 + 1) for n in range(30)]
    lists = fit(network_of({RATED: ratings + once})).recommend(n=1)
    assert lists["target"].str.startswith("once").mean() < 0.05


@pytest.mark.parametrize("preset", ["tuned", "paper"])
def test_the_best_keep_their_order_at_the_top_of_the_scale(preset):
    means = {"a": 4.4, "b": 4.7, "c": 5, "x": 1, "y": 1, "z": 1}
    ratings = [(f"u{u}", *each) for u in range(13) for each in means.items()]
    generous = [("fan", item, 5) for item in "xyz"]
    model = fit(network_of({RATED: ratings + generous}), preset=preset, gamma=0.01)
    best = model.recommend("fan")
    assert (best["target"].tolist(), best["score"].tolist()) == (["c", "b", "a"], [5, 5, 5])
    assert sum(part.value for part in model.explain("fan", "c").parts) == pytest.approx(5)
    assert model.recommend("nobody", 1, popular_if_unknown=True)["score"][0] == 14


def test_intervals_hold_nine_ratings_in_ten_and_widen_for_strangers():
    split = held_out(sample(), "User-Restaurant")
    model = fit(split.train, "User-Restaurant")
    columns = answers(model, split)
    assert (
        0.85
        < ((columns["low"] <= split.ratings) & (split.ratings <= columns["high"])).mean()
        < 0.98
    )
    widths = fit(small()).predict([("u0", "b1"), ("nobody", "b1")]).eval("high - low")
    assert widths[1] > 1.3 * widths[0]


def test_intervals_remain_where_plain_biases_are_served(monkeypatch):
    monkeypatch.setattr(Validation, "beats", lambda *_: True)
    split = held_out(sample(), "User-Restaurant")
    model = fit(split.train, "User-Restaurant", features=[])
    assert "start" not in model.fitted.notes
    columns = answers(model, split)
    inside = (columns["low"] <= split.ratings) & (split.ratings <= columns["high"])
    assert 0.85 < inside.mean() < 0.98
    grown, _ = model.add("User", "zoe", {"Restaurant": {"r1": 5}})
    found = grown.predict([("zoe", "r2"), ("nobody", "nowhere")])
    assert found.eval("low < prediction < high").all()


def test_threads_do_not_change_a_fit_of_many_blocks(monkeypatch):
    monkeypatch.setattr(ridge, "_BLOCK_WORK", 200)
    scores = []
    for threads in (1, 2):
        with compute.using(threads=threads):
            scores.append(all_ratings(fit(small())))
    assert np.array_equal(*scores)


def test_the_paper_preset_has_the_papers_settings_and_reports_each_iteration():
    seen = []
    model = fit(small(), preset="paper", on_iteration=seen.append)
    assert (model.fitted.factors, model.fitted.notes["λ"], model.fitted.sites[1].spread) == (
        30,
        5,
        1,
    )
    assert [each.number for each in seen] == list(range(1, 11))
    assert (np.diff([each.objective for each in seen]) < 0).all()
    assert fit(small(), preset="tuned", iterations=23).fitted.notes["iterations"] == 23


def test_gamma_weighs_a_site():
    def gap(gamma):
        model = fit(small(), preset="paper", features=[], gamma={"User-Movie": gamma})
        return abs(all_ratings(model) - all_ratings(alone)).mean()

    alone = fit(small(), preset="paper", features=[], sites=[])
    assert gap(1e-6) < 0.2 * gap(1)


def test_sites_that_share_no_user_are_reported(caplog):
    edges = two_sites()
    edges[WATCHED] = [(f"other {user}", *rest) for user, *rest in edges[WATCHED]]
    with caplog.at_level(logging.INFO, "hinrec"):
        fit(network_of({relation: list(map(tuple, rows)) for relation, rows in edges.items()}))
    assert "No user has ratings on both User-Movie and User-Business" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Business-Category"}, "has no ratings to learn from. Choose User-"),
        ({"target": "User-User-Business"}, "has no ratings"),
        ({"preset": "papr"}, "Did you mean 'paper'"),
        ({"sites": ["User-User"]}, "is not a site"),
        ({"features": ["Tag-Movie"]}, "must start at User or Business or Movie"),
        ({"features": ["Movie.year"]}, "is not a property"),
        ({"gamma": 0}, "gamma must be a number"),
        ({"gamma": {"User-Movie": 2}, "sites": []}, "not among the sites"),
        ({"factors": 0}, "factors cannot be 0"),
        ({"factors": "many"}, "factors cannot be 'many'"),
        ({"topics": 2.5}, "topics cannot be 2.5"),
        ({"gamma": "high"}, "gamma must be a number"),
        ({"gamma": {"User-Movie": None}}, "gamma must be a number"),
        ({"features": 7}, "features must be names"),
        ({"sites": [None]}, "sites must be names"),
        ({"seed": -1}, "seed must be"),
        ({"preset": ["paper"]}, "no preset"),
        ({"config": {"link": {"margn": 1}}}, "no setting link.margn. Did you mean 'margin'"),
        ({"config": {"validation": {"dampings": []}}}, "validation.dampings cannot be"),
    ],
)
def test_bad_requests_say_what_is_wrong(options, message):
    with pytest.raises(RequestError, match=message):
        fit(small(), **options)


def test_a_fit_over_the_memory_budget_is_refused_first():
    with compute.using(memory=1000), pytest.raises(BudgetError, match="Fitting MFHLT"):
        fit(small())
