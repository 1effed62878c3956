"""The sample's planted tastes are found again, and told in its own words."""

import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from hinrec.cli.main import app
from hinrec.crawl.sample import generate
from hinrec.crawl.tastes import TASTES
from hinrec.errors import RequestError
from hinrec.graph.schema import Relation
from tests.mfhlt.worlds import fit, sample_model, small, two_sites
from tests.networks import RATED, network_of

TASTE_OF_TAG = {tag: taste for taste in TASTES for tag in taste.tags.split()}


@pytest.fixture(params=["default", "tuned"])
def model(request):
    return sample_model(request.param)


def test_topics_are_the_planted_ones(model):
    topics = model.topics("Movie-Tag", 40)
    topics["taste"] = topics["word"].map({tag: taste.genre for tag, taste in TASTE_OF_TAG.items()})
    masses = topics.pivot_table("probability", "topic", "taste", "sum", fill_value=0)
    assert (masses.max(axis=0) > 0.8).all()
    assert len(masses.columns) == len(TASTES)


def test_tags_match_their_tastes_cuisine_and_actors(model):
    for taste in TASTES:
        word = taste.tags.split()[0]
        assert (
            model.matches("User-Tag", "Cuisine", word=word, n=1)["other_words"][0] == taste.cuisine
        )
        assert taste.role in model.matches("User-Tag", "Actor", word=word, n=1)["other_words"][0]
    best = model.matches("User-Tag", "Cuisine", n=3)
    for words, cuisine in zip(best["words"], best["other_words"], strict=True):
        assert TASTE_OF_TAG[words.split(", ")[0]].cuisine == cuisine


def test_users_and_items_match_their_planted_taste(model):
    planted = generate().planted
    users = list(planted["User"].items())[::10]
    right = [
        model.tastes(id, "Cuisine")["words"][0] == TASTES[taste].cuisine for id, taste in users
    ]
    assert np.mean(right) > 0.85
    words = model.tastes("r1", "User-Tag", label="Restaurant")["words"][0]
    assert TASTE_OF_TAG[words.split(", ")[0]] == TASTES[planted["Restaurant"]["r1"]]


def test_the_top_reason_is_a_word_of_the_shared_taste(model):
    planted = generate().planted
    pairs = [
        (user, "r1")
        for user, taste in planted["User"].items()
        if taste == planted["Restaurant"]["r1"]
    ]
    taste = TASTES[planted["Restaurant"]["r1"]]
    reasons = model.reasons(pairs)
    assert reasons["word"].isin([taste.cuisine, *taste.dishes.split()]).mean() > 0.8


def test_a_match_is_the_papers_product():
    model = fit(small(), preset="paper")
    users, items = model.fitted.sides[0].topics[0], model.fitted.sides[1].topics[0]
    for row in model.matches(users.feature.name, items.feature.name).itertuples():
        product = users.transform[row.topic - 1, :30] @ items.transform[row.other_topic - 1, :30]
        assert row.strength == pytest.approx(product, abs=1e-5)


def test_parts_add_up_when_the_prediction_is_clipped():
    rows = [
        (f"u{u}", f"b{b}", min(5, 1 + 4 * (u < 9) + 4 * (b < 9)))
        for u in range(20)
        for b in range(20)
    ]
    explanation = fit(network_of({RATED: rows}), preset="paper", factors=1, gamma=0.01).explain(
        "u0", "b0"
    )
    assert explanation.score == 5
    assert "scale" in [part.name for part in explanation.parts]
    assert sum(part.value for part in explanation.parts) == pytest.approx(5)


@pytest.mark.parametrize("preset", ["default", "tuned", "paper"])
def test_the_average_part_hides_nothing_of_the_pair(preset):
    model = sample_model(preset)
    parts = [part for n in range(1, 30, 4) for part in model.explain(f"u{n}", f"r{n}").parts]
    assert np.ptp([part.value for part in parts if part.name == "average"]) < 1e-3


def test_a_node_without_ratings_is_explained_by_features_alone(model):
    names = [part.name for part in model.explain("u1", "r98").parts]
    assert not any("this Restaurant" in name for name in names)


def test_joint_topics_group_actors_by_who_likes_them_and_independent_ones_do_not():
    """Each actor is in one show alone, so only ratings can tell which belong together."""
    edges = two_sites(users=120, items=40, density=0.6)
    cast = [(f"b{b}", f"a{b}-{n}") for b in range(40) for n in range(2)]
    network = network_of({RATED: edges[RATED], Relation("Business", "SHOWS", "Actor"): cast})

    def purity(joint):
        model = fit(network, preset="tuned", topics=4, joint=joint, iterations=60)
        topics = model.topics("Actor", 80)
        even = topics["word"].str.extract(r"a(\d+)")[0].astype(int) % 2 == 0
        return abs(topics[even].groupby("topic")["probability"].sum() - 0.5).mean() + 0.5

    assert purity(joint=True) > purity(joint=False) + 0.1


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m: m.topics("Movie-Actr"), "Did you mean 'Movie-Actor'"),
        (lambda m: m.topics("Tag"), "ambiguous.*User-Tag or Movie-Tag"),
        (lambda m: m.matches("Cuisine", "Actor"), "name a feature of the users"),
        (lambda m: m.matches("User-Tag", "Actor", word="cowboy"), "Did you mean 'cowboys'"),
        (lambda m: m.tastes("nobody"), "No User has the id"),
        (lambda m: m.tastes("x", label="Tag"), "not Tag"),
        (lambda m: m.topics(None), "feature must be text"),
        (lambda m: m.topics("Actor", 2.5), "n must be a whole number"),
        (lambda m: m.matches("User-Tag", 3), "other must be text"),
        (lambda m: m.matches("User-Tag", "Actor", word=3), "word must be text"),
        (lambda m: m.matches("User-Tag", "Actor", most=0), "most must be a whole number"),
        (lambda m: m.tastes("u1", n="3"), "n must be a whole number"),
        (lambda m: m.reasons(7), "pairs must be"),
    ],
)
def test_bad_questions_say_what_is_wrong(ask, message):
    with pytest.raises(RequestError, match=message):
        ask(sample_model())


def test_the_commands_print_the_same_tables(tmp_path):
    model, path = sample_model(), tmp_path / "model"
    model.save(path)
    expected = {
        "topics": model.features(),
        "topics Actor -n 2": model.topics("Actor", 2),
        "matches User-Tag Actor --word cowboys": model.matches("User-Tag", "Actor", word="cowboys"),
        "tastes r1 --label Restaurant -n 4": model.tastes("r1", label="Restaurant", n=4),
    }
    for line, frame in expected.items():
        command, *rest = line.split()
        result = CliRunner().invoke(app, [command, str(path), *rest], catch_exceptions=False)
        printed = pd.read_csv(io.StringIO(result.stdout))
        pd.testing.assert_frame_equal(printed, frame, check_dtype=False, atol=1e-6)
