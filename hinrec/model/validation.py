"""Pairs held out inside a fit, and the report of how a scorer does on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.linalg.ranking import top
from hinrec.model import metrics, splits
from hinrec.model.queries import Queries
from hinrec.model.report import FitReport
from hinrec.model.scorer import Scorer
from hinrec.model.splits import Split
from hinrec.model.training import Training

CUTOFF = 10
REPORTED_SOURCES = 2000
"""Enough for a held-out score to two digits."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    training: Training
    """Without the held-out pairs."""
    sources: np.ndarray
    """Those that have held-out pairs, in random order."""
    truth: csr_array
    """For each of them, the held-out targets that count as hits."""

    @classmethod
    def of(cls, whole: Training) -> Self:
        """Hold out a random fifth of the pairs."""
        return cls.from_splits(
            whole, [splits.at_random(whole.network, whole.target, 0.2, whole.seed)]
        )

    @classmethod
    def from_splits(cls, whole: Training, parts: Sequence[Split]) -> Self:
        """The first split's training network, and the pairs of them all.

        A target left with no edge at all would not be in a real graph, so it is no hit.
        """
        training = replace(whole, network=parts[0].train)
        steps = training.steps(whole.target.end)
        in_graph = np.sum([np.diff(training.links(step).indptr) for step in steps], axis=0) > 0
        in_graph |= training.has_content(whole.target.end)
        pairs = []
        for part in parts:
            hit = in_graph[part.targets]
            if part.ratings is not None:
                hit &= ~(part.ratings < whole.liked_from)
            pairs.append((part.sources[hit], part.targets[hit]))
        starts, ends = np.hstack(pairs)
        sources, truth = metrics.relevant(starts, ends, training.shape[1])
        order = np.random.default_rng(whole.seed).permutation(len(sources))
        return cls(training, sources[order], truth[order])

    def halves(self) -> tuple[Self, Self]:
        """Most of the sources to tune on, and an eighth that tuning has not seen."""
        cut = len(self.sources) - min(len(self.sources) // 8, REPORTED_SOURCES)
        return self[:cut], self[cut:]

    def __getitem__(self, rows: slice) -> Self:
        return replace(self, sources=self.sources[rows], truth=self.truth[rows])

    def blocks(self) -> list[tuple[np.ndarray, csr_array]]:
        cut = compute.row_blocks(len(self.sources), 8 * self.training.shape[1], most=128)
        return [(self.sources[block], self.truth[block]) for block in cut]

    def report(self, scorer: Scorer) -> FitReport:
        """The NDCG of a scorer that was fitted on `training`, beside that of popularity."""
        blocks = self[:REPORTED_SOURCES].blocks()
        found = compute.map_blocks(_scores_block, (self.training, scorer), blocks)
        return report_of(np.hstack([np.zeros((2, 0)), *found]))


def report_of(ndcgs: np.ndarray) -> FitReport:
    """From two rows: each list's NDCG, and that of popularity's list for the same source."""
    own, popular = ndcgs.sum(axis=1) / max(ndcgs.shape[1], 1)
    return FitReport(f"NDCG@{CUTOFF}", float(own), "popularity", float(popular), ndcgs.shape[1])


def ndcg(lists: np.ndarray, truth: csr_array) -> np.ndarray:
    return metrics.ndcg(metrics.hits(lists, truth), truth, CUTOFF)


def popularity_ndcg(queries: Queries, truth: csr_array) -> np.ndarray:
    counts = queries.training.popularity.astype(np.float32)
    return ndcg(top(np.tile(counts, (len(queries), 1)), CUTOFF, queries.seen)[0], truth)


def _scores_block(
    shared: tuple[Training, Scorer], block: tuple[np.ndarray, csr_array]
) -> np.ndarray:
    (training, scorer), (sources, truth) = shared, block
    queries = Queries(training, sources)
    return np.array(
        [ndcg(scorer.retrieve(queries, CUTOFF)[0], truth), popularity_ndcg(queries, truth)]
    )
