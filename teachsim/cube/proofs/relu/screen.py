"""A network of one hidden layer in 16-bit integers, which labels most inputs of a tile at half the cost of floats.

Scale a unit by the size of its output weight, and let s be that weight's sign. On a tile its value is l + z, where z
is fixed and the low bits give l, centred so that |l| <= r. With c the nearest number to z in [-r, r],

    relu(l + z) = max(l, -c) + max(z, -r).

The second terms are added up once a tile, in float64. Only the first differ between its inputs. They are rounded to
integers, each by at most 1/2. Their sum may wrap around, since its value at the tile's centre is taken off. What is
left is the change from the centre, to which a unit adds between 0 and s l, and the scale keeps that under 2^15. It
depends on the low bits alone, so it stays fine where the high bits have huge weights.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.relu.tables import Tables, aligned

_MOST_UNITS = 256
"""With more, the roundings add up to too many close calls."""


class Screen(NamedTuple):
    """The units are in ``order``, which puts the ``n_positive`` with positive weights first."""

    order: NDArray[np.intp]
    n_positive: int
    scales: NDArray[np.float64]
    centres: NDArray[np.float64]
    middle: NDArray[np.float64]
    low: NDArray[np.int16]
    radii: NDArray[np.float64]
    signs: NDArray[np.float64]
    bias: float
    reach: float
    """In a tile, the scaled output is within this of its value at the centre."""
    slack: float
    """The scaled output is within this of the real one."""


def make_screen(network: ReluNetwork, fine: Tables) -> Screen | None:
    """None where it does not apply."""
    if len(network.floats) != 2 or fine.widths[0] > _MOST_UNITS:
        return None
    weights: Any = network.floats[1].weights[:, 0]
    order = np.argsort(weights < 0, kind="stable")
    weights, low = weights[order], fine.low[order]
    centres = (low.max(axis=1) + low.min(axis=1)) / 2
    changes, error = (low - centres[:, None]) * weights[:, None], -float(fine.zero_below)
    spread = float(max(np.maximum(sign * changes, 0).sum(axis=0).max() for sign in (1, -1)))
    if not (error < spread and 1e-60 < spread < 1e60 and np.abs(weights).max() < 1e60):  # so that nothing overflows
        return None
    scale = (32_000 - 2 * len(weights)) / (spread + 8 * error)
    scales = np.abs(weights) * scale
    table = (low - centres[:, None]) * scales[:, None]
    return Screen(
        order,
        int((weights >= 0).sum()),
        scales,
        centres,
        aligned(fine.middle[:, order] * scales),
        aligned(np.rint(table).astype(np.int16)),
        np.ceil(np.abs(table).max(axis=1)),
        np.where(weights < 0, -1.0, 1.0),
        float(network.floats[1].bias[0]) * scale,
        spread * scale,
        # Scaling and centring add a few roundings of float64 to those that its error bound has counted.
        len(weights) / 2 + 4 * error * scale + 1,
    )
