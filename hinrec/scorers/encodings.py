"""Queries as sparse rows, in the forms that several components share."""

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.linalg.kernels import Rows
from hinrec.model.queries import EdgeRows, Queries
from hinrec.model.training import Training


def ones(queries: Queries, step: Metapath) -> Rows:
    """A one for each of the step's edges."""
    return queries.shared(_ones, step)


def walk_counts(queries: Queries, step: Metapath) -> Rows:
    """The first factor of a projection: ones, or the weights that a user's Cypher gave."""
    edges = queries.edges(step)
    if edges.weight is None or not queries.training.network[step.hops[0]].query:
        return ones(queries, step)
    return edges.weighted(np.nan_to_num(edges.weight, nan=1))


def preferences(queries: Queries, step: Metapath) -> Rows:
    """Rows that add up to 1, with more on the edges that a query rated or weighted highly."""
    return queries.shared(_preferences, step)


def standard_scores(queries: Queries, step: Metapath) -> np.ndarray | None:
    """How far each edge's rating or log weight is from its row's mean, from -3 to 3."""
    if (spread := queries.training.shared(_spread, step)) is None:
        return None
    return (_deviations(queries.edges(step)) / spread).clip(-3, 3)


def _ones(queries: Queries, step: Metapath) -> Rows:
    return queries.edges(step).weighted()


def _preferences(queries: Queries, step: Metapath) -> Rows:
    edges, scores = queries.edges(step), standard_scores(queries, step)
    if scores is None:
        return edges.weighted(1 / edges.degrees[edges.rows])
    strengths = np.exp(scores / 2)
    return edges.weighted(strengths / np.bincount(edges.rows, strengths)[edges.rows])


def _spread(training: Training, step: Metapath) -> float | None:
    edges = training.positive[step.hops[0]]
    if len(step) > 1 or not len(edges) or (edges.rating is None and edges.weight is None):
        return None
    return float(_deviations(Queries.everyone(training).edges(step)).std()) + 1e-9


def _deviations(edges: EdgeRows) -> np.ndarray:
    values = edges.rating
    if values is None and edges.weight is not None:
        values = np.arcsinh(np.where(edges.weight == edges.weight, edges.weight, 1))
    if values is None:
        return np.zeros(len(edges.rows))
    known = values == values
    values = np.where(known, values, 0)
    means = np.bincount(edges.rows, values) / np.maximum(np.bincount(edges.rows, known), 1)
    return known * (values - means[edges.rows])
