"""Matrix factorisation by Bayesian personalised ranking."""

from dataclasses import replace
from typing import Self

import numpy as np

from hinrec.baselines.base import EmbeddingBaseline, Range
from hinrec.jit import njit
from hinrec.linalg.kernels import Rows
from hinrec.model.queries import Queries
from hinrec.model.training import Training

INITIAL_SPREAD = 0.01
"""The standard deviation of the random factors that training starts from."""


class BprBaseline(EmbeddingBaseline):
    """BPR-MF (Rendle and others, 2009), by stochastic gradient descent with uniform negatives.

    A source that the fit did not see gets its factors by the same descent, with the targets' fixed.
    """

    factors: int = 128
    learning_rate: float = 0.05
    penalty: float = 0.003
    epochs: int = 150

    title = "BPR"
    space = frozendict(
        factors=Range(32, 256),
        learning_rate=Range(0.02, 0.2),
        penalty=Range(0.0005, 0.05),
        epochs=Range(30, 200),
    )

    def fit(self, training: Training) -> Self:
        random = np.random.default_rng(training.seed)
        sources, targets = (
            INITIAL_SPREAD * random.standard_normal((size, self.factors), np.float32)
            for size in training.shape
        )
        sources[training.activity == 0] = 0
        self._train(Rows.of(training.history), sources, targets, random, True)
        return replace(self, sources=sources, targets=targets)

    def personal_scores(self, queries: Queries) -> np.ndarray:
        vectors = self.sources[queries.sources]
        for row in queries.changed:
            vectors[row], own = 0, Rows.of(queries.history[[row]])
            self._train(own, vectors[row : row + 1], self.targets, np.random.default_rng(0), False)
        return vectors @ self.targets.T

    def _train(
        self,
        history: Rows,
        sources: np.ndarray,
        targets: np.ndarray,
        random: np.random.Generator,
        move_targets: bool,
    ) -> None:
        rows = np.repeat(np.arange(len(sources)), np.diff(history.starts))
        rate, penalty = np.float32(self.learning_rate), np.float32(self.penalty)
        for _ in range(self.epochs):
            order = random.permutation(len(rows))
            negatives = random.integers(len(targets), size=len(rows))
            triples = rows[order], history.columns[order], negatives
            _epoch(history, *triples, sources, targets, rate, penalty, move_targets)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _epoch(
    history: Rows,
    rows: np.ndarray,
    positives: np.ndarray,
    negatives: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    rate: np.float32,
    penalty: np.float32,
    move_targets: bool,
) -> None:
    """One step for each triple, except those whose negative is in the source's history."""
    if len(sources) != len(history.starts) - 1 or targets.shape != (
        history.width,
        sources.shape[1],
    ):
        raise ValueError("the factors do not fit the matrix")
    for step, row in enumerate(rows):
        own = history.columns[history.starts[row] : history.starts[row + 1]]
        if own[min(np.searchsorted(own, negatives[step]), len(own) - 1)] == negatives[step]:
            continue
        user, liked, other = sources[row], targets[positives[step]], targets[negatives[step]]
        margin = np.float32(0)
        for f in range(len(user)):
            margin += user[f] * (liked[f] - other[f])
        pull, keep = (
            rate / np.float32(1 + np.exp(min(float(margin), 50.0))),
            np.float32(1) - rate * penalty,
        )
        for f in range(len(user)):
            before = user[f]
            user[f] = keep * before + pull * (liked[f] - other[f])
            if move_targets:
                liked[f] = keep * liked[f] + pull * before
                other[f] = keep * other[f] - pull * before
