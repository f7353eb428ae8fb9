"""A Numba type for a vector of unsigned integers, one game to a lane.

Numba widens integers to 64 bits and leaves vectorising to chance. `Lanes` maps straight onto LLVM's vector types,
which every CPU runs with the same result, in as few instructions as it has. Operators work lane by lane and accept
a plain integer on the right. A comparison gives lanes of one bit.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64  # several registers' worth, so that their instructions fill each other's waiting time


class Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Lanes{bits}")


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), LANES)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.bits))


def _resize(builder: Any, value: Any, have: int, want: int, target: Any) -> Any:
    return value if have == want else builder.trunc(value, target) if have > want else builder.zext(value, target)


def _as_lanes(builder: Any, value: Any, kind: Any, bits: int) -> Any:
    if isinstance(kind, Lanes):
        return _resize(builder, value, kind.bits, bits, _vector(bits))
    scalar = _resize(builder, value, value.type.width, bits, ir.IntType(bits))
    single = builder.insert_element(_vector(bits)(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, _vector(32)(None))


def _define(symbols: list[Any], emit: Callable[[Any, Any, Any], Any], compares: bool = False) -> None:
    def typer(context: Any) -> Any:
        def result(left, right):  # type: ignore[no-untyped-def]  # Numba matches this signature against calls
            if isinstance(left, Lanes) and (left == right or isinstance(right, types.Integer)):
                return Lanes(1) if compares else left

        return result

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, values[0], _as_lanes(builder, values[1], signature.args[1], signature.args[0].bits))

    for symbol in symbols:
        type_callable(symbol)(typer)
        lower_builtin(symbol, Lanes, Lanes)(lower)
        lower_builtin(symbol, Lanes, types.Integer)(lower)


_define([operator.and_, operator.iand], ir.IRBuilder.and_)
_define([operator.or_, operator.ior], ir.IRBuilder.or_)
_define([operator.xor, operator.ixor], ir.IRBuilder.xor)
_define([operator.add, operator.iadd], ir.IRBuilder.add)
_define([operator.sub], ir.IRBuilder.sub)
_define([operator.mul], ir.IRBuilder.mul)
_define([operator.lshift], ir.IRBuilder.shl)
_define([operator.rshift, operator.irshift], ir.IRBuilder.lshr)
_define([operator.ne], lambda builder, left, right: builder.icmp_unsigned("!=", left, right), compares=True)
_define([operator.le], lambda builder, left, right: builder.icmp_unsigned("<=", left, right), compares=True)


def _converter(bits: int) -> Any:
    @intrinsic
    def convert(typing: Any, value: Any) -> Any:
        return Lanes(bits)(value), lambda _, builder, signature, values: _as_lanes(builder, values[0], value, bits)

    return convert


# Each takes lanes of any width, or one integer for all lanes.
lanes1, lanes32, lanes64 = _converter(1), _converter(32), _converter(64)


@intrinsic
def like(typing: Any, model: Any, value: Any) -> Any:
    """`value` in lanes as wide as `model`'s."""
    return model(model, value), lambda _, builder, signature, values: _as_lanes(builder, values[1], value, model.bits)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    return Lanes(64)(), lambda *_: _vector(64)(list(range(LANES)))


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen(condition, chosen, chosen), lambda _, builder, signature, values: builder.select(*values)


@intrinsic
def as_bits(typing: Any, condition: Any) -> Any:
    """A condition as one integer, lane 0 in the lowest bit."""
    return types.uint64(condition), lambda _, builder, signature, values: builder.bitcast(values[0], ir.IntType(LANES))


@intrinsic
def lane_popcount(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.ctpop.v{LANES}i{lanes.bits}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return lanes(lanes), emit


@intrinsic
def store(typing: Any, array: Any, lanes: Any) -> Any:
    """Write the lanes to a contiguous uint64 array of `LANES` items."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        wide = _as_lanes(builder, values[1], lanes, 64)
        builder.store(wide, builder.bitcast(data, wide.type.as_pointer()), align=8)

    return types.void(array, lanes), emit
