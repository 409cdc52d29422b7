"""64 float32 lanes, or 64 byte lanes, as one value inside kernels.

Eight registers of sums are enough to hide the latency of an addition. A comparison gives one bit
for each lane. No access is bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from karar.numerics.jit import intrinsic

WIDE = 64

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_VECTORS = {
    types.float32: ir.VectorType(ir.FloatType(), WIDE),
    types.uint8: ir.VectorType(ir.IntType(8), WIDE),
}


class WideType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Wide({element})")


@register_model(WideType)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTORS[numba_type.element])


_SINGLES, _BYTES = WideType(types.float32), WideType(types.uint8)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where row `arguments[1]` of a C-ordered array with 64 columns lies."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    rows = builder.bitcast(array.data, _VECTORS[signature.args[0].dtype].as_pointer())
    return builder.gep(rows, [arguments[1]])


def _repeated(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    empty = ir.VectorType(arguments[0].type, WIDE)(None)
    first = builder.insert_element(empty, arguments[0], _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDE)(None))


@intrinsic
def load(_: Any, matrix: Any, row: Any) -> Any:
    """matrix[row]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return (WideType(matrix.dtype)(matrix, types.intp), emit) if matrix.layout == "C" else None


@intrinsic
def store(_: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    """matrix[row] = lanes"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    fits = (matrix.dtype, matrix.layout) == (lanes.element, "C")
    return (types.void(matrix, types.intp, lanes), emit) if fits else None


@intrinsic
def singles(_: Any, value: Any) -> Any:
    """The same float32 in every lane."""
    return _SINGLES(types.float32), _repeated


@intrinsic
def octets(_: Any, value: Any) -> Any:
    """The same byte in every lane."""
    return _BYTES(types.uint8), _repeated


@intrinsic
def as_singles(_: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.uitofp(arguments[0], _VECTORS[types.float32])

    return _SINGLES(_BYTES), emit


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        absolute = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), f"llvm.fabs.v{WIDE}f32"
        )
        return builder.call(absolute, arguments)

    return _SINGLES(_SINGLES), emit


def _compared(builder: Any, relation: str, a: Any, b: Any) -> Any:
    is_bytes = a.type == _VECTORS[types.uint8]
    return (builder.icmp_unsigned if is_bytes else builder.fcmp_ordered)(relation, a, b)


def _binary(result: Any, emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        signature = (result or a)(a, a)
        return signature, lambda _c, builder, _s, arguments: emit(builder, *arguments)

    return operation


# The second argument wins where either is NaN.
smaller = _binary(None, lambda ir_, a, b: ir_.select(_compared(ir_, "<", a, b), a, b))
larger = _binary(None, lambda ir_, a, b: ir_.select(_compared(ir_, ">", a, b), a, b))
# A byte of 1 where the lanes are equal, which NaN never is.
equal = _binary(
    _BYTES, lambda ir_, a, b: ir_.zext(_compared(ir_, "==", a, b), _VECTORS[types.uint8])
)
# A bit for each lane where a ≤ b.
at_most = _binary(types.int64, lambda ir_, a, b: ir_.bitcast(_compared(ir_, "<=", a, b), _INT64))


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the first bit that is set."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


def _define(python_operator: Any, on_singles: str, on_bytes: str) -> None:
    @type_callable(python_operator)
    def _result_type(_context: Any) -> Any:
        return lambda a, b: a if isinstance(a, WideType) and a == b else None

    @lower_builtin(python_operator, WideType, WideType)
    def _emit(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if signature.return_type == _BYTES:
            return getattr(builder, on_bytes)(*arguments)
        return getattr(builder, on_singles)(*arguments, flags=["contract"])


_define(operator.add, "fadd", "add")
_define(operator.iadd, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "udiv")
