"""The item regressions against their equations, written plainly."""

from dataclasses import replace

import numpy as np
import pytest

from hinrec import Model
from hinrec.graph.metapath import parse
from hinrec.model.training import Training
from hinrec.scorers.config import EaseConfig, SequenceConfig
from hinrec.scorers.linear.ease import Ease, penalties
from hinrec.scorers.temporal.transitions import SequentialRidge, Transitions, ordered_pairs
from tests.hybrid.towns import town
from tests.networks import RATED, network_of


def training_of(edges):
    network = network_of(edges)
    return Training(network, parse("User-Business", network.schema))


def test_ease_is_one_ridge_regression_per_target():
    training, config = training_of(town()), EaseConfig(min_popularity=1)
    x = (
        training.history.toarray()
        * np.sqrt(training.source_weights(config.activity_discount))[:, None]
    )
    penalty, found = penalties((x**2).sum(axis=0), config), Ease(config=config).fit(training)
    for target in 0, 17:
        others = np.delete(np.arange(x.shape[1]), target)
        gram = x[:, others].T @ x[:, others] + np.diag(penalty[others])
        plain = np.linalg.solve(gram, x[:, others].T @ x[:, target])
        assert found.coefficients.toarray()[others, target] == pytest.approx(plain, abs=2e-4)


def test_ease_in_blocks_comes_close_to_the_exact_one():
    training, config = training_of(town(users=400)), EaseConfig()
    exact = Ease(config=config).fit(training).coefficients.toarray().ravel()

    def in_blocks(surroundings):
        blocks = replace(config, exact_items=10, block=20, surroundings=surroundings)
        return Ease(config=blocks).fit(training).coefficients.toarray().ravel()

    assert in_blocks(80) == pytest.approx(exact, abs=2e-4)
    assert np.corrcoef(in_blocks(10), exact)[0, 1] > 0.7


def chains(users=300, items=30, length=8):
    """Everyone walks on from item k to item k + 1."""
    starts = np.random.default_rng(0).integers(items, size=users)
    rows = [
        (f"u{user}", f"b{(start + step) % items:02}", 5.0, 1e9 + step)
        for user, start in enumerate(starts)
        for step in range(length)
    ]
    return training_of({RATED: rows}), starts


def test_ordered_pairs_are_counted_with_decay():
    training, starts = chains()
    plain = np.zeros((30, 30))
    for start in starts:
        for first in range(8):
            for second in range(first + 1, 8):
                plain[(start + first) % 30, (start + second) % 30] += np.exp((first - second) / 2)
    assert ordered_pairs(training, 2).toarray() == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize("kind", [Transitions, SequentialRidge])
def test_the_next_item_follows_the_last_and_not_the_first(kind):
    training, starts = chains()
    model = Model.of(training, kind(config=SequenceConfig()).fit(training))
    best = model.recommend([f"u{user}" for user in range(20)], 1)["target"]
    assert best.tolist() == [f"b{(start + 8) % 30:02}" for start in starts[:20]]
