"""The default preset's solver: variational Bayes over the same row solves as the paper's.

Each vector is a Gaussian, not a point, so few ratings move it little and every prediction has an
interval. Biases are part of the vectors, and each user and each site has a noise level of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from hinrec.mfhlt.data.ratings import linearised
from hinrec.mfhlt.kernels.ridge import Regressions, dots
from hinrec.mfhlt.model.sides import facing_items, facing_users
from hinrec.mfhlt.scorer import Mfhlt
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.priors import Prior
from hinrec.mfhlt.training.problem import Problem

_JOINT_STEPS = (3, 6)
_USUAL_PRECISION = 1.5
_MOST_PRECISION = 2
"""As a multiple of the target's. A site of nearly equal ratings would else drown the others."""
_RATINGS_OF_BELIEF = 16
"""How many ratings it is worth that a user's noise is the usual one."""


@dataclass(frozen=True)
class Start:
    """Variational Bayes may settle with no factors at all, or with too many. This tips it."""

    name: str
    loading_variance: float
    point_steps: int
    """For how many steps vectors are taken as certain."""


CAUTIOUS = Start("cautious", 0.005, 0)
BOLD = Start("bold", 0.02, 3)


class Variational:
    def __init__(
        self, problem: Problem, biases: Biases, factors: int, joint: bool, start: Start = CAUTIOUS
    ) -> None:
        self.start = start
        self.problem, self.factors, self.joint = problem, factors, joint
        starts = [biases.users, *(biases.items[span, None] for span in problem.ratings.spans)]
        self.priors = [
            Prior(problem, k, factors, own.shape[1], start.loading_variance)
            for k, own in enumerate(starts)
        ]
        self.vectors = [np.pad(each, [(0, 0), (factors, 0)]) for each in starts]
        self.variances = [np.zeros_like(each) for each in self.vectors]
        self.vectors[0][:, :factors] = problem.main_tastes(biases, factors)
        self.site_precisions = np.full(len(problem.sites), _USUAL_PRECISION, dtype=np.float32)
        self.user_precisions = np.ones(problem.size(0), dtype=np.float32)
        self.strength: float | None = None
        """Once set, variances are no longer learned, and their penalties are multiplied by it."""
        self.steps = 0
        self._linearise()

    def turn_to(self, problem: Problem) -> None:
        """Keep what is learned, on a problem that has more ratings."""
        self.problem = problem
        for prior in self.priors:
            prior.turn_to(problem)
        self._linearise()

    def step(self) -> None:
        ratings, size = self.problem.ratings, self.factors
        scales = self.site_precisions[ratings.item_sites] * self.problem.item_gammas
        weights = self.weights * scales[ratings.items] * self.user_precisions[ratings.users]
        values = self.responses - self.vectors[0][ratings.users, size + ratings.sites]
        by_item = values[ratings.item_order], weights[ratings.item_order]
        users = facing_items(self.vectors[0], self.variances[0], size)
        for site, pattern in enumerate(ratings.by_item):
            self._solve(site + 1, Regressions(pattern, *by_item, *users))
        values = self.responses - _biases(self.vectors[1:])[ratings.items]
        items = facing_users(self.vectors[1:], self.variances[1:])
        doubts = self._solve(0, Regressions(ratings.by_user, values, weights, *items))
        self._linearise()
        self._learn_noise(doubts)
        self.steps += 1
        if self.joint and self.steps in _JOINT_STEPS:
            for prior, vectors in zip(self.priors, self.vectors, strict=True):
                prior.move_topics(vectors)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Ratings on the target's site."""
        return self.problem.sites[0].rating(self._latent(users, items))

    def model(self) -> Mfhlt:
        users, *items = (
            prior.fitted(vectors, variances, self.strength or 1)
            for prior, vectors, variances in zip(
                self.priors, self.vectors, self.variances, strict=True
            )
        )
        sites = tuple(
            replace(site, precision=float(precision))
            for site, precision in zip(self.problem.sites, self.site_precisions, strict=True)
        )
        sides = replace(users, steadiness=self.user_precisions), *items
        return Mfhlt(self.problem.network, self.problem.target, sites, sides, {})

    def _solve(self, side: int, regressions: Regressions) -> np.ndarray:
        prior, strength = self.priors[side], self.strength if self.steps else 1.0
        found = regressions.solve(prior.means, prior.precision * np.float32(strength or 1))
        rated = np.diff(regressions.pattern.indptr) > 0
        self.vectors[side] = prior.learn(found, rated, strength)
        self.variances[side] = found.variances * (self.steps >= self.start.point_steps)
        return found.added_errors

    def _latent(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        others, _ = facing_users(self.vectors[1:], None)
        return dots(self.vectors[0], others, users, items) + _biases(self.vectors[1:])[items]

    def _linearise(self) -> None:
        ratings = self.problem.ratings
        self.latent = self._latent(ratings.users, ratings.items)
        self.responses, self.weights = linearised(self.problem.sites, ratings, self.latent)

    def _learn_noise(self, doubts: np.ndarray) -> None:
        """From expected squared errors: those seen, plus what the vectors' variances add."""
        ratings = self.problem.ratings
        counts = np.diff(ratings.by_user.indptr)
        misses = (self.responses - self.latent) ** 2 + _biases(self.variances[1:])[ratings.items]
        errors = ratings.sums(misses * self.weights) * self.site_precisions
        on_site = ratings.counts
        errors += on_site * (doubts / self.user_precisions / np.maximum(counts, 1))[:, None]
        change = (on_site.sum(axis=0) + 2) / (self.user_precisions @ errors + 2)
        precisions = self.site_precisions * change
        precisions = np.minimum(precisions, _MOST_PRECISION * precisions[0]).astype(np.float32)
        change, self.site_precisions = precisions / self.site_precisions, precisions
        steadiness = (counts + _RATINGS_OF_BELIEF) / (errors @ change + _RATINGS_OF_BELIEF)
        self.user_precisions = steadiness.astype(np.float32)


def _biases(items: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([each[:, -1] for each in items])


def factors_for(problem: Problem) -> int:
    """More ratings per node tell more factors apart. With a bias, these fill whole registers."""
    ratings = problem.ratings
    nodes = np.count_nonzero(ratings.counts.sum(axis=1)) + np.count_nonzero(
        np.bincount(ratings.items)
    )
    density = len(ratings.values) / nodes
    return 7 if density < 6 else 15 if density < 50 else 31
