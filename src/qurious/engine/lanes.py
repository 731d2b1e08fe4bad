"""Numba types for eight real or complex numbers side by side, as LLVM vectors.

They make the kernels use the widest vector instructions that the processor has, without relying
on the auto-vectoriser. Numba's cache watches only a kernel's own file: clear it after an edit.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

WIDTH = 8  # doubles in the widest vector registers; narrower processors take them in parts
Lanes = Any  # lanes, or a pointer to them

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_PAIR = ir.VectorType(ir.DoubleType(), 2)
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLAGS = ("contract",)


class RealLanes(types.Type):
    pass


class ComplexLanes(types.Type):
    pass


REAL: Any = RealLanes("real_lanes")
COMPLEX: Any = ComplexLanes("complex_lanes")


@register_model(RealLanes)
class _RealModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


@register_model(ComplexLanes)
class _ComplexModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("real", REAL), ("imag", REAL)])


make_attribute_wrapper(ComplexLanes, "real", "real")
make_attribute_wrapper(ComplexLanes, "imag", "imag")


def _parts(builder: Any, kind: Any, value: Any) -> list[Any]:
    """The real vector, then the imaginary one if there is one. Scalars fill every lane."""
    is_complex = kind in (COMPLEX, types.complex128)
    parts = [builder.extract_value(value, i) for i in (0, 1)] if is_complex else [value]
    if kind in (REAL, COMPLEX):
        return parts
    firsts = [builder.insert_element(_VECTOR(ir.Undefined), part, _INT32(0)) for part in parts]
    return [_shuffle(builder, first, first, [0] * WIDTH) for first in firsts]


def _join(builder: Any, parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else cgutils.make_anonymous_struct(builder, parts)


def _shuffle(builder: Any, left: Any, right: Any, picks: Any) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT32, len(picks))(list(picks)))


def _add(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    sums = [builder.fadd(x, y, flags=_FLAGS) for x, y in zip(a, b, strict=False)]
    return sums + a[len(b) :] + b[len(a) :]


def _subtract(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return _add(builder, a, [builder.fneg(part) for part in b])


def _multiply(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    products = [builder.fmul(x, y, flags=_FLAGS) for x in a for y in b]
    if len(products) < 4:
        return products
    return _add(builder, products[:2], [builder.fneg(products[3]), products[2]])


def _divide(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    (divisor,) = b
    return [builder.fdiv(part, divisor) for part in a]


def _define(function: Any, emit: Callable[..., list[Any]]) -> None:
    """Teach Numba a binary operator on any mix of lanes and scalars."""
    results = {
        (a, b): COMPLEX if {a, b} & {COMPLEX, types.complex128} else REAL
        for a in (REAL, COMPLEX, types.float64, types.complex128)
        for b in (REAL, COMPLEX, types.float64, types.complex128)
        if {a, b} & {REAL, COMPLEX}
    }
    type_callable(function)(lambda _: lambda a, b: results.get((a, b)))

    def lower(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [_parts(builder, *pair) for pair in zip(signature.args, values, strict=True)]
        return _join(builder, emit(builder, *parts))

    for kinds in results:
        lower_builtin(function, *kinds)(lower)


_define(operator.add, _add)
_define(operator.iadd, _add)
_define(operator.sub, _subtract)
_define(operator.mul, _multiply)
_define(operator.truediv, _divide)


@intrinsic
def spread(_: Any, scalar: Any) -> Any:
    """A float or a complex number in every lane."""

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _join(builder, _parts(builder, scalar, values[0]))

    return {types.float64: REAL, types.complex128: COMPLEX}[scalar](scalar), emit


@intrinsic
def pair(_: Any, real: Any, imag: Any) -> Any:
    """real + i imag."""
    return COMPLEX(REAL, REAL), lambda _, builder, signature, values: _join(builder, list(values))


@intrinsic
def conj(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, imag = _parts(builder, COMPLEX, values[0])
        return _join(builder, [real, builder.fneg(imag)])

    return COMPLEX(COMPLEX), emit


def _unary(name: str) -> Any:
    """Make a function of real lanes from one of LLVM's."""

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, whole = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{WIDTH}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, whole), values)

    return intrinsic(lambda _, value: (REAL(REAL), emit))


