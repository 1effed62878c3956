"""`fit`, and what a user does with the hybrid that it gives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.network import Network
from hinrec.graph.schema import Relation
from hinrec.hybrid import fit, ranked
from hinrec.hybrid.fitting import WEIGHTINGS
from hinrec.model import metrics, splits
from tests.hybrid.towns import tastes, town
from tests.networks import CATEGORY, FOLLOWS, RATED, TINY, network_of, small_graphs


def fitted(edges, target="UB", paths=None, **options):
    network = edges if isinstance(edges, Network) else network_of(edges)
    named = paths and [parse(path, network.schema) for path in paths]
    return fit(network, parse(target, network.schema), paths=named, **options)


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
    only_noise = table["component"].str.contains("Static|Hiss") & (table["kind"] != "leaning")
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


def test_targets_off_the_shortlist_follow_it_and_are_explained(monkeypatch):
    monkeypatch.setattr(ranked, "SHORTLIST", 5)
    lists = default().recommend("u3", 8)
    assert (lists["score"] >= 1).tolist() == [True] * 5 + [False] * 3
    last = default().explain("u3", lists["target"].iloc[-1])
    assert sum(part.value for part in last.parts) == pytest.approx(last.score, rel=1e-4)
    assert last.score > 0


def test_kinds_and_paths_choose_the_components():
    assert set(fitted(town(), kinds=["cosine"]).summary()["kind"]) == {"cosine", "popularity"}
    assert set(fitted(town(), paths=["UUB"]).summary()["component"]) == {
        "user-knn User-User-Business",
        "walk User-User-Business",
        "popularity",
    }


def test_a_small_budget_tries_only_the_shortest_walk():
    table = fitted(town(), kinds=["walk"], budget=0.01).summary()
    assert set(table["component"]) == {"walk User-User-Business", "popularity"}


def test_the_default_keeps_popularity_under_any_threshold(caplog):
    with caplog.at_level("INFO", "hinrec"):
        table = fitted(TINY, threshold=0.9).summary().set_index("component")
    assert table.drop("popularity")["relative_gain"].min() >= 0.9
    assert "Left out" in caplog.text
    assert "popularity" not in caplog.text


def test_a_querys_weights_stand_for_path_counts():
    query = Relation("User", "QUERY", "Category")
    edges = {RATED: [("ann", "a")], CATEGORY: [("b", "Bar"), ("c", "Cafe")]}
    network = network_of(edges | {query: [("ann", "Bar"), ("ann", "Cafe")]})
    counted = replace(network.edges[query], weight=np.array([3.0, 4.0]), query="MATCH ...")
    network = Network(network.nodes, {**network.edges, query: counted})
    model = fitted(network, paths=["UC", "BC"], kinds=["cosine"], weights="gain")
    assert model.score(np.array([0]))[0] == pytest.approx([0, 3 / 8, 4 / 8])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "best"}, "learned, pso, gain"),
        ({"kinds": ["ridg"]}, "Did you mean 'ridge'"),
        ({"kinds": ["period"]}, "no component of those kinds"),
        ({"paths": ["Location-Business"]}, "must start at User or Business"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"budget": 0}, "above 0"),
        ({"seed": -1}, "seed"),
        ({"split": "future"}, "random, time, last"),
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
    assert np.isfinite(grown.score(np.arange(len(grown.sources)))).all()
    assert np.isfinite(model.predict([("nobody", "nothing")])["prediction"]).all()
