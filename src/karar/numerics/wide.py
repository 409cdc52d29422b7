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
_REGISTER = ir.VectorType(ir.FloatType(), 8)
_REGISTERS = WIDE // _REGISTER.count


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


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, lanes)(None))


def _repeated(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return _spread(builder, arguments[0], WIDE)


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
larger = _binary(None, lambda ir_, a, b: ir_.select(_compared(ir_, ">", a, b), a, b))
# A byte of 1 where the lanes are equal, which NaN never is.
equal = _binary(
    _BYTES, lambda ir_, a, b: ir_.zext(_compared(ir_, "==", a, b), _VECTORS[types.uint8])
)
# A bit for each lane where a ≤ b.
at_most = _binary(types.int64, lambda ir_, a, b: ir_.bitcast(_compared(ir_, "<=", a, b), _INT64))


def _column_sums(term: Callable[[Any, Any], Any]) -> Any:
    """Σ term(matrix[first + j] − values[j]) over the j from start to stop.

    The loop is written out one register at a time. Given whole lanes, LLVM loads all eight
    registers before it uses any, and so spills the sums.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        panel = builder.bitcast(
            _address(context, builder, signature, arguments), _REGISTER.as_pointer()
        )
        values = context.make_array(signature.args[2])(context, builder, arguments[2]).data
        sums = [cgutils.alloca_once_value(builder, _REGISTER(None)) for _ in range(_REGISTERS)]
        with cgutils.for_range(builder, arguments[4], start=arguments[3]) as loop:
            value = _spread(
                builder, builder.load(builder.gep(values, [loop.index])), _REGISTER.count
            )
            column = builder.gep(panel, [builder.mul(loop.index, _INT64(_REGISTERS))])
            for r, total in enumerate(sums):
                cells = builder.load(builder.gep(column, [_INT64(r)]), align=1)
                added = term(builder, builder.fsub(value, cells))
                builder.store(builder.fadd(builder.load(total), added, flags=["contract"]), total)
        parts = [builder.load(total) for total in sums]
        while len(parts) > 1:
            count = 2 * parts[0].type.count
            both = ir.Constant(ir.VectorType(_INT32, count), list(range(count)))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [builder.shuffle_vector(low, high, both) for low, high in pairs]
        return parts[0]

    @intrinsic
    def operation(_: Any, matrix: Any, first: Any, values: Any, start: Any, stop: Any) -> Any:
        fits = all((a.dtype, a.layout) == (types.float32, "C") for a in (matrix, values))
        return (
            (_SINGLES(matrix, types.intp, values, types.intp, types.intp), emit) if fits else None
        )

    return operation


def _square(builder: Any, difference: Any) -> Any:
    return builder.fmul(difference, difference, flags=["contract"])


def _size(builder: Any, difference: Any) -> Any:
    kind = ir.FunctionType(_REGISTER, [_REGISTER])
    absolute = cgutils.get_or_insert_function(builder.module, kind, "llvm.fabs.v8f32")
    return builder.call(absolute, [difference])


def _unless_nan(builder: Any, term: Any) -> Any:
    return builder.select(builder.fcmp_ordered("ord", term, term), term, _REGISTER(None))


def _one_unless_zero(builder: Any, difference: Any) -> Any:
    zeros, ones = _REGISTER(None), _REGISTER([1.0] * _REGISTER.count)
    return builder.select(builder.fcmp_ordered("!=", difference, zeros), ones, zeros)


sum_squares = _column_sums(_square)
sum_sizes = _column_sums(_size)
# These skip NaN.
sum_known_squares = _column_sums(lambda ir_, d: _unless_nan(ir_, _square(ir_, d)))
sum_known_sizes = _column_sums(lambda ir_, d: _unless_nan(ir_, _size(ir_, d)))
count_unequal = _column_sums(_one_unless_zero)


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
