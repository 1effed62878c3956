"""The parameters of the users, or of one site's items.

A side's vectors hold the factors q and then the biases: one per site for a user, one for an item.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinrec.mfhlt.model.topics import Topics
from hinrec.model.file import stored


@stored("mfhlt.node-side")
@dataclass(frozen=True, eq=False)
class Side:
    label: str
    vectors: np.ndarray
    """centre + Σ (f A θ + B x) + ε for each node."""
    precision: np.ndarray
    """Of ε."""
    topics: tuple[Topics, ...]
    centre: np.ndarray
    prior_weight: float = 1.0
    """The mean of the prior on f."""
    variances: np.ndarray | None = None
    """Of the posterior, where the fit has one."""
    noise_precisions: np.ndarray | None = None
    """Each user's, as a multiple of the site's."""


def item_predictors(
    items: Sequence[np.ndarray], variances: Sequence[np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Every site's items as x, such that a latent score is user · x + the item's bias."""
    sites = np.repeat(np.eye(len(items), dtype=np.float32), list(map(len, items)), axis=0)
    spreads = np.hstack([np.vstack(variances)[:, :-1], 0 * sites]) if variances else None
    return np.hstack([np.vstack(items)[:, :-1], sites]), spreads


def user_predictors(
    users: np.ndarray, variances: np.ndarray | None, factors: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """The users as x, such that a latent score is item · x + the user's bias."""
    spreads = None if variances is None else np.insert(variances[:, :factors], factors, 0, axis=1)
    return np.insert(users[:, :factors], factors, 1, axis=1), spreads


def item_biases(items: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([each[:, -1] for each in items])
