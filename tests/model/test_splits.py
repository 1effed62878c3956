import random

import numpy as np
import pytest

from hinrec.errors import RequestError
from hinrec.graph.metapath import parse
from hinrec.graph.projection import pairs
from hinrec.graph.schema import Relation
from hinrec.model import splits
from tests.networks import FRIEND, LOCATED, RATED, network_of

EDGES = {
    RATED: [(f"u{u}", f"b{b}", 3, 20 * b + u) for u in range(20) for b in range(1 + u % 10)],
    LOCATED: [(f"b{b}", f"l{b // 2}") for b in range(10)],
    FRIEND: [(f"u{a}", f"u{b}") for a in range(20) for b in range(a) if (a + b) % 3 == 0],
}
NETWORK = network_of(EDGES)
UB = parse("UB", NETWORK.schema)


def held(split):
    return set(zip(split.sources.tolist(), split.targets.tolist(), strict=True))


def joined(network, path):
    return set(zip(*(ends.tolist() for ends in pairs(network, path).nonzero()), strict=True))


@pytest.mark.parametrize("cut", [splits.at_random, splits.per_source])
@pytest.mark.parametrize("target", ["UB", "BU", "UU", "UBL"])
def test_every_pair_is_on_exactly_one_side(cut, target):
    path = parse(target, NETWORK.schema)
    split = cut(NETWORK, path, 0.3)
    assert held(split) == joined(NETWORK, path) - joined(split.train, path) != set()


def test_the_order_of_rows_does_not_matter_and_the_seed_does():
    shuffled = {r: random.Random(1).sample(rows, len(rows)) for r, rows in EDGES.items()}
    split = held(splits.at_random(NETWORK, UB, seed=5))
    assert len(split) == 22
    assert split == held(splits.at_random(network_of(shuffled), UB, seed=5))
    assert split != held(splits.at_random(NETWORK, UB, seed=6))


def test_partitions_are_equal_in_size():
    assert np.bincount(splits.partitions(NETWORK, UB, 5)).tolist() == [22] * 5


def test_each_source_keeps_a_pair():
    assert pairs(splits.per_source(NETWORK, UB, 0.9).train, UB).sum(axis=1).min() == 1


def test_a_split_by_time_hides_the_future_of_other_relations():
    other = Relation("User", "RATED", "Movie")
    network = network_of({**EDGES, other: [("u1", "old", 3, 0), ("u1", "new", 3, 999)]})
    assert splits.by_time(network, UB).train.edges[other].time.tolist() == [0]


def test_splits_by_time_hold_out_the_latest():
    last = splits.leave_last_out(NETWORK, UB)
    users = NETWORK.nodes["User"].ids[last.sources]
    assert last.targets.tolist() == [int(user[1:]) % 10 for user in users]
    assert len(users) == 18
    left = splits.by_time(NETWORK, UB).train.edges[RATED].time
    assert sorted(left) == sorted(NETWORK.edges[RATED].time)[:88]
    with pytest.raises(RequestError, match="no times"):
        splits.by_time(NETWORK, parse("UU", NETWORK.schema))
