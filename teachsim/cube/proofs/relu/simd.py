"""The vector operations of the enumeration kernel, written in LLVM's portable vector types.

Numba's own loops would keep the running sums in memory. Here they stay in registers, which is several times faster.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from teachsim.core.compiling import intrinsic
from teachsim.cube.proofs.relu.tables import UNSURE

TILE_BITS = 7
TILE = 1 << TILE_BITS
_LANES = 16


@intrinsic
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


@intrinsic
def screen_tile(
    typing_context: Any,
    table: Any,
    floors: Any,
    n_positive: Any,
    start: Any,
    above: Any,
    below: Any,
    labels: Any,
    tile: Any,
) -> Any:
    """Add each ``maximum(table[j], floors[j])`` to ``start``, modulo 2^16, with a minus from ``n_positive`` on.

    The tile's labels become 1 over ``above``, 0 under ``below`` and ``UNSURE`` between. Returns how many are unsure.
    Each floor is an int32 that holds its int16 twice, since 32 bits are spread by the load itself.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        short, index, size = ir.IntType(16), ir.IntType(32), ir.IntType(64)
        vector, marks = ir.VectorType(short, 2 * _LANES), ir.VectorType(ir.IntType(8), 2 * _LANES)
        rows, floor_array, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 1, 6)
        )

        def spread(value: Any) -> Any:
            lanes = 512 // value.type.width
            first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, index(0))
            return builder.bitcast(builder.shuffle_vector(first, first, ir.VectorType(index, lanes)(None)), vector)

        def pointer(array: Any, row: Any, offset: int, kind: Any) -> Any:
            place = builder.add(builder.mul(row, size(TILE)), size(offset))
            return builder.bitcast(builder.gep(array.data, [place]), kind.as_pointer())

        offsets = range(0, TILE, 2 * _LANES)
        sums = [cgutils.alloca_once_value(builder, spread(builder.trunc(arguments[3], short))) for _ in offsets]
        for first, stop, combine in (
            (size(0), arguments[2], builder.add),
            (arguments[2], floor_array.nitems, builder.sub),
        ):
            with cgutils.for_range(builder, stop, first) as loop:
                floor = spread(builder.load(builder.gep(floor_array.data, [loop.index])))
                for total, offset in zip(sums, offsets, strict=True):
                    values = builder.load(pointer(rows, loop.index, offset, vector), align=2)
                    larger = builder.select(builder.icmp_signed(">", values, floor), values, floor)
                    builder.store(combine(builder.load(total), larger), total)
        count = index(0)
        for total, offset in zip(sums, offsets, strict=True):
            one = builder.icmp_signed(">", builder.load(total), spread(arguments[4]))
            unsure = builder.not_(builder.or_(one, builder.icmp_signed("<", builder.load(total), spread(arguments[5]))))
            found = builder.select(unsure, marks([UNSURE] * marks.count), builder.zext(one, marks))
            builder.store(found, pointer(out, arguments[7], offset, marks), align=1)
            count = builder.add(count, builder.ctpop(builder.bitcast(unsure, index)))
        return count

    return types.int32(table, floors, types.int64, types.int64, types.int16, types.int16, labels, types.int64), generate
