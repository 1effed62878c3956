"""The weighted least squares of implicit factorisation."""

import numpy as np
from scipy.sparse import csr_array

from hinrec import compute
from hinrec.jit import njit
from hinrec.linalg.kernels import Rows
from hinrec.linalg.prefetch import prefetch_dense_row

_ENTRIES_AT_ONCE = 1 << 20


class LeastSquares:
    """For each row, the x that minimises Σ_j (1 + extra_j) (p_j - x·y_j)² + penalty |x|².

    The y_j are the rows of `other`, and p_j is 1 at the entries of `extra` and else 0 (Hu, Koren
    and Volinsky, 2008). On the principal axes of `other` the sum over all j is diagonal, so that
    each step of conjugate gradients visits the row's entries only.
    """

    def __init__(self, other: np.ndarray, penalty: float) -> None:
        parts = np.array_split(other, 1 + other.size // _ENTRIES_AT_ONCE)
        squares, self.axes = np.linalg.eigh(sum(compute.map_blocks(_gram, None, parts)))
        self.other = np.concatenate(list(compute.map_blocks(_rotated, self.axes, parts)))
        self.diagonal = (squares + penalty).astype(np.float32)

    def solve(self, extra: Rows, steps: int, start: np.ndarray | None = None) -> np.ndarray:
        """Take `steps` from `start`, or from 0."""
        zeros = np.zeros((len(extra.starts) - 1, len(self.axes)), np.float32)
        start = zeros if start is None else start @ self.axes
        return _conjugate_gradients(extra, self.other, start, self.diagonal, steps) @ self.axes.T

    def improve(self, extra: csr_array, start: np.ndarray, steps: int) -> np.ndarray:
        """`solve` for many rows, in parallel blocks."""
        blocks = compute.row_blocks(len(start), 4 * len(self.axes))
        found = compute.map_blocks(_solve_block, (self, extra, start, steps), blocks)
        return np.concatenate([start[:0], *found])


def _gram(_: None, rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows


def _rotated(axes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows @ axes


def _solve_block(
    shared: tuple[LeastSquares, csr_array, np.ndarray, int], block: slice
) -> np.ndarray:
    solver, extra, start, steps = shared
    return solver.solve(Rows.of(extra[block]), steps, start[block])


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _conjugate_gradients(
    extra: Rows, other: np.ndarray, found: np.ndarray, diagonal: np.ndarray, steps: int
) -> np.ndarray:
    """Improve `found` in place, for an `other` whose Gram matrix plus penalty is `diagonal`."""
    rank = len(diagonal)
    if other.shape != (extra.width, rank) or found.shape != (len(extra.starts) - 1, rank):
        raise ValueError("the factors do not fit the matrix")
    residual, scale = np.empty(rank, np.float32), np.empty(rank, np.float32)
    way, image = np.empty(rank, np.float32), np.empty(rank, np.float32)
    for row in range(len(found)):
        x, entries = found[row], range(extra.starts[row], extra.starts[row + 1])
        for f in range(rank):
            residual[f], scale[f], way[f] = -diagonal[f] * x[f], diagonal[f], 0
        for entry in entries:
            prefetch_dense_row(extra.columns, entry, other)
            y, weight = other[extra.columns[entry]], extra.values[entry]
            pull = np.float32(1) + weight - weight * _dot(x, y)
            for f in range(rank):
                residual[f] += pull * y[f]
                scale[f] += weight * y[f] * y[f]
        before = np.float32(1)
        for _ in range(steps):
            for f in range(rank):
                image[f] = residual[f] / scale[f]
            size = _dot(residual, image)
            if size < 1e-14:
                break
            for f in range(rank):
                way[f] = image[f] + size / before * way[f]
                image[f] = diagonal[f] * way[f]
            for entry in entries:
                y = other[extra.columns[entry]]
                pull = extra.values[entry] * _dot(way, y)
                for f in range(rank):
                    image[f] += pull * y[f]
            length, before = size / _dot(way, image), size
            for f in range(rank):
                x[f] += length * way[f]
                residual[f] -= length * image[f]
    return found


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for f in range(len(first)):
        total += first[f] * second[f]
    return total
