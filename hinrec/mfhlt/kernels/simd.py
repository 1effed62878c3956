"""A vector of `LANES` float32 values for compiled code, with +, − and ×.

Numba vectorises only innermost loops, whose running sums then pass through memory. A value of this
type stays in registers, at whatever width the processor has. `load` and `store` check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic
"""Callers leave out the first argument of the functions below, which is Numba's."""
_LLVM = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    """The type as Numba knows it."""


_VECTOR = _Vector("float32 vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM))


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]` of a C-contiguous float32 matrix."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, arguments), align=4, typ=_LLVM)

    return _VECTOR(matrix, types.intp, types.intp), build


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Set `matrix[row, column : column + LANES]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, matrix, arguments), align=4)

    return types.void(matrix, types.intp, types.intp, _VECTOR), build


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    """The value in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_LLVM(None), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _VECTOR(types.float32), build


def _address(context: Any, builder: Any, kind: Any, arguments: Any) -> Any:
    if (kind.dtype, kind.ndim, kind.layout) != (types.float32, 2, "C"):
        raise TypeError(f"vectors lie in C-contiguous float32 matrices, not in {kind}")
    matrix = context.make_array(kind)(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, kind, matrix, arguments[1:3])
    return builder.bitcast(first, _LLVM.as_pointer())


def _define(function: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _VECTOR(_VECTOR, _VECTOR), build

    @overload(function)
    def choose(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply(left, right)) if left == right == _VECTOR else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
