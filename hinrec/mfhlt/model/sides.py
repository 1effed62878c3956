"""What is learned about the users, or about one site's items.

A side's vectors hold the factors q and then the biases: one per site for a user, one for an item.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hinrec.graph.network import Network
from hinrec.memo import cached_property
from hinrec.mfhlt.model.topics import Topics
from hinrec.model.file import stored


@stored("mfhlt.side")
@dataclass(frozen=True, eq=False)
class Side:
    label: str
    vectors: np.ndarray
    """centre + Σ f A θ + ε for each node."""
    precision: np.ndarray
    """Of ε."""
    topics: tuple[Topics, ...]
    centre: np.ndarray
    usual_weight: float = 1.0
    """The mean of the prior on f."""
    variances: np.ndarray | None = None
    """The posterior's, where the fit has one."""
    steadiness: np.ndarray | None = None
    """What each user's noise precision is, as a multiple of the site's."""

    @cached_property
    def average(self) -> np.ndarray:
        """A node with average features and no ε."""
        return sum((each.average for each in self.topics), self.centre).astype(np.float32)

    def from_features(self, rows: np.ndarray) -> np.ndarray:
        """The vectors less ε."""
        return sum(
            (each.vectors(rows) for each in self.topics), np.tile(self.centre, (len(rows), 1))
        )

    def prior_covariance(self, rows: np.ndarray) -> np.ndarray:
        """How far these nodes may be from `from_features`: by ε, and by the features they lack."""
        lacking = [each.vectors() for each in self.topics if not each.proportions(rows).any()]
        unknown = np.cov(np.sum(lacking, axis=0).T, ddof=0) if lacking else 0
        return np.linalg.inv(self.precision.astype(float)) + unknown

    def extended(self, network: Network) -> Self:
        """With the network's new nodes, where their features alone put them."""
        rows = np.arange(len(self.vectors), len(network.nodes[self.label]))
        if not len(rows):
            return self

        def padded(values: np.ndarray | None, new: np.ndarray | float) -> np.ndarray | None:
            if values is None:
                return None
            return np.concatenate(
                [values, np.full((len(rows), *values.shape[1:]), new, np.float32)]
            )

        topics = tuple(each.extended(network, rows, self.usual_weight) for each in self.topics)
        grown = replace(self, topics=topics)
        return replace(
            grown,
            vectors=np.vstack([self.vectors, grown.from_features(rows)]),
            variances=padded(self.variances, np.diag(grown.prior_covariance(rows))),
            steadiness=padded(self.steadiness, 1),
        )


def facing_users(
    items: list[np.ndarray], variances: list[np.ndarray] | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Every site's items as x, such that a latent score is user · x + the item's bias."""
    sites = np.repeat(np.eye(len(items), dtype=np.float32), list(map(len, items)), axis=0)
    spreads = np.hstack([np.vstack(variances)[:, :-1], 0 * sites]) if variances else None
    return np.hstack([np.vstack(items)[:, :-1], sites]), spreads


def facing_items(
    users: np.ndarray, variances: np.ndarray | None, factors: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """The users as x, such that a latent score is item · x + the user's bias."""
    spreads = None if variances is None else np.insert(variances[:, :factors], factors, 0, axis=1)
    return np.insert(users[:, :factors], factors, 1, axis=1), spreads
