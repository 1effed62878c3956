"""A feature that was computed from the ratings is left out in any form, and an honest one kept."""

import numpy as np
import pandas as pd
import pytest

from hinrec import mfhlt
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.model import splits
from tests.mfhlt.worlds import error, fit, held_out
from tests.networks import RATED, network_of

FORMS = {
    "number": lambda mean: mean,
    "rescaled number": lambda mean: -np.exp(mean),
    "half stars": lambda mean: round(2 * mean) / 2,
    "category": lambda mean: f"{mean:.1f}",
    "words": lambda mean: ["poor", "fair", "good", "fine"][np.searchsorted([2.5, 3, 3.5], mean)],
    "flag": lambda mean: "yes" if mean > 3 else "no",
    "neighbour": lambda mean: [f"{int(2 * mean) / 2}–{int(2 * mean + 1) / 2}"],
    "badge": lambda mean: ["award"] * int(mean > 3),
    "one tag of several": lambda mean: [f"level {round(2 * mean)}", f"t{int(1e4 * mean) % 7}"],
}


def ratings(quality=0.0, per_user=8, seed=0):
    """300 users rate 300 businesses. Each has a true mean, which is 3 if `quality` is 0."""
    random = np.random.default_rng(seed)
    truth = {"User": random.normal(0, quality, 300), "Business": random.normal(0, quality, 300)}
    rows = [
        (f"u{u}", f"b{b}", float(np.clip(random.integers(1, 6) + shift, -2, 8)))
        for u in range(300)
        for b in random.choice(300, per_user, replace=False)
        for shift in [truth["User"][u] + truth["Business"][b]]
    ]
    return rows, truth


def described(rows, label, values):
    if isinstance(next(iter(values.values())), list):
        edges = [(node, word) for node, words in values.items() for word in words]
        return network_of({RATED: rows, Relation(label, "HAS", "Stars"): edges})
    return network_of({RATED: rows}, {label: {node: {"stars": v} for node, v in values.items()}})


def leaking(form, label="Business", **options):
    rows, _ = ratings(**options)
    means = pd.DataFrame(rows, columns=["User", "Business", "r"]).groupby(label)["r"].mean()
    return described(rows, label, {node: FORMS[form](mean) for node, mean in means.items()})


def uses_stars(network):
    found = mfhlt.find_features(network, parse("User-Business", network.schema), history=True)
    return any("stars" in each.name.casefold() for each in found)


@pytest.mark.parametrize("label", ["User", "Business"])
@pytest.mark.parametrize("form", FORMS)
def test_an_average_is_left_out_of_a_fit_and_of_a_training_split(form, label):
    network = leaking(form, label)
    assert not uses_stars(network)
    assert not uses_stars(held_out(network).train)


@pytest.mark.parametrize("form", ["number", "half stars", "category", "neighbour"])
def test_an_average_of_many_real_ratings_is_left_out(form):
    assert not uses_stars(held_out(leaking(form, quality=0.5, per_user=60)).train)


def test_on_pure_noise_the_error_is_that_of_the_noise_however_little_is_trained_on():
    network = leaking("words")
    target = parse("User-Business", network.schema)
    split = splits.at_random(mfhlt.without_leaks(network, target), target, 0.8)
    assert not uses_stars(split.train)
    assert error(fit(split.train), split) == pytest.approx(2**0.5, abs=0.04)


@pytest.mark.parametrize("per_user", [2, 8, 200])
@pytest.mark.parametrize("form", ["rescaled number", "words", "flag", "one tag of several"])
def test_a_feature_that_knows_the_true_mean_but_not_the_noise_is_kept(form, per_user):
    rows, truth = ratings(quality=0.6, per_user=per_user, seed=per_user)
    values = {f"b{b}": FORMS[form](3 + own) for b, own in enumerate(truth["Business"])}
    assert uses_stars(described(rows, "Business", values))
