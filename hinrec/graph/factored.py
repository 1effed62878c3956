"""Operations on a product of sparse matrices that is kept as its factors."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

type Factors = Sequence[csr_array]


def times(factors: Factors, vectors: np.ndarray) -> np.ndarray:
    """The product times a vector, or times a few columns."""
    for factor in reversed(factors):
        vectors = factor @ vectors
    return vectors


def row_sums(factors: Factors) -> np.ndarray:
    return times(factors, np.ones(factors[-1].shape[1]))


def transposed(factors: Factors) -> tuple[csr_array, ...]:
    return tuple(factor.T.tocsr() for factor in reversed(factors))


def pattern(matrix: csr_array) -> csr_array:
    """The matrix with a one in place of each stored entry."""
    return csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)


def row_work(factors: Factors) -> np.ndarray:
    """For each row, a bound on the multiplications that it takes to compute it."""
    patterns = [pattern(factor) for factor in factors[:-1]]
    work = np.zeros(factors[0].shape[0])
    for hop, factor in enumerate(factors):
        lengths = np.diff(factor.indptr).astype(np.float64)
        work += np.minimum(times(patterns[:hop], lengths), factor.nnz)
    return work


def compacted(factors: Factors) -> tuple[csr_array, ...]:
    """The same product, with adjacent factors multiplied wherever that takes little more memory."""
    factors = list(factors)
    for place in reversed(range(len(factors) - 1)):
        left, right = factors[place : place + 2]
        reach = np.bincount(left.indices, minlength=left.shape[1]) @ np.diff(right.indptr)
        if min(reach, left.shape[0] * right.shape[1]) <= 2 * (left.nnz + right.nnz):
            return compacted([*factors[:place], left @ right, *factors[place + 2 :]])
    return tuple(factors)


def proportional_rows(
    factors: Factors, sums: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Group rows that are multiples of one another: each group's first row, and each row's group.

    Rows are told apart by their weighted means of two fixed random vectors.
    Pass the row `sums` if you have them.
    """
    probes = np.random.default_rng(0).random((factors[-1].shape[1], 2))
    sums = row_sums(factors) if sums is None else sums
    means = times(factors, probes) / np.where(sums > 0, sums, 1)[:, None]
    keys = means.round(12).view(np.complex128).ravel()  # both means as one sortable value
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, groups
