"""Sites (section 3): the rated relations of the same users, each with its own rating scale."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import atanh
from numbers import Integral

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.schema import Hop
from hinrec.mfhlt.config import LinkConfig
from hinrec.model.file import stored
from hinrec.model.queries import EdgeRows, Queries
from hinrec.model.training import Training


@stored("mfhlt.rating-site")
@dataclass(frozen=True, eq=False)
class Site:
    """A rated relation. A latent score of 0 is its mean rating, and 1 is one `spread` more."""

    path: Metapath
    gamma: float
    """The weight of its ratings."""
    mean: float
    spread: float
    low: float
    high: float
    link: LinkConfig | None = None
    """Without it, ratings are linear in latent scores."""
    precision: float = 1.0
    """Of the noise."""

    def standardised(self, ratings: np.ndarray) -> np.ndarray:
        return ((ratings.clip(self.low, self.high) - self.mean) / self.spread).astype(np.float32)

    def rating(self, latent: np.ndarray) -> np.ndarray:
        return self.unclipped(latent.astype(float)).clip(self.low, self.high)

    def unclipped(self, latent: np.ndarray) -> np.ndarray:
        """The rating, which without a link can lie past the ends of the scale."""
        rating = self.mean + self.spread * self.expected(latent)
        if self.link is None:
            return rating
        room = self.link.easing * (self.high - self.low)
        inside = rating.clip(self.low + room, self.high - room)
        return inside + room * np.tanh((rating - inside) / room)

    def expected(self, latent: np.ndarray) -> np.ndarray:
        """The standardised rating. The link is a tanh that passes through 0 with slope 1."""
        if self.link is None:
            return latent
        half, start = self._link_shape(self.link)
        return half * (np.tanh(latent / (half * (1 - start**2)) + atanh(start)) - start)

    def slope(self, expected: np.ndarray) -> np.ndarray:
        """Of the link, where it gives these standardised ratings."""
        if self.link is None:
            return np.ones_like(expected)
        half, start = self._link_shape(self.link)
        slope = (1 - (expected / half + start) ** 2) / (1 - start**2)
        return np.maximum(slope, self.link.min_slope)

    def noise(self, slope: np.ndarray) -> np.ndarray:
        """A rating's variance at this slope, relative to that at the mean rating."""
        return slope**self.link.noise_power if self.link else slope

    def _link_shape(self, link: LinkConfig) -> tuple[float, float]:
        """Half of the link's range, and where the mean rating lies in it, from -1 to 1."""
        half = (0.5 + link.margin) * (self.high - self.low) / self.spread
        return half, (self.mean - (self.low + self.high) / 2) / self.spread / half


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
        wanted = [
            each if isinstance(each, Metapath) else parse(str(each), schema) for each in named
        ]
        known = {hop.relation for hop in (own, *others)}
        for path in wanted:
            if len(path) > 1 or path.hops[0].relation not in known:
                choices = ", ".join(Metapath((hop,)).name(schema) for hop in (own, *others))
                raise RequestError(f"{path.name(schema)} is not a site. Choose from {choices}.")
        others = [hop for hop in others if any(hop.relation == p.hops[0].relation for p in wanted)]
    return [Metapath((hop,)) for hop in (own, *others)]


def training_for(network: Network, target: Metapath, seed: int = 0) -> Training:
    """A rating in the lower half of the scale is a dislike, and one of the mean or more a like."""
    if not isinstance(seed, Integral) or seed < 0:
        raise RequestError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    ratings = ratings_of(network, find_sites(network, target, ())[0]).data
    middle, mean = float(ratings.min() + ratings.max()) / 2, float(ratings.mean())
    return Training(network, target, int(seed), disliked_below=min(middle, mean), liked_from=mean)


def is_rated(network: Network, hop: Hop) -> bool:
    rating = network.edges[hop.relation].rating
    return rating is not None and bool(np.isfinite(rating).any())


def ratings_of(network: Network, site: Metapath) -> csr_array:
    """Users × items. Blank ratings are left out, and a rating of 0 is stored."""
    edges = network[site.hops[0]]
    assert edges.rating is not None
    given = np.isfinite(edges.rating)
    return (edges if given.all() else edges.keep(given)).valued("rating")


def rated_edges(queries: Queries, site: Metapath) -> EdgeRows:
    """The queries' edges on a site, without those whose rating is blank."""
    edges = queries.all_edges(site.hops[0])
    if edges.rating is None:
        edges = replace(edges, rating=np.full(len(edges.rows), np.nan))
    given = np.isfinite(edges.values["rating"])
    return edges if given.all() else edges.keep(given)
