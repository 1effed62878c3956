"""The closed-form update of q (section 5.1): one small linear system per user or item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from hinrec import compute

_LANES = 32
_CHUNK = 256
_BLOCK_WORK = 100_000
_ROW_WORK = 20
"""What a row costs besides its ratings, counted in ratings."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """Which columns each row has rated, as in a CSR matrix."""

    starts: np.ndarray
    """int64, one more than there are rows. It need not begin at 0."""
    columns: np.ndarray
    """int32."""

    @cached_property
    def blocks(self) -> list[slice]:
        """Rows cut into blocks of about equal work."""
        rows = len(self.starts) - 1
        work = self.starts - self.starts[0] + _ROW_WORK * np.arange(rows + 1)
        count = 2 * int(work[-1] // (2 * _BLOCK_WORK) + 1) if work[-1] > _BLOCK_WORK / 4 else 1
        cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1)))
        return [slice(*ends) for ends in zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True)]


@dataclass(frozen=True, eq=False)
class Regressions:
    """For each row i, the x that minimises this. All arrays are float32.

    weight_i Σ_j other_weight_j (value_ij − offset_j − x·other_j)² + (x − mean_i)ᵀ Λ (x − mean_i)
    """

    pattern: Pattern
    values: np.ndarray
    weights: np.ndarray
    others: np.ndarray
    offsets: np.ndarray
    other_weights: np.ndarray
    means: np.ndarray
    precision: np.ndarray

    def solve(self) -> np.ndarray:
        return self.draw(None)[0]

    def draw(self, seed: int | None) -> np.ndarray:
        """The solutions and, given a seed, a draw from the Gaussian around each: 2 × rows × x."""
        blocks = [(rows, seed) for rows in self.pattern.blocks]
        return np.concatenate(list(compute.map_blocks(_solve_block, self, blocks)), axis=1)


def _solve_block(task: Regressions, block: tuple[slice, int | None]) -> np.ndarray:
    rows, seed = block
    pulls = task.means[rows] @ task.precision
    noise = np.zeros((1 if seed is None else 2, *pulls.shape), dtype=np.float32)
    if seed is not None:
        np.random.default_rng([seed, rows.start]).standard_normal(dtype=np.float32, out=noise[1])
    _solve_rows(
        task.pattern.starts[rows.start : rows.stop + 1],
        task.pattern.columns,
        task.values,
        task.weights[rows],
        np.ascontiguousarray(task.others),
        np.ascontiguousarray(task.offsets),
        task.other_weights,
        pulls,
        task.precision,
        noise,
    )
    return noise


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _solve_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    others: np.ndarray,
    offsets: np.ndarray,
    other_weights: np.ndarray,
    pulls: np.ndarray,
    precision: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Replace each row of `noise` with that row's solution plus the noise, suitably scaled.

    Systems lie side by side in the last axis, so that one vector instruction serves several.
    The right-hand side is the last row of each.
    """
    rows, size = pulls.shape
    systems = np.ones((size + 1, size, _LANES), dtype=np.float32)
    gathered = np.empty((_CHUNK, size + 1), dtype=np.float32)
    gram = np.empty((size + 1, size + 1), dtype=np.float32)
    for first in range(0, rows, _LANES):
        for a in range(size):
            for b in range(a + 1):
                for lane in range(_LANES):
                    systems[a, b, lane] = precision[a, b]
        for lane in range(min(_LANES, rows - first)):
            row = first + lane
            for b in range(size):
                systems[size, b, lane] = pulls[row, b]
            for start in range(starts[row], starts[row + 1], _CHUNK):
                count = min(_CHUNK, starts[row + 1] - start)
                for place in range(count):
                    column = columns[start + place]
                    root = np.sqrt(weights[row] * other_weights[column])
                    for b in range(size):
                        gathered[place, b] = root * others[column, b]
                    gathered[place, size] = root * (values[start + place] - offsets[column])
                np.dot(gathered[:count].T, gathered[:count], gram)
                for a in range(size + 1):
                    for b in range(min(a + 1, size)):
                        systems[a, b, lane] += gram[a, b]
        _factorise(systems)
        for version in range(len(noise)):
            _substitute(systems, noise[version, first : first + _LANES])


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _factorise(systems: np.ndarray) -> None:
    """Cholesky in place, which also solves L y = rhs. The diagonal is left inverted."""
    size = systems.shape[1]
    total = np.empty(_LANES, dtype=np.float32)
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            for lane in range(_LANES):
                total[lane] = systems[a, b, lane]
            for k in range(b):
                for lane in range(_LANES):
                    total[lane] -= systems[a, k, lane] * systems[b, k, lane]
            if a == b:
                for lane in range(_LANES):
                    least = np.float32(1e-6) * systems[a, a, lane]  # rounding can go below 0
                    total[lane] = np.float32(1) / np.sqrt(max(total[lane], least))
            else:
                for lane in range(_LANES):
                    total[lane] *= systems[b, b, lane]
            for lane in range(_LANES):
                systems[a, b, lane] = total[lane]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _substitute(systems: np.ndarray, noise: np.ndarray) -> None:
    """Solve Lᵀ x = y + noise into `noise`."""
    size = systems.shape[1]
    solved = np.zeros((size, _LANES), dtype=np.float32)
    total = np.empty(_LANES, dtype=np.float32)
    for lane in range(len(noise)):
        for a in range(size):
            solved[a, lane] = noise[lane, a]
    for a in range(size - 1, -1, -1):
        for lane in range(_LANES):
            total[lane] = solved[a, lane] + systems[size, a, lane]
        for k in range(a + 1, size):
            for lane in range(_LANES):
                total[lane] -= systems[k, a, lane] * solved[k, lane]
        for lane in range(_LANES):
            solved[a, lane] = total[lane] * systems[a, a, lane]
    for lane in range(len(noise)):
        for a in range(size):
            noise[lane, a] = solved[a, lane]


def dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """left[row] · right[column] for each pair."""
    return _dots(
        np.ascontiguousarray(left, dtype=np.float32),
        np.ascontiguousarray(right, dtype=np.float32),
        np.ascontiguousarray(rows, dtype=np.int32),
        np.ascontiguousarray(columns, dtype=np.int32),
    )


@njit(nogil=True, cache=True, fastmath=True)
def _dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    products = np.empty(len(rows), dtype=np.float32)
    for pair in range(len(rows)):
        total = np.float32(0)
        for k in range(left.shape[1]):
            total += left[rows[pair], k] * right[columns[pair], k]
        products[pair] = total
    return products
