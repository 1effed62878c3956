"""The default preset's solver: variational Bayes (Lim and Teh, 2007) over the paper's row solves.

Each vector is a Gaussian, not a point, so few ratings move it little and every prediction has an
interval. Biases are part of the vectors, and each user and each site has a noise level of its own.
"""

from dataclasses import replace

import numpy as np

from hinrec.mfhlt.config import StartConfig
from hinrec.mfhlt.data.ratings import linearised
from hinrec.mfhlt.kernels.ridge import Regressions, dots
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.sides import item_biases, item_predictors, user_predictors
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.priors import Prior
from hinrec.mfhlt.training.problem import Problem


class Variational:
    def __init__(self, problem: Problem, biases: Biases, start: StartConfig) -> None:
        self.problem, self.config, self.start = problem, problem.config.variational, start
        self.factors = factors = problem.config.factors or _factors_for(problem)
        initial = [biases.users, *(biases.items[span, None] for span in problem.ratings.spans)]
        self.priors = [
            Prior(problem, side, factors, own.shape[1], start.loading_variance)
            for side, own in enumerate(initial)
        ]
        self.vectors = [np.pad(each, [(0, 0), (factors, 0)]) for each in initial]
        self.variances = [np.zeros_like(each) for each in self.vectors]
        self.vectors[0][:, :factors] = problem.initial_users(biases, factors)
        self.site_precisions = np.full(len(problem.sites), self.config.noise_precision, np.float32)
        self.user_precisions = np.ones(problem.size(0), dtype=np.float32)
        self.multiplier: float | None = None
        """Once set, variances are no longer learned, and their penalties are multiplied by it."""
        self.steps = 0
        self._linearise()

    def continue_on(self, problem: Problem) -> None:
        """Keep what is learned, on a problem that has more ratings."""
        self.problem = problem
        for prior in self.priors:
            prior.continue_on(problem)
        self._linearise()

    def step(self) -> None:
        """One iteration: the items, the users, and then the noise levels."""
        ratings, size = self.problem.ratings, self.factors
        scales = self.site_precisions * np.array([*self.problem.gammas.values()], np.float32)
        weights = self.weights * ratings.of_users(np.outer(self.user_precisions, scales))
        values = self.responses - ratings.of_users(self.vectors[0][:, size:])
        by_item = values.take(ratings.item_order), weights.take(ratings.item_order)
        users = user_predictors(self.vectors[0], self.variances[0], size)
        for site, pattern in enumerate(ratings.by_item):
            self._solve(site + 1, Regressions(pattern, *by_item, *users))
        values = self.responses - item_biases(self.vectors[1:]).take(ratings.items)
        items = item_predictors(self.vectors[1:], self.variances[1:])
        added_errors = self._solve(0, Regressions(ratings.by_user, values, weights, *items))
        self._linearise()
        self._learn_noise(added_errors)
        self.steps += 1
        if self.problem.config.joint and self.steps in self.config.joint_steps:
            for prior, vectors in zip(self.priors, self.vectors, strict=True):
                prior.move_topics(vectors)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Ratings on the target's site."""
        return self.problem.sites[0].rating(self._latent(users, items))

    def model(self) -> Factorisation:
        users, *items = (
            prior.fitted(vectors, variances, self.multiplier or 1)
            for prior, vectors, variances in zip(
                self.priors, self.vectors, self.variances, strict=True
            )
        )
        sites = [
            replace(site, precision=float(precision))
            for site, precision in zip(self.problem.sites, self.site_precisions, strict=True)
        ]
        users = replace(users, noise_precisions=self.user_precisions)
        return self.problem.solution([users, *items], sites)

    def _solve(self, side: int, regressions: Regressions) -> np.ndarray:
        prior, multiplier = self.priors[side], self.multiplier if self.steps else 1.0
        found = regressions.solve(prior.means, prior.precision * np.float32(multiplier or 1))
        rated = np.diff(regressions.pattern.indptr) > 0
        self.vectors[side] = prior.learn(found, rated, multiplier)
        self.variances[side] = found.variances * (self.steps >= self.start.map_steps)
        return found.added_errors

    def _latent(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        predictors, _ = item_predictors(self.vectors[1:])
        biases = item_biases(self.vectors[1:]).take(items)
        return dots(self.vectors[0], predictors, users, items) + biases

    def _linearise(self) -> None:
        ratings = self.problem.ratings
        self.latent = self._latent(ratings.users, ratings.items)
        self.responses, self.weights = linearised(self.problem.sites, ratings, self.latent)

    def _learn_noise(self, added_errors: np.ndarray) -> None:
        """From expected squared errors: those seen, plus what the vectors' variances add."""
        ratings, prior_count = self.problem.ratings, self.config.noise_prior_ratings
        counts, on_site = np.diff(ratings.by_user.indptr), ratings.counts
        squares = (self.responses - self.latent) ** 2
        squares += item_biases(self.variances[1:]).take(ratings.items)
        errors = ratings.sums(squares * self.weights) * self.site_precisions
        errors += on_site * (added_errors / self.user_precisions / np.maximum(counts, 1))[:, None]
        change = (on_site.sum(axis=0) + 2) / (self.user_precisions @ errors + 2)
        precisions = self.site_precisions * change
        precisions = np.minimum(precisions, self.config.max_precision_ratio * precisions[0])
        user_errors = errors @ (precisions / self.site_precisions) + prior_count
        self.site_precisions = precisions.astype(np.float32)
        self.user_precisions = ((counts + prior_count) / user_errors).astype(np.float32)


def _factors_for(problem: Problem) -> int:
    """More ratings per node tell more factors apart."""
    ratings, config = problem.ratings, problem.config.variational
    users, items = ratings.counts.sum(axis=1), np.bincount(ratings.items)
    density = len(ratings.values) / (np.count_nonzero(users) + np.count_nonzero(items))
    return config.factors[np.count_nonzero(density >= np.array(config.densities))]
