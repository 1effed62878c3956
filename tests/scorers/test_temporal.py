"""The components for what comes next, against their equations written out."""

import numpy as np
import pytest

from hinrec.scorers.component import Search
from hinrec.scorers.temporal.popularity import DecayedPopularity, ItemAge, TimeLocalPopularity
from hinrec.scorers.temporal.sequential import CoOccurrence, SequentialKnn
from tests.hybrid.towns import town
from tests.networks import CATEGORY, FRIEND, RATED
from tests.scorers.plain import close, scores, training_of


@pytest.fixture(scope="module")
def training():
    edges = town(users=40, businesses=24)
    undated = [("anon", "b0", 3, None), ("anon", "b1", 3, None), ("u0", "b23", 3, None)]
    rated = [row for row in edges[RATED] if row[:2] != ("u0", "b23")]
    return training_of({RATED: rated + undated, FRIEND: [("u1", "zoe")], CATEGORY: [("new", "c0")]})


@pytest.fixture(scope="module")
def times(training):
    """Users × businesses: NaN for no edge, and -inf for one with no time."""
    dense = training.network.edges[RATED].valued("time", blank=-np.inf).toarray()
    return np.where(training.history.toarray() > 0, dense, np.nan)


def ages(times):
    known = times[np.isfinite(times)]
    return (known > times[..., None]).mean(axis=-1)


def test_decayed_popularity_counts_each_edge_by_its_age(training, times):
    votes = np.isfinite(times) * np.exp(-ages(times) / 0.2)
    assert scores(training, DecayedPopularity(span=0.2))[3] == close(
        training.source_weights(0.5) @ votes
    )


def test_decayed_popularity_for_cold_starts_scores_only_those_with_no_dated_edge(training):
    (recent,) = DecayedPopularity.defaults(Search(training))
    served = training.network.nodes["User"].ids[scores(training, recent).any(axis=1)]
    assert served.tolist() == ["anon", "zoe"]


def test_item_age_goes_by_the_first_edge(training, times):
    first = np.where(np.isnan(times), 0, ages(times)).max(axis=0)
    found = scores(training, ItemAge())[0]
    assert found == close(1 / (first + 0.02))
    assert training.network.nodes["Business"].ids[found.argmax()] == "new"


def test_sequential_knn_fades_with_each_later_edge_and_ties_count_alike(training, times):
    later = (times[:, None, :] > times[:, :, None]).sum(axis=2)
    weights = ~np.isnan(times) * (later < 6) * np.exp(-later)
    neighbours = CoOccurrence().fit(training).neighbours.toarray()
    assert scores(training, SequentialKnn(memory=1)) == close(weights @ neighbours)


def test_the_latest_period_is_that_of_the_last_edge_or_else_now():
    rated = [(f"u{day}", f"b{day + next}", 3, day) for day in range(200) for next in (0, 1)]
    own = [("ann", "b20", 3, 20), ("ann", "b100", 3, 100)]
    training = training_of({RATED: rated + own, FRIEND: [("ann", "zoe")]})
    users = training.network.nodes["User"].locate(["ann", "zoe"])
    businesses = training.network.nodes["Business"].locate(["b22", "b102", "b199"])
    found = scores(training, TimeLocalPopularity(periods=64, latest_only=True))[users][
        :, businesses
    ]
    assert (found > 0).tolist() == [[False, True, False], [False, False, True]]
