import json
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

from benchmarks.reasons import score_falls
from hinrec import Model, Queries, Training, hybrid, load_model, mfhlt
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.scorers.linear.ease import Ease
from hinrec.scorers.linear.factorisation import Svd
from hinrec.scorers.neighbourhood.knn import ItemToItem, UserKnn
from hinrec.scorers.neighbourhood.walk import RandomWalk
from hinrec.scorers.popularity.plain import Popularity
from hinrec.scorers.temporal.popularity import DecayedPopularity, ItemAge
from tests.networks import CATEGORY, FOLLOWS, FRIEND, RATED, network_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
TARGET = "User-[RATED]->Business"
FITS = {
    "hybrid": hybrid.fit,
    "any": partial(hybrid.fit, objective="any"),
    "paper": partial(hybrid.fit, weights="gain", objective="any"),
    "mfhlt": mfhlt.fit,
    "ease": lambda network, target: Model(t := Training(network, target), Ease().fit(t)),
}


@cache
def town():
    """Each user is fond of two of eight categories, and gives a third of all ratings a 1."""
    random = np.random.default_rng(0)
    ratings = [
        (f"u{u}", f"b{b}", random.choice([1, 4, 5]))
        for u in range(80)
        for b in range(64)
        if random.random() < (0.6 if b % 8 in (u % 8, u // 10) else 0.02)
    ]
    return {
        RATED: ratings,
        CATEGORY: [(f"b{b}", f"c{b % 8}") for b in range(64)],
        FRIEND: [(f"u{u}", f"u{(u + 8) % 80}") for u in range(80)],
    }


@cache
def fitted(name):
    network = network_of(town())
    return FITS[name](network, parse(TARGET, network.schema))


def blend(edges, *paths, components=(), target=TARGET, **options):
    """A hybrid of these components, and of walks along these paths."""
    network = network_of(edges)
    training = Training(network, parse(target, network.schema), **options)
    walks = [RandomWalk((parse(path, network.schema),)) for path in paths]
    parts = [each.fit(training) for each in (*walks, *components)]
    return Model(training, WeightedHybrid().with_components(training, parts))


def reason(model, target, source="ann", **options):
    (entry,) = model.recommend(source, allow=target, reasons=True, **options).itertuples()
    return entry.evidence["kind"], entry.reason


@pytest.mark.parametrize("name", FITS)
def test_removing_the_cited_history_lowers_the_score_most(name):
    falls = score_falls(fitted(name), [f"u{u}" for u in range(0, 80, 8)], n=3)
    assert len(falls) >= 15
    assert (falls["cited"] > falls["other"]).mean() >= 0.8
    assert falls["cited"].mean() > max(2 * falls["other"].mean(), 0)


@pytest.mark.parametrize("name", FITS)
def test_reasons_cite_own_high_ratings_and_name_no_customer(name):
    model, ratings = fitted(name), {row[:2]: row[2] for row in town()[RATED]}
    lists = model.recommend(n=4, reasons=True)
    assert lists.drop(columns=["reason", "evidence"]).equals(model.recommend(n=4))
    cited = [
        (entry, node)
        for entry in lists.itertuples()
        for node in entry.evidence["nodes"]
        if node["label"] == "Business"
    ]
    assert len(cited) > len(lists) / 2
    for entry, node in cited:
        assert ratings[entry.source, node["id"]] == node["rating"] >= 4
        assert node["name"] in entry.reason
    text = lists["reason"] + lists["evidence"].map(partial(json.dumps, allow_nan=False))
    assert not text.str.contains(r"\bu\d|knn|walk|ease\b|User-").any()


@pytest.mark.parametrize("name", ["any", "paper", "mfhlt"])
def test_no_walk_of_an_explanation_takes_a_low_rating(name):
    model, ratings = fitted(name), {row[:2]: row[2] for row in town()[RATED]}
    steps = [
        (first.id, second.id)
        for entry in model.recommend(["u0", "u1", "u2"], 2).itertuples()
        for part in model.explain(entry.source, entry.target).parts
        for walk in part.walks
        for pair in zip(walk.nodes, walk.nodes[1:], strict=False)
        for first, second in (pair, pair[::-1])
    ]
    assert steps
    assert all(ratings.get(step, 5) >= 4 for step in steps)


@pytest.mark.parametrize(
    "path",
    sorted(FIXTURES.glob("v[1-3]/*.model")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_models_of_earlier_releases_give_reasons(path):
    model = load_model(path)
    lists = model.recommend(model.sources.ids[:3], 3, reasons=True)
    assert len(lists)
    for entry in lists.itertuples():
        assert all(node["name"] in entry.reason for node in entry.evidence["nodes"])
        assert model.why_not(entry.source, entry.target, 3).rank == entry.rank


def test_someone_who_liked_nothing_is_given_no_history_as_a_reason():
    model, _ = fitted("any").add("User", "zoe", {"Business": {"b0": 1, "b8": 1}})
    assert not any(each["nodes"] for each in model.recommend("zoe", reasons=True)["evidence"])


@pytest.mark.parametrize(
    "component",
    [ItemToItem(), Ease(), UserKnn(), Svd(), "User-Business-Category-Business", "UBUB"],
    ids=str,
)
def test_the_effects_of_a_history_add_up_to_a_linear_score(component):
    walk = isinstance(component, str)
    model = blend(town(), *[component] * walk, components=[component] * (not walk))
    query = Queries(model.training, np.array([3]))
    targets, scores = (each[0] for each in model.scorer.retrieve(query, 3))
    effects = model.scorer.history_effects(query, targets)
    assert effects.sum(axis=1) == pytest.approx(
        scores, rel=0.5 if "Svd" in str(component) else 1e-3
    )


def test_an_explanation_cites_the_strongest_walks_and_not_the_lowest_ids():
    own = [("ann", "a", 4), ("ann", "b", 4), ("ann", "c", 4), ("ann", "d", 5), ("ann", "e", 1)]
    genres = [(b, "Drama") for b in "abcdez"] + [("a", "Comedy"), ("a", "Musical")]
    edges = {RATED: [*own, ("bob", "c", 5), ("bob", "z", 5)], CATEGORY: genres}
    (part,) = blend(edges, "User-Business-Category-Business").explain("ann", "z").parts
    assert [walk.nodes[1].id for walk in part.walks] == ["d", "c", "b"]


def test_a_shared_attribute_is_named():
    edges = {RATED: [("ann", "a", 5), ("ann", "b", 5)], CATEGORY: [("a", "Tea"), ("z", "Tea")]}
    model = blend(edges, "User-Business-Category-Business")
    assert reason(model, "z") == ("attribute", "Same category (Tea) as a, which you liked")
    assert reason(model, "z", pin="z") == ("pinned", "Featured")


def test_only_own_friends_are_named_and_only_when_asked():
    rated = [("bob", "z", 5), ("cy", "z", 4), ("dee", "z", 1), ("eve", "z", 5), ("ann", "a", 5)]
    links = [("ann", "bob"), ("ann", "cy"), ("ann", "dee")]
    model = blend({RATED: rated, FRIEND: links}, "User-User-Business")
    assert reason(model, "z") == ("friends", "Liked by 2 of your friends")
    assert reason(model, "z", name_friends=True) == ("friends", "Liked by bob and cy")
    followers = {RATED: rated, FOLLOWS: [link[::-1] for link in links]}
    model = blend(followers, "User<-[FOLLOWS]-User-Business")
    assert reason(model, "z", name_friends=True)[1] == "Close to people you are connected with"


def test_customers_are_not_named_where_they_are_the_history():
    model = blend(town(), components=[ItemToItem()], target="Business-User")
    lists = model.recommend("b0", reasons=True, name_friends=True)
    assert len(lists) == 10
    assert not (lists["reason"] + lists["evidence"].map(str)).str.contains(r"\bu\d").any()


@pytest.mark.parametrize(
    ("type", "expected"),
    [
        ("CARTED", ("same_item", "You put it in your cart")),
        ("VIEWED", ("same_item", "You viewed it")),
        ("HIDDEN", ("new", "New in the catalogue")),
    ],
)
def test_an_action_on_the_very_item(type, expected):
    edges = {RATED: [("ann", "a")], Relation("User", type, "Business"): [("ann", "z")]}
    assert reason(blend(edges, f"User-[{type}]->Business"), "z") == expected


def test_the_default_hybrid_says_when_a_cart_drives_an_entry():
    random = np.random.default_rng(0)
    bought, carted = (Relation("User", type, "Business") for type in ("BOUGHT", "CARTED"))
    edges = {bought: [], carted: []}
    for u in range(150):
        for day, b in enumerate(random.choice(120, 7, replace=False)):
            time = 1e9 + 86400 * day + u
            edges[carted].append((f"u{u}", f"b{b}", None, time))
            edges[bought] += [(f"u{u}", f"b{b}", None, time + 3600)] * (day < 6)
    network = network_of(edges)
    model = hybrid.fit(network, parse("User-[BOUGHT]->Business", network.schema))
    firsts = model.recommend([f"u{u}" for u in range(30)], 1, reasons=True)
    assert (firsts["reason"] == "You put it in your cart").mean() >= 0.9


def test_another_site_and_a_profile():
    books, town_of = Relation("User", "RATED", "Book"), Relation("User", "LIVES_IN", "City")
    edges = {
        RATED: [("bob", "z", 5)],
        books: [("ann", "Dune", 5), ("ann", "Emma", 1), ("bob", "Dune", 5), ("bob", "Emma", 5)],
        town_of: [("ann", "Leeds"), ("bob", "Leeds")],
    }
    model = blend(edges, "User-Book-User-Business")
    assert reason(model, "z") == ("relation", "Because you liked Dune")
    model = blend(edges, "User-City-User-Business")
    assert reason(model, "z") == ("relation", "Based on your city: Leeds")


def test_bought_before_popular_trending_and_new():
    bought, day = Relation("User", "BOUGHT", "Business"), 86400
    old = [(f"u{u}", b, None, 1e9 + u * day) for u in range(9) for b in ("hit", f"b{u}")]
    late = [(f"u{u}", "hot", None, 1e9 + 400 * day + u) for u in range(3)]
    edges = {bought: [*old, *late, ("ann", "a", None, 1e9)], CATEGORY: [("fresh", "Tea")]}
    model = partial(blend, edges, target="User-Business")
    popular = model(components=[Popularity()])
    assert reason(popular, "hit") == ("popular", "A popular choice")
    assert reason(popular, "hit", "nobody", popular_if_unknown=True)[0] == "popular"
    assert reason(popular, "b1") == ("other", "Suggested for you")
    assert reason(model(components=[DecayedPopularity()]), "hot")[0] == "trending"
    assert reason(model(components=[ItemAge()]), "fresh")[0] == "new"
    again = replace(popular, training=replace(popular.training, repeats=True))
    assert reason(again, "a") == ("repeat", "You bought it before")
