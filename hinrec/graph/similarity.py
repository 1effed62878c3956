"""Similarity measures along a metapath. Each rescales the factors of the path's projection."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from hinrec.errors import RequestError
from hinrec.graph.metapath import Metapath
from hinrec.graph.projection import Projection

DEGREE_EXPONENT = 0.4
"""The damping that Himmelstein and Baranzini (2015) found best for degree-weighted counts."""

type Rescaling = Callable[[np.ndarray, csr_array], csr_array]
"""Turns the counts from some start nodes into their scores."""


def pathsim(projection: Projection, path: Metapath) -> Rescaling:
    """PathSim (Sun and others, 2011): 2 M[x, y] / (M[x, x] + M[y, y]), for walk counts M."""
    if len(path) % 2 or path != path.reversed:
        raise RequestError(
            "PathSim needs a metapath that returns the way it came, such as User-Movie-User. "
            "For any other, use the measure hetesim."
        )
    diagonal = _squared_norms(projection.factors[: len(path) // 2])

    def rescale(positions: np.ndarray, counts: csr_array) -> csr_array:
        own = np.repeat(diagonal[positions], np.diff(counts.indptr))
        scores = 2 * counts.data * _inverse(own + diagonal[counts.indices])
        return csr_array((scores, counts.indices, counts.indptr), counts.shape)

    return rescale


def hetesim(projection: Projection) -> Projection:
    """Normalised HeteSim (Shi and others, 2014).

    It is the cosine of two random walks' distributions, where they meet from the path's two ends.
    On a path of odd length they meet on the edges of the middle hop.
    """
    factors, half = projection.factors, len(projection.factors) // 2
    left, right = list(factors[:half]), [each.T.tocsr() for each in factors[: -half - 1 : -1]]
    if len(factors) % 2:
        middle = factors[half].tocoo()
        for side, ends, size in zip((left, right), middle.coords, middle.shape, strict=True):
            entries = np.sqrt(middle.data), (ends, np.arange(middle.nnz))
            side.append(csr_array(entries, shape=(size, middle.nnz)))
    left, right = _unit_walks(left), _unit_walks(right)
    return Projection((*left, *(each.T.tocsr() for each in right[::-1])))


def degree_weighted(projection: Projection) -> Projection:
    """Walk counts in which an edge counts (its start's degree × its end's degree)^-0.4."""
    return Projection(
        tuple(
            (
                diags_array(_inverse(each.sum(axis=1)) ** DEGREE_EXPONENT)
                @ each
                @ diags_array(_inverse(each.sum(axis=0)) ** DEGREE_EXPONENT)
            ).tocsr()
            for each in projection.factors
        )
    )


def transitions(factors: Sequence[csr_array]) -> list[csr_array]:
    """Each hop as a random walk's transition probabilities."""
    return [(diags_array(_inverse(each.sum(axis=1))) @ each).tocsr() for each in factors]


def _unit_walks(factors: Sequence[csr_array]) -> list[csr_array]:
    """Transition matrices, scaled so that each row of their product has length one."""
    first, *rest = steps = transitions(factors)
    return [(diags_array(_inverse(np.sqrt(_squared_norms(steps)))) @ first).tocsr(), *rest]


def _squared_norms(factors: Sequence[csr_array]) -> np.ndarray:
    blocks = Projection(tuple(factors)).blocks()
    return np.concatenate([rows.power(2).sum(axis=1) for _, rows in blocks])


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)
