import numpy as np
import pandas as pd
import pytest

from hinrec.errors import RequestError
from hinrec.evaluation.config import Splitting
from hinrec.evaluation.protocol import Protocol, given
from hinrec.graph.metapath import parse
from tests.networks import FRIEND, RATED, TINY, network_of

NETWORK = network_of({RATED: [(f"u{u}", f"b{b}", b, u + b) for u in range(8) for b in range(5)]})
TARGET = parse("User-Business", NETWORK.schema)


def held_out(protocol):
    made = (protocol.holdout(NETWORK, TARGET, fold).split for fold in protocol.plan())
    return [frozenset(zip(split.sources, split.targets, strict=True)) for split in made]


def pairs(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "rating"])


@pytest.mark.parametrize(
    ("split", "runs", "size"),
    [("random", 5, 8), ("per-user", 5, 8), ("folds", 4, 10), ("last", 1, 8), ("time", 1, 6)],
)
def test_each_split_holds_out_its_share_and_each_run_differs(split, runs, size):
    tests = held_out(Protocol(split))
    assert [len(test) for test in set(tests)] == [size] * runs


def test_folds_never_overlap_and_a_spare_partition_is_never_tested():
    assert len(frozenset.union(*held_out(Protocol("folds")))) == 40
    assert len(frozenset.union(*held_out(Protocol("folds", spare=True)))) == 32


def test_the_seed_decides_and_more_repeats_keep_the_first():
    two = held_out(Protocol("random", repeats=2))
    assert held_out(Protocol("random", repeats=3))[:2] == two
    assert not set(held_out(Protocol("random", seed=1))) & set(two)


def test_own_pairs_leave_training_and_unknown_ids_stay_in_the_test():
    network = network_of(TINY)
    test = pairs(("ann", "b1", 1), ("ann", "b1", 2), ("zoe", "b2", 3), ("ann", "new", 4))
    split = given(network, parse("UB", network.schema), test)
    assert len(split.train.edges[RATED]) == len(network.edges[RATED]) - 1
    assert split.ratings.tolist() == [2, 4, 3]
    assert split.sources[-1] == len(network.nodes["User"])
    assert split.targets[1] == len(network.nodes["Business"])


def test_a_friendship_of_the_test_file_goes_both_ways():
    network = network_of(TINY)
    split = given(network, parse("User-User", network.schema), pairs(("ann", "NA", np.nan)))
    assert len(split.train.edges[FRIEND]) == 0
    assert split.sources.tolist() == split.targets.tolist()[::-1]


def test_a_test_file_with_its_columns_swapped_is_refused():
    with pytest.raises(RequestError, match="order of the columns"):
        given(NETWORK, TARGET, pairs(("b1", "u1", 5)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "randon"}, "Did you mean 'random'"),
        ({"train": 80}, "train cannot be 80"),
        ({"folds": 1}, "folds cannot be 1"),
        ({"repeats": 0}, "repeats cannot be 0"),
        ({"split": "file"}, "test file"),
        ({"split": "per-user", "train": 0.99}, "no User-Business pairs to test on"),
        ({"split": "time", "folds": 3}, "has no folds"),
        ({"train": 0.5, "folds": 3}, "takes no share"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(RequestError, match=message):
        held_out(Protocol("folds").changed(Splitting.of(settings)))


def test_an_option_implies_its_split():
    assert Protocol("folds").changed(Splitting(train=(0.5,))).split == "random"
    assert Protocol("random").changed(Splitting(folds=3)).split == "folds"


@pytest.mark.parametrize(("split", "end", "size"), [("cold-users", 0, 2), ("cold-items", 1, 1)])
def test_cold_nodes_have_no_training_pairs_in_the_test_or_in_validation(split, end, size):
    protocol = Protocol(split)
    holdout = protocol.holdout(NETWORK, TARGET, protocol.plan()[0])
    for each in holdout.split, holdout.validation():
        cold = np.unique((each.sources, each.targets)[end])
        assert 1 <= len(cold) <= size
        assert not each.train.edges[RATED].matrix.sum(axis=1 - end)[cold].any()


def test_validation_pairs_join_training_and_are_what_is_tuned_on():
    network = network_of(TINY)
    target = parse("UB", network.schema)
    tuning = pairs(("ann", "b4", 1), ("ann", "b2", 4), ("zoe", "b1", 2))
    protocol = Protocol("file", test=pairs(("ann", "b1", 5)), validation=tuning)
    network, protocol = protocol.prepared(network, target, 0)
    holdout = protocol.holdout(network, target, protocol.plan()[0])
    validation = holdout.validation()
    assert network.nodes["Business"].ids[validation.targets].tolist() == ["b2", "b4"]
    assert validation.ratings.tolist() == [4, 1]
    assert (len(holdout.split.train.edges[RATED]), len(validation.train.edges[RATED])) == (5, 3)


def test_the_k_core_drops_nodes_until_all_have_enough_and_their_test_pairs_too():
    rows = [(u, b) for u in "ab" for b in "xy"] + [("c", "x"), ("c", "z"), ("d", "z")]
    network = network_of({RATED: rows})
    protocol = Protocol("file", test=pairs(("a", "x", 1), ("c", "y", 1)))
    network, protocol = protocol.prepared(network, parse("UB", network.schema), 2)
    assert network.nodes["User"].ids.tolist() == ["a", "b"]
    assert protocol.test["source"].tolist() == ["a"]
