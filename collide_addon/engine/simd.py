"""Teaches Numba the lanes of `maths/lanes.py`, as LLVM's vectors.

LLVM splits them into as many registers as the processor needs, so the same source serves AVX-512,
AVX2 and NEON. Left to itself, it vectorises no loop that gathers and scatters bodies.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

_LANES, _WIDTH = 16, 8
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_REALS, _ROW = ir.VectorType(_FLOAT, _LANES), ir.VectorType(_FLOAT, _WIDTH)


class _VectorType(types.Type):
    def __init__(self, name: str, bits: int) -> None:
        super().__init__(name)
        self.is_mask = bits == 1


_LANES_TYPE, _MASK_TYPE = _VectorType("Lanes", 32), _VectorType("Mask", 1)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        element = ir.IntType(1) if kind.is_mask else _FLOAT
        super().__init__(manager, kind, ir.VectorType(element, _LANES))


def implement_natively(
    target: Any, result: Any, patterns: Sequence[Sequence[Any]], emit: Callable[..., Any]
) -> None:
    """Has `emit(context, builder, types, *values)` write the calls whose types fit a pattern."""

    def fitting(*given: Any) -> Any:
        fits = (len(each) == len(given) and all(map(isinstance, given, each)) for each in patterns)
        return result if any(fits) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = emit(context, builder, signature.args, *values)
        return context.get_dummy_value() if result is types.none else value

    typers = (
        lambda: fitting(),
        lambda a: fitting(a),
        lambda a, b: fitting(a, b),
        lambda a, b, c: fitting(a, b, c),
        lambda a, b, c, d: fitting(a, b, c, d),
    )
    type_callable(target)(lambda _context: typers[len(patterns[0])])
    for pattern in patterns:
        lower_builtin(target, *pattern)(lower)


def address_of(context: Any, builder: Any, kind: Any, array: Any, unit: Any, index: Any) -> Any:
    """Of the unit at that index, in the memory of a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, unit.as_pointer()), [index])


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffle(builder: Any, a: Any, b: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(places)), [*places]))


def _as_lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_REALS(ir.Undefined), number, _INT(0))
    return _shuffle(builder, first, first, [0] * _LANES)


def _lane_by_lane(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, kinds, *values: emit(
        builder, *(_as_lanes(context, builder, *each) for each in zip(kinds, values))
    )


def _transposed(builder: Any, rows: Sequence[Any]) -> list[Any]:
    """Of the two 8×8 matrices in the vectors' halves, by shuffles that every processor has."""
    rows = [*rows]
    for run in (1, 2, 4):
        keeps = [lane & run == 0 for lane in range(_LANES)]
        low = [lane if kept else _LANES + lane - run for lane, kept in enumerate(keeps)]
        high = [lane + run if kept else _LANES + lane for lane, kept in enumerate(keeps)]
        for index in (index for index in range(_WIDTH) if index & run == 0):
            a, b = rows[index], rows[index + run]
            rows[index], rows[index + run] = (_shuffle(builder, a, b, way) for way in (low, high))
    return rows


def _row_addresses(context: Any, builder: Any, kinds: Any, table: Any, rows: Any) -> list[Any]:
    places = (address_of(context, builder, kinds[1], rows, _INT, _INT(i)) for i in range(_LANES))
    indices = (builder.zext(builder.load(place), cgutils.intp_t) for place in places)
    return [address_of(context, builder, kinds[0], table, _ROW, index) for index in indices]


def _gather(context: Any, builder: Any, kinds: Any, table: Any, rows: Any) -> Any:
    places = _row_addresses(context, builder, kinds, table, rows)
    loaded = [builder.load(place, align=4) for place in places]
    joined = [_shuffle(builder, a, b, range(_LANES)) for a, b in zip(loaded, loaded[_WIDTH:])]
    return cgutils.pack_array(builder, _transposed(builder, joined))


def _scatter(context: Any, builder: Any, kinds: Any, table: Any, rows: Any, columns: Any) -> None:
    joined = _transposed(builder, cgutils.unpack_tuple(builder, columns))
    for lane, place in enumerate(_row_addresses(context, builder, kinds, table, rows)):
        both, start = joined[lane % _WIDTH], lane - lane % _WIDTH
        builder.store(_shuffle(builder, both, both, range(start, start + _WIDTH)), place, align=4)


def _load(context: Any, builder: Any, kinds: Any, array: Any, index: Any) -> Any:
    return builder.load(address_of(context, builder, kinds[0], array, _REALS, index), align=4)


def _store(context: Any, builder: Any, kinds: Any, array: Any, index: Any, value: Any) -> None:
    place = address_of(context, builder, kinds[0], array, _REALS, index)
    builder.store(_as_lanes(context, builder, kinds[2], value), place, align=4)


def _prefetch(writes: bool, context: Any, builder: Any, kinds: Any, *values: Any) -> None:
    table, row, offset = values
    record = ir.ArrayType(cgutils.int8_t, kinds[0].dtype.size)
    start = address_of(context, builder, kinds[0], table, record, row)
    place = builder.gep(start, [_INT(0), offset])
    call(builder, "llvm.prefetch.p0", ir.VoidType(), place, _INT(int(writes)), _INT(3), _INT(1))


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(_LANES)), cgutils.intp_t)


