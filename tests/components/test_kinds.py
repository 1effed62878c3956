"""Each kind of component, against its equation written out on dense matrices."""

from functools import cache, reduce

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from hinrec.components import classic, ridge
from hinrec.components.base import Task
from hinrec.components.classic import Cosine, ItemKnn, Popularity, UserKnn
from hinrec.components.kinds import KINDS
from hinrec.components.latent import LeastSquares
from hinrec.components.panel import Panel
from hinrec.components.similar import Similar
from hinrec.components.timing import Period, Session
from hinrec.components.traits import Audience, Degree, Esteem
from hinrec.components.walk import RandomWalk
from hinrec.graph.metapath import parse
from hinrec.graph.newcomer import add_node
from hinrec.linalg.solvers import least_squares
from hinrec.linalg.svd import leading
from tests.hybrid.towns import town
from tests.networks import CATEGORY, RATED, network_of


def task_of(edges):
    network = network_of(edges)
    return Task(network, parse("UB", network.schema))


@cache
def shared_task():
    return task_of(town(users=40, businesses=24))


@pytest.fixture
def task():
    return shared_task()


def path(task, text):
    return parse(text, task.network.schema)


def counts(task, text):
    hops = path(task, text).hops
    return reduce(np.matmul, [task.network[hop].matrix.toarray().astype(float) for hop in hops])


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def others(rows):
    return unit(rows) @ unit(rows).T * (1 - np.eye(len(rows)))


def shares(rows):
    return rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-30)


def scores(task, component, learned=None):
    panel = Panel([component.scorer(task, learned or component.learn(task))], task.shape[1])
    everyone = panel.vectors(np.arange(task.shape[0]))
    return panel.mixed(everyone, np.ones((task.shape[0], 1), np.float32))


def close(expected):
    return pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("text", ["UB", "UBC", "UUB", "UBLB"])
def test_user_knn_sums_the_cosines_of_those_who_have_the_target(task, text):
    expected = others(counts(task, text)) @ counts(task, "UB")
    assert scores(task, UserKnn((path(task, text),))) == close(expected)


@pytest.mark.parametrize("text", ["BU", "BC", "BUBU"])
def test_item_knn_sums_the_cosines_with_the_history(task, text):
    expected = counts(task, "UB") @ others(counts(task, text))
    assert scores(task, ItemKnn((path(task, text),))) == close(expected)


def test_of_equally_near_neighbours_the_popular_one_is_taken(monkeypatch):
    monkeypatch.setattr(classic, "NEIGHBOURS", 1)
    rated = [("ann", "a"), ("bob", "c"), ("cy", "c")]
    task = task_of({RATED: rated, CATEGORY: [(business, "Sushi") for business in "abc"]})
    assert scores(task, Similar((path(task, "BC"),)))[0] == close([0, 0, 1])
    assert scores(task, ItemKnn((path(task, "BC"),)))[1] == close([1, 1, 0])


def test_cosine_compares_two_profiles_and_popularity_counts(task):
    expected = unit(counts(task, "UBC")) @ unit(counts(task, "BC")).T
    assert scores(task, Cosine((path(task, "UBC"), path(task, "BC")))) == close(expected)
    assert scores(task, Popularity(()))[3] == close(counts(task, "UB").sum(axis=0))


def test_a_walk_multiplies_chances(task):
    (walk,) = RandomWalk.along(task, [path(task, "UUBCB")])
    popular = counts(task, "CB") * (counts(task, "UB").sum(axis=0) + 0.3)
    steps = [*(counts(task, hop) for hop in ("UU", "UB", "BC")), popular]
    assert scores(task, walk) == close(reduce(np.matmul, map(shares, steps)))


def test_a_walk_sets_out_towards_what_was_rated_highly():
    places = [("a", "Sushi"), ("b", "Pizza"), ("c", "Sushi"), ("d", "Pizza")]
    task = task_of({RATED: [("ann", "a", 1), ("ann", "b", 5)], CATEGORY: places})
    (walk,) = RandomWalk.along(task, [path(task, "UBCB")])
    *_, sushi, pizza = scores(task, walk)[0]
    assert pizza > 2 * sushi > 0


def test_ridge_solves_each_column_without_itself(task):
    history = counts(task, "UB")
    found = ridge.coefficients(csr_array(history.astype(np.float32)))
    penalties = ridge.penalties((history**2).sum(axis=0))
    rest = history[:, 1:]
    expected = np.linalg.solve(rest.T @ rest + np.diag(penalties[1:]), rest.T @ history[:, 0])
    assert found[:, 0] == close([0, *expected])


def test_least_squares_meets_the_normal_equations():
    extra = random_array((6, 30), density=0.3, rng=0, format="csr", dtype=np.float32) * 5
    other = np.random.default_rng(0).standard_normal((30, 4), np.float32)
    found = least_squares(extra, other, np.zeros((6, 4), np.float32), 2.0, steps=8)
    for own, weights in zip(found, 1 + extra.toarray(), strict=True):
        gram = other.T * weights @ other + 2 * np.eye(4)
        assert own == close(np.linalg.solve(gram, other.T @ (weights * (weights > 1))))


def test_leading_finds_the_largest_singular_values(task):
    values, vectors = leading(task.history, 3, seed=0, passes=12)
    assert values == close(np.linalg.svd(task.history.toarray(), compute_uv=False)[:3])
    assert np.linalg.norm(task.history @ vectors, axis=0) == close(values)


def test_a_newcomer_with_a_known_history_gets_its_owners_factors(task):
    component = LeastSquares((task.target,), 0)
    own = task.network.nodes["Business"].ids[task.history[[0]].indices]
    grown = Task(add_node(task.network, "User", "twin", {"Business": list(own)})[0], task.target)
    found = scores(grown, component, component.extend(grown, component.learn(task)))
    assert found[-1] == pytest.approx(found[0], abs=0.01)


def test_periods_and_sessions_follow_the_clock():
    rated = [(f"u{day}", f"b{day + next}", 3, day) for day in range(200) for next in (0, 1)]
    task = task_of({RATED: rated})
    user = task.network.nodes["User"].locate(["u100"])[0]
    near, far = task.network.nodes["Business"].locate(["b102", "b190"])
    for component in *Period.propose(task), *Session.propose(task):
        found = scores(task, component)[user]
        assert found[near] > found[far] == 0


def test_traits_tell_targets_apart():
    rated = [("ann", "a", 5), ("ann", "b", 1), ("ann", "c", 3), ("bob", "d", 3)]
    task = task_of({RATED: rated, CATEGORY: [("a", "Sushi"), ("a", "Bar"), ("b", "Bar")]})
    degree, esteem, audience = (
        scores(task, next(kind.propose(task)))[0] for kind in (Degree, Esteem, Audience)
    )
    assert degree.tolist() == [2, 1, 0, 0]
    assert esteem[0] > esteem[2] == 1 > esteem[1]
    assert audience[0] > 1 > audience[3]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_gives_scores_and_a_reason(task, kind):
    component = next(kind.propose(task))
    learned = component.learn(task)
    whole = scores(task, component, learned)
    assert whole.min() >= 0 or not kind.retrieves
    best = int(np.argmax(whole[5] - 1e6 * task.history[[5]].toarray()[0]))
    sentence, walks = component.reason(task, learned, 5, best)
    assert sentence
    for walk in walks:
        at = [task.network.nodes[node.label].locate([node.id])[0] for node in walk.nodes]
        assert (at[0], at[-1]) == (5, best)
        for hop, start, end in zip(walk.path.hops, at[:-1], at[1:], strict=True):
            assert task.network[hop].matrix[start, end] == 1
