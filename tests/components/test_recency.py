"""The components for what comes next, against their equations written out."""

import numpy as np
import pytest

from hinrec.components.recency import Moment, Novelty, Recent, Sequel
from hinrec.components.timing import Session
from tests.components.test_kinds import close, scores, task_of
from tests.hybrid.towns import town
from tests.networks import CATEGORY, FRIEND, RATED


@pytest.fixture(scope="module")
def task():
    edges = town(users=40, businesses=24)
    undated = [("anon", "b0", 3, None), ("anon", "b1", 3, None), ("u0", "b23", 3, None)]
    rated = [row for row in edges[RATED] if row[:2] != ("u0", "b23")]
    return task_of({RATED: rated + undated, FRIEND: [("u1", "zoe")], CATEGORY: [("new", "c0")]})


@pytest.fixture(scope="module")
def times(task):
    """Users × businesses: NaN for no edge, and -inf for one with no time."""
    dense = task.network.edges[RATED].valued("time", blank=-np.inf).toarray()
    return np.where(task.history.toarray() > 0, dense, np.nan)


def ages(times):
    known = times[np.isfinite(times)]
    return (known > times[..., None]).mean(axis=-1)


def test_recent_counts_each_edge_by_its_age(task, times):
    votes = np.isfinite(times) * np.exp(-ages(times) / 0.2)
    assert scores(task, Recent((task.target,), 0.2))[3] == close(task.voices(0.5) @ votes)


def test_recent_for_newcomers_speaks_only_of_those_with_no_dated_edge(task):
    (recent,) = Recent.essentials(task)
    served = task.network.nodes["User"].ids[scores(task, recent).any(axis=1)]
    assert served.tolist() == ["anon", "zoe"]


def test_novelty_goes_by_the_first_edge(task, times):
    first = np.where(np.isnan(times), 0, ages(times)).max(axis=0)
    found = scores(task, next(Novelty.propose(task)))[0]
    assert found == close(1 / (first + 0.02))
    assert task.network.nodes["Business"].ids[found.argmax()] == "new"


def test_a_sequel_fades_with_each_later_edge_and_ties_count_alike(task, times):
    later = (times[:, None, :] > times[:, :, None]).sum(axis=2)
    weights = ~np.isnan(times) * (later < 6) * np.exp(-later)
    neighbours = next(Session.propose(task)).learn(task)["neighbours"].toarray()
    assert scores(task, Sequel((task.target.reversed,), 1)) == close(weights @ neighbours)


def test_a_moment_is_the_time_of_the_last_edge_or_else_now():
    rated = [(f"u{day}", f"b{day + next}", 3, day) for day in range(200) for next in (0, 1)]
    own = [("ann", "b20", 3, 20), ("ann", "b100", 3, 100)]
    task = task_of({RATED: rated + own, FRIEND: [("ann", "zoe")]})
    users = task.network.nodes["User"].locate(["ann", "zoe"])
    businesses = task.network.nodes["Business"].locate(["b22", "b102", "b199"])
    found = scores(task, next(Moment.propose(task)))[users][:, businesses]
    assert (found > 0).tolist() == [[False, True, False], [False, False, True]]
