"""Sixteen float32 numbers as one value in Numba code, so that sums stay in registers and have one fixed order."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import models, overload, register_model

from teachsim.core.compiling import intrinsic

LANES = 16
FITS_A_REGISTER = "+avx512f" in codegen.get_host_cpu_features()
"""Whether one register holds all the lanes. Otherwise a kernel has room for far fewer sums at once."""
_VECTOR, _WHOLE = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("teachsim.lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WHOLE(None))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """From a contiguous array, read as flat. Nothing here checks bounds."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, *call), _VECTOR.as_pointer()), align=4)

    return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        builder.store(call[1][2], builder.bitcast(_address(context, builder, *call), _VECTOR.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _LANES(types.float32), lambda context, builder, signature, arguments: _spread(builder, arguments[0])


@intrinsic
def spread_from(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return _spread(builder, builder.load(_address(context, builder, *call)))

    return _LANES(array, types.intp), generate


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, start: Any) -> Any:
    return _LANES(left, right, start), lambda context, builder, signature, values: _call(builder, "fmuladd", *values)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _LANES(left, right), lambda context, builder, signature, values: _larger(builder, *values)


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Every lane of the result holds it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        for bit in range(LANES.bit_length() - 1):
            partners = builder.shuffle_vector(value, value, _WHOLE([lane ^ 1 << bit for lane in range(LANES)]))
            value = combine(builder, value, partners)
        return value

    return intrinsic(lambda _, value: (_LANES(value), generate))


total, largest = _reduction(ir.IRBuilder.fadd), _reduction(_larger)


@intrinsic
def square_root(_: Any, value: Any) -> Any:
    return _LANES(value), lambda context, builder, signature, values: _call(builder, "sqrt", *values)


@intrinsic
def exp(_: Any, value: Any) -> Any:
    """e^x = 2^n e^r with |r| <= ln(2) / 2, where 8 terms of the series reach float32's precision. 0 below -60."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x = builder.select(builder.fcmp_ordered(">", arguments[0], _VECTOR(60.0)), _VECTOR(60.0), arguments[0])
        n = _call(builder, "rint", builder.fmul(_larger(builder, x, _VECTOR(-60.0)), _VECTOR(1 / math.log(2))))
        rest, coarse = x, 355 / 512  # few bits, so that its product with n is exact
        for part in (coarse, math.log(2) - coarse):
            rest = _call(builder, "fmuladd", n, _VECTOR(-part), rest)
        series = _VECTOR(1 / math.factorial(7))
        for power in reversed(range(7)):
            series = _call(builder, "fmuladd", series, rest, _VECTOR(1 / math.factorial(power)))
        scale = builder.bitcast(builder.shl(builder.add(builder.fptosi(n, _WHOLE), _WHOLE(127)), _WHOLE(23)), _VECTOR)
        return builder.select(builder.fcmp_ordered("<", x, _VECTOR(-60.0)), _VECTOR(0.0), builder.fmul(series, scale))

    return _LANES(value), generate


def _define(symbol: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    operation = intrinsic(lambda _, left, right: (_LANES(left, right), generate))
    overload(symbol)(
        lambda left, right: (lambda left, right: operation(left, right)) if left == right == _LANES else None
    )


for _symbol, _instruction in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define(_symbol, _instruction)
