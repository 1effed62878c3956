from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from hinrec.evaluation.measures import BeyondAccuracy
from hinrec.evaluation.protocol import Protocol
from hinrec.evaluation.tasks import Ranking
from hinrec.graph.metapath import parse
from hinrec.model.queries import Queries
from hinrec.model.training import Training
from tests.networks import RATED, network_of

NETWORK = network_of({RATED: [(f"u{u}", f"b{b:02}", 3) for u in range(8) for b in range(u, 40, 4)]})
TARGET = parse("UB", NETWORK.schema)


def first_holdout(protocol):
    return protocol.holdout(NETWORK, TARGET, protocol.plan()[0])


def test_coverage_novelty_diversity_and_popularity_bias_equal_their_definitions():
    random = np.random.default_rng(0)
    history = (random.random((30, 20)) < 0.2).astype(np.float32)
    history[:, 3] = 0
    lists = np.array([random.permutation(15)[:5] for _ in range(30)])
    lists[np.arange(5) >= random.integers(0, 8, size=(30, 1))] = -1
    found = BeyondAccuracy(csr_array(history))(lists)

    rows, listed = [row[row >= 0] for row in lists], lists[lists >= 0]
    counts = np.maximum(history.sum(axis=0), 1)
    cosine = history.T @ history / np.sqrt(np.outer(counts, counts))
    apart = [[1 - cosine[pair] for pair in combinations(row, 2)] for row in rows if len(row) > 1]
    assert found["coverage"] == len(set(listed)) / 20
    assert found["novelty"] == pytest.approx(np.log2(30 / counts[listed]).mean())
    assert found["diversity"] == pytest.approx(np.mean([np.mean(each) for each in apart]))
    assert found["popularity_bias"] == pytest.approx(history.sum(axis=0)[listed].mean())


def test_ids_that_the_graph_lacks_count_as_misses():
    test = pd.DataFrame({"source": ["u0", "u0", "zoe"], "target": ["b01", "new", "b01"]})
    holdout, task = first_holdout(Protocol("file", test=test)), Ranking((2,))
    assert task.test(holdout).sources.tolist() == [0]
    ranks, _ = task.response(holdout, np.array([[1, 2]]))
    assert task.measure(task.held_out(holdout).assign(rank=ranks), False)[0]["recall@2"] == 0.25


def test_sampled_negatives_are_unseen_and_ranked_with_the_held_out_targets():
    holdout = first_holdout(Protocol("per-user"))
    test, known = Ranking(negatives=5).test(holdout), NETWORK.edges[RATED].matrix.toarray() > 0
    sampled, trained = test.sampled.toarray(), holdout.split.train.edges[RATED].matrix
    assert (sampled & ~known).sum(axis=1).tolist() == [5] * 8
    assert np.array_equal(sampled & known, known & (trained.toarray() == 0))
    lists = test.top(
        np.tile(np.arange(40.0), (8, 1)),
        Queries(Training(holdout.split.train, TARGET), test.sources),
        3,
    )
    assert lists.tolist() == [np.flatnonzero(row)[:-4:-1].tolist() for row in sampled]


def test_cold_items_are_ranked_among_themselves():
    holdout = first_holdout(Protocol("cold-items"))
    test = Ranking().test(holdout)
    lists = test.top(
        np.ones((len(test.sources), 40)),
        Queries(Training(holdout.split.train, TARGET), test.sources),
        40,
    )
    assert set(lists[lists >= 0]) == set(holdout.split.targets) and len(set(lists[0])) == 8 + 1
