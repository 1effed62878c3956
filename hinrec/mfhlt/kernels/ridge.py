"""The closed-form update of q (section 5.1): one weighted ridge regression per user or item."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hinrec import compute
from hinrec.jit import njit
from hinrec.memo import cached_property
from hinrec.mfhlt.kernels.checks import check_csr, check_indices
from hinrec.mfhlt.kernels.simd import LANES, broadcast, load, store

_CACHED_RATINGS = 128
"""So many ratings' vectors stay in the first-level cache while their products are summed."""
_BLOCK_WORK = 100_000
_ROW_WORK = 20
"""The work of one thread's block, and of solving one row, both counted in ratings."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """The sparsity pattern of a CSR matrix, in int32. `indptr` need not begin at 0."""

    indptr: np.ndarray
    indices: np.ndarray

    @cached_property
    def blocks(self) -> list[slice]:
        """The rows, cut into blocks of about equal work."""
        rows = len(self.indptr) - 1
        work = self.indptr - self.indptr[0] + _ROW_WORK * np.arange(rows + 1, dtype=np.int64)
        count = 2 * int(work[-1] // (2 * _BLOCK_WORK) + 1) if work[-1] > _BLOCK_WORK / 4 else 1
        cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1)))
        return [slice(*ends) for ends in zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True)]


class Posterior(NamedTuple):
    """Each row's Gaussian. All but `means` are zero unless the predictors have variances."""

    means: np.ndarray
    variances: np.ndarray
    added_errors: np.ndarray
    """What the variances add to each row's expected weighted squared error."""
    covariance: np.ndarray
    """Summed over the rows that have ratings."""


@dataclass(frozen=True, eq=False)
class Regressions:
    """For each row i, the x that minimises this sum. All arrays are float32.

    Σ_j weight_ij E (value_ij − x·predictor_j)² + (x − mean_i)ᵀ Λ (x − mean_i)
    """

    pattern: Pattern
    values: np.ndarray
    weights: np.ndarray
    predictors: np.ndarray
    predictor_variances: np.ndarray | None = None

    def solve(self, means: np.ndarray, precision: np.ndarray) -> Posterior:
        """Given the prior's `means` and its `precision` Λ."""
        predictors, variances = self.predictors, self.predictor_variances
        if means.shape != (len(self.pattern.indptr) - 1, predictors.shape[1]):
            raise ValueError("the prior's means do not fit the rows and predictors")
        padded = _padded(predictors), _padded(predictors[:0] if variances is None else variances)
        shared = self.pattern, (self.values, self.weights, *padded), means @ precision, precision
        blocks = compute.map_blocks(_solve_block, shared, self.pattern.blocks)
        *by_row, covariances = zip(*blocks, strict=True)
        solutions, variances, extra = map(np.concatenate, by_row)
        determined = 1 - variances / np.diag(np.linalg.inv(precision))
        errors = (determined + extra * solutions**2).sum(axis=1)
        return Posterior(solutions, variances, errors, np.sum(covariances, axis=0))


def dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """left[row] · right[column] for each pair."""
    matrices = (np.ascontiguousarray(each, np.float32) for each in (left, right))
    return _dots(*matrices, *(np.ascontiguousarray(each, np.int32) for each in (rows, columns)))


