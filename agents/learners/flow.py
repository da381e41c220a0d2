"""Gradient flow on the mean logistic loss of a halfspace, and the moment at which it first becomes exact."""

import math
from numbers import Real

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.interpolate import PPoly
from scipy.special import expit, log_expit

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.learner import Unrealizable
from teachsim.core.spaces import checked_bits
from teachsim.core.task import Task
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.active_set import check_dimension
from teachsim.cube.max_margin.separator import Separator

from .sgd import signed_inputs

Floats = NDArray[np.float64]
MAX_TIME = 1e300
_TOLERANCE = 1e-8
_CLEAR_MARGIN = 1e-9
"""Above the rounding error of a score, so an input with this margin is right for the verifier too."""
_NODES = np.linspace(0, 1, 4)


class Flow:
    """The path of gradient flow on the mean logistic loss of a halfspace, from zero weights.

    The weights and bias v = (w, b) follow v' = -grad mean log(1 + exp(-y (w . x + b))), with y = +1 or -1. They grow as
    log t, so the equation is solved in s = log(1 + t). It is stiff there, and Radau's method is used.

    Args:
        examples: The labelled inputs to train on, as ``task.examples`` gives them.
        time: The time up to which the path is computed.

    Raises:
        Unrealizable: No halfspace fits the examples.

    Examples:
        >>> import teachsim
        >>> task = teachsim.make_task("majority:d=3")
        >>> examples = task.examples(task.as_inputs(["000", "001", "010", "100", "011", "101", "110"]))
        >>> flow = Flow(examples, time=1e6)
        >>> teachsim.verify(task, flow.hypothesis(flow.first_exact(task))).status
        'exact'
    """

    def __init__(self, examples: Examples, time: float) -> None:
        check_time(time)
        if len(examples) == 0:
            raise InputError("there are no examples to train on")
        checked_bits(examples.inputs, "inputs are made of 0 and 1")
        check_dimension(examples.inputs.shape[1])
        separator = Separator(examples.inputs.shape[1])
        separator.add(examples)
        separator.solve()
        self.time = float(time)
        self._rows, counts = np.unique(signed_inputs(examples), axis=0, return_counts=True)
        self._shares = counts / len(examples)
        self._path = _integrate(self._rows, self._shares, math.log1p(time))

    def hypothesis(self, time: float | None = None) -> Linear:
        """Give the halfspace at one moment of the flow.

        Args:
            time: The moment, by default the end of the path.

        Returns:
            The weights and bias at that moment, as a ``Linear``.
        """
        *weights, bias = self._at(self.time if time is None else time).tolist()
        return Linear(weights, bias)

    def loss(self, time: float) -> float:
        """Give the training loss at one moment of the flow.

        Args:
            time: The moment, from 0 to the end of the path.

        Returns:
            The mean logistic loss on the examples.
        """
        return float(-self._shares @ log_expit(self._rows @ self._at(time)))

    def first_exact(self, task: Task) -> float | None:
        """Find the first time at which the flow's hypothesis is proved exact.

        Exactness can come and go, so neither a grid nor bisection would do. A counterexample rules out all times until
        its own margin turns positive. That moment is a root of a cubic, and the verifier is next asked there.

        Args:
            task: The task on whose whole domain the hypothesis must be right.

        Returns:
            The time, or None if the hypothesis is not exact anywhere on the computed path.

        Raises:
            Intractable: The verifier can neither prove nor refute one of the hypotheses.
        """
        time = 0.0
        while (verdict := task.errors(self.hypothesis(time)).verdict()).status == "refuted":
            row = signed_inputs(task.examples(task.as_inputs([verdict.counterexample])))[0]
            crossings = PPoly(self._path.c @ row, self._path.x).solve(_CLEAR_MARGIN, extrapolate=False)
            later = (moment for moment in np.expm1(crossings).tolist() if time < moment <= self.time)
            if (time := min(later, default=math.inf)) == math.inf:
                return None
        if verdict.status == "undecided":
            raise Intractable(f"the hypothesis at time {time:.3g} can be neither proved nor refuted: {verdict.detail}")
        return time

    def _at(self, time: float) -> Floats:
        if not isinstance(time, Real) or not 0 <= time <= self.time:
            raise InputError(f"the flow is known from time 0 to {self.time:g}, not at {time!r}")
        values: Floats = self._path(math.log1p(time))
        return values


def first_exact_time(task: Task, examples: Examples, limit: float = 1e100) -> float | None:
    """Find the first time at which gradient flow on some examples is exact on a whole task. See ``Flow``.

    Args:
        task: The task on whose whole domain the hypothesis must be right.
        examples: The labelled inputs to train on.
        limit: The time up to which the flow is followed.

    Returns:
        The time, or None if it does not come by ``limit``, or if no halfspace fits the examples.
    """
    try:
        return Flow(examples, limit).first_exact(task)
    except Unrealizable:
        return None


def check_time(time: object) -> None:
    """Refuse a time that is not a number above 0 and at most ``MAX_TIME``."""
    if isinstance(time, bool) or not isinstance(time, Real) or not 0 < time <= MAX_TIME:  # type: ignore[operator]
        raise InputError(f"time must be a number above 0 and at most {MAX_TIME:g}, not {time!r}")


def _integrate(rows: Floats, shares: Floats, end: float) -> PPoly:
    def pulls(s: float, margins: Floats) -> Floats:
        # The huge e^s and the tiny gradient meet as logarithms. Only a step that will be rejected reaches the cap.
        rates: Floats = np.exp(np.minimum(s + log_expit(-margins), 200))
        return shares * rates

    def velocity(s: float, values: Floats) -> Floats:
        return pulls(s, rows @ values) @ rows

    def jacobian(s: float, values: Floats) -> Floats:
        margins = rows @ values
        curvatures: Floats = pulls(s, margins) * expit(margins)
        return -(rows.T * curvatures) @ rows

    start = np.zeros(rows.shape[1])
    solution = solve_ivp(
        velocity, (0, end), start, "Radau", jac=jacobian, rtol=_TOLERANCE, atol=_TOLERANCE, dense_output=True
    )
    if not solution.success:
        raise Intractable(f"the solver stopped at time {math.expm1(solution.t[-1]):.3g}: {solution.message}")
    # Within a step Radau's solution is a cubic, so four values give its coefficients.
    widths = np.diff(solution.t)
    values = np.array([solution.sol(solution.t[:-1] + node * widths).T for node in _NODES])
    values[0] = solution.y.T[:-1]
    scaled = np.tensordot(np.linalg.inv(np.vander(_NODES)), values - values[0], 1)
    scaled[-1] = values[0]
    return PPoly(scaled / (widths ** np.arange(3, -1, -1)[:, None])[..., None], solution.t)
