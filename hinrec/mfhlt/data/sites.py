"""Sites: the rated relations that leave the same users, each with its rating scale."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.schema import Hop
from hinrec.model.file import stored

MARGIN = 0.06
"""How far past each end of the scale the curve levels off, as a share of the scale."""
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


def find_sites(
    network: Network, target: Metapath, named: Iterable[Metapath | str] | None = None
) -> list[Metapath]:
    """The target's site, then the others (by default, all), each as a hop from the users.

    The users are the end of the target that has more rated relations.
    """
    schema = network.schema
    if len(target) > 1 or not is_rated(network, target.hops[0]):
        rated = [str(each) for each in network.edges if is_rated(network, Hop(each))]
        raise RequestError(
            f"{target.name(schema)} has no ratings to learn from. "
            + (f"Choose {' or '.join(rated)}, or fit" if rated else "Fit")
            + " a hybrid, which needs none."
        )

    def leaving(hop: Hop) -> list[Hop]:
        others = (each for each in schema.hops(hop.start) if each.relation != hop.relation)
        inward = (each for each in others if not (each.backward and each.start == each.end))
        return [each for each in inward if is_rated(network, each)]

    forward = Hop(target.hops[0].relation)
    own = max(forward, forward.reversed, key=lambda hop: len(leaving(hop)))
    others = leaving(own)
    if named is not None:
        wanted = [parse(each, schema) for each in named]
        known = {hop.relation for hop in (own, *others)}
        for path in wanted:
            if len(path) > 1 or path.hops[0].relation not in known:
                choices = ", ".join(Metapath((hop,)).name(schema) for hop in (own, *others))
                raise RequestError(f"{path.name(schema)} is not a site. Choose from {choices}.")
        others = [hop for hop in others if any(hop.relation == p.hops[0].relation for p in wanted)]
    return [Metapath((hop,)) for hop in (own, *others)]


def is_rated(network: Network, hop: Hop) -> bool:
    rating = network.edges[hop.relation].rating
    return rating is not None and bool(np.isfinite(rating).any())


def ratings_of(network: Network, site: Metapath) -> csr_array:
    """Users × items. Blank ratings are left out, and a rating of 0 is stored."""
    edges = network[site.hops[0]]
    assert edges.rating is not None
    given = np.isfinite(edges.rating)
    return (edges if given.all() else edges.keep(given)).valued("rating")
