"""A good place for a fit to start: the main directions of a sparse matrix."""

import numpy as np
from scipy.sparse import csr_array

_POWER_STEPS = 3


def main_directions(matrix: csr_array, count: int, random: np.random.Generator) -> np.ndarray:
    """Orthonormal columns near the leading left singular vectors, with hubs scaled down.

    Columns past the matrix's rank are zero.
    """
    rows, columns = ((abs(matrix).sum(axis=axis)[:, None] + 1) ** -0.5 for axis in (1, 0))
    found = random.standard_normal((matrix.shape[0], count), dtype=np.float32)
    for _ in range(_POWER_STEPS):
        found = rows * (matrix @ (columns**2 * (matrix.T @ (rows * found))))
        sizes, axes = np.linalg.eigh((found.T @ found).astype(float))
        scales = np.where(sizes > 1e-6 * sizes[-1] + 1e-30, sizes, np.inf) ** -0.5
        found = found @ (axes * scales).astype(np.float32)
    return found
