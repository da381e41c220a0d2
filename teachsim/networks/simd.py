"""The one vector operation of the enumeration kernel, written in LLVM's portable vector types.

Numba's own loops would keep the running sums in memory. Here they stay in registers, which is several times faster.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE_BITS = 7
TILE = 1 << TILE_BITS
_LANES = 16


@intrinsic  # type: ignore[untyped-decorator]
def sum_of_maxima(typing_context: Any, table: Any, floors: Any, weights: Any, n: Any, start: Any, out: Any) -> Any:
    """``out[:] = start + sum(weights[j] * maximum(table[j], floors[j]) for j in range(n))``.

    All arrays are contiguous and of one float type. ``out`` and each row of ``table`` have ``TILE`` entries.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = context.get_value_type(table.dtype)
        vector, lane_index = ir.VectorType(scalar, _LANES), ir.IntType(32)
        fast = ("contract", "nnan", "nsz")  # the caller has ruled out overflow, and so NaN

        def data(place: int) -> Any:
            return context.make_array(signature.args[place])(context, builder, arguments[place]).data

        def spread(value: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), value, lane_index(0))
            return builder.shuffle_vector(first, first, ir.VectorType(lane_index, _LANES)(None))

        def vector_at(pointer: Any, offset: int) -> Any:
            return builder.bitcast(builder.gep(pointer, [lane_index(offset)]), vector.as_pointer())

        offsets, alignment = range(0, TILE, _LANES), table.dtype.bitwidth // 8
        rows, floor_data, weight_data, out_data = data(0), data(1), data(2), data(5)
        sums = [cgutils.alloca_once_value(builder, spread(arguments[4])) for _ in offsets]
        with cgutils.for_range(builder, arguments[3]) as loop:
            floor = spread(builder.load(builder.gep(floor_data, [loop.index])))
            weight = spread(builder.load(builder.gep(weight_data, [loop.index])))
            row = builder.gep(rows, [builder.mul(loop.index, loop.index.type(TILE))])
            for total, offset in zip(sums, offsets, strict=True):
                values = builder.load(vector_at(row, offset), align=alignment)
                larger = builder.select(builder.fcmp_ordered(">", values, floor, flags=fast), values, floor)
                product = builder.fmul(larger, weight, flags=fast)
                builder.store(builder.fadd(builder.load(total), product, flags=fast), total)
        for total, offset in zip(sums, offsets, strict=True):
            builder.store(builder.load(total), vector_at(out_data, offset), align=alignment)
        return context.get_dummy_value()

    return types.void(table, floors, weights, types.intp, table.dtype, out), generate
