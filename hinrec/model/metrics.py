"""Accuracy metrics for ranked lists and predicted ratings, against held-out pairs.

Lists are the rows of target positions that `Model.rank` returns, padded with -1. Each list
metric gives one value per list, so that means and paired tests can be made of them:

    sources, truth = relevant(split.sources, split.targets, len(model.targets))
    found = hits(model.rank(sources, 10)[0], truth)
    ndcg(found, truth, 10).mean()
"""

import numpy as np
from scipy.sparse import csr_array


def relevant(sources: np.ndarray, targets: np.ndarray, width: int) -> tuple[np.ndarray, csr_array]:
    """The distinct sources of held-out pairs, and a row of relevant targets for each."""
    distinct, rows = np.unique(sources, return_inverse=True)
    marks = np.ones(len(rows), dtype=bool)
    return distinct, csr_array((marks, (rows, targets)), shape=(len(distinct), width))


def hits(lists: np.ndarray, truth: csr_array) -> np.ndarray:
    """Mark each place of each list that holds one of the targets in its row of `truth`."""
    rows, places = np.nonzero(lists >= 0)
    found = np.zeros(lists.shape, dtype=bool)
    if len(rows):
        found[rows, places] = truth[rows, lists[rows, places]]
    return found


def precision(found: np.ndarray, k: int) -> np.ndarray:
    """The share of the first `k` places that are hits. An empty place is a miss."""
    return found[:, :k].sum(axis=1) / k


def recall(found: np.ndarray, truth: csr_array, k: int) -> np.ndarray:
    """The share of the held-out targets that are in the first `k` places."""
    return found[:, :k].sum(axis=1) / _relevant_counts(truth)


def f1(found: np.ndarray, truth: csr_array, k: int) -> np.ndarray:
    """The harmonic mean of each list's precision and recall."""
    return 2 * found[:, :k].sum(axis=1) / (k + _relevant_counts(truth))


def ndcg(found: np.ndarray, truth: csr_array, k: int) -> np.ndarray:
    """Normalised discounted cumulative gain, Σ 1 / log₂(rank + 1), with binary relevance."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    first = found[:, :k]
    ideal = np.cumsum(discounts)[np.minimum(_relevant_counts(truth), k) - 1]
    return first @ discounts[: first.shape[1]] / ideal


def hit_rate(found: np.ndarray, k: int) -> np.ndarray:
    """One if the first `k` places hold a hit, else zero."""
    return found[:, :k].any(axis=1).astype(np.float64)


def reciprocal_rank(found: np.ndarray, k: int) -> np.ndarray:
    """1 / the rank of the first hit, or zero if the first `k` places hold none."""
    return hit_rate(found, k) / (found[:, :k].argmax(axis=1) + 1)


def average_precision(found: np.ndarray, truth: csr_array, k: int) -> np.ndarray:
    """The precision at each hit, summed and divided by all relevant targets, as in trec_eval."""
    first = found[:, :k]
    precisions = first.cumsum(axis=1) / np.arange(1, first.shape[1] + 1)
    return (precisions * first).sum(axis=1) / _relevant_counts(truth)


def mae(predictions: np.ndarray, ratings: np.ndarray) -> float:
    """Mean absolute error."""
    return float(np.abs(np.subtract(predictions, ratings, dtype=np.float64)).mean())


def rmse(predictions: np.ndarray, ratings: np.ndarray) -> float:
    """Root mean squared error."""
    return float(np.sqrt(np.square(np.subtract(predictions, ratings, dtype=np.float64)).mean()))


def _relevant_counts(truth: csr_array) -> np.ndarray:
    """How many targets each row holds; one for an empty row, which so scores zero."""
    return np.maximum(np.diff(truth.indptr), 1)
