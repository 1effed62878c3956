"""Sites: the rated relations that leave the same users, and their ratings as one matrix."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath, parse
from hinrec.graph.network import Network
from hinrec.graph.schema import Hop
from hinrec.mfhlt.rows import Pattern

Rescale: TypeAlias = Callable[[np.ndarray], np.ndarray]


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


@dataclass(frozen=True, eq=False)
class Ratings:
    """The ratings of every site, by user. Items are numbered through all the sites."""

    by_user: Pattern
    values: np.ndarray
    bounds: np.ndarray
    """The first item of each site, and then the number of items."""

    @classmethod
    def of(cls, matrices: list[csr_array], scales: list[Rescale]) -> "Ratings":
        bounds = np.cumsum([0, *(matrix.shape[1] for matrix in matrices)])
        users = np.concatenate([_rows(matrix.indptr) for matrix in matrices])
        items = np.concatenate(
            [m.indices + first for m, first in zip(matrices, bounds[:-1], strict=True)]
        )
        order = np.argsort(users, kind="stable")
        starts = np.vstack([matrix.indptr for matrix in matrices]).sum(axis=0).astype(np.int32)
        values = np.concatenate([scale(m.data) for m, scale in zip(matrices, scales, strict=True)])
        return cls(Pattern(starts, items[order].astype(np.int32)), values[order], bounds)

    @cached_property
    def users(self) -> np.ndarray:
        return _rows(self.by_user.starts)

    @property
    def items(self) -> np.ndarray:
        return self.by_user.columns

    @cached_property
    def item_sites(self) -> np.ndarray:
        return _rows(self.bounds)

    @cached_property
    def sites(self) -> np.ndarray:
        return self.item_sites[self.items]

    @cached_property
    def of_sites(self) -> list[np.ndarray | slice]:
        """Where each site's ratings are."""
        if len(self.spans) == 1:
            return [slice(None)]
        return [np.flatnonzero(self.sites == site) for site in range(len(self.spans))]

    @cached_property
    def counts(self) -> np.ndarray:
        return self.sums(np.ones_like(self.values))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Users × sites, from one value per rating."""
        return self.matrix(values) @ np.eye(len(self.spans), dtype=np.float32)[self.item_sites]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.by_user.starts) - 1, int(self.bounds[-1])

    @property
    def item_order(self) -> np.ndarray:
        """Puts per-rating values in the order that `by_item` reads them."""
        return self._transposed.data

    @cached_property
    def by_item(self) -> list[Pattern]:
        """A pattern per site."""
        starts, users = self._transposed.indptr.astype(np.int32), self._transposed.indices
        return [
            Pattern(starts[span.start : span.stop + 1], users.astype(np.int32, copy=False))
            for span in self.spans
        ]

    @property
    def spans(self) -> list[slice]:
        """The items of each site."""
        return [slice(*self.bounds[site : site + 2]) for site in range(len(self.bounds) - 1)]

    def matrix(self, values: np.ndarray) -> csr_array:
        """Users × items, with one value per rating."""
        return csr_array((values, self.items, self.by_user.starts), shape=self.shape)

    @cached_property
    def _transposed(self) -> csr_array:
        return self.matrix(np.arange(len(self.values))).T.tocsr()


def _rows(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
