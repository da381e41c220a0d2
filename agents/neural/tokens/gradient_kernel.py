"""The decoder's gradient for a CPU, one sequence at a time, so that no work goes on padding.

It is ``jax.grad`` of ``Decoder`` written out. Each operation stands beside its ``_back``, which takes the gradient of
its result. The arrays of one sequence stay in the processor's cache, and attention skips the half that is masked.
Every sum has one fixed order. Left to the compiler, the order differs between freshly compiled and cached code.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from teachsim.core.compiling import kernel, part

from .lanes import (
    FITS_A_REGISTER,
    LANES,
    exp,
    largest,
    load,
    maximum,
    multiply_add,
    spread,
    spread_from,
    square_root,
    store,
    total,
)

TILE_ROWS, TILE_COLUMNS = 4, 2 * LANES
"""The result of every product is a whole number of these tiles."""
_GELU = 2 * math.sqrt(2 / math.pi)
_CUBIC = 0.044715


class Matrices(NamedTuple):
    """The weights that multiply activations. All but the last are stacked by block."""

    query_key_value: Any
    attention_out: Any
    mlp_in: Any
    mlp_out: Any
    unembedding: Any


class Vectors(NamedTuple):
    """The other weights. Those of blocks are stacked."""

    embedding: Any
    attention_gain: Any
    lookback: Any
    mlp_gain: Any
    final_gain: Any


class Layout(NamedTuple):
    """What is fixed. ``cos`` and ``sin`` are RoPE's, by position and pair."""

    cos: Any
    sin: Any
    head_size: int
    score_scale: float
    key_norm: bool
    n_tokens: int


@part
def _add_product(out: Any, left: Any, right: Any) -> None:
    """``out += left @ right``, for views in which each row of ``out`` and of ``right`` is contiguous."""
    step, right_step = out.strides[0] // 4, right.strides[0] // 4
    down, across = left.strides[0] // 4, left.strides[1] // 4
    # With small registers, a tile is done one half at a time. The second sums are then unused, and are compiled away.
    second = LANES if FITS_A_REGISTER else 0
    for column in range(0, out.shape[1], LANES + second):
        for row in range(0, out.shape[0], TILE_ROWS):
            a = row * step + column
            b, c, d = a + step, a + 2 * step, a + 3 * step
            a0, b0, c0, d0 = load(out, a), load(out, b), load(out, c), load(out, d)
            a1, b1, c1, d1 = load(out, a + second), load(out, b + second), load(out, c + second), load(out, d + second)
            for inner in range(left.shape[1]):
                low, high = load(right, inner * right_step + column), load(right, inner * right_step + column + second)
                at = row * down + inner * across
                factor = spread_from(left, at)
                a0, a1 = multiply_add(factor, low, a0), multiply_add(factor, high, a1)
                factor = spread_from(left, at + down)
                b0, b1 = multiply_add(factor, low, b0), multiply_add(factor, high, b1)
                factor = spread_from(left, at + 2 * down)
                c0, c1 = multiply_add(factor, low, c0), multiply_add(factor, high, c1)
                factor = spread_from(left, at + 3 * down)
                d0, d1 = multiply_add(factor, low, d0), multiply_add(factor, high, d1)
            for at, low, high in ((a, a0, a1), (b, b0, b1), (c, c0, c1), (d, d0, d1)):
                store(out, at, low)
                if second:
                    store(out, at + second, high)


@part
def _zeros(rows: int, columns: int) -> Any:
    return np.zeros((rows, columns), np.float32)


@part
def _product(left: Any, right: Any) -> Any:
    out = _zeros(len(left), right.shape[1])
    _add_product(out, left, right)
    return out


@part
def _product_back(d_out: Any, left: Any, right_transposed: Any, d_right: Any) -> Any:
    _add_product(d_right, left.T, d_out)
    return _product(d_out, right_transposed)


@part
def _inverse_size(x: Any, start: int) -> Any:
    """One over the root mean square of the row that begins at ``start``, in every lane."""
    squares = spread(0)
    for at in range(start, start + x.shape[1], LANES):
        squares = multiply_add(load(x, at), load(x, at), squares)
    return spread(1) / square_root(total(squares) / spread(x.shape[1]) + spread(1e-6))


@part
def _normalise(x: Any, gain: Any) -> Any:
    out = np.empty_like(x)
    for start in range(0, x.size, len(gain)):
        scale = _inverse_size(x, start)
        for at in range(0, len(gain), LANES):
            store(out, start + at, load(x, start + at) * scale * load(gain, at))
    return out


