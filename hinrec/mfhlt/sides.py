"""What is learned about the users, or about one site's items, and each site's rating scale.

A side's vectors hold the factors q and then the biases: one per site for a user, one for an item.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.topics import Topics
from hinrec.model.file import stored


@stored("mfhlt.site")
@dataclass(frozen=True, eq=False)
class Site:
    """A rated relation. Its ratings are modelled as (rating − mean) / spread."""

    path: Metapath
    gamma: float
    mean: float
    spread: float
    low: float
    high: float

    def latent(self, ratings: np.ndarray) -> np.ndarray:
        return ((ratings.clip(self.low, self.high) - self.mean) / self.spread).astype(np.float32)

    def rating(self, latent: np.ndarray) -> np.ndarray:
        return (self.mean + self.spread * latent.astype(float)).clip(self.low, self.high)


@stored("mfhlt.side")
@dataclass(frozen=True, eq=False)
class Side:
    label: str
    vectors: np.ndarray
    """ε + Σ f A θ for each node."""
    precision: np.ndarray
    """Of ε."""
    topics: tuple[Topics, ...]
    usual_weight: float = 1.0
    """The mean of the prior on f."""

    def from_features(self, rows: np.ndarray) -> np.ndarray:
        """Σ f A θ."""
        return sum((each.vectors(rows) for each in self.topics), np.zeros_like(self.vectors[rows]))

    def extended(self, network: Network) -> Self:
        """With the network's new nodes, where their features alone put them."""
        rows = np.arange(len(self.vectors), len(network.nodes[self.label]))
        if not len(rows):
            return self
        grown = replace(
            self,
            vectors=np.pad(self.vectors, [(0, len(rows)), (0, 0)]),
            topics=tuple(each.extended(network, rows, self.usual_weight) for each in self.topics),
        )
        grown.vectors[rows] = grown.from_features(rows)
        return grown


def facing_users(items: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Every site's items as x and c, such that a rating is user · x + c."""
    stacked = np.vstack(items)
    sites = np.repeat(np.eye(len(items), dtype=np.float32), list(map(len, items)), axis=0)
    return np.hstack([stacked[:, :-1], sites]), stacked[:, -1]


def facing_items(users: np.ndarray, factors: int, site: int) -> tuple[np.ndarray, np.ndarray]:
    """The users as x and c, such that a rating on `site` is item · x + c."""
    others = users[:, : factors + 1].copy()
    others[:, -1] = 1
    return others, users[:, factors + site]
