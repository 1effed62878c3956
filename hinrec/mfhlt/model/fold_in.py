"""Placing new users and items without a refit: the update of q, with all else held still."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hinrec.graph.network import Network
from hinrec.mfhlt.data.ratings import Ratings, linearised
from hinrec.mfhlt.data.sites import Site, ratings_of
from hinrec.mfhlt.kernels.ridge import Regressions, dots
from hinrec.mfhlt.model.sides import Side, facing_items, facing_users

_STRIDES = (1, 0.5, 0.5, 0.5, 0.5, 0.5)
"""Of Gauss-Newton steps. Whole ones can swing between the ends of the scale."""


def fold_in(network: Network, sites: tuple[Site, ...], old: tuple[Side, ...]) -> tuple[Side, ...]:
    """The sides with the network's new nodes."""
    users, *items = (side.extended(network) for side in old)
    factors = items[0].vectors.shape[1] - 1
    for number, (site, before) in enumerate(zip(sites, old[1:], strict=True)):
        if items[number] is not before:
            rated = ratings_of(network, site.path.reversed)[len(before.vectors) :]
            facing = facing_items(users.vectors, users.variances, factors)
            biases = users.vectors[:, factors + number]
            items[number] = _solved(items[number], [site], [rated], facing, biases)
    if users is not old[0]:
        by_site = [ratings_of(network, site.path)[len(old[0].vectors) :] for site in sites]
        variances = [each.variances for each in items if each.variances is not None]
        facing = facing_users([each.vectors for each in items], variances)
        biases = np.concatenate([each.vectors[:, -1] for each in items])
        users = _solved(users, sites, by_site, facing, biases)
    return users, *items


def _solved(
    side: Side,
    sites: Sequence[Site],
    rated: list[csr_array],
    facing: tuple[np.ndarray, np.ndarray | None],
    biases: np.ndarray,
) -> Side:
    """The side with its last rows moved toward their ratings."""
    ratings = Ratings.of(rated, sites)
    if not len(ratings.values):
        return side
    old, offsets = len(side.vectors) - ratings.shape[0], biases[ratings.items]
    scales = np.array([site.gamma * site.precision for site in sites], dtype=np.float32)
    vectors = means = side.vectors[old:]
    covariance = side.prior_covariance(np.arange(old, len(side.vectors)))
    precision = np.linalg.inv(covariance).astype(np.float32)
    for stride in _STRIDES:
        latent = dots(vectors, facing[0], ratings.users, ratings.items) + offsets
        responses, weights = linearised(sites, ratings, latent)
        task = Regressions(
            ratings.by_user, responses - offsets, weights * scales[ratings.sites], *facing
        )
        found = task.solve(means, precision)
        vectors = vectors + stride * (found.means - vectors)
    variances = (
        None if side.variances is None else np.vstack([side.variances[:old], found.variances])
    )
    return replace(side, vectors=np.vstack([side.vectors[:old], vectors]), variances=variances)
