"""Judging a model's lists in one fold: accuracy, and how varied they are."""

import math
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.evaluation.protocol import Holdout
from hinrec.graph.projection import pairs
from hinrec.memo import cached_property
from hinrec.model import metrics

MOST_LISTS = 1000
"""Diversity is measured on at most this many lists, evenly spaced and the same for every model."""


class Judgement(TypedDict):
    means: dict[str, float]
    precision: list[float]
    """Like `recall`, the mean at each length from 1."""
    recall: list[float]
    sources: np.ndarray
    ndcg: np.ndarray
    """One for each of `sources`."""


@dataclass(frozen=True, eq=False)
class Judge:
    """Every source with a held-out pair counts. One that the graph lacks gets an empty list."""

    history: csr_array
    tested: np.ndarray
    truth: csr_array

    @classmethod
    def of(cls, holdout: Holdout) -> Judge:
        split = holdout.split
        history = pairs(split.train, holdout.target)
        width = max(history.shape[1], split.targets.max() + 1)
        return cls(history, *metrics.relevant(split.sources, split.targets, width))

    @property
    def sources(self) -> np.ndarray:
        """Those that need a list."""
        return self.tested[self.tested < self.history.shape[0]]

    def __call__(self, lists: np.ndarray, n: int) -> Judgement:
        """Judge the top `n` targets for each of `sources`."""
        strangers = len(self.tested) - len(lists)
        found = metrics.hits(
            np.pad(lists, ((0, strangers), (0, 0)), constant_values=-1), self.truth
        )
        lengths = range(1, n + 1)
        precision = [float(metrics.precision(found, k).mean()) for k in lengths]
        recall = [float(metrics.recall(found, self.truth, k).mean()) for k in lengths]
        ndcg = metrics.ndcg(found, self.truth, n)
        means = {
            f"NDCG@{n}": float(ndcg.mean()),
            f"precision@{n}": precision[-1],
            f"recall@{n}": recall[-1],
            f"F1@{n}": float(metrics.f1(found, self.truth, n).mean()),
            "coverage %": 100 * self.coverage(lists),
            "novelty bits": self.novelty(lists),
            "diversity": self.diversity(lists),
        }
        return Judgement(
            means=means, precision=precision, recall=recall, sources=self.tested, ndcg=ndcg
        )

    def coverage(self, lists: np.ndarray) -> float:
        """The share of all targets that stand in some list."""
        return len(np.unique(lists[lists >= 0])) / self.history.shape[1]

    def novelty(self, lists: np.ndarray) -> float:
        """The mean of -log₂ of the share of sources that have a listed target, at least one."""
        shares = np.maximum(self._popularity[lists[lists >= 0]], 1) / self.history.shape[0]
        return float(-np.log2(shares).mean()) if len(shares) else np.nan

    def diversity(self, lists: np.ndarray) -> float:
        """One less the mean cosine of two targets of a list, by the sources that have them.

        The square of a sum of unit vectors is their number plus twice the sum of their cosines.
        """
        lists = lists[:: math.ceil(len(lists) / MOST_LISTS)]
        lists = lists[(lists >= 0).sum(axis=1) > 1]
        if not len(lists):
            return np.nan
        rows, places = np.nonzero(lists >= 0)
        listed, lengths = lists[rows, places], np.bincount(rows)
        counts, shape = self._popularity[listed], (len(lists), self.history.shape[1])
        units = csr_array((1 / np.sqrt(np.maximum(counts, 1)), (rows, listed)), shape=shape)
        blocks = compute.row_blocks(len(lists), 12 * np.bincount(rows, counts).max())
        squares = np.concatenate(
            [(units[block] @ self._audiences).power(2).sum(axis=1) for block in blocks]
        )
        cosines = (squares - np.bincount(rows, counts > 0)) / (lengths * (lengths - 1))
        return float(1 - cosines.mean())

    @cached_property
    def _audiences(self) -> csr_array:
        return self.history.T.tocsr()

    @cached_property
    def _popularity(self) -> np.ndarray:
        return np.diff(self._audiences.indptr).astype(np.float64)
