"""Placing new users and items without a refit: the update of q, with all else held still."""

from dataclasses import replace

import numpy as np

from hinrec.graph.network import Network
from hinrec.mfhlt.rows import Regressions
from hinrec.mfhlt.sides import Side, Site, facing_items, facing_users
from hinrec.mfhlt.sites import Ratings, ratings_of


def fold_in(network: Network, sites: tuple[Site, ...], old: tuple[Side, ...]) -> tuple[Side, ...]:
    users, *items = (side.extended(network) for side in old)
    factors = items[0].vectors.shape[1] - 1
    for number, (site, before) in enumerate(zip(sites, old[1:], strict=True)):
        if items[number] is not before:
            rated = ratings_of(network, site.path.reversed)[len(before.vectors) :]
            facing = facing_items(users.vectors, factors, number)
            items[number] = _solved(
                items[number], Ratings.of([rated], [site.latent]), [site], *facing
            )
    if users is not old[0]:
        rated = [ratings_of(network, site.path)[len(old[0].vectors) :] for site in sites]
        ratings = Ratings.of(rated, [site.latent for site in sites])
        users = _solved(
            users, ratings, list(sites), *facing_users([each.vectors for each in items])
        )
    return users, *items


def _solved(
    side: Side, ratings: Ratings, sites: list[Site], others: np.ndarray, offsets: np.ndarray
) -> Side:
    """The side with its last rows moved toward their ratings."""
    count = ratings.shape[0]
    gammas = np.array([site.gamma for site in sites], dtype=np.float32)[ratings.item_sites]
    new = Regressions(
        ratings.by_user,
        ratings.values,
        np.ones(count, dtype=np.float32),
        others,
        offsets,
        gammas,
        side.vectors[-count:],
        side.precision,
    ).solve()
    return replace(side, vectors=np.vstack([side.vectors[:-count], new]))