@part
def _normalise_back(d_out: Any, x: Any, gain: Any, d_gain: Any, d_x: Any) -> None:
    for start in range(0, x.size, len(gain)):
        scale, along = _inverse_size(x, start), spread(0)
        for at in range(0, len(gain), LANES):
            product = load(d_out, start + at) * load(x, start + at)
            store(d_gain, at, multiply_add(product, scale, load(d_gain, at)))
            along = multiply_add(product, load(gain, at), along)
        along = total(along) * scale * scale / spread(len(gain))
        for at in range(0, len(gain), LANES):
            change = load(d_out, start + at) * load(gain, at) - load(x, start + at) * along
            store(d_x, start + at, multiply_add(change, scale, load(d_x, start + at)))


@part
def _look_back(x: Any, weights: Any) -> Any:
    out, width = np.empty_like(x), x.shape[1]
    for row in range(len(x)):
        for at in range(0, width, LANES):
            mixed = spread(0)
            for lag in range(min(len(weights), row)):
                mixed = multiply_add(load(weights, lag * width + at), load(x, (row - 1 - lag) * width + at), mixed)
            store(out, row * width + at, mixed)
    return out


@part
def _look_back_back(d_out: Any, x: Any, weights: Any, d_weights: Any, d_x: Any) -> None:
    width = x.shape[1]
    for lag in range(len(weights)):
        for at in range(0, width, LANES):
            weight, d_weight = load(weights, lag * width + at), load(d_weights, lag * width + at)
            for earlier in range(at, (len(x) - 1 - lag) * width, width):
                change = load(d_out, earlier + (1 + lag) * width)
                d_weight = multiply_add(change, load(x, earlier), d_weight)
                store(d_x, earlier, multiply_add(change, weight, load(d_x, earlier)))
            store(d_weights, lag * width + at, d_weight)


@part
def _rope(x: Any, layout: Any, direction: float) -> Any:
    """Turn each head of each position. The opposite direction is its gradient."""
    out, half, width = np.empty_like(x), layout.head_size // 2, x.shape[1]
    for row in range(len(x)):
        for pair in range(0, half, LANES):
            cos, sin = load(layout.cos, row * half + pair), load(layout.sin, row * half + pair) * spread(direction)
            for at in range(row * width + pair, (row + 1) * width, 2 * half):
                first, second = load(x, at), load(x, at + half)
                store(out, at, first * cos - second * sin)
                store(out, at + half, first * sin + second * cos)
    return out


@part
def _transposed(x: Any) -> Any:
    out = _zeros(x.shape[1], len(x) + -len(x) % TILE_COLUMNS)
    for row in range(len(x)):
        for at in range(x.shape[1]):
            out[at, row] = x[row, at]
    return out


@part
def _softmax(scores: Any, row: int, seen: int, scale: float) -> None:
    """Turn the first ``seen`` scores of a row into weights, and the rest of their last tile into 0."""
    end, start = seen + -seen % TILE_COLUMNS, row * scores.shape[1]
    for later in range(seen, end):
        scores[row, later] = -np.inf
    top, mass = spread(-np.inf), spread(0)
    for at in range(start, start + end, LANES):
        top = maximum(top, load(scores, at))
    top = largest(top)
    for at in range(start, start + end, LANES):
        store(scores, at, exp((load(scores, at) - top) * spread(scale)))
        mass = mass + load(scores, at)
    share = spread(1) / total(mass)
    for at in range(start, start + end, LANES):
        store(scores, at, load(scores, at) * share)


@part
def _add_causal_products(out: Any, x: Any, transposed: Any) -> None:
    """Add to ``out`` the product of each row of ``x`` with the columns up to its own, in whole tiles."""
    for start in range(0, len(x), TILE_COLUMNS):
        end = start + TILE_COLUMNS
        _add_product(out[start:end, :end], x[start:end], transposed)


@part
def _add_mixtures(out: Any, weights: Any, x: Any) -> None:
    """``out += weights @ x``, for weights that are 0 above the diagonal."""
    for start in range(0, len(x), TILE_COLUMNS):
        end = min(start + TILE_COLUMNS, len(x))
        _add_product(out[start:end], weights[start:end, :end], x)


@part
def _add_mixtures_back(d_x: Any, weights: Any, d_out: Any) -> None:
    for start in range(0, len(d_x), TILE_COLUMNS):
        end = min(start + TILE_COLUMNS, len(d_x))
        _add_product(d_x[:end], weights[start:end, :end].T, d_out[start:end])


