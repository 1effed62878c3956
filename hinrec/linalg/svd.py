"""The leading singular vectors of a sparse matrix, by subspace iteration."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from hinrec import compute
from hinrec.linalg.kernels import Rows, dense_product


def leading(matrix: csr_array, rank: int, seed: int, passes: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest singular values, falling, and their right vectors."""
    basis = _subspace(matrix, rank + 8, np.random.default_rng(seed), passes)
    squares, axes = _principal_axes(_times(matrix, basis))
    return np.sqrt(squares[:rank]), basis @ axes[:, :rank].astype(np.float32)


def main_directions(matrix: csr_array, count: int, random: np.random.Generator) -> np.ndarray:
    """A place for a fit to start: near the leading left vectors, with hubs scaled down.

    Columns past the matrix's rank are zero.
    """
    rows, columns = (diags_array((abs(matrix).sum(axis=axis) + 1) ** -0.5) for axis in (1, 0))
    found = _subspace((rows @ matrix @ columns).T.tocsr(), count, random, passes=3)
    return np.pad(found[:, ::-1], [(0, 0), (count - found.shape[1], 0)])


def _subspace(matrix: csr_array, size: int, random: np.random.Generator, passes: int) -> np.ndarray:
    """Up to `size` orthonormal columns that nearly span the leading right singular vectors."""
    back = matrix.T.tocsr()
    basis = random.standard_normal((matrix.shape[1], size), np.float32)
    for _ in range(passes):
        basis = _times(back, _times(matrix, basis))
        squares, axes = _principal_axes(basis)
        basis = basis @ (axes / np.sqrt(squares)).astype(np.float32)
    return basis


def _principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums of squares, falling, and their axes. Those lost in rounding are left out."""
    squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-6 * squares.max(initial=0))[::-1]
    return squares[kept], axes[:, kept]


def _times(matrix: csr_array, dense: np.ndarray) -> np.ndarray:
    blocks = compute.row_blocks(matrix.shape[0], 4 * dense.shape[1], most=8192)
    return np.concatenate(list(compute.map_blocks(_times_block, (Rows.of(matrix), dense), blocks)))


def _times_block(shared: tuple[Rows, np.ndarray], block: slice) -> np.ndarray:
    matrix, dense = shared
    found = np.zeros((block.stop - block.start, dense.shape[1]), np.float32)
    dense_product(matrix._replace(starts=matrix.starts[block.start : block.stop + 1]), dense, found)
    return found
