"""What every scorer promises: each component, hybrid, MFHLT method, baseline and a user's class."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import hinrec
from examples.rp3beta import Rp3beta
from hinrec import mfhlt
from hinrec.baselines import BASELINES
from hinrec.graph.metapath import parse
from hinrec.graph.schema import Relation
from hinrec.hybrid import HybridConfig
from hinrec.hybrid.ranked import RankedHybrid
from hinrec.hybrid.weighted import WeightedHybrid
from hinrec.mfhlt import baselines
from hinrec.mfhlt.scorer import MfhltScorer
from hinrec.model.base import Model
from hinrec.model.objective import training_for
from hinrec.scorers.kinds import KINDS
from tests.hybrid.towns import TASTES, all_scores, town
from tests.model.catalogues import described
from tests.networks import CATEGORY, FRIEND, RATED, contents, network_of

SCORERS = {
    **{kind: component() for kind, component in KINDS.items()},
    "ranked hybrid": RankedHybrid(),
    "weighted hybrid": WeightedHybrid(HybridConfig(weights="gain")),
    **{f"mfhlt {name}": MfhltScorer(name) for name in (*mfhlt.PRESETS, *baselines.NAMES)},
    **{f"baseline {title}": baseline() for title, baseline in BASELINES.items()},
    "own": Rp3beta(),
}
ITERATIVE = ("mfhlt", "baseline BPR", "baseline LightGCN")
"""They estimate a new source in another way than the fit did, and come only close to it."""

EDGES = town(users=60, businesses=40)
EDGES[RATED] = [
    (user, business, 1 + rating % 2 + 3 * (int(user[1:]) % TASTES == int(business[1:]) % TASTES), t)
    for user, business, rating, t in EDGES[RATED]
]
VIEWED = Relation("User", "VIEWED", "Business")
EDGES[VIEWED] = [(f"u{u}", f"b{(u + step) % 40}") for u in range(60) for step in (12, 24)]
USER = "u5"
OWN = {b: {"rating": rating, "time": time} for u, b, rating, time in EDGES[RATED] if u == USER}
VIEWS = [business for user, business in EDGES[VIEWED] if user == USER]
FRIENDS = sorted({each for pair in EDGES[FRIEND] if USER in pair for each in pair} - {USER})
SIDES = {"User": FRIENDS, "VIEWED": VIEWS}
EVENTS = {"b2": {"rating": 5, "time": 2000}, "b6": {"rating": 1, "time": 2001}}


@cache
def fitted(name):
    network = described(network_of(EDGES))
    training = training_for(
        network, parse("User-[RATED]->Business", network.schema), objective="liked"
    )
    return Model.of(training, SCORERS[name].fit(training))


@pytest.fixture(params=SCORERS)
def name(request):
    if "LightGCN" in request.param:
        pytest.importorskip("torch")
    return request.param


def unseen_scores(model, source):
    scores = pd.Series(model.scorer.score(model.queries([source]))[0], model.targets.ids)
    return scores.drop([*OWN, *EVENTS])


def assert_alike(name, found, expected):
    if name.startswith(ITERATIVE) and expected.std() > 1e-6:
        assert found.corr(expected) > 0.85
    else:
        np.testing.assert_allclose(found, expected, atol=0.02 * expected.abs().max())


def network_with(edges):
    """The town's businesses keep their texts and vectors."""
    network = network_of(edges)
    old, new = fitted("popularity").targets, described(network).nodes["Business"]
    places = old.find(new.ids)
    new.properties.iloc[places >= 0] = old.properties.iloc[places[places >= 0]].to_numpy()
    new.vectors["photo"][places >= 0] = old.vectors["photo"][places[places >= 0]]
    return replace(network, nodes={**network.nodes, "Business": new})