@part
def _attend(turned: Any, values: Any, layout: Any) -> Any:
    """The heads' outputs side by side, and each head's weights. ``turned`` holds the queries and then the keys."""
    (length, width), size = values.shape, layout.head_size
    out, keys = _zeros(length, width), _transposed(turned[:, width:])
    weights = np.zeros((width // size, length, keys.shape[1]), np.float32)
    for head in range(len(weights)):
        first, last = head * size, (head + 1) * size
        _add_causal_products(weights[head], turned[:, first:last], keys[first:last])
        for row in range(length):
            _softmax(weights[head], row, row + 1, layout.score_scale)
        _add_mixtures(out[:, first:last], weights[head], values[:, first:last])
    return out, weights


@part
def _attend_back(d_out: Any, turned: Any, values: Any, out: Any, weights: Any, layout: Any) -> Any:
    (length, width), size, scale = values.shape, layout.head_size, np.float32(layout.score_scale)
    d_turned, d_values, by_feature = _zeros(length, 2 * width), _zeros(length, width), _transposed(values[:, 0:])
    for head in range(len(weights)):
        own, keys = slice(head * size, (head + 1) * size), slice(width + head * size, width + (head + 1) * size)
        shares, d_scores = weights[head], _zeros(length, weights.shape[2])
        _add_mixtures_back(d_values[:, own], shares, d_out[:, own])
        _add_causal_products(d_scores, d_out[:, own], by_feature[own])
        for row in range(length):
            mean, start = spread(0), row * d_scores.shape[1]
            for at in range(row * width + own.start, row * width + own.stop, LANES):
                mean = multiply_add(load(d_out, at), load(out, at), mean)
            mean = total(mean)
            for at in range(start, start + (row // TILE_COLUMNS + 1) * TILE_COLUMNS, LANES):
                store(d_scores, at, (load(d_scores, at) - mean) * load(shares, at) * spread(scale))
        _add_mixtures(d_turned[:, own], d_scores, turned[:, keys])
        _add_mixtures_back(d_turned[:, keys], d_scores, turned[:, own])
    return d_turned, d_values


@part
def _gelu(x: Any) -> Any:
    """Its values and its slopes. It is written as x times a sigmoid, the same function as with tanh."""
    out, slopes, one = np.empty_like(x), np.empty_like(x), spread(1)
    for at in range(0, x.size, LANES):
        value = load(x, at)
        square = value * value
        gate = one / (one + exp(value * multiply_add(square, spread(-_CUBIC * _GELU), spread(-_GELU))))
        rise = multiply_add(square, spread(3 * _CUBIC * _GELU), spread(_GELU))
        store(out, at, value * gate)
        store(slopes, at, multiply_add(value * rise * (one - gate), gate, gate))
    return out, slopes


@part
def _sum(left: Any, right: Any) -> Any:
    out = np.empty_like(left)
    for at in range(0, left.size, LANES):
        store(out, at, load(left, at) + load(right, at))
    return out


@part
def _attention_layer(stream: Any, block: int, w: Any, v: Any, layout: Any) -> Any:
    """The stream after a block's lookback and attention, and the values that the gradient needs."""
    width, ones = stream.shape[1], np.ones(layout.head_size, np.float32)
    normed = _normalise(stream, v.attention_gain[block])
    earlier = _look_back(normed, v.lookback[block])
    mixed = _sum(normed, earlier)
    heads = _product(mixed, w.query_key_value[block, :, : 2 * width]).reshape(-1, len(ones))
    values = _product(mixed, w.query_key_value[block, :, 2 * width :])
    turned = _rope((_normalise(heads, ones) if layout.key_norm else heads).reshape(-1, 2 * width), layout, 1.0)
    attended, weights = _attend(turned, values, layout)
    after = _sum(stream, earlier)
    _add_product(after, attended, w.attention_out[block])
    return after, (stream, normed, mixed, heads, turned, values, attended, weights)


@part
def _attention_layer_back(
    d_stream: Any, kept: Any, block: int, t: Any, v: Any, d_w: Any, d_v: Any, layout: Any
) -> None:
    stream, normed, mixed, heads, turned, values, attended, weights = kept
    width, ones = stream.shape[1], np.ones(layout.head_size, np.float32)
    d_attended = _product_back(d_stream, attended, t.attention_out[block], d_w.attention_out[block])
    d_turned, d_values = _attend_back(d_attended, turned, values, attended, weights, layout)
    d_heads = _rope(d_turned, layout, -1.0)
    if layout.key_norm:
        d_normalised, d_heads = d_heads.reshape(heads.shape), _zeros(len(stream), 2 * width)
        _normalise_back(d_normalised, heads, ones, ones.copy(), d_heads.reshape(heads.shape))
    matrix, d_matrix = t.query_key_value[block], d_w.query_key_value[block]
    d_mixed = _sum(
        _product_back(d_heads, mixed, matrix[: 2 * width], d_matrix[:, : 2 * width]),
        _product_back(d_values, mixed, matrix[2 * width :], d_matrix[:, 2 * width :]),
    )
    _look_back_back(_sum(d_mixed, d_stream), normed, v.lookback[block], d_v.lookback[block], d_mixed)
    _normalise_back(d_mixed, stream, v.attention_gain[block], d_v.attention_gain[block], d_stream)


@part
def _mlp_layer(stream: Any, block: int, w: Any, v: Any) -> Any:
    normed = _normalise(stream, v.mlp_gain[block])
    hidden, slopes = _gelu(_product(normed, w.mlp_in[block]))
    after = stream.copy()
    _add_product(after, hidden, w.mlp_out[block])
    return after, (stream, normed, hidden, slopes)


@part
def _mlp_layer_back(d_stream: Any, kept: Any, block: int, t: Any, v: Any, d_w: Any, d_v: Any) -> None:
    stream, normed, hidden, slopes = kept
    d_hidden = _product_back(d_stream, hidden, t.mlp_out[block], d_w.mlp_out[block])
    for at in range(0, d_hidden.size, LANES):
        store(d_hidden, at, load(d_hidden, at) * load(slopes, at))
    d_normed = _product_back(d_hidden, normed, t.mlp_in[block], d_w.mlp_in[block])
    _normalise_back(d_normed, stream, v.mlp_gain[block], d_v.mlp_gain[block], d_stream)


@part
def _loss_back(logits: Any, tokens: Any, shares: Any, n_tokens: int) -> float:
    """Replace the logits by the gradient of the loss, and return the greatest cross-entropy of a predicted token."""
    greatest = 0.0
    for row in range(len(logits)):
        due, share = tokens[row + 1], shares[row + 1]
        _softmax(logits, row, n_tokens, 1.0)
        if share:
            greatest = max(greatest, -math.log(logits[row, due]))
        logits[row, due] -= 1
        for token in range(logits.shape[1]):
            logits[row, token] *= share
    return greatest


@kernel
def add_gradient(w: Any, t: Any, v: Any, d_w: Any, d_v: Any, layout: Any, tokens: Any, shares: Any) -> float:
    """Add one sequence's gradient to ``d_w`` and ``d_v``, and return the greatest loss of a predicted token.

    Args:
        w: The ``Matrices``.
        t: The same, each transposed.
        v: The ``Vectors``.
        d_w: The gradient of the matrices so far.
        d_v: That of the vectors.
        layout: The ``Layout``.
        tokens: One token more than a multiple of ``TILE_ROWS``.
        shares: The weight of each token's cross-entropy in the loss.
    """
    stream, tape = _zeros(len(tokens) - 1, v.embedding.shape[1]), []
    for row in range(len(stream)):
        for at in range(stream.shape[1]):
            stream[row, at] = v.embedding[tokens[row], at]
    for block in range(len(w.mlp_in)):
        stream, of_attention = _attention_layer(stream, block, w, v, layout)
        stream, of_mlp = _mlp_layer(stream, block, w, v)
        tape.append((of_attention, of_mlp))
    normed = _normalise(stream, v.final_gain)
    logits = _product(normed, w.unembedding)
    greatest = _loss_back(logits, tokens, shares, layout.n_tokens)

    d_stream, d_normed = np.zeros_like(stream), _product_back(logits, normed, t.unembedding, d_w.unembedding)
    _normalise_back(d_normed, stream, v.final_gain, d_v.final_gain, d_stream)
    for block in range(len(tape) - 1, -1, -1):
        _mlp_layer_back(d_stream, tape[block][1], block, t, v, d_w, d_v)
        _attention_layer_back(d_stream, tape[block][0], block, t, v, d_w, d_v, layout)
    for row in range(len(stream)):
        for at in range(stream.shape[1]):
            d_v.embedding[tokens[row], at] += d_stream[row, at]
    return greatest
