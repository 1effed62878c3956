"""Small operations on sparse matrices that several components need."""

import numpy as np
from scipy.sparse import csr_array, vstack

from hinrec.linalg.kernels import Rows, prune_rows


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, with 0 for 0."""
    return (values > 0) / np.where(values > 1e-30, values, 1)


def unit_length(rows: np.ndarray) -> np.ndarray:
    """Each dense row divided by its length. A row of zeros stays."""
    return rows * inverse(np.linalg.norm(rows, axis=1, keepdims=True))


def scaled(
    matrix: csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> csr_array:
    """The matrix in float32, with each row and each column times its own number."""
    data = matrix.data
    if rows is not None:
        data = data * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns[matrix.indices]
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def stochastic(matrix: csr_array) -> csr_array:
    """Each row divided by its sum."""
    return scaled(matrix, inverse(matrix.sum(axis=1)))


def pruned(matrix: csr_array, most: int) -> csr_array:
    """The `most` largest entries of each row."""
    if np.diff(matrix.indptr).max(initial=0) <= most:
        return matrix
    return prune_rows(Rows.of(matrix), most).matrix()


def pruned_with_ties(matrix: csr_array, most: int) -> csr_array:
    """Like `pruned`, but equal entries stay or go together, so that no column is favoured."""
    lengths = np.diff(matrix.indptr)
    if not len(long := np.flatnonzero(lengths > most)):
        return matrix
    largest, least = pruned(matrix[long], most), np.full(len(lengths), -np.inf, np.float32)
    full = np.diff(largest.indptr) == most
    least[long[full]] = largest[full].data.reshape(-1, most).min(axis=1)
    kept = matrix.data.astype(np.float32, copy=False) >= np.repeat(least, lengths)
    if kept.all():
        return matrix
    starts = np.append(0, np.cumsum(kept))[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


def padded(matrix: csr_array, shape: tuple[int, int]) -> csr_array:
    """The matrix with empty rows and columns added."""
    starts = np.pad(matrix.indptr, (0, shape[0] - matrix.shape[0]), mode="edge")
    return csr_array((matrix.data, matrix.indices, starts), shape)


def with_rows(matrix: csr_array, rows: np.ndarray, new: csr_array) -> csr_array:
    """The matrix with these rows replaced."""
    order = np.arange(matrix.shape[0])
    order[rows] = matrix.shape[0] + np.arange(len(rows))
    return vstack([matrix, new], format="csr")[order]


def half_precision(values: np.ndarray) -> np.ndarray:
    """float32 values rounded to float16, so that a model file can hold them in half the room."""
    return values.astype(np.float16).astype(np.float32)
