"""What is learned about the users, or about one site's items, and each site's rating scale.

A side's vectors hold the factors q and then the biases: one per site for a user, one for an item.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.graph.network import Network
from hinrec.mfhlt.sites import Ratings
from hinrec.mfhlt.topics import Topics
from hinrec.model.file import stored

MARGIN = 0.06
"""How far past each end of the scale the curve levels off, as a share of the scale."""
NOISE_POWER = 0.75
"""A rating's variance goes with this power of the curve's slope: it is least at the ends."""
_EASING = 0.04
_LEAST_SLOPE = 0.05


@stored("mfhlt.site")
@dataclass(frozen=True, eq=False)
class Site:
    """A rated relation. A latent score of 0 is its mean rating, and 1 is a `spread` more."""

    path: Metapath
    gamma: float
    mean: float
    spread: float
    low: float
    high: float
    curved: bool = False
    """Whether ratings follow latent scores along a logistic curve, and not a straight line."""
    precision: float = 1.0
    """Of the noise."""

    def standardised(self, ratings: np.ndarray) -> np.ndarray:
        return ((ratings.clip(self.low, self.high) - self.mean) / self.spread).astype(np.float32)

    def rating(self, latent: np.ndarray) -> np.ndarray:
        return self.unclipped(latent).clip(self.low, self.high)

    def unclipped(self, latent: np.ndarray) -> np.ndarray:
        """The rating, which a straight line can take past the ends of the scale."""
        rating = self.mean + self.spread * self.curve(latent)[0].astype(float)
        if self.curved:  # eased into the scale
            room = _EASING * (self.high - self.low)
            inside = rating.clip(self.low + room, self.high - room)
            rating = inside + room * np.tanh((rating - inside) / room)
        return rating

    def curve(self, latent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standardised rating that is expected, and its slope."""
        if not self.curved:
            return latent, np.ones_like(latent)
        half = (0.5 + MARGIN) * (self.high - self.low) / self.spread
        start = (self.mean - (self.low + self.high) / 2) / self.spread / half
        place = np.tanh(latent / (half * (1 - start**2)) + float(np.arctanh(start)))
        return half * (place - start), np.maximum((1 - place**2) / (1 - start**2), _LEAST_SLOPE)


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


def linearised(
    sites: Sequence[Site], ratings: Ratings, latent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The latent score that each rating asks for, and its weight: a Gauss-Newton step's inputs."""
    expected, slopes = np.empty_like(latent), np.empty_like(latent)
    for site, own in zip(sites, ratings.of_sites, strict=True):
        expected[own], slopes[own] = site.curve(latent[own])
    return latent + (ratings.values - expected) / slopes, slopes ** (2 - NOISE_POWER)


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
