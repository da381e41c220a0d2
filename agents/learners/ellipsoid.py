"""The shallow-cut ellipsoid method on the weights of a halfspace, at any condition number."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples
from teachsim.cube.functions.linear import Linear, linear_from_integers
from teachsim.cube.max_margin.separator import Separator

Floats = NDArray[np.float64]

INFLATION = 1 + 2.0**-24
"""Each new ellipsoid is this much too large, which is over a hundred times what rounding can take away."""
_MAX_SQUEEZE = 1000.0
_FLOAT_BITS = 62


def cut_shape(n: int, depth: float) -> tuple[float, float, float]:
    """The least ellipsoid about the part of the unit ball with u[0] >= depth: its centre, and two half-axes."""
    along = n * (1 - depth) / (n + 1)
    across = n * math.sqrt((1 - depth**2) / (n**2 - 1))
    return (1 + n * depth) / (n + 1), along * INFLATION, across * INFLATION


class Ellipsoid:
    """Holds all weights and biases in the box [-1, 1]^n that fit the examples so far, with n = d + 1.

    Weights can differ in size by far more than a float holds. So a recent ellipsoid, the frame, is kept in long
    integers, and floats describe only the present one relative to it. When that has been squeezed a thousandfold
    in some direction, it becomes the frame.
    """

    _inverse_axes: NDArray[np.floating[Any]]
    _normals: Floats
    _slacks: Floats
    _squeeze: float

    def __init__(self, n_inputs: int) -> None:
        n = self._n = n_inputs + 1
        # Separable examples leave room for a ball of radius n^-(n/2 + 2), so no axis comes near the last bit.
        self._bits = math.ceil((n / 2 + 2) * math.log2(n)) + 80
        radius = math.isqrt(n) + 1
        self._frame = np.eye(n, n + 1, dtype=object) * (radius << self._bits)  # the axes, and then the centre
        self._inverse_axes = np.eye(n) / radius
        # A constraint is row . (weights, bias, 1) >= 0. The first ones are the box.
        self._constraints = np.column_stack([np.vstack([np.eye(n), -np.eye(n)]), np.ones(2 * n)]).astype(np.int8)
        self._separator = Separator(n_inputs)
        self._enter_frame()

    def cut(self, point: NDArray[Any], label: int) -> None:
        """Add an example, and shrink until the centre is well inside every constraint. May raise ``Unrealizable``."""
        self._separator.add(Examples(np.array([point], np.int8), np.array([label], np.int8)))
        row = np.array([[*point.tolist(), 1, 0]], np.int8) * np.int8(2 * label - 1)
        self._constraints = np.vstack([self._constraints, row])
        local = self._in_frame(row)
        normal, slack = local[:, :-1], local[:, -1]
        self._slacks = np.append(self._slacks, slack + normal @ self._slacks[: self._n])
        self._normals = np.vstack([self._normals, normal @ self._normals[: self._n]])
        while self._shrink():
            if self._squeeze > _MAX_SQUEEZE:  # a cheap upper bound, so look at the true figure
                self._squeeze = 1 / np.linalg.svd(self._normals[: self._n], compute_uv=False)[-1]
                if self._squeeze > _MAX_SQUEEZE / 4:
                    self._separator.solve()  # without a solution, the squeezing would never end
                    self._move_frame()

    def centre(self) -> Linear:
        """Small integers that stand for a point within 1/(8n) of the centre, measured in the ellipsoid's radii."""
        n = self._n
        inverse = np.linalg.solve(self._normals[:n], self._inverse_axes)
        bits = math.ceil(math.log2(8 * n * math.sqrt(n) * np.linalg.norm(inverse)))
        offset = self._frame[:, :n] @ _to_integers(self._slacks[:n]) >> _FLOAT_BITS
        shift = self._bits - bits
        return linear_from_integers(((self._frame[:, n] + offset + (1 << shift - 1)) >> shift).tolist())

    def _shrink(self) -> bool:
        """Cut along the deepest constraint, unless all miss the ellipsoid scaled by 1/(4n) about its centre."""
        n, normals = self._n, self._normals
        lengths = np.sqrt(np.einsum("ij,ij->i", normals[n:], normals[n:]))
        room = self._slacks[n:] / lengths
        deepest = int(room.argmin())
        if room[deepest] > 1 / (4 * n):
            return False
        step, along, across = cut_shape(n, min(-float(room[deepest]), 0.5))
        direction = normals[n + deepest] / lengths[deepest]
        components = normals @ direction
        self._slacks += step * components
        normals *= across
        normals += components[:, None] * ((along - across) * direction)
        self._squeeze /= along
        return True

    def _move_frame(self) -> None:
        n = self._n
        axes, centre = self._normals[:n], self._slacks[:n]
        moved = self._frame[:, :n] @ _to_integers(np.column_stack([axes, centre])) >> _FLOAT_BITS
        moved[:, n] += self._frame[:, n]
        self._frame, self._inverse_axes = moved, np.linalg.solve(axes, self._inverse_axes)
        self._enter_frame()

    def _enter_frame(self) -> None:
        """Each row is an affine function of the unit ball: the frame's n coordinates, and then the constraints."""
        rows = np.vstack([np.eye(self._n, self._n + 1), self._in_frame(self._constraints)])
        self._normals, self._slacks = rows[:, :-1].copy(), rows[:, -1].copy()
        self._squeeze = 1.0

    def _in_frame(self, constraints: NDArray[np.int8]) -> Floats:
        """Express constraints in the frame's coordinates. All cancellation happens here, in exact integers."""
        rows = np.empty((len(constraints), self._n + 1))
        for row, (*normal, constant) in zip(rows, constraints.tolist(), strict=True):
            used = np.flatnonzero(normal)
            exact = self._frame[used].sum(axis=0) * normal[used[0]]  # a constraint's entries share one sign
            exact[-1] += constant << self._bits
            row[:] = exact / np.abs(exact[:-1]).max()
        return rows


def _to_integers(values: Floats) -> NDArray[Any]:
    integers: NDArray[Any] = np.vectorize(int, otypes=[object])(np.ldexp(values, _FLOAT_BITS))
    return integers