def _padded(matrix: np.ndarray) -> np.ndarray:
    """With zeros added, so that a row is a whole number of vectors."""
    padded = np.zeros((len(matrix), -(-matrix.shape[1] // LANES) * LANES), np.float32)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _solve_block(
    shared: tuple[Pattern, tuple[np.ndarray, ...], np.ndarray, np.ndarray], rows: slice
) -> tuple[np.ndarray, ...]:
    pattern, (values, weights, predictors, spreads), prior_terms, precision = shared
    indptr = pattern.indptr[rows.start : rows.stop + 1]
    return _solve_rows(
        indptr, pattern.indices, values, weights, predictors, spreads, prior_terms[rows], precision
    )


@njit(nogil=True, cache=True, error_model="numpy")
def _solve_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    predictors: np.ndarray,
    spreads: np.ndarray,
    prior_terms: np.ndarray,
    precision: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows' means, variances and Σ weight · predictor variance, and the summed covariance.

    `LANES` systems are solved at once: entry (a, b) of one is `systems[a, b * LANES + lane]`.
    Only lower triangles are kept, with the right-hand sides as the last row.
    """
    (rows, size), width = prior_terms.shape, predictors.shape[1]
    check_csr(indptr, indices, min(len(values), len(weights)), len(predictors))
    if len(indptr) != rows + 1 or precision.shape != (size, size) or width < size or width % LANES:
        raise ValueError("the prior does not fit the rows and predictors")
    if len(spreads) and spreads.shape != predictors.shape:
        raise ValueError("the predictors' variances do not fit the predictors")
    means, variances = np.zeros((rows, size), np.float32), np.zeros((rows, size), np.float32)
    extra, covariance = np.zeros((rows, size), np.float32), np.zeros((size, size), np.float32)
    systems = np.zeros((size + 1, size * LANES), np.float32)
    sums = np.empty((width + 2, width), np.float32)
    for first in range(0, rows, LANES):
        for lane in range(LANES):
            row = min(first + lane, rows - 1)
            sums[:] = 0
            for start in range(
                indptr[row], indptr[row + 1] * (row == first + lane), _CACHED_RATINGS
            ):
                own = slice(start, min(start + _CACHED_RATINGS, indptr[row + 1]))
                _accumulate(
                    indices[own], values[own], weights[own], predictors, spreads, size, sums
                )
            for a in range(size):
                for b in range(a + 1):
                    systems[a, b * LANES + lane] = precision[a, b] + sums[a, b]
                systems[size, a * LANES + lane] = prior_terms[row, a] + sums[width, a]
                systems[a, a * LANES + lane] += sums[width + 1, a]
                extra[row, a] += sums[width + 1, a]
        _cholesky(systems)
        _back_substitute(systems, means[first : first + LANES])
        if len(spreads):
            _invert(systems, indptr[first:], variances[first : first + LANES], covariance)
    return means, variances, extra, covariance


@njit(nogil=True, cache=True)
def _accumulate(
    indices: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    predictors: np.ndarray,
    spreads: np.ndarray,
    size: int,
    sums: np.ndarray,
) -> None:
    """Add the lower triangle of Σ w x xᵀ to `sums`, then as two rows Σ w value x and Σ w var(x)."""
    width = predictors.shape[1]
    for b in range(0, size, LANES):
        right, spread = load(sums, width, b), load(sums, width + 1, b)
        for entry in range(len(indices)):
            j, weight = np.uint32(indices[entry]), weights[entry]
            right = right + broadcast(weight * values[entry]) * load(predictors, j, b)
            if len(spreads):
                spread = spread + broadcast(weight) * load(spreads, j, b)
        store(sums, width, b, right)
        store(sums, width + 1, b, spread)
        for a in range(np.uint32(b), np.uint32(size), 4):  # four rows share each load
            first, second = load(sums, a, b), load(sums, a + 1, b)
            third, fourth = load(sums, a + 2, b), load(sums, a + 3, b)
            for entry in range(len(indices)):
                j = np.uint32(indices[entry])
                weighted = broadcast(weights[entry]) * load(predictors, j, b)
                first = first + broadcast(predictors[j, a]) * weighted
                second = second + broadcast(predictors[j, a + 1]) * weighted
                third = third + broadcast(predictors[j, a + 2]) * weighted
                fourth = fourth + broadcast(predictors[j, a + 3]) * weighted
            store(sums, a, b, first)
            store(sums, a + 1, b, second)
            store(sums, a + 2, b, third)
            store(sums, a + 3, b, fourth)


@njit(nogil=True, cache=True, error_model="numpy")
def _cholesky(systems: np.ndarray) -> None:
    """Factorise in place, which also solves L y = the last row. The diagonal is left inverted."""
    size, pivots = len(systems) - 1, np.empty((1, LANES), np.float32)
    for b in range(size):
        for a in range(b, size + 1):
            total = load(systems, a, b * LANES)
            for k in range(0, b * LANES, LANES):
                total = total - load(systems, a, k) * load(systems, b, k)
            if a > b:
                store(systems, a, b * LANES, total * load(systems, b, b * LANES))
                continue
            store(pivots, 0, 0, total)
            for lane in range(LANES):
                least = np.float32(1e-6) * systems[b, b * LANES + lane]  # rounding can go below 0
                systems[b, b * LANES + lane] = np.float32(1) / np.sqrt(max(pivots[0, lane], least))


@njit(nogil=True, cache=True)
def _back_substitute(systems: np.ndarray, solutions: np.ndarray) -> None:
    """Solve Lᵀ x = y."""
    size = len(systems) - 1
    for a in range(size - 1, -1, -1):
        total = load(systems, size, a * LANES)
        for k in range(a + 1, size):
            total = total - load(systems, k, a * LANES) * load(systems, size, k * LANES)
        store(systems, size, a * LANES, total * load(systems, a, a * LANES))
        for lane in range(len(solutions)):
            solutions[lane, a] = systems[size, a * LANES + lane]


@njit(nogil=True, cache=True)
def _invert(
    systems: np.ndarray, indptr: np.ndarray, variances: np.ndarray, covariance: np.ndarray
) -> None:
    """(L Lᵀ)⁻¹: its diagonal for each row, and its sum over the rows that have ratings."""
    size = len(systems) - 1
    inverse, entry = np.empty((size, size * LANES), np.float32), np.empty((1, LANES), np.float32)
    for b in range(size):
        for a in range(b, size):
            total = broadcast(np.float32(a == b))
            for k in range(b * LANES, a * LANES, LANES):
                total = total - load(systems, a, k) * load(inverse, b, k)
            store(inverse, b, a * LANES, total * load(systems, a, a * LANES))
        for a in range(b + 1):
            total, summed = broadcast(0), covariance[a, b]
            for k in range(b * LANES, size * LANES, LANES):
                total = total + load(inverse, a, k) * load(inverse, b, k)
            store(entry, 0, 0, total)
            for lane in range(len(variances)):
                summed += entry[0, lane] * np.float32(indptr[lane + 1] > indptr[lane])
            covariance[a, b] = covariance[b, a] = summed
        for lane in range(len(variances)):
            variances[lane, b] = entry[0, lane]


@njit(nogil=True, cache=True, fastmath=True)
def _dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if len(rows) != len(columns) or left.shape[1] != right.shape[1]:
        raise ValueError("the two sides of the pairs do not fit together")
    check_indices(rows, len(left))
    check_indices(columns, len(right))
    products = np.empty(len(rows), dtype=np.float32)
    for pair in range(len(rows)):
        total, row, column = np.float32(0), np.uint32(rows[pair]), np.uint32(columns[pair])
        for k in range(left.shape[1]):
            total += left[row, k] * right[column, k]
        products[pair] = total
    return products
