"""The measures that `evaluate` and the comparisons report.

Accuracy is computed from a frame of held-out pairs, with the columns `source` and `target` and the
model's answer for each: its `rank` in the source's list (0 if absent), or its `prediction`. Any
subset of the rows can be measured in the same way, such as the liked pairs or those of cold users.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.errors import RequestError
from hinrec.memo import cached_property
from hinrec.model import metrics

DIVERSITY_SAMPLE = 1000
"""Diversity is measured on at most this many lists, evenly spaced, since it is costly."""

LIST_METRICS: dict[str, Callable[[np.ndarray, csr_array, int], np.ndarray]] = {
    "precision": lambda found, truth, k: metrics.precision(found, k),
    "recall": metrics.recall,
    "f1": metrics.f1,
    "ndcg": metrics.ndcg,
    "hit_rate": lambda found, truth, k: metrics.hit_rate(found, k),
    "mrr": lambda found, truth, k: metrics.reciprocal_rank(found, k),
    "map": metrics.average_precision,
}


def ranks(pairs: pd.DataFrame, sources: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """Each pair's rank from 1, or 0. `lists` has a row for each of the sorted `sources`."""
    rows, places = np.nonzero(lists >= 0)
    shape = (
        max(pairs["source"].max(), sources.max(initial=0)) + 1,
        max(pairs["target"].max(), lists.max(initial=0)) + 1,
    )
    listed = csr_array((places + 1, (sources[rows], lists[rows, places])), shape=shape)
    return listed[pairs["source"].to_numpy(copy=True), pairs["target"].to_numpy(copy=True)]


def liked(pairs: pd.DataFrame, min_rating: float) -> pd.DataFrame:
    """The pairs that are relevant under a rating threshold."""
    if "rating" not in pairs or pairs["rating"].isna().all():
        raise RequestError("`min_rating` needs ratings, and the held-out pairs have none.")
    if not (kept := pairs["rating"] >= min_rating).any():
        raise RequestError(f"No held-out pair is rated {min_rating:g} or more. Lower `min_rating`.")
    return pairs[kept]


def list_accuracy(pairs: pd.DataFrame, wanted: Iterable[tuple[str, int]]) -> pd.DataFrame:
    """A row per source, and a column for each (metric, cutoff) in `wanted`."""
    wanted = list(wanted)
    source, target, rank = (pairs[name].to_numpy() for name in ("source", "target", "rank"))
    sources, truth = metrics.relevant(source, target, target.max() + 1)
    found = np.zeros((len(sources), max(k for _, k in wanted)), dtype=bool)
    hit = (rank > 0) & (rank <= found.shape[1])
    found[np.searchsorted(sources, source[hit]), rank[hit] - 1] = True
    columns = {(name, k): LIST_METRICS[name](found, truth, k) for name, k in wanted}
    return pd.DataFrame(columns, index=pd.Index(sources, name="source"))


def rating_errors(pairs: pd.DataFrame) -> dict[str, float]:
    both = pairs["prediction"].to_numpy(), pairs["rating"].to_numpy()
    return {"rmse": metrics.rmse(*both), "mae": metrics.mae(*both)}


@dataclass(frozen=True, eq=False)
class BeyondAccuracy:
    """Measures of which targets the lists hold, given the training pairs."""

    history: csr_array
    """Sources × targets. A listed target past its last column has no training pairs."""

    def __call__(self, lists: np.ndarray) -> dict[str, float]:
        listed = lists[lists >= 0]
        counts = self._popularity[np.minimum(listed, self.history.shape[1])]
        shares = np.maximum(counts, 1) / self.history.shape[0]
        return {
            "coverage": len(np.unique(listed[listed < self.history.shape[1]]))
            / self.history.shape[1],
            "novelty": float(-np.log2(shares).mean()) if len(listed) else np.nan,
            "diversity": self._diversity(lists) if len(listed) else np.nan,
            "popularity_bias": float(counts.mean()) if len(listed) else np.nan,
        }

    def _diversity(self, lists: np.ndarray) -> float:
        """Intra-list diversity: one less the mean cosine of two targets' columns in `history`.

        The square of a sum of unit vectors is their number plus twice the sum of their cosines.
        """
        lists = lists[(lists >= 0).sum(axis=1) > 1]
        if not len(lists):
            return np.nan
        lists = lists[:: math.ceil(len(lists) / DIVERSITY_SAMPLE)]
        rows, places = np.nonzero(lists >= 0)
        listed, lengths = np.minimum(lists[rows, places], self.history.shape[1]), np.bincount(rows)
        counts, shape = self._popularity[listed], (len(lists), self.history.shape[1] + 1)
        units = csr_array((1 / np.sqrt(np.maximum(counts, 1)), (rows, listed)), shape=shape)
        blocks = compute.row_blocks(len(lists), 12 * np.bincount(rows, counts).max())
        squares = np.concatenate(
            [(units[block] @ self._by_target).power(2).sum(axis=1) for block in blocks]
        )
        cosines = (squares - np.bincount(rows, counts > 0)) / (lengths * (lengths - 1))
        return float(1 - cosines.mean())

    @cached_property
    def _by_target(self) -> csr_array:
        """Targets × sources, with one more empty row that stands for all unknown targets."""
        transposed = self.history.T.tocsr()
        transposed.resize((transposed.shape[0] + 1, transposed.shape[1]))
        return transposed

    @cached_property
    def _popularity(self) -> np.ndarray:
        return np.diff(self._by_target.indptr).astype(np.float64)
