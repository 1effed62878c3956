"""The ratings of every site as one matrix, on the latent scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec.memo import cached_property
from hinrec.mfhlt.data.sites import Site
from hinrec.mfhlt.kernels.ridge import Pattern

NOISE_POWER = 0.75
"""A rating's variance goes with this power of the curve's slope: it is least at the ends."""


@dataclass(frozen=True, eq=False)
class Ratings:
    """The ratings of every site, by user. Items are numbered through all the sites."""

    by_user: Pattern
    values: np.ndarray
    bounds: np.ndarray
    """The first item of each site, and then the number of items."""

    @classmethod
    def of(cls, matrices: list[csr_array], sites: Sequence[Site]) -> Ratings:
        bounds = np.cumsum([0, *(matrix.shape[1] for matrix in matrices)])
        users = np.concatenate([_rows(matrix.indptr) for matrix in matrices])
        items = np.concatenate(
            [m.indices + first for m, first in zip(matrices, bounds[:-1], strict=True)]
        )
        order = np.argsort(users, kind="stable")
        starts = np.vstack([matrix.indptr for matrix in matrices]).sum(axis=0).astype(np.int32)
        values = np.concatenate(
            [site.standardised(m.data) for m, site in zip(matrices, sites, strict=True)]
        )
        return cls(Pattern(starts, items[order].astype(np.int32)), values[order], bounds)

    @cached_property
    def users(self) -> np.ndarray:
        return _rows(self.by_user.indptr)

    @property
    def items(self) -> np.ndarray:
        return self.by_user.indices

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
        return len(self.by_user.indptr) - 1, int(self.bounds[-1])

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
        return csr_array((values, self.items, self.by_user.indptr), shape=self.shape)

    @cached_property
    def _transposed(self) -> csr_array:
        return self.matrix(np.arange(len(self.values))).T.tocsr()


def linearised(
    sites: Sequence[Site], ratings: Ratings, latent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The latent score that each rating asks for, and its weight: a Gauss-Newton step's inputs."""
    expected, slopes = np.empty_like(latent), np.empty_like(latent)
    for site, own in zip(sites, ratings.of_sites, strict=True):
        expected[own], slopes[own] = site.curve(latent[own])
    return latent + (ratings.values - expected) / slopes, slopes ** (2 - NOISE_POWER)


def _rows(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
