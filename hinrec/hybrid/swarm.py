"""Weights by particle swarm optimisation, with recall as the objective (WHyLDR, section 3.1)."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol
lazy from unittest.mock import patch

import numpy as np
from scipy.sparse import csr_array
lazy from pyswarms.single import GlobalBestPSO

from hinrec import compute
from hinrec.hybrid.blend import normalised
from hinrec.hybrid.config import HybridConfig, SwarmConfig
from hinrec.linalg.ranking import top
from hinrec.model.queries import Queries
from hinrec.model.training import Training

CONSTRICTION = {"w": 0.729, "c1": 1.494, "c2": 1.494}
"""The usual inertia and attractions (Clerc and Kennedy, 2002)."""

_one_swarm = threading.Lock()


class Components(Protocol):
    @property
    def training(self) -> Training: ...
    @property
    def weights(self) -> np.ndarray: ...
    def component_scores(self, queries: Queries) -> Iterator[np.ndarray]: ...


@dataclass(frozen=True, eq=False)
class Trial:
    """Component scores of likely candidates, cached so that any weights can be tried quickly."""

    scores: np.ndarray
    """Components × sources × candidates, for the sources that have a held-out candidate."""
    recall_shares: np.ndarray
    """Sources × candidates: what listing each one adds to the mean recall."""
    config: SwarmConfig

    @classmethod
    def of(
        cls, hybrid: Components, sources: np.ndarray, truth: csr_array, config: HybridConfig
    ) -> Trial:
        """Score a hybrid for `sources`, whose held-out targets are the rows of `truth`."""
        size, swarm = len(hybrid.weights), config.swarm
        random = np.random.default_rng(hybrid.training.seed)
        rows = np.sort(random.permutation(len(sources))[: swarm.sources])
        blocks = compute.row_blocks(len(rows), 4 * truth.shape[1] * size)
        work = [(sources[rows[block]], truth[rows[block]]) for block in blocks]
        if not work:
            return cls(np.zeros((size, 0, 1)), np.zeros((0, 1)), swarm)
        scores, shares = zip(*compute.map_blocks(_candidates, (hybrid, config), work), strict=True)
        return cls(np.concatenate(scores, axis=1), np.concatenate(shares) / len(rows), swarm)

    def recall(self, weights: np.ndarray) -> float:
        """The mean recall under these weights."""
        blended = np.tensordot(weights.astype(np.float32), self.scores, axes=1)
        listed, _ = top(blended, self.config.list_length, ordered=False)
        return float(np.take_along_axis(self.recall_shares, listed, axis=1).sum())


def swarm_weights(trial: Trial, kept: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
    """The weights of the best recall that a swarm finds. Components that are not `kept` get 0."""
    weights, config = np.zeros(len(trial.scores)), trial.config
    kept = np.ones(len(weights), dtype=bool) if kept is None else kept
    trial, size = replace(trial, scores=trial.scores[kept]), int(kept.sum())
    start = np.random.default_rng(seed).random((config.particles, size)) ** 2
    start[0] = 0.5  # equal weights win if nothing does better
    with _contained(seed):
        swarm = GlobalBestPSO(
            config.particles,
            size,
            CONSTRICTION,
            (np.zeros(size), np.ones(size)),
            bh_strategy="nearest",
            velocity_clamp=(-config.max_speed, config.max_speed),
            init_pos=start,
        )
        _, best = swarm.optimize(
            lambda positions: -np.array([trial.recall(normalised(each)) for each in positions]),
            config.steps,
            verbose=False,
        )
    weights[kept] = normalised(best)
    return weights


def _candidates(
    shared: tuple[Components, HybridConfig], block: tuple[np.ndarray, csr_array]
) -> tuple[np.ndarray, np.ndarray]:
    """Each component's own best targets, then the best by all components' sum."""
    (hybrid, config), (sources, truth) = shared, block
    queries = Queries(hybrid.training, sources)
    scores = list(hybrid.component_scores(queries))
    priority = np.zeros_like(scores[0])
    for each in scores:
        each[queries.seen.rows, queries.seen.indices] = -1
        priority += each
        best, _ = top(each, config.swarm.list_length, ordered=False)
        priority[np.arange(len(sources))[:, None], best] += len(scores)
    chosen, _ = top(priority, config.candidates, ordered=False)
    shares = np.take_along_axis(truth.toarray(), chosen, axis=1) / truth.sum(axis=1)[:, None]
    useful = shares.any(axis=1)
    cached = [np.take_along_axis(each, chosen, axis=1)[useful] for each in scores]
    return np.stack(cached), shares[useful]


@contextmanager
def _contained(seed: int) -> Iterator[None]:
    """Keep pyswarms from setting up logging, opening report.log and moving NumPy's generator."""
    with _one_swarm, patch("logging.config.dictConfig"):
        before = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(before)  # noqa: NPY002
