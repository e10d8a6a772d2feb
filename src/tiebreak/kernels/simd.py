"""A vector type for Numba: 128 bytes that stay in registers and take Python's operators.

LLVM splits a vector into whatever the processor has (two AVX-512 registers, four AVX2, eight NEON),
and every operation is exact or correctly rounded, so results are the same on all of them. A number
beside a vector is repeated across its lanes. A comparison gives a vector of booleans.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

BITS = 1024
LANES = BITS // 64
ONES = ~np.uint64(0)
WHOLE = 1.5 * 2**52  # a small whole number added to this appears in the sum's lowest bits
WHOLE_BITS = int(np.float64(WHOLE).view(np.int64))

Vector = Any
"""A vector inside a kernel. Only Numba sees its type."""


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype, self.lanes = dtype, lanes or BITS // dtype.bitwidth
        super().__init__(f"Vector({dtype} x {self.lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _vector_among(*operands: Any) -> Any:
    return next((x for x in operands if isinstance(x, VectorType)), None)


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: VectorType) -> Any:
    """`value` as a `vector`, repeated across the lanes if it is a number."""
    if isinstance(given, VectorType):
        return value
    blank = context.get_value_type(vector)(ir.Undefined)
    lane = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(blank, lane, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, vector.lanes)(None))


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Call an LLVM intrinsic that is overloaded on its first operand's type."""
    vector = operands[0].type
    declared = ir.FunctionType(result, [x.type for x in operands])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, declared, full_name), operands
    )


def _define(spellings: list[Any], on_floats: str, on_signed: str, on_unsigned: str = "") -> None:
    """Teach Numba a binary operator, given LLVM's instructions for it or a comparison's symbol."""
    compares = not on_signed.strip("_").isalpha()

    def result(a: Any, b: Any) -> Any:
        vector = _vector_among(a, b)
        if vector and (a == b or isinstance(a, types.Number) or isinstance(b, types.Number)):
            return VectorType(types.boolean, vector.lanes) if compares else vector
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _vector_among(*signature.args)
        a, b = (
            _spread(context, builder, value, given, vector)
            for value, given in zip(values, signature.args, strict=True)
        )
        floats, signed = isinstance(vector.dtype, types.Float), vector.dtype in types.signed_domain
        if compares:
            compare = "fcmp_ordered" if floats else "icmp_signed" if signed else "icmp_unsigned"
            return getattr(builder, compare)(on_signed, a, b)
        name = on_floats if floats else on_signed if signed else on_unsigned or on_signed
        return getattr(builder, name)(a, b)

    for spelling in spellings:
        type_callable(spelling)(lambda _: result)
        for pair in (
            (VectorType, VectorType),
            (VectorType, types.Number),
            (types.Number, VectorType),
        ):
            lower_builtin(spelling, *pair)(generate)


_define([operator.add, operator.iadd], "fadd", "add")
_define([operator.sub, operator.isub], "fsub", "sub")
_define([operator.mul], "fmul", "mul")
_define([operator.truediv], "fdiv", "sdiv", "udiv")
_define([operator.and_, operator.iand], "", "and_")
_define([operator.or_, operator.ior], "", "or_")
_define([operator.xor, operator.ixor], "", "xor")
_define([operator.lshift], "", "shl")
_define([operator.rshift], "", "ashr", "lshr")
_define([operator.lt], "<", "<")
_define([operator.le], "<=", "<=")
_define([operator.gt], ">", ">")
_define([operator.ge], ">=", ">=")
_define([operator.eq], "==", "==")

type_callable(operator.invert)(lambda _: lambda a: _vector_among(a))
lower_builtin(operator.invert, VectorType)(lambda _, builder, __, values: builder.not_(*values))

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _lanewise(name: str) -> Callable[..., Any]:
    def typed(_: Any, x: Any) -> Any:
        return x(x), lambda _, builder, __, values: _call(builder, name, values[0].type, *values)

    return _intrinsic(typed)


sqrt, floor, magnitude, popcount = map(_lanewise, ["sqrt", "floor", "fabs", "ctpop"])


