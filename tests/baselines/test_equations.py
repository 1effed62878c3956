"""Each baseline against a plain version of its paper's equations."""

import numpy as np
import pytest

import hinrec
from hinrec.baselines import BASELINES
from hinrec.graph.metapath import parse
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from tests.networks import CATEGORY, RATED, network_of


def training_of(users=30, items=20):
    had = np.random.default_rng(0).random((users, items)) < 0.3
    network = network_of({RATED: [(f"u{u}", f"b{b}") for u, b in np.argwhere(had)]})
    return Training(network, parse("UB", network.schema))


def scores(name, training, **settings):
    scorer = BASELINES[name](**settings).fit(training)
    return scorer.score(Queries.everyone(training)), training.pairs.toarray().astype(float)


def nearest(similarities, k):
    """The k largest of each row off the diagonal, and the rows in which no tie decides that."""
    similarities = similarities * (1 - np.eye(len(similarities)))
    ordered = -np.sort(-similarities, axis=1)
    clear = ordered[:, k - 1] > ordered[:, k] + 1e-6
    assert clear.sum() > 5
    return similarities * (similarities >= ordered[:, [k - 1]]), clear


def test_item_knn():
    found, x = scores("item kNN", training_of(), neighbours=5, shrinkage=2.0, asymmetry=0.3)
    sizes = x.sum(axis=0)
    weights, clear = nearest(x.T @ x / (np.outer(sizes**0.7, sizes**0.3) + 2), 5)
    assert np.allclose(found[:, clear], (x @ weights.T)[:, clear], atol=1e-5)


def test_user_knn():
    found, x = scores("user kNN", training_of(), neighbours=5, shrinkage=2.0, exponent=2.0)
    lengths = np.linalg.norm(x, axis=1)
    weights, clear = nearest(x @ x.T / (np.outer(lengths, lengths) + 2), 5)
    assert np.allclose(found[clear], (weights**2 @ x)[clear], atol=1e-5)


def test_rp3beta():
    found, x = scores("RP3beta", training_of(), neighbours=5, alpha=0.8, beta=0.4)
    steps = [(each / each.sum(axis=1, keepdims=True)) ** 0.8 for each in (x.T, x)]
    weights, clear = nearest(steps[0] @ steps[1] / x.sum(axis=0) ** 0.4, 5)
    assert clear.all() and np.allclose(found, x @ weights, atol=1e-5)


@pytest.mark.parametrize("shape", [(30, 20), (20, 30)])
def test_ease_from_either_side(shape):
    found, x = scores("EASE", training_of(*shape), penalty=5.0)
    inverse = np.linalg.inv(x.T @ x + 5 * np.eye(x.shape[1]))
    assert np.allclose(found, x @ (np.eye(x.shape[1]) - inverse / inverse.diagonal()), atol=1e-4)


@pytest.mark.parametrize("name", ["iALS", "BPR", "CMF", "LightGCN"])
def test_factorisations_find_planted_groups_for_known_and_new_users(name):
    settings = {"steps": 60} if name == "LightGCN" else {}
    if settings:
        pytest.importorskip("torch")
    random = np.random.default_rng(0)
    rated = [(f"u{u}", f"b{b}") for u in range(90) for b in range(u % 3, 60, 3)]
    edges = {RATED: [pair for pair in rated if random.random() < 0.5]}
    model = hinrec.fit(BASELINES[name](**settings), network_of(edges), "UB")
    model, _ = model.add("User", "u99", {"Business": ["b0", "b3", "b6", "b9"]})
    lists = model.recommend(n=3)
    groups = [lists[end].str[1:].astype(int) % 3 for end in ("source", "target")]
    assert (groups[0] == groups[1]).mean() > 0.95
    assert groups[1][lists["source"] == "u99"].tolist() == [0, 0, 0]


def test_cmf_reaches_an_item_through_its_category_alone():
    rated = [(f"u{u}", f"b{b}") for u in range(60) for b in range(u % 3, 30, 3)]
    edges = {RATED: rated, CATEGORY: [(f"b{b}", f"c{b % 3}") for b in range(33)]}
    model = hinrec.fit(BASELINES["CMF"](side_weight=1.0, penalty=0.2), network_of(edges), "UB")
    assert model.recommend(["u0", "u1", "u2"], 1)["target"].tolist() == ["b30", "b31", "b32"]
