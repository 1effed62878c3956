"""Choosing by validation: a tenth of the target's ratings are held out of a trial fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hinrec.memo import cached_property
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.problem import Problem
from hinrec.model import splits
from hinrec.model.metrics import rmse

SHARE = 0.1
MOST_SHARE = 0.25
MOST_HELD = 30_000
FEWEST_HELD = 20
DAMPINGS = (2.0, 4.0, 8.0, 16.0, 32.0)
USUAL_DAMPING = 4.0
"""Where the ratings are too few to choose one."""


@dataclass(frozen=True, eq=False)
class Validation:
    problem: Problem
    """Without the held-out ratings and whatever came with them. Nodes keep their positions."""
    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> Self | None:
        """None if there are too few ratings to tell anything from."""
        network, site = problem.network, next(iter(problem.gammas))
        count = len(network[site.hops[0]])
        share = min(max(SHARE, 2 * FEWEST_HELD / count), MOST_SHARE, MOST_HELD / count)
        split = splits.at_random(network, site, share, problem.seed)
        assert split.ratings is not None
        given, train = np.isfinite(split.ratings), split.train
        if given.sum() < FEWEST_HELD:
            return None
        for label, nodes in network.nodes.items():
            if len(left := train.nodes[label]) < len(nodes):
                train = train.with_nodes(nodes, nodes.ids.get_indexer(left.ids))
        held = split.sources[given], split.targets[given], split.ratings[given]
        return cls(replace(problem, network=train), *held)

    def error(self, predictions: np.ndarray) -> float:
        return rmse(predictions, self.ratings)

    def beats(self, predictions: np.ndarray, others: np.ndarray) -> bool:
        """Whether the squared error is lower than the others' by more than its standard error."""
        gains = (others - self.ratings) ** 2 - (predictions - self.ratings) ** 2
        return bool(gains.mean() > gains.std() / len(gains) ** 0.5)

    @cached_property
    def biases(self) -> Biases:
        """The best of each damping."""
        fits = (Biases.fit(self.problem.ratings, damping) for damping in DAMPINGS)
        return min(fits, key=lambda biases: self.error(self.by_biases(biases)))

    def by_biases(self, biases: Biases) -> np.ndarray:
        return self.problem.sites[0].rating(biases.of(self.users, self.items))