@_intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once."""
    vector = _vector_among(a, b, c)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        operands = [_spread(context, builder, *pair, vector) for pair in given]
        return _call(builder, "fma", operands[0].type, *operands)

    return vector(a, b, c), generate


@_intrinsic
def where(_: Any, condition: Any, a: Any, b: Any) -> Any:
    """Lane by lane, `a` if `condition` else `b`. At least one of the two is a vector."""
    vector = _vector_among(a, b)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *x, vector) for x in given))

    return vector(condition, a, b), generate


@_intrinsic
def choose(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Bit by bit, `a` where `mask` is set, else `b`."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        mask, a, b = values
        return builder.or_(builder.and_(mask, a), builder.and_(builder.not_(mask), b))

    return mask(mask, mask, mask), generate


@_intrinsic
def repeat(_: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""
    vector = VectorType(types.unliteral(number))
    return vector(number), lambda c, builder, _, values: _spread(
        c, builder, values[0], number, vector
    )


@_intrinsic
def view(_: Any, x: Any, dtype: Any) -> Any:
    """The same bits as lanes of another type."""
    lane = dtype.instance_type
    vector = VectorType(lane, x.lanes * x.dtype.bitwidth // lane.bitwidth)
    return vector(x, dtype), lambda c, builder, _, v: builder.bitcast(
        v[0], c.get_value_type(vector)
    )


@_intrinsic
def convert(_: Any, x: Any, dtype: Any) -> Any:
    """Signed integers as floats, or floats as signed integers by rounding towards 0."""
    vector = VectorType(dtype.instance_type, x.lanes)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        instruction = builder.fptosi if isinstance(x.dtype, types.Float) else builder.sitofp
        return instruction(values[0], context.get_value_type(vector))

    return vector(x, dtype), generate


@_intrinsic
def pack(_: Any, condition: Any) -> Any:
    """A vector of booleans as the bits of an integer: nonzero if any lane is true."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(condition.lanes)), ir.IntType(64))

    return types.int64(condition), generate


@_intrinsic
def unpack(_: Any, bits: Any, like: Any) -> Any:
    """The lowest bits of an integer as booleans, one for each lane of `like`."""
    mask = VectorType(types.boolean, like.lanes)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        lowest = builder.trunc(values[0], ir.IntType(mask.lanes))
        return builder.bitcast(lowest, context.get_value_type(mask))

    return mask(types.uint64, like), generate


@_intrinsic
def narrow(_: Any, a: Any, b: Any) -> Any:
    """The lower halves of the 32-bit lanes of `a` and then of `b`, as one vector."""
    vector = VectorType(types.uint16)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        halves = [builder.bitcast(x, context.get_value_type(vector)) for x in values]
        lower = ir.VectorType(cgutils.int32_t, vector.lanes)(list(range(0, 2 * vector.lanes, 2)))
        return builder.shuffle_vector(*halves, lower)

    return vector(a, b), generate


@_intrinsic
def upper_product(_: Any, a: Any, b: Any) -> Any:
    """The upper half of the product of unsigned lanes, which `*` drops."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.IntType(2 * a.dtype.bitwidth), a.lanes)
        product = builder.mul(*(builder.zext(x, wide) for x in values))
        upper = builder.lshr(product, wide([a.dtype.bitwidth] * a.lanes))
        return builder.trunc(upper, values[0].type)

    return a(a, b), generate


@_intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum of a vector of 64-bit integers."""
    return types.int64(x), lambda _, b, __, v: _call(b, "vector.reduce.add", ir.IntType(64), *v)


def _address(context: Any, builder: Any, given: Any, values: Any, vector: VectorType) -> Any:
    """Where the vector at a row and a column of a C-ordered matrix starts."""
    array = context.make_array(given[0])(context, builder, values[0])
    indices = [context.cast(builder, values[i], given[i], types.intp) for i in (1, 2)]
    item = cgutils.get_item_pointer(context, builder, given[0], array, indices)
    return builder.bitcast(item, context.get_value_type(vector).as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args, values, signature.return_type)
    return builder.load(address, align=1)


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The vector that starts at matrix[row, column]. Bounds are not checked."""
    return VectorType(matrix.dtype)(matrix, row, column), _load


@_intrinsic
def load_lanes(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """As `load`, with a lane for each entry of the tuple `lanes`."""
    return VectorType(matrix.dtype, len(lanes))(matrix, row, column, lanes), _load


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, x: Any) -> Any:
    """Write a vector where `load` reads one."""
    vector = VectorType(matrix.dtype, x.lanes)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature.args, values, vector)
        builder.store(values[3], address, align=1)
        return context.get_dummy_value()

    return types.none(matrix, row, column, vector), generate


def scratch(rows: int, columns: int, dtype: Any) -> NDArray[Any]:
    """A matrix of zeros that starts on a cache line, which makes its vectors quick to move."""
    size = rows * columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return np.ndarray((rows, columns), dtype, raw, start)
