"""Folding in users and items with no refit: the update of q, with everything else held fixed.

The cost depends on the nodes' own edges, and not on the size of the graph.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hinrec.mfhlt.data.ratings import Ratings, linearised
from hinrec.mfhlt.data.sites import rated_edges
from hinrec.mfhlt.kernels.ridge import Regressions, dots
from hinrec.mfhlt.model.factorisation import Factorisation
from hinrec.mfhlt.model.sides import item_biases, item_predictors, user_predictors
from hinrec.mfhlt.model.topics import Description
from hinrec.model.queries import Queries


class Estimates(NamedTuple):
    """The fields of `Side` that have a row per node, for some nodes."""

    vectors: np.ndarray
    variances: np.ndarray | None
    noise_precisions: np.ndarray | None


def estimates(queries: Queries, model: Factorisation, side: int) -> Estimates:
    """Looked up for the nodes that are as the model knows them, and folded in for the others."""
    found, changed = _looked_up(queries, model, side), queries.changed
    if len(changed):
        stale = queries if len(changed) == len(queries) else queries[changed]
        inferred = fold_in(stale, model, side, describe(stale, model, side), stale.sources < 0)
        for whole, part in zip(found, inferred, strict=True):
            if whole is not None:
                whole[changed] = part
    return found


def describe(
    queries: Queries, model: Factorisation, side: int, stale: np.ndarray | None = None
) -> list[Description]:
    own = model.sides[side]
    return [each.describe(queries, stale, own.prior_weight) for each in own.topics]


def fold_in(
    queries: Queries,
    model: Factorisation,
    side: int,
    features: Sequence[Description],
    new: np.ndarray,
) -> Estimates:
    """A known node starts from its vector. A `new` one's prior is wider for what it lacks."""
    own, config = model.sides[side], model.config
    found = _looked_up(queries, model, side)
    means = sum((each.vectors for each in features), np.tile(own.centre, (len(new), 1)))
    found.vectors[new] = means[new]
    lacking = [
        new & ((np.diff(each.counts.indptr) == 0) | (each.weights == 0)) for each in features
    ]
    patterns, groups = np.unique(np.column_stack([new, *lacking]), axis=0, return_inverse=True)
    for group, (is_new, *lacks) in enumerate(patterns):
        rows, covariance = (
            np.flatnonzero(groups == group),
            np.linalg.inv(own.precision.astype(float)),
        )
        if any(lacks):
            covariance += model.moments(side).covariances[lacks][:, :, lacks].sum(axis=(0, 2))
        steps = config.fold_in_steps[: None if is_new else config.features.refresh_steps]
        members = queries if len(patterns) == 1 else queries[rows]
        found.vectors[rows], variances = _solve(
            members, model, side, found.vectors[rows], means[rows], covariance, steps
        )
        if found.variances is not None:
            found.variances[rows] = variances
    return found


def _looked_up(queries: Queries, model: Factorisation, side: int) -> Estimates:
    own, rows = model.sides[side], queries.sources
    variances = None if own.variances is None else own.variances[rows]
    noise = (
        None if own.noise_precisions is None else np.where(rows < 0, 1, own.noise_precisions[rows])
    )
    return Estimates(own.vectors[rows], variances, noise)


def _solve(
    queries: Queries,
    model: Factorisation,
    side: int,
    start: np.ndarray,
    means: np.ndarray,
    covariance: np.ndarray,
    steps: Sequence[float],
) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Newton steps under a Gaussian prior, which give the vectors and their variances."""
    sites = model.sites[side - 1 : side] if side else model.sites
    others = model.sides[:1] if side else model.sides[1:]
    matrices, rated = [], []
    for site in sites:
        edges = rated_edges(queries, site.path.reversed if side else site.path)
        nodes, columns = np.unique(edges.indices, return_inverse=True)
        matrices.append(csr_array((edges.rating, columns, edges.indptr), (len(means), len(nodes))))
        rated.append(nodes)
    ratings = Ratings.of(matrices, sites)
    if not len(ratings.values):
        return means, np.diag(covariance)
    vectors = [other.vectors[nodes] for other, nodes in zip(others, rated, strict=True)]
    spreads = [
        o.variances[nodes]
        for o, nodes in zip(others, rated, strict=True)
        if o.variances is not None
    ]
    scales = np.array([site.gamma * site.precision for site in sites], np.float32)[ratings.sites]
    if side:
        predictors = user_predictors(vectors[0], spreads[0] if spreads else None, model.factors)
        offsets = vectors[0][ratings.items, model.factors + side - 1]
    else:
        predictors, offsets = item_predictors(vectors, spreads), item_biases(vectors)[ratings.items]
        if (noise := _looked_up(queries, model, side).noise_precisions) is not None:
            scales *= noise[ratings.users]
    found, precision = start, np.linalg.inv(covariance).astype(np.float32)
    for step in steps:
        latent = dots(found, predictors[0], ratings.users, ratings.items) + offsets
        responses, weights = linearised(sites, ratings, latent)
        regressions = Regressions(
            ratings.by_user, responses - offsets, weights * scales, *predictors
        )
        posterior = regressions.solve(means, precision)
        found = found + step * (posterior.means - found)
    return found, posterior.variances