def test_lists_candidates_and_explanations_agree_with_a_plain_sort_of_the_scores(name):
    model = fitted(name).add("User", "zoe", {"Business": OWN})[0]
    model = model.add("User", "u9", {"Business": EVENTS})[0]
    queries = model.queries(["u1", "zoe", "u9"])
    scores = np.where(queries.seen.matrix.toarray(), -np.inf, model.scorer.score(queries))
    targets, listed = model.scorer.retrieve(queries, 5)
    np.testing.assert_allclose(
        np.take_along_axis(scores, targets, axis=1), -np.sort(-scores)[:, :5], 1e-4, 1e-5
    )
    np.testing.assert_allclose(model.scorer.score_candidates(queries, targets), listed, 1e-3, 1e-4)
    for row in range(3):
        parts = model.scorer.explain(queries[row : row + 1], int(targets[row, 0]))
        assert sum(part.value for part in parts) == pytest.approx(listed[row, 0], 1e-3, 1e-4)


def test_a_known_sources_edges_given_as_a_new_source_score_alike(name):
    model, _ = fitted(name).add("User", "twin", {"Business": OWN, **SIDES})
    assert_alike(name, unseen_scores(model, "twin"), unseen_scores(fitted(name), USER))


def test_a_known_source_with_events_scores_like_a_new_source_with_all_its_edges(name):
    events = [{"source": USER, "target": target, **values} for target, values in EVENTS.items()]
    model, _ = fitted(name).with_events(events)
    twin, _ = fitted(name).add("User", "twin", {"Business": OWN | EVENTS, **SIDES})
    assert_alike(name, unseen_scores(model, USER), unseen_scores(twin, "twin"))
    assert not EVENTS.keys() & set(model.recommend(USER, 40)["target"])
    np.testing.assert_array_equal(unseen_scores(model, "u1"), unseen_scores(fitted(name), "u1"))


def test_an_update_that_changes_nothing_changes_no_score(name):
    updated = fitted(name).update(network_with(EDGES))
    np.testing.assert_allclose(all_scores(updated), all_scores(fitted(name)), 1e-3, 1e-4)
    assert updated.drift == 0


def test_an_update_follows_new_changed_and_deleted_sources_and_targets(name):
    gone = {"u0", "b0"}
    edges = {relation: [r for r in rows if not gone & set(r)] for relation, rows in EDGES.items()}
    edges[RATED] += [("a twin", target, *values.values()) for target, values in OWN.items()]
    edges[RATED] += [(f"u{user}", "a41", 5, 999) for user in range(9, 60, 8)]
    edges[RATED] += [("u2", "b10", 1, 1000)]
    edges[FRIEND] += [("a twin", friend) for friend in FRIENDS]
    edges[VIEWED] += [("a twin", business) for business in VIEWS]
    edges[CATEGORY] += [("a41", "c1"), ("b1", "a new category")]
    before, network = all_scores(fitted(name)), network_with(edges)
    updated = fitted(name).update(network)
    assert contents(updated.network) == contents(network)
    lists = updated.recommend(n=40)
    assert np.isfinite(lists["score"]).all()
    assert not gone & {*lists["source"], *lists["target"]}
    assert "a41" in set(lists["target"])
    assert "b10" not in set(lists["target"][lists["source"] == "u2"])
    own, earlier = unseen_scores(updated, USER), unseen_scores(fitted(name), USER).drop("b0")
    if earlier.std() > 1e-6:
        assert own.corr(unseen_scores(updated, "a twin")) > 0.85
        assert own.corr(earlier) > 0.7
    np.testing.assert_array_equal(all_scores(fitted(name)), before)


def test_a_saved_model_with_events_scores_the_same(name, tmp_path):
    model, _ = fitted(name).add("Business", "new", {"Category": ["c1"], "description": "sushi"})
    model, _ = model.add("User", "zoe", {"Business": OWN})
    model.save(tmp_path / "model")
    opened = hinrec.load_model(tmp_path / "model")
    np.testing.assert_allclose(all_scores(opened), all_scores(model), 1e-5, 1e-6)
    assert opened.summary().equals(model.summary())
