"""Choosing by validation: some of the target's ratings are held out of a trial fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hinrec.memo import cached_property
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.problem import Problem
from hinrec.model import splits
from hinrec.model.metrics import rmse
from hinrec.model.report import FitReport


@dataclass(frozen=True, eq=False)
class Validation:
    problem: Problem
    """Without the held-out ratings and the words that they brought. Nodes keep their positions."""
    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray
    times: np.ndarray | None

    @classmethod
    def of(cls, problem: Problem) -> Self | None:
        """None if there are too few ratings to tell anything from."""
        network, site, config = (
            problem.network,
            next(iter(problem.gammas)),
            problem.config.validation,
        )
        edges = network[site.hops[0]]
        share = max(config.share, 2 * config.min_ratings / len(edges))
        share = min(share, config.max_share, config.max_ratings / len(edges))
        split = splits.at_random(network, site, share, problem.training.seed)
        assert split.ratings is not None
        given, train = np.isfinite(split.ratings), split.train
        if given.sum() < config.min_ratings:
            return None
        for label, nodes in network.nodes.items():
            if len(left := train.nodes[label]) < len(nodes):
                train = train.with_nodes(nodes, nodes.ids.get_indexer(left.ids))
        users, items = split.sources[given], split.targets[given]
        times = None if edges.time is None else edges.valued("time", np.nan)[users, items]
        trial = replace(problem, training=replace(problem.training, network=train))
        return cls(trial, users, items, split.ratings[given], times)

    def error(self, predictions: np.ndarray) -> float:
        return rmse(predictions, self.ratings)

    def report(self, error: float) -> FitReport:
        baseline = self.error(np.full(len(self.ratings), self.problem.sites[0].mean))
        return FitReport("RMSE", error, "the mean rating", baseline, len(self.ratings))

    def beats(self, predictions: np.ndarray, others: np.ndarray) -> bool:
        """Whether the squared error is clearly lower than the others'."""
        return clearly_positive((others - self.ratings) ** 2 - (predictions - self.ratings) ** 2)

    @cached_property
    def biases(self) -> Biases:
        """Under the damping that validates best."""
        dampings = self.problem.config.validation.dampings
        fits = (Biases.fit(self.problem.ratings, damping) for damping in dampings)
        return min(fits, key=lambda biases: self.error(self.by_biases(biases)))

    def by_biases(self, biases: Biases) -> np.ndarray:
        return self.problem.sites[0].rating(biases.of(self.users, self.items))

    def stalled(self, errors: list[float], min_iterations: int) -> bool:
        """Whether a fit with these errors after each iteration should stop."""
        config = self.problem.config.validation
        if len(errors) < max(min_iterations, 2):
            return False
        return len(errors) >= config.max_iterations or errors[-1] >= errors[-2] * (
            1 - config.tolerance
        )


def clearly_positive(gains: np.ndarray, z: float = 1.0) -> bool:
    """Whether their mean is above `z` standard errors."""
    return bool(gains.mean() > z * gains.std() / len(gains) ** 0.5)