rint = _unary("rint")
fence = _unary("arithmetic.fence")  # returns its lanes, and stops the compiler from rewriting them


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the real lanes."""

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        return reduce(
            builder.fadd, [builder.extract_element(values[0], _INT32(i)) for i in range(WIDTH)]
        )

    return types.float64(REAL), emit


def aligned(*parts: NDArray) -> NDArray:
    """Return the floats of `parts`, one after another, in an array that starts on a vector."""
    size = sum(map(len, parts))
    padded = np.empty(size + WIDTH)
    return np.concatenate(parts, out=padded[-padded.ctypes.data // 8 % WIDTH :][:size])


def _view(element: Any = None) -> Any:
    """Make `view(array, skip)`: a pointer to `element`s in the array, `skip` vectors along.

    With no `element`, they are lanes of the array's own kind of number.
    The array needs one spare vector for alignment, and the pointer does not keep it alive.
    """

    @intrinsic
    def view(_: Any, array: Any, skip: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = context.make_array(array)(context, builder, values[0]).data
            size = 8 * WIDTH
            gap = builder.and_(builder.neg(builder.ptrtoint(data, _INT64)), _INT64(size - 1))
            offset = builder.add(gap, builder.mul(values[1], _INT64(size)))
            return cgutils.pointer_add(
                builder, data, offset, context.get_value_type(signature.return_type)
            )

        own = COMPLEX if array.dtype == types.complex128 else REAL
        return types.CPointer(element or own)(array, types.int64), emit

    return view


as_floats, as_reals, as_complexes = _view(types.float64), _view(REAL), _view(COMPLEX)
as_lanes = _view()


@intrinsic
def read_column(_: Any, matrix: Any, first: Any, last: Any, index: Any) -> Any:
    """Read `matrix[first : last + 1, index]` into lanes. The last row fills any that are left."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, result = context.make_array(matrix)(context, builder, values[0]), _VECTOR(None)
        for lane in range(WIDTH):
            row = builder.add(values[1], _INT64(lane))
            row = builder.select(builder.icmp_signed("<", row, values[2]), row, values[2])
            pointer = cgutils.get_item_pointer(context, builder, matrix, array, [row, values[3]])
            result = builder.insert_element(result, builder.load(pointer), _INT32(lane))
        return result

    return REAL(matrix, types.int64, types.int64, types.int64), emit


def _lane_pointers(context: Any, builder: Any, array: Any, values: Any) -> list[Any]:
    """The addresses of `array[start + s]`, for the eight s made of the three bits in `mask`."""
    data = context.make_array(array)(context, builder, values[0]).data
    start, mask = values[1:3]
    pointers, offset = [], _INT64(0)
    for _ in range(WIDTH):
        pointer = builder.gep(builder.gep(data, [offset]), [start])
        pointers.append(builder.bitcast(pointer, _PAIR.as_pointer()))
        offset = builder.and_(builder.sub(offset, mask), mask)
    return pointers


@intrinsic
def gather(_: Any, array: Any, start: Any, mask: Any) -> Any:
    """Read eight entries of a complex array into lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pieces = [builder.load(p, align=8) for p in _lane_pointers(context, builder, array, values)]
        while len(pieces) > 2:
            halves = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [_shuffle(builder, a, b, range(2 * a.type.count)) for a, b in halves]
        low, high = pieces
        return _join(
            builder, [_shuffle(builder, low, high, range(i, 2 * WIDTH, 2)) for i in (0, 1)]
        )

    return COMPLEX(array, types.int64, types.int64), emit


@intrinsic
def scatter(_: Any, array: Any, start: Any, mask: Any, value: Any) -> Any:
    """Write lanes to the eight entries that `gather` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, imag = _parts(builder, COMPLEX, values[3])
        for lane, pointer in enumerate(_lane_pointers(context, builder, array, values)):
            builder.store(_shuffle(builder, real, imag, [lane, WIDTH + lane]), pointer, align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64, COMPLEX), emit


def _vector_at(context: Any, builder: Any, kind: Any, floats: Any, index: Any) -> Any:
    """The address of eight floats from `index` on, in an array or after a pointer."""
    if isinstance(kind, types.Array):
        floats = context.make_array(kind)(context, builder, floats).data
    return builder.bitcast(builder.gep(floats, [index]), _VECTOR.as_pointer())


@intrinsic
def store(_: Any, floats: Any, index: Any, value: Any) -> Any:
    """Write lanes to eight floats in a row, which need not be aligned."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _vector_at(context, builder, floats, *values[:2]), align=8)
        return context.get_dummy_value()

    return types.void(floats, types.int64, REAL), emit


@intrinsic
def transpose(_: Any, source: Any, origin: Any, target: Any, destination: Any) -> Any:
    """Copy a square of eight lines of eight floats, with its lines made columns.

    `origin` and `destination` are (start, a, b, c). A line begins at the start plus those of the
    three steps that the bits of its number choose. The two squares may be the same.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def lines(kind: Any, floats: Any, place: Any) -> list[Any]:
            start, *steps = cgutils.unpack_tuple(builder, place)
            starts = [start]
            for step in steps:
                starts += [builder.add(each, step) for each in starts]
            return [_vector_at(context, builder, kind, floats, each) for each in starts]

        square = [builder.load(line, align=8) for line in lines(source, *values[:2])]
        zipped = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]
        for _ in range(3):
            pairs = zip(square[: WIDTH // 2], square[WIDTH // 2 :], strict=True)
            halves = zipped[:WIDTH], zipped[WIDTH:]
            square = [_shuffle(builder, a, b, half) for a, b in pairs for half in halves]
        for line, pointer in zip(square, lines(target, *values[2:]), strict=True):
            builder.store(line, pointer, align=8)
        return context.get_dummy_value()

    place = types.UniTuple(types.int64, 4)
    return types.void(source, place, target, place), emit
