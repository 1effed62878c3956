"""The paper's solver (section 5.1): coordinate ascent to the maximum a posteriori.

The objective, minus the log posterior up to a constant, is

    ½ Σ γ (r − b − q_i·q_j)² + ½ λ Σ |q − Σ f A θ|² + ½ λ_f Σ (f − f₀)² + ½ λ_A Σ |A|²
    − Σ log Σ_z θ_z φ_zw − α Σ log θ − β Σ log φ
"""

from dataclasses import dataclass, replace

import numpy as np

from hinrec.mfhlt.kernels.ridge import Regressions, dots
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.sides import Side
from hinrec.mfhlt.model.topics import Topics
from hinrec.mfhlt.training.biases import Biases
from hinrec.mfhlt.training.problem import Problem

PINNED = 1e4
"""A penalty that holds ε at about 0."""


@dataclass(frozen=True)
class Settings:
    """The objective of one run."""

    factors: int
    penalty: float
    """λ, for users and items alike."""
    weight_penalty: float
    """λ_f."""
    transform_penalty: float
    """λ_A."""
    prior_weight: float = 1.0
    """f₀, which is 0 in the paper."""
    joint: bool = True
    """Whether ratings move the topics."""
    mapped: bool = True
    """If not, an item's θ stands in its q as it is: A = I and f = 1."""
    item_offsets: bool = True
    """If not, the ε of items that have features is held near 0."""


class Ascent:
    def __init__(self, problem: Problem, biases: Biases, settings: Settings) -> None:
        self.problem, self.biases, self.settings = problem, biases, settings
        self.ratings = ratings = problem.ratings
        self.residuals = biases.residuals(ratings)
        self.gammas = problem.item_gammas[ratings.items]
        self._by_item = self.residuals[ratings.item_order], self.gammas[ratings.item_order]
        self.sides = sides = range(len(problem.labels))
        self.topics = [problem.side_topics(side, settings.factors) for side in sides]
        self.penalties = [settings.penalty for _ in sides]
        for side in sides[1:]:
            if not settings.mapped:
                self.topics[side] = list(map(_unmapped, self.topics[side]))
            if self.topics[side] and not settings.item_offsets:
                self.penalties[side] = PINNED
        self.q = [np.zeros((problem.size(side), settings.factors), np.float32) for side in sides]

    def step(self) -> None:
        """One iteration: every update once."""
        if not self.q[0].any():  # 0 is a saddle point
            self.q[0] = self.problem.initial_users(self.biases, self.settings.factors)
        self.update_items()
        self.update_users()
        for side in self.sides:
            for feature in range(len(self.topics[side])):
                if self.settings.mapped or side == 0:
                    self.update_transform(side, feature)
                    self.update_weights(side, feature)
                if self.settings.joint:
                    self.update_topics(side, feature)

    def update_users(self) -> None:
        task = Regressions(self.ratings.by_user, self.residuals, self.gammas, np.vstack(self.q[1:]))
        self._solve(0, task)

    def update_items(self) -> None:
        users = self.users()
        for site, pattern in enumerate(self.ratings.by_item):
            self._solve(site + 1, Regressions(pattern, *self._by_item, users))

    def update_transform(self, side: int, feature: int) -> None:
        topics, ridge = self.topics[side][feature], self.settings.transform_penalty
        transform = topics.regressed(self._unexplained(side, feature), ridge / self.penalties[side])
        self.topics[side][feature] = replace(topics, transform=transform)

    def update_weights(self, side: int, feature: int) -> None:
        """f = (λ u·Aθ + λ_f f₀) / (λ |Aθ|² + λ_f), where u is q less the other features."""
        topics, ridge = self.topics[side][feature], self.settings.weight_penalty
        mapped, ridge = topics.theta @ topics.transform, ridge / self.penalties[side]
        agreement = np.einsum("ik,ik->i", self._unexplained(side, feature), mapped)
        lengths = np.einsum("ik,ik->i", mapped, mapped)
        weights = (agreement + ridge * self.settings.prior_weight) / (lengths + ridge)
        self.topics[side][feature] = replace(topics, weights=weights)

    def update_topics(self, side: int, feature: int) -> None:
        topics = self.topics[side][feature]
        root = self.penalties[side] ** 0.5 * np.eye(self.settings.factors, dtype=np.float32)
        corpus = self.problem.corpora[topics.feature]
        self.topics[side][feature] = topics.jointly_updated(
            corpus, self._unexplained(side, feature), root
        )

    def users(self) -> np.ndarray:
        """The vectors that multiply the items'. The social baselines mix them."""
        return self.q[0]

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Ratings on the target's site."""
        latent = self.biases.of(users, items) + dots(self.users(), self.q[1], users, items)
        return self.problem.sites[0].rating(latent)

    def objective(self) -> float:
        ratings, settings = self.ratings, self.settings
        fitted = dots(self.users(), np.vstack(self.q[1:]), ratings.users, ratings.items)
        total = _squares((self.residuals - fitted) * self.gammas**0.5)
        for side in self.sides:
            total += self.penalties[side] * _squares(self._unexplained(side))
            for each in self.topics[side]:
                total += settings.weight_penalty * _squares(each.weights - settings.prior_weight)
                total += settings.transform_penalty * _squares(each.transform)
                if each.phi is not None:
                    total -= self.problem.corpora[each.feature].log_posterior(each.theta, each.phi)
        return total

    def model(self) -> Factorisation:
        biases = [self.biases.users, *(self.biases.items[s, None] for s in self.ratings.spans)]
        factors = [self.users(), *self.q[1:]]
        sides = tuple(self._side(side, factors[side], biases[side]) for side in self.sides)
        return self.problem.solution(sides)

    def _side(self, side: int, factors: np.ndarray, biases: np.ndarray) -> Side:
        count = biases.shape[1]
        penalties = [self.penalties[side]] * factors.shape[1] + [self.biases.damping] * count
        topics = tuple(
            replace(each, transform=np.pad(each.transform, [(0, 0), (0, count)]))
            for each in self.topics[side]
        )
        precision = np.diag(np.array(penalties, dtype=np.float32))
        vectors = np.hstack([factors, biases])
        label, centre = self.problem.labels[side], np.zeros(len(precision), dtype=np.float32)
        return Side(label, vectors, precision, topics, centre, self.settings.prior_weight)

    def _unexplained(self, side: int, feature: int | None = None) -> np.ndarray:
        """q less what the features add to it, apart from `feature`."""
        others = (each for place, each in enumerate(self.topics[side]) if place != feature)
        return self.q[side] - sum(each.vectors() for each in others)

    def _solve(self, side: int, regressions: Regressions) -> None:
        precision = self.penalties[side] * np.eye(self.settings.factors, dtype=np.float32)
        self.q[side] = regressions.solve(self.q[side] - self._unexplained(side), precision).means


def _unmapped(topics: Topics) -> Topics:
    return replace(topics, transform=np.eye(*topics.transform.shape, dtype=np.float32))


def _squares(values: np.ndarray) -> float:
    return float(np.square(values, dtype=np.float64).sum() / 2)
