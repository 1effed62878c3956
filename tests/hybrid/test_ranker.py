"""The default's two learners: the mixture and the ranker."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from hinrec.hybrid.config import RankerConfig
from hinrec.hybrid.features import features_of
from hinrec.hybrid.mixture import Likelihoods
from hinrec.hybrid.ranker import Ranker
from hinrec.hybrid.ranker_training import Lists, gradient, train


def some_ranker(random):
    return Ranker(*(random.normal(size=shape) for shape in (3, (3, 5), (2, 5), 5, 5)))


def lists_won_by(merit, count, random):
    features = random.normal(size=(count, 20, 3)).astype(np.float32)
    context = random.normal(size=(count, 2)).astype(np.float32)
    gains = np.eye(20, dtype=np.float32)[merit(features, context).argmax(axis=1)]
    return Lists(features, context, gains, np.zeros_like(gains))


def trained(lists):
    return train(lists, RankerConfig(), 0, np.ones(3, bool), np.zeros(len(lists.gains), bool))[0]


def test_the_gradient_is_that_of_the_softmax_loss():
    random = np.random.default_rng(0)
    ranker, lists = some_ranker(random), lists_won_by(lambda x, c: x[..., 1], 4, random)

    def loss(ranker):
        logs = log_softmax(ranker.scores(lists.features, lists.context), axis=1)
        return -(logs * lists.gains).sum() / 4

    for name, slope in vars(gradient(ranker, lists, np.arange(4))).items():
        nudge = random.normal(size=slope.shape) * 1e-7
        moved = replace(ranker, **{name: getattr(ranker, name) + nudge})
        assert loss(moved) - loss(ranker) == pytest.approx((slope * nudge).sum(), rel=1e-3)


def test_shares_add_up_to_the_change_in_score():
    random = np.random.default_rng(0)
    ranker, context = some_ranker(random), random.normal(size=(4, 2))
    features, base = random.normal(size=(4, 6, 3)), random.normal(size=(4, 1, 3))
    change = ranker.scores(features, context) - ranker.scores(base, context)
    assert ranker.shares(features, context, base).sum(axis=2) == pytest.approx(change)


def test_the_ranker_learns_a_weight_that_depends_on_the_source():
    def merit(features, context):
        return features[..., 1] * np.sign(context[:, :1])

    random = np.random.default_rng(0)
    ranker, fresh = trained(lists_won_by(merit, 1500, random)), lists_won_by(merit, 200, random)
    chosen = ranker.scores(fresh.features, fresh.context).argmax(axis=1)
    assert (chosen == fresh.gains.argmax(axis=1)).mean() > 0.6


def test_with_few_lists_the_ranker_keeps_the_mixtures_order():
    lists = lists_won_by(lambda x, c: x[..., 1], 5, np.random.default_rng(0))
    assert (trained(lists).scores(lists.features, lists.context) == lists.features[..., 0]).all()


def test_the_mixture_finds_the_true_weights_of_each_band():
    bands = np.repeat([0, 3], 4000)
    first = np.random.default_rng(0).random(8000) < np.where(bands == 0, 0.8, 0.3)
    chances = np.column_stack([first, ~first]) * 64.0
    found = Likelihoods(chances, np.ones((8000, 2)), np.ones(8000), bands)
    assert found.weights(6)[[0, 3], 0] == pytest.approx([0.8, 0.3], abs=0.03)
    assert found.bits() == pytest.approx(6 - 0.993, abs=0.02)


def test_features_are_signed_logarithms_of_the_scaled_scores():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3, 70, 4)) * 10.0 ** random.integers(-6, 9, (3, 70, 4))
    sizes, typical = random.random((3, 4)) + 0.1, np.array([0.5, 0, 2, 1e-3])
    scaled = np.concatenate([scores / sizes[:, None], scores * [2, 0, 0.5, 1e3]], axis=2)
    expected = np.sign(scaled) * np.log1p(np.abs(scaled))
    assert features_of(scores, sizes, typical) == pytest.approx(expected, 1e-6, 1e-6)
