"""Eight floats that a kernel treats as one value, and keeps in the processor's vector registers.

Numba vectorises only an innermost loop, and so must keep the totals of any outer loop in memory.
With lanes a kernel keeps them in registers, which makes distances two to three times as fast. LLVM
fits the lanes to each processor: one register with AVX-512, two with AVX2, and four on ARM.

Each operation is one of Numba's intrinsics, which only a kernel can call. It acts on each lane as
its namesake does on a float.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

N_LANES = 8

#: Stands for a value of lanes in a kernel's annotations.
Lanes = Any
#: Numba's signature of an operation, and the function that emits its instructions.
_Definition = tuple[Any, Callable[..., Any]] | None

_VECTOR = ir.VectorType(ir.DoubleType(), N_LANES)
#: Arrays are only sure to be aligned to the bytes of one float.
_ALIGNMENT = 8


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType("Lanes")
#: Numba itself passes the first argument of an intrinsic, which its annotations do not say.
_operation: Callable[[Callable[..., _Definition]], Callable[..., Lanes]] = intrinsic


def _call(builder: ir.IRBuilder, name: str, *values: ir.Value) -> ir.Value:
    """Emit a call to one of LLVM's own functions of floats."""
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    full_name = f"llvm.{name}.v{N_LANES}f64"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, values)


def _lanewise(n_arguments: int, emit: Callable[..., ir.Value]) -> _Definition:
    """Define an operation from lanes to lanes, which emit(builder, *arguments) computes."""
    signature = _LANES(*[_LANES] * n_arguments)
    return signature, lambda _context, builder, _signature, values: emit(builder, *values)


@_operation
def add(_: Any, x: Lanes, y: Lanes) -> _Definition:
    return _lanewise(2, ir.IRBuilder.fadd)


@_operation
def subtract(_: Any, x: Lanes, y: Lanes) -> _Definition:
    return _lanewise(2, ir.IRBuilder.fsub)


@_operation
def divide(_: Any, x: Lanes, y: Lanes) -> _Definition:
    return _lanewise(2, ir.IRBuilder.fdiv)


@_operation
def multiply_add(_: Any, x: Lanes, y: Lanes, z: Lanes) -> _Definition:
    """Return x * y + z."""
    return _lanewise(3, lambda builder, *values: _call(builder, "fmuladd", *values))


@_operation
def absolute(_: Any, x: Lanes) -> _Definition:
    return _lanewise(1, lambda builder, x: _call(builder, "fabs", x))


@_operation
def sqrt(_: Any, x: Lanes) -> _Definition:
    return _lanewise(1, lambda builder, x: _call(builder, "sqrt", x))


@_operation
def maximum(_: Any, x: Lanes, y: Lanes) -> _Definition:
    def emit(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", x, y), x, y)

    return _lanewise(2, emit)


@_operation
def nan_to_zero(_: Any, x: Lanes) -> _Definition:
    def emit(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        return builder.select(builder.fcmp_ordered("==", x, x), x, _VECTOR(None))

    return _lanewise(1, emit)


@_operation
def unequal(_: Any, x: Lanes, y: Lanes) -> _Definition:
    """Return 1 where the two differ, and 0 elsewhere."""

    def emit(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
        ones = _VECTOR([1.0] * N_LANES)
        return builder.select(builder.fcmp_unordered("!=", x, y), ones, _VECTOR(None))

    return _lanewise(2, emit)


@_operation
def spread(_: Any, value: Any) -> _Definition:
    """Return lanes that all hold this float."""

    def emit(_context: Any, builder: ir.IRBuilder, _signature: Any, values: Any) -> ir.Value:
        index = ir.IntType(32)
        in_first = builder.insert_element(_VECTOR(None), values[0], index(0))
        all_from_first = ir.VectorType(index, N_LANES)(None)
        return builder.shuffle_vector(in_first, in_first, all_from_first)

    return _LANES(types.float64), emit


@_operation
def pick(_: Any, x: Lanes, lane: Any) -> _Definition:
    """Return the float in one lane."""

    def emit(_context: Any, builder: ir.IRBuilder, _signature: Any, values: Any) -> ir.Value:
        return builder.extract_element(*values)

    return types.float64(_LANES, types.intp), emit


def _holds_runs(matrix: Any) -> bool:
    """Tell whether this is Numba's type of a matrix of floats whose rows are contiguous."""
    return (matrix.dtype, matrix.ndim, matrix.layout) == (types.float64, 2, "C")


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    """Emit the address of the lanes that begin at matrix[row, column], the first three values."""
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, matrix_type, matrix, values[1:3])
    return builder.bitcast(first, _VECTOR.as_pointer())


@_operation
def load(_: Any, matrix: Any, row: Any, column: Any) -> _Definition:
    """Return matrix[row, column : column + N_LANES], which must all be inside the matrix."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, values), align=_ALIGNMENT)

    if not _holds_runs(matrix):
        return None
    return _LANES(matrix, types.intp, types.intp), emit


@_operation
def store(_: Any, matrix: Any, row: Any, column: Any, x: Lanes) -> _Definition:
    """Set matrix[row, column : column + N_LANES], which must all be inside the matrix."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=_ALIGNMENT)

    if not _holds_runs(matrix):
        return None
    return types.void(matrix, types.intp, types.intp, _LANES), emit
