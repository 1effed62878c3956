"""What can be learned about a product of sparse matrices without multiplying it out."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

Factors = Sequence[csr_array]


def times(factors: Factors, vectors: np.ndarray) -> np.ndarray:
    """The product times a vector, or times a few columns."""
    for factor in reversed(factors):
        vectors = factor @ vectors
    return vectors


def row_sums(factors: Factors) -> np.ndarray:
    return times(factors, np.ones(factors[-1].shape[1]))


def transposed(factors: Factors) -> tuple[csr_array, ...]:
    return tuple(factor.T.tocsr() for factor in reversed(factors))


def row_work(factors: Factors) -> np.ndarray:
    """For each row, a bound on the multiplications that it takes to write it out."""
    patterns = [csr_array((np.ones(f.nnz), f.indices, f.indptr), f.shape) for f in factors]
    work = np.zeros(factors[0].shape[0])
    for hops, factor in enumerate(factors, start=1):
        work += np.minimum(row_sums(patterns[:hops]), factor.nnz)
    return work


def compacted(factors: Factors) -> tuple[csr_array, ...]:
    """The same product, with adjacent factors multiplied wherever that takes no more room."""
    factors = list(factors)
    for place in reversed(range(len(factors) - 1)):
        left, right = factors[place : place + 2]
        reach = np.bincount(left.indices, minlength=left.shape[1]) @ np.diff(right.indptr)
        if min(reach, left.shape[0] * right.shape[1]) <= 2 * (left.nnz + right.nnz):
            return compacted([*factors[:place], left @ right, *factors[place + 2 :]])
    return tuple(factors)


def proportional_rows(factors: Factors) -> tuple[np.ndarray, np.ndarray]:
    """Group rows that are multiples of one another: each group's first row, and each row's group.

    Rows are told apart by their weighted means of two fixed random vectors.
    """
    probes = np.random.default_rng(0).random((factors[-1].shape[1], 2))
    sums = row_sums(factors)
    means = times(factors, probes) / np.where(sums > 0, sums, 1)[:, None]
    marks = means.round(12) @ np.array([1, 1j])
    _, firsts, groups = np.unique(marks, return_index=True, return_inverse=True)
    return firsts, groups
