"""Weights by particle swarm optimisation, with recall as the objective (WHyLDR section 3.1)."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.hybrid.weighted import WeightedHybrid, normalised
from hinrec.linalg.ranking import top
from hinrec.model.metrics import relevant
from hinrec.model.splits import Split

LIST_LENGTH = 10
CANDIDATES = 200
MOST_SOURCES = 6000
PARTICLES, STEPS = 20, 30
TOP_SPEED = 0.15
"""Without it, particles pile up on the bounds."""
CONSTRICTION = {"w": 0.729, "c1": 1.494, "c2": 1.494}

_one_swarm = threading.Lock()


@dataclass(frozen=True, eq=False)
class Trial:
    """Component scores of likely candidates, cached so that any weights can be tried quickly."""

    scores: np.ndarray
    """Members × sources × candidates, for the sources that have a held-out candidate."""
    credit: np.ndarray
    """Sources × candidates: what listing each one adds to the mean recall."""

    @classmethod
    def of(cls, hybrid: WeightedHybrid, split: Split, seed: int = 0) -> Trial:
        """Score a hybrid that was built on `split.train` for the pairs that it holds out."""
        sources, truth = relevant(split.sources, split.targets, len(hybrid.targets))
        rows = np.sort(np.random.default_rng(seed).permutation(len(sources))[:MOST_SOURCES])
        blocks = compute.row_blocks(len(rows), 4 * len(hybrid.targets) * len(hybrid.members))
        work = [(sources[rows[block]], truth[rows[block]]) for block in blocks]
        if not work:
            return cls(np.zeros((len(hybrid.members), 0, 1)), np.zeros((0, 1)))
        scores, credit = zip(*compute.map_blocks(_candidates, hybrid, work), strict=True)
        return cls(np.concatenate(scores, axis=1), np.concatenate(credit) / len(rows))

    def recall(self, weights: np.ndarray) -> float:
        """The mean recall at `LIST_LENGTH` under these weights."""
        blended = np.tensordot(weights.astype(np.float32), self.scores, axes=1)
        listed, _ = top(blended, LIST_LENGTH, csr_array(blended.shape))
        return float(np.take_along_axis(self.credit, listed, axis=1).sum())


def swarm_weights(trial: Trial, kept: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
    """The weights of the best recall that a swarm finds. Members that are not `kept` get 0."""
    weights = np.zeros(len(trial.scores))
    kept = np.ones(len(weights), dtype=bool) if kept is None else kept
    trial, size = Trial(trial.scores[kept], trial.credit), int(kept.sum())
    start = np.random.default_rng(seed).random((PARTICLES, size)) ** 2
    start[0] = 0.5  # equal weights win if nothing does better
    with _contained(seed):
        from pyswarms.single import GlobalBestPSO

        bounds = np.zeros(size), np.ones(size)
        swarm = GlobalBestPSO(
            PARTICLES,
            size,
            CONSTRICTION,
            bounds,
            bh_strategy="nearest",
            velocity_clamp=(-TOP_SPEED, TOP_SPEED),
            init_pos=start,
        )
        _, best = swarm.optimize(
            lambda positions: -np.array([trial.recall(normalised(each)) for each in positions]),
            STEPS,
            verbose=False,
        )
    weights[kept] = normalised(best)
    return weights


def _candidates(
    hybrid: WeightedHybrid, block: tuple[np.ndarray, csr_array]
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's own best targets, then the best by all members' sum."""
    sources, truth = block
    scores = list(hybrid.component_scores(sources))
    seen = hybrid.unwanted(sources)
    appeal, nothing = np.zeros_like(scores[0]), csr_array(scores[0].shape)
    for each in scores:
        each.flat[seen] = -1
        appeal += each
        best, _ = top(each, LIST_LENGTH, nothing)
        appeal[np.arange(len(sources))[:, None], best] += len(scores)
    chosen = np.sort(top(appeal, CANDIDATES, nothing)[0], axis=1)
    credit = np.take_along_axis(truth.toarray(), chosen, axis=1) / truth.sum(axis=1)[:, None]
    useful = credit.any(axis=1)
    cached = [np.take_along_axis(each, chosen, axis=1)[useful] for each in scores]
    return np.stack(cached), credit[useful]


@contextmanager
def _contained(seed: int) -> Iterator[None]:
    """Keep pyswarms from setting up logging, opening report.log and moving NumPy's generator."""
    from unittest.mock import patch

    with _one_swarm, patch("logging.config.dictConfig"):
        before = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(before)  # noqa: NPY002
