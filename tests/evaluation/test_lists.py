from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

from hinrec.evaluation.lists import Judge
from hinrec.model import metrics


def test_coverage_novelty_and_diversity_equal_their_definitions():
    random = np.random.default_rng(0)
    history = (random.random((30, 20)) < 0.2).astype(np.float32)
    history[:, 3] = 0
    lists = np.array([random.permutation(15)[:5] for _ in range(30)])
    lists[np.arange(5) >= random.integers(0, 8, size=(30, 1))] = -1
    judge = Judge(csr_array(history), *metrics.relevant(np.arange(30), np.zeros(30, int), 20))
    means = judge(lists, 5)["means"]

    rows = [row[row >= 0] for row in lists]
    counts = np.maximum(history.sum(axis=0), 1)
    cosine = history.T @ history / np.sqrt(np.outer(counts, counts))
    apart = [[1 - cosine[pair] for pair in combinations(row, 2)] for row in rows if len(row) > 1]
    assert means["coverage %"] == 100 * len(set(np.concatenate(rows))) / 20
    assert means["novelty bits"] == pytest.approx(np.log2(30 / counts[np.concatenate(rows)]).mean())
    assert means["diversity"] == pytest.approx(np.mean([np.mean(each) for each in apart]))


def test_ids_that_the_graph_lacks_count_as_misses():
    sources, targets = np.array([0, 0, 2]), np.array([1, 3, 1])
    judge = Judge(csr_array((2, 3), dtype=np.float32), *metrics.relevant(sources, targets, 4))
    assert judge.sources.tolist() == [0]
    assert judge(np.array([[1, 0]]), 2)["recall"] == [0.25, 0.25]
