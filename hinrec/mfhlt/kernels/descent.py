"""Coordinate descent on weighted ridge regressions that share their sparse predictors."""

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.jit import njit
from hinrec.mfhlt.kernels.checks import check_csr

type Term = tuple[csr_array, np.ndarray, np.ndarray]
"""Predictors × nodes, their loadings, and the penalty of each regression."""

_PARALLEL_WORK = 2_000_000
"""Less work is quicker on one thread."""


def sweep(
    terms: list[Term], targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """One pass over the terms. `targets` holds the current errors, with a column per regression.

    Returns the new errors, and each term's loadings and effective numbers of parameters.
    """
    width, size = targets.shape[1], sum(design.nnz for design, _, _ in terms)
    parallel = width >= 16 and size * width > _PARALLEL_WORK
    blocks = [slice(0, width // 2), slice(width // 2, width)] if parallel else [slice(0, width)]
    errors, swept = zip(
        *compute.map_blocks(_sweep_block, (terms, targets, weights), blocks), strict=True
    )
    joined = [np.hstack(each) for each in zip(*swept, strict=True)]
    return np.hstack(errors), [(each[:-1], each[-1]) for each in joined]


def _sweep_block(
    shared: tuple[list[Term], np.ndarray, np.ndarray], columns: slice
) -> tuple[np.ndarray, list[np.ndarray]]:
    errors, weights = (np.array(each[:, columns], np.float32) for each in shared[1:])
    swept = []
    for design, loadings, penalties in shared[0]:
        swept.append(np.pad(loadings[:, columns], [(0, 1), (0, 0)]))
        indptr, nodes = (np.asarray(each, np.int32) for each in (design.indptr, design.indices))
        own = penalties[columns].astype(np.float32)
        _sweep(indptr, nodes, design.data, errors, weights, own, swept[-1])
    return errors, swept


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _sweep(
    indptr: np.ndarray,
    nodes: np.ndarray,
    amounts: np.ndarray,
    errors: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    loadings: np.ndarray,
) -> None:
    """The last row of `loadings` gains the effective numbers of parameters."""
    width = len(penalties)
    check_csr(indptr, nodes, len(amounts), len(errors))
    if not errors.shape == weights.shape == (len(errors), width) or loadings.shape != (
        len(indptr),
        width,
    ):
        raise ValueError("the loadings do not fit the predictors and the errors")
    step, evidence = np.empty(width, np.float32), np.empty(width, np.float32)
    for predictor in range(len(indptr) - 1):
        for k in range(width):
            step[k], evidence[k] = -penalties[k] * loadings[predictor, k], 0
        for entry in range(indptr[predictor], indptr[predictor + 1]):
            node, amount = np.uint32(nodes[entry]), amounts[entry]
            for k in range(width):
                step[k] += amount * weights[node, k] * errors[node, k]
                evidence[k] += amount * weights[node, k] * amount
        for k in range(width):
            step[k] /= evidence[k] + penalties[k]
            loadings[predictor, k] += step[k]
            loadings[-1, k] += evidence[k] / (evidence[k] + penalties[k])
        for entry in range(indptr[predictor], indptr[predictor + 1]):
            node, amount = np.uint32(nodes[entry]), amounts[entry]
            for k in range(width):
                errors[node, k] -= amount * step[k]
