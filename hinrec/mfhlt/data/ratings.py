"""The ratings of every site as one matrix, standardised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinrec.memo import cached_property
from hinrec.mfhlt.data.sites import Site
from hinrec.mfhlt.kernels.ridge import Pattern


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
        order = np.argsort(users, kind="stable") if len(matrices) > 1 else slice(None)
        indptr = np.vstack([matrix.indptr for matrix in matrices]).sum(axis=0).astype(np.int32)
        values = np.concatenate(
            [site.standardised(m.data) for m, site in zip(matrices, sites, strict=True)]
        )
        return cls(Pattern(indptr, items[order].astype(np.int32)), values[order], bounds)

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
        return self.item_sites.take(self.items)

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

    def of_users(self, values: np.ndarray) -> np.ndarray:
        """One value per rating, from users × sites."""
        if len(self.spans) == 1:
            return np.repeat(values[:, 0], np.diff(self.by_user.indptr))
        return values[self.users, self.sites]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.by_user.indptr) - 1, int(self.bounds[-1])

    @property
    def item_order(self) -> np.ndarray:
        """The permutation from ratings by user to ratings by item."""
        return self._transposed.data

    @cached_property
    def by_item(self) -> list[Pattern]:
        """A pattern per site."""
        indptr, users = self._transposed.indptr.astype(np.int32), self._transposed.indices
        return [
            Pattern(indptr[span.start : span.stop + 1], users.astype(np.int32, copy=False))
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
    """Each rating's working response and weight, as in iteratively reweighted least squares."""
    responses, weights = np.empty_like(latent), np.empty_like(latent)
    for site, own in zip(sites, ratings.of_sites, strict=True):
        slopes = site.slope(expected := site.expected(latent[own]))
        responses[own] = latent[own] + (ratings.values[own] - expected) / slopes
        weights[own] = slopes**2 / site.noise(slopes)
    return responses, weights


def _rows(indptr: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(indptr) - 1, dtype=np.int32), np.diff(indptr))
