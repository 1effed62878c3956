"""b = b₀ + b_i + b_j (Koren, Bell and Volinsky, 2009), which the paper removes beforehand."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hinrec.mfhlt.data.ratings import Ratings

_SWEEPS = 8
"""Alternating updates change the biases little after so many."""


@dataclass(frozen=True, eq=False)
class Biases:
    """For each site, the minimum of Σ (r − b_i − b_j)² + damping (Σ b_i² + Σ b_j²)."""

    users: np.ndarray
    """Users × sites."""
    items: np.ndarray
    damping: float

    @classmethod
    def fit(cls, ratings: Ratings, damping: float) -> Self:
        rated = ratings.matrix(np.ones_like(ratings.values))
        values = ratings.matrix(ratings.values)
        on_site = np.eye(len(ratings.spans), dtype=np.float32)[ratings.item_sites]
        user_totals, user_counts = values @ on_site, ratings.counts + damping
        item_totals, item_counts = values.sum(axis=0), rated.sum(axis=0) + damping
        users = np.zeros_like(user_totals)
        for _ in range(_SWEEPS):
            items = (item_totals - (rated.T @ users * on_site).sum(axis=1)) / item_counts
            users = (user_totals - rated @ (on_site * items[:, None])) / user_counts
        return cls(users, items, damping)

    def of(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """On the target's site."""
        return self.users[users, 0] + self.items[items]

    def residuals(self, ratings: Ratings) -> np.ndarray:
        return ratings.values - ratings.of_users(self.users) - self.items.take(ratings.items)
