"""`fit`, and what a user does with the hybrid that it gives."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.network import Network
from hinrec.graph.schema import Relation
from hinrec.hybrid import fit
from hinrec.model import metrics, splits
from tests.hybrid.towns import all_scores, tastes, town
from tests.networks import CATEGORY, FOLLOWS, RATED, TINY, network_of, small_graphs

WEIGHTINGS = "learned", "pso", "gain"
ANY_PAIR = {"split": "random", "objective": "any"}
"""The town's ratings and times are noise."""


def fitted(edges, target="UB", paths=None, **options):
    network = edges if isinstance(edges, Network) else network_of(edges)
    named = paths and [parse(path, network.schema) for path in paths]
    return fit(network, parse(target, network.schema), paths=named, **ANY_PAIR | options)


@cache
def default():
    return fitted(town())


def held_out_ndcg(edges, **options):
    network = network_of(edges)
    split = splits.at_random(network, parse("UB", network.schema), seed=1)
    model = fitted(split.train, **options)
    sources, truth = metrics.relevant(split.sources, split.targets, len(model.targets))
    return metrics.ndcg(metrics.hits(model.rank(sources, 10)[0], truth), truth, 10).mean(), model


def test_the_default_beats_popularity_and_noise_does_not_hurt_it():
    edges, random = town(users=200), np.random.default_rng(1)
    noise = {
        Relation("User", "NOISE", "Static"): [
            (f"u{u}", f"n{n}") for u, n in random.integers((200, 30), size=(600, 2))
        ],
        Relation("Business", "NOISE", "Hiss"): [
            (f"b{b}", f"n{n}") for b, n in random.integers((80, 30), size=(240, 2))
        ],
    }
    (clean, _), (noisy, model) = held_out_ndcg(edges), held_out_ndcg(edges | noise)
    assert clean > 2 * held_out_ndcg(edges, kinds=["popularity"])[0]
    assert noisy == pytest.approx(clean, rel=0.05)
    table = model.summary()
    only_noise = table["component"].str.contains("Static|Hiss") & (
        table["kind"] != "segment-popularity"
    )
    assert table["weight"][only_noise].sum() < 0.02
    assert table["weight"].sum() == pytest.approx(1)


@pytest.mark.parametrize("weights", WEIGHTINGS)
def test_a_new_user_gets_what_those_like_her_have(weights):
    rated = [
        (user, item)
        for user, own in {"ann": "ab", "bob": "abc", "cy": "de"}.items()
        for item in own
    ]
    model = fitted({RATED: rated}, weights=weights)
    grown, unknown = model.add("User", "zoe", {"Business": ["a", "b", "zzz"]})
    assert grown.recommend("zoe")["target"].tolist() == ["c", "d", "e"]
    assert unknown == ["zzz"]
    assert len(model.sources) == 3


def test_a_new_user_with_only_friends_shares_their_taste():
    grown, _ = default().add("User", "zoe", {"User": ["u1", "u5", "u9"]})
    assert tastes(grown.recommend("zoe", 3)["target"]).tolist() == [1, 1, 1]


@pytest.mark.parametrize("weights", ["learned", "gain"])
def test_a_new_target_is_reached_through_its_category(weights):
    model = default() if weights == "learned" else fitted(town(), weights=weights)
    grown, _ = model.add("Business", "new", {"Category": ["c2"]})
    places = grown.recommend(n=81).query("target == 'new'")
    fans = tastes(places["source"]) == 2
    assert places["rank"][fans].mean() < places["rank"][~fans].mean() - 1
    parts = grown.explain(places.nsmallest(1, "rank")["source"].item(), "new").parts
    assert any("Category c2" in part.reason and part.value > 0 for part in parts)


@pytest.mark.parametrize("weights", ["learned", "gain"])
@pytest.mark.parametrize("target", ["Business-User", "User-User", "User-Business-Category"])
def test_any_path_can_be_the_target(target, weights):
    model = fitted(town(), target, weights=weights)
    lists = model.recommend(n=1)
    assert (tastes(lists["source"]) == tastes(lists["target"])).mean() > 0.5
    assert (lists["source"] != lists["target"]).all()
    explanation = model.explain(*lists.iloc[0][["source", "target"]])
    assert sum(part.value for part in explanation.parts) == pytest.approx(explanation.score, 1e-4)
    assert any(part.walks for part in explanation.parts)


