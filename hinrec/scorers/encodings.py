"""Queries as sparse rows, in the forms that several components share."""

import numpy as np

from hinrec.graph.metapath import Metapath
from hinrec.jit import njit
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
    return edges.weighted(
        _softmax(edges.indptr, np.zeros(len(edges.rows)) if scores is None else scores)
    )


@njit(nogil=True, cache=True)
def _softmax(indptr: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of half the scores, within each row."""
    shares = np.exp(scores / 2)
    for row in range(len(indptr) - 1):
        own = shares[indptr[row] : indptr[row + 1]]
        own /= own.sum()
    return shares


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
    return _centred(edges.indptr, values.astype(float))


@njit(nogil=True, cache=True)
def _centred(indptr: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value less its row's mean, and 0 for NaN."""
    centred = np.zeros(len(values))
    for row in range(len(indptr) - 1):
        own = values[indptr[row] : indptr[row + 1]]
        mean = np.nanmean(own) if len(own) else 0.0
        for place in range(len(own)):
            centred[indptr[row] + place] = 0 if np.isnan(own[place]) else own[place] - mean
    return centred
