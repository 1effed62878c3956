"""What the default hybrid's folds hold out."""

import numpy as np
import pytest

from hinrec.components.base import Task
from hinrec.graph.metapath import parse
from hinrec.hybrid.folds import folds_of
from tests.networks import RATED, network_of


def task_of(lengths, target="UB"):
    """A source for each length of history. Under `BU` the sources are businesses."""
    pairs = [(s, (s + t) % 60) for s, length in enumerate(lengths) for t in range(length)]
    pairs = pairs if target == "UB" else [pair[::-1] for pair in pairs]
    network = network_of({RATED: [(f"u{u}", f"b{b}", 3, 100 + u) for u, b in pairs]})
    return Task(network, parse(target, network.schema))


@pytest.mark.parametrize("target", ["UB", "BU"])
def test_where_all_histories_are_long_a_few_sources_stand_in_for_newcomers(target):
    task = task_of([30] * 200 + [60] * 100, target)
    for fold in folds_of(task):
        short = np.flatnonzero(fold.task.activity <= 4)
        assert len(short) == 24
        assert {0, 1, 2} < set(fold.task.activity[short])
        assert (task.activity[short] == 30).all()
        assert np.isin(short, fold.sources).all()
        edges = fold.task.network[task.target.hops[0]]
        assert set() < set(edges.sources[np.isnan(edges.time)]) < set(short)
        assert not fold.task.history[fold.sources].multiply(fold.truth).nnz


def test_where_short_histories_are_common_each_pair_is_held_out_once():
    task = task_of([1, 2, 5, 30] * 60)
    folds = folds_of(task)
    assert sum(fold.truth.nnz for fold in folds) == task.history.nnz
    assert not any(np.isnan(fold.task.network.edges[RATED].time).any() for fold in folds)
