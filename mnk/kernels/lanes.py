"""A Numba type for a vector of bits: one game to a lane, or one position to a word.

Numba leaves vectorising to chance. `Lanes` maps straight onto an LLVM vector of 64-bit words, which every CPU runs
with the same result, in as few instructions as it has. Operators work word by word and accept a plain integer on
the right. A comparison gives a word of ones where it holds.
"""

import operator
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mnk.kernels.bits import Ir
from mnk.kernels.jit import inline
from mnk.support.arrays import Word, Words

Vector: TypeAlias = Word  # a value of the type `Lanes`

WORDS = 8  # one cache line, and the widest register there is
LANES = 64 * WORDS
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class Lanes(types.Type):
    pass


_LANES = Lanes("Lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Ir, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def _as_lanes(builder: Ir, value: Ir) -> Ir:
    if value.type == _VECTOR:
        return value
    single = builder.insert_element(_VECTOR(ir.Undefined), value, _WORD(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), WORDS)(None))


def _define(symbols: list[Ir], emit: Callable[[Ir, Ir, Ir], Ir]) -> None:
    def typer(context: Ir) -> Ir:
        def result(left, right):  # type: ignore[no-untyped-def]  # Numba matches this signature against calls
            if left == _LANES and isinstance(right, Lanes | types.Integer):
                return left

        return result

    def lower(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        return emit(builder, values[0], _as_lanes(builder, values[1]))

    for symbol in symbols:
        type_callable(symbol)(typer)
        lower_builtin(symbol, Lanes, Lanes)(lower)
        lower_builtin(symbol, Lanes, types.Integer)(lower)


def _comparison(symbol: str) -> Callable[[Ir, Ir, Ir], Ir]:
    return lambda builder, left, right: builder.sext(builder.icmp_unsigned(symbol, left, right), _VECTOR)


_define([operator.and_, operator.iand], ir.IRBuilder.and_)
_define([operator.or_, operator.ior], ir.IRBuilder.or_)
_define([operator.xor, operator.ixor], ir.IRBuilder.xor)
_define([operator.add, operator.iadd], ir.IRBuilder.add)
_define([operator.sub], ir.IRBuilder.sub)
_define([operator.mul], ir.IRBuilder.mul)
_define([operator.lshift], ir.IRBuilder.shl)
_define([operator.rshift, operator.irshift], ir.IRBuilder.lshr)
_define([operator.eq], _comparison("=="))
_define([operator.ne], _comparison("!="))
_define([operator.gt], _comparison(">"))
type_callable(operator.invert)(lambda context: lambda value: value if value == _LANES else None)
lower_builtin(operator.invert, Lanes)(lambda context, builder, signature, values: builder.not_(values[0]))


@intrinsic
def all_lanes(typing: Ir, is_set: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        return _as_lanes(builder, builder.sext(values[0], _WORD))

    return _LANES(types.boolean), emit


@intrinsic
def word_numbers(typing: Ir) -> Ir:
    return _LANES(), lambda *_: _VECTOR(list(range(WORDS)))


@intrinsic
def word(typing: Ir, lanes: Ir, number: Ir) -> Ir:
    """Lanes 64 * `number` and up, the first in the lowest bit."""
    return types.uint64(lanes, types.int64), lambda _, builder, signature, values: builder.extract_element(*values)


@intrinsic
def any_lane(typing: Ir, lanes: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        whole = builder.bitcast(values[0], ir.IntType(LANES))
        return builder.icmp_unsigned("!=", whole, whole.type(0))

    return types.boolean(lanes), emit


@intrinsic
def count_lanes(typing: Ir, lanes: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        return builder.trunc(builder.ctpop(builder.bitcast(values[0], ir.IntType(LANES))), _WORD)

    return types.int64(lanes), emit


def _call(builder: Ir, name: str, result: Ir, lanes: Ir) -> Ir:
    kind = ir.FunctionType(result, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WORDS}i64"), [lanes])


@intrinsic
def count_in_words(typing: Ir, lanes: Ir) -> Ir:
    return _LANES(lanes), lambda _, builder, signature, values: _call(builder, "ctpop", _VECTOR, values[0])


@intrinsic
def largest_word(typing: Ir, lanes: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        return _call(builder, "vector.reduce.umax", _WORD, values[0])

    return types.uint64(lanes), emit


@intrinsic
def gather(typing: Ir, array: Ir, indices: Ir) -> Ir:
    """The items of a flat array of words."""

    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        data, items = context.make_array(signature.args[0])(context, builder, values[0]).data, _VECTOR(None)
        for number in map(_WORD, range(WORDS)):
            item = builder.load(builder.gep(data, [builder.extract_element(values[1], number)]))
            items = builder.insert_element(items, item, number)
        return items

    return _LANES(array, indices), emit


@inline
def either(condition: Vector, if_true: Vector, if_false: Vector) -> Vector:
    return (condition & if_true) | (~condition & if_false)


def new_rows(*shape: int) -> Words:
    """Zeroed memory for `load` and `store`, in which no row straddles two cache lines."""
    size = int(np.prod(shape)) * WORDS
    spare = np.zeros(size + WORDS, np.uint64)
    skip = (-spare.ctypes.data // 8) % WORDS
    return spare[skip : skip + size].reshape(*shape, WORDS)


def _row(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [values[1]])


@intrinsic
def load(typing: Ir, rows: Ir, number: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        return builder.load(_row(context, builder, signature, values), align=8)

    return _LANES(rows, types.int64), emit


@intrinsic
def store(typing: Ir, rows: Ir, number: Ir, lanes: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(rows, types.int64, lanes), emit
