"""Sparse matrices times dense tiles of 32 columns, each row of a tile held in vector registers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from scipy.sparse import csr_array

from hinrec.jit import njit
from hinrec.linalg.kernels import Rows, largest

LANES = 32
_GROUP = 16


def through(route: Sequence[Rows], starts: Rows, first: int) -> np.ndarray:
    """`route[-1] @ … @ route[0] @ starts[first : first + LANES].T`"""
    tile = np.zeros((starts.width, LANES), np.float32)
    bounds = starts.starts[first : first + LANES + 1]
    entries, lanes = slice(bounds[0], bounds[-1]), np.arange(len(bounds) - 1)
    tile[starts.columns[entries], np.repeat(lanes, np.diff(bounds))] = starts.values[entries]
    for factor in route:
        tile = _product(factor, tile)
    return tile


def largest_by_lane(tile: np.ndarray, most: int) -> csr_array:
    """Lanes × the tile's rows, with the `most` largest entries of each lane.

    They can only lie in the `most` groups of rows with the largest maxima, so no others are read.
    """
    groups = largest(_group_maxima(tile).T.copy(), most)
    values, rows = _members(tile, groups, min(most, groups.width))
    found = largest(values, most)
    lanes = np.repeat(np.arange(LANES), np.diff(found.starts))
    return Rows(found.starts, rows[lanes, found.columns], found.values, len(tile)).matrix()


@intrinsic
def _add_scaled(
    context: Any, out: Any, row: Any, tile: Any, other: Any, value: Any
) -> tuple[Any, Callable]:
    """`out[row] += value * tile[other]` as one vector operation. Numba's own loop is far slower."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def address(place: int) -> ir.Value:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            return builder.gep(
                builder.bitcast(array.data, vector.as_pointer()), [arguments[place + 1]]
            )

        first = builder.insert_element(vector(None), arguments[4], ir.IntType(32)(0))
        scale = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        scaled = builder.fmul(scale, builder.load(address(2), align=4))
        builder.store(builder.fadd(builder.load(address(0), align=4), scaled), address(0), align=4)

    return types.void(out, types.intp, tile, types.intp, types.float32), generate


@njit(nogil=True, cache=True)
def _product(left: Rows, tile: np.ndarray) -> np.ndarray:
    starts, columns, values, width = left
    if tile.shape != (width, LANES):
        raise ValueError("the tile does not fit the matrix")
    out = np.zeros((len(starts) - 1, LANES), np.float32)
    for row in range(len(out)):
        for entry in range(starts[row], starts[row + 1]):
            _add_scaled(out, row, tile, columns[entry], values[entry])  # type: ignore[call-arg]
    return out


@njit(nogil=True, cache=True)
def _group_maxima(tile: np.ndarray) -> np.ndarray:
    maxima = np.zeros((len(tile) // _GROUP + 1, LANES), np.float32)
    bits, most = tile.view(np.int32), maxima.view(np.int32)  # integers vectorise, and sort alike
    for row in range(len(tile)):
        for lane in range(tile.shape[1]):
            most[row // _GROUP, lane] = max(most[row // _GROUP, lane], bits[row, lane])
    return maxima


@njit(nogil=True, cache=True)
def _members(tile: np.ndarray, groups: Rows, most: int) -> tuple[np.ndarray, np.ndarray]:
    """For each lane, the values in its own groups, and the rows that they came from."""
    values = np.zeros((LANES, most * _GROUP), np.float32)
    rows = np.zeros((LANES, most * _GROUP), np.uint32)
    for lane in range(LANES):
        place = 0
        for group in groups.columns[groups.starts[lane] : groups.starts[lane + 1]]:
            for row in range(group * _GROUP, min((group + 1) * _GROUP, len(tile))):
                values[lane, place], rows[lane, place] = tile[row, lane], row
                place += 1
    return values, rows
