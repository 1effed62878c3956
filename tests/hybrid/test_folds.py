"""What the default hybrid's folds hold out."""

import numpy as np
import pytest

from hinrec.graph.metapath import parse
from hinrec.hybrid.config import FoldsConfig
from hinrec.hybrid.folds import folds_of
from hinrec.model.training import Training
from tests.networks import RATED, network_of


def training_of(lengths, target="UB", time=lambda user, business: 100):
    """A source for each length of history. Under `BU` the sources are businesses."""
    pairs = [(s, (s + t) % 60) for s, length in enumerate(lengths) for t in range(length)]
    pairs = pairs if target == "UB" else [pair[::-1] for pair in pairs]
    network = network_of({RATED: [(f"u{u}", f"b{b}", 3, time(u, b)) for u, b in pairs]})
    return Training(network, parse(target, network.schema))


def held_out(training, split="random"):
    return [fold.held_out for fold in folds_of(training, (split,), FoldsConfig())]


@pytest.mark.parametrize("target", ["UB", "BU"])
def test_where_all_histories_are_long_a_few_sources_stand_in_for_new_users(target):
    training = training_of([30] * 200 + [60] * 100, target)
    for fold in held_out(training):
        short = np.flatnonzero(fold.training.activity <= 4)
        assert len(short) == 24
        assert {0, 1, 2} < set(fold.training.activity[short])
        assert (training.activity[short] == 30).all()
        assert np.isin(short, fold.sources).all()
        assert not fold.training.history[fold.sources].multiply(fold.truth).nnz


def test_where_short_histories_are_common_each_pair_is_held_out_once():
    training = training_of([1, 2, 5, 30] * 60)
    folds = held_out(training)
    assert sum(fold.truth.nnz for fold in folds) == training.history.nnz
    assert not any(np.isnan(fold.training.network.edges[RATED].time).any() for fold in folds)


def times_of(training):
    return training.network.edges[RATED].valued("time").toarray()


@pytest.mark.parametrize(("split", "axis"), [("time", None), ("last", 1)])
def test_folds_in_order_hold_out_only_what_came_after_all_that_they_keep(split, axis):
    training = training_of([1, 2, 5, 30] * 60, time=lambda u, b: 1 + (u * 37 + b * 11) % 997)
    folds = held_out(training, split)
    assert len(folds) == 5
    sizes = [*(fold.training.history.nnz for fold in folds), training.history.nnz]
    assert sizes == sorted(set(sizes))
    for fold in folds:
        held = np.where(fold.truth.toarray(), times_of(training)[fold.sources], np.inf)
        assert np.all(times_of(fold.training)[fold.sources].max(axis) < held.min(axis))


def test_the_first_random_fold_ends_early_and_holds_those_who_arrive_next():
    training = training_of([1, 2, 5, 30] * 60, time=lambda user, business: 1 + user)
    first, *others = held_out(training)
    arrivals = np.flatnonzero(times_of(training).max(axis=1) > times_of(first.training).max())
    assert 20 <= len(arrivals) <= 30
    assert np.isin(arrivals, first.sources).all()
    assert sum(fold.truth.nnz for fold in others) == training.history.nnz


@pytest.mark.parametrize(("split", "length"), [("time", 5), ("last", 1)])
def test_with_nothing_later_random_pairs_are_held_out(split, length, caplog):
    with caplog.at_level("INFO", "hinrec"):
        folds = held_out(training_of([length] * 9), split)
    assert len(folds) == 5
    assert "random ones are held out" in caplog.text
