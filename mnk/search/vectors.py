"""Thirty-two 16-bit integers as one value, for compiled code. LLVM picks the vector instructions that the CPU has."""

from collections.abc import Callable

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, register_model

from mnk.kernels.bits import Ir

LANES = 32
_NARROW, _WIDE = ir.VectorType(ir.IntType(16), LANES), ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Ir, kind: Ir) -> None:
        super().__init__(manager, kind, _NARROW)


_LANES = _LanesType()


def _address(context: Ir, builder: Ir, kind: Ir, row: Ir) -> Ir:
    return builder.bitcast(context.make_array(kind)(context, builder, row).data, _NARROW.as_pointer())


def _emitter(emit: Callable[..., Ir]) -> Callable[..., Ir]:
    return lambda context, builder, signature, values: emit(builder, *values)


@intrinsic
def read(typing: Ir, row: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        return builder.load(_address(context, builder, row, values[0]), align=2)

    return _LANES(row), emit


@intrinsic
def write(typing: Ir, row: Ir, lanes: Ir) -> Ir:
    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> None:
        builder.store(values[1], _address(context, builder, row, values[0]), align=2)

    return types.void(row, _LANES), emit


@intrinsic
def add(typing: Ir, one: Ir, other: Ir) -> Ir:
    return _LANES(_LANES, _LANES), _emitter(ir.IRBuilder.add)


@intrinsic
def subtract(typing: Ir, one: Ir, other: Ir) -> Ir:
    return _LANES(_LANES, _LANES), _emitter(ir.IRBuilder.sub)


@intrinsic
def rectify(typing: Ir, lanes: Ir) -> Ir:
    """Zero in place of each negative number."""

    def emit(builder: Ir, numbers: Ir) -> Ir:
        zeros = ir.Constant(_NARROW, None)
        return builder.select(builder.icmp_signed(">", numbers, zeros), numbers, zeros)

    return _LANES(_LANES), _emitter(emit)


@intrinsic
def dot(typing: Ir, one: Ir, other: Ir) -> Ir:
    """The sum of the products, which must fit in 32 bits."""

    def emit(builder: Ir, left: Ir, right: Ir) -> Ir:
        kind = ir.FunctionType(ir.IntType(32), [_WIDE])
        total = builder.module.declare_intrinsic(f"llvm.vector.reduce.add.v{LANES}i32", fnty=kind)
        products = builder.mul(builder.sext(left, _WIDE), builder.sext(right, _WIDE))
        return builder.sext(builder.call(total, [products]), ir.IntType(64))

    return types.int64(_LANES, _LANES), _emitter(emit)