def _lowest_bit(context: Any, builder: Any, kinds: Any, bits: Any) -> Any:
    return builder.cttz(context.cast(builder, bits, kinds[0], types.intp), cgutils.true_bit)


def implement_lanes(functions: dict[str, Any]) -> None:
    """Takes the functions of `maths/lanes.py` by their names."""
    vector, number, array, index = _VectorType, types.Number, types.Array, types.Integer
    mixed, build = [(vector, vector), (vector, number), (number, vector)], ir.IRBuilder
    choices = [(vector, *both) for both in (*mixed, (number, number))]

    def define(target: Any, result: Any, patterns: Any, emit: Callable[..., Any]) -> None:
        implement_natively(functions.get(target, target), result, patterns, _lane_by_lane(emit))

    for name, emit in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
        for symbol in (name, f"i{name}"):
            define(getattr(operator, symbol), _LANES_TYPE, mixed, getattr(build, emit))
    for name, sign in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")):
        compare = lambda builder, a, b, sign=sign: builder.fcmp_ordered(sign, a, b)  # noqa: E731
        define(getattr(operator, name), _MASK_TYPE, mixed, compare)
    define(operator.and_, _MASK_TYPE, mixed[:1], build.and_)
    define(operator.or_, _MASK_TYPE, mixed[:1], build.or_)
    define(operator.neg, _LANES_TYPE, [(vector,)], build.fneg)
    for target, name in ((abs, "llvm.fabs.v16f32"), ("root", "llvm.sqrt.v16f32")):
        define(target, _LANES_TYPE, [(vector,)], lambda b, a, name=name: call(b, name, _REALS, a))
    define("where", _LANES_TYPE, choices, build.select)
    define("spread", _LANES_TYPE, [(number,)], lambda _builder, value: value)
    define("bits_of", types.intp, [(vector,)], _bits)
    for name, result, patterns, whole in (
        ("lanes_at", _LANES_TYPE, [(array, index)], _load),
        ("put_lanes_at", types.none, [(array, index, vector), (array, index, number)], _store),
        ("gather", types.UniTuple(_LANES_TYPE, _WIDTH), [(array, array)], _gather),
        ("scatter", types.none, [(array, array, types.UniTuple)], _scatter),
        ("_fetch_line", types.none, [(array, index, index)], partial(_prefetch, False)),
        ("_claim_line", types.none, [(array, index, index)], partial(_prefetch, True)),
        ("bit_count", types.intp, [(index,)], lambda _c, builder, _k, bits: builder.ctpop(bits)),
        ("lowest_bit", types.intp, [(index,)], _lowest_bit),
    ):
        implement_natively(functions[name], result, patterns, whole)
