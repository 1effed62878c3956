"""How good lists and predicted ratings are, against pairs that were held out.

Lists are the rows of target positions that `Model.rank` returns, where -1 is nobody. Each list
metric gives one value per list, so that means and paired tests can be made of them:

    sources, truth = relevant(split.sources, split.targets, len(model.targets))
    found = hits(model.rank(sources, 10)[0], truth)
    ndcg(found, truth, 10).mean()
"""

import numpy as np
from scipy.sparse import csr_array


def relevant(sources: np.ndarray, targets: np.ndarray, width: int) -> tuple[np.ndarray, csr_array]:
    """The distinct sources of held-out pairs, and for each a row that marks its targets."""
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
    return found[:, :k].sum(axis=1) / _wanted(truth)


def f1(found: np.ndarray, truth: csr_array, k: int) -> np.ndarray:
    """The harmonic mean of each list's precision and recall."""
    return 2 * found[:, :k].sum(axis=1) / (k + _wanted(truth))


def ndcg(found: np.ndarray, truth: csr_array, k: int) -> np.ndarray:
    """Σ 1 / log₂(rank + 1) over the hits, divided by the most that `k` places could score."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    first = found[:, :k]
    ideal = np.cumsum(discounts)[np.minimum(_wanted(truth), k) - 1]
    return first @ discounts[: first.shape[1]] / ideal


def mae(predictions: np.ndarray, ratings: np.ndarray) -> float:
    """Mean absolute error."""
    return float(np.abs(np.subtract(predictions, ratings, dtype=np.float64)).mean())


def rmse(predictions: np.ndarray, ratings: np.ndarray) -> float:
    """Root mean squared error."""
    return float(np.sqrt(np.square(np.subtract(predictions, ratings, dtype=np.float64)).mean()))


def _wanted(truth: csr_array) -> np.ndarray:
    """How many targets each row holds; one for an empty row, which so scores zero."""
    return np.maximum(np.diff(truth.indptr), 1)