def test_a_list_longer_than_the_candidates_is_ranked_and_explained():
    model = fitted(town(), candidates=5)
    lists = model.recommend("u3", 8)
    assert len(lists) == 8
    assert lists["score"].is_monotonic_decreasing
    last = model.explain("u3", lists["target"].iloc[-1])
    assert sum(part.value for part in last.parts) == pytest.approx(last.score, rel=1e-4)
    assert last.score == pytest.approx(lists["score"].iloc[-1], abs=1e-4)


def test_kinds_and_paths_choose_the_components():
    assert set(fitted(town(), kinds=["cosine"]).summary()["kind"]) == {"cosine", "popularity"}
    names = fitted(town(), paths=["UUB"]).summary()["component"]
    assert "popularity" in set(names)
    assert set(names[names.str.contains("User-User|Category|Location|more")]) == {
        "user-knn User-User-Business",
        "walk User-User-Business",
    }


def test_paths_keep_the_components_that_read_only_the_target():
    kinds = set(fitted(town(), paths=["UUB"], split="time").summary()["kind"])
    assert kinds >= {"decayed-popularity", "sequential-knn", "item-age", "ease", "ials"}


def test_a_small_budget_tries_only_the_shortest_walk():
    table = fitted(town(), kinds=["walk"], budget=0.01).summary()
    assert set(table["component"]) == {"walk User-User-Business", "popularity"}


def test_a_large_graph_keeps_user_knn_only_where_it_helps():
    """In the first, categories tell all. In the second, only one other user has the same items."""
    random, large = np.random.default_rng(0), {"selection": {"many_sources": 1}}
    by_category = {
        RATED: [(f"u{u}", f"b{20 * k + u % 20}") for u in range(900) for k in random.choice(9, 8)],
        CATEGORY: [(f"b{b}", f"c{b % 20}") for b in range(180)],
    }
    baskets = [random.choice(60, 12, replace=False) for _ in range(600)]
    twins = {RATED: [(f"u{u}", f"b{b}") for u in range(1200) for b in baskets[u // 2]]}
    kinds = [set(fitted(edges, config=large).summary()["kind"]) for edges in (by_category, twins)]
    assert ["user-knn" in each for each in kinds] == [False, True]


def test_the_default_keeps_popularity_under_any_threshold(caplog):
    with caplog.at_level("INFO", "hinrec"):
        table = fitted(TINY, threshold=0.9).summary().set_index("component")
    assert table.drop("popularity")["relative_gain"].min() >= 0.9
    assert "Left out" in caplog.text
    assert "Left out popularity" not in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "best"}, "'learned', 'pso' or 'gain'"),
        ({"kinds": ["eas"]}, "Did you mean 'ease'"),
        ({"kinds": ["time-local-popularity"]}, "no component of those kinds"),
        ({"paths": ["Location-Business"]}, "must start at User or Business"),
        ({"threshold": float("nan")}, "threshold cannot be nan"),
        ({"budget": 0}, "greater than 0"),
        ({"seed": -1}, "seed"),
        ({"split": "future"}, "'random', 'time' or 'last'"),
        ({"split": "time"}, "has no times"),
        ({"split": "last", "weights": "pso"}, "needs learned weights"),
        ({"target": "User-[FOLLOWS]->User"}, "nothing to learn from"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(RequestError, match=message):
        fitted(TINY | {FOLLOWS: []}, **options)


@settings(max_examples=8)
@given(
    small_graphs(),
    st.sampled_from(WEIGHTINGS),
    st.sampled_from(["UB", "BU", "User-[FOLLOWS]->User"]),
)
def test_any_small_graph_fits_and_takes_newcomers(edges, weights, target):
    edges |= {RATED: [*edges[RATED], ("U0", "B0")], FOLLOWS: [*edges[FOLLOWS], ("U0", "U1")]}
    model = fitted(edges, target, weights=weights)
    grown, _ = model.add("User", "zoe", {"Business": ["B0"], "User-[FRIEND]-User": ["U0"]})
    assert np.isfinite(all_scores(grown)).all()
    assert np.isfinite(model.predict([("nobody", "nothing")])["prediction"]).all()
