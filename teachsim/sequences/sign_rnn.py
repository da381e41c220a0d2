"""Recurrent networks whose state is rounded to signs. They are finite machines, and are judged exactly."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import refuse_masked
from teachsim.core.examples import Labels
from teachsim.core.exceptions import InputError, Intractable, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.rounding import FloatLayer, error_bounds
from teachsim.core.spaces import Classes
from teachsim.sequences.automaton import KINDS, Automaton, FiniteState, Kind
from teachsim.sequences.words import Word, Words, as_batch

MAX_STATES = 1 << 16
"""A network that reaches more states of signs than this is not turned into an automaton, so it cannot be proved."""
Signs = tuple[int, ...]


class Weights(NamedTuple):
    """Matrices are shaped inputs by outputs."""

    embedding: NDArray[Any]
    recurrent: NDArray[Any]
    to_state: NDArray[Any]
    state_bias: NDArray[Any]
    to_output: NDArray[Any]
    output_bias: NDArray[Any]


@final
class SignRnn(FiniteState):
    """A recurrent network whose state is a few signs, each -1 or +1, so that it can be proved on every length.

    One step on a symbol computes::

        hidden = relu(state @ recurrent + embedding[symbol])
        state  = +1 where hidden @ to_state + state_bias >= 0, and -1 elsewhere
        output = the first largest entry of hidden @ to_output + output_bias

    The last row of ``embedding`` is a start symbol. It is read first, from a state of zeros, and its output labels the
    empty word. The weights stand for the real numbers that they hold, and every step is decided by its real value.

    Args:
        alphabet: The input symbols, in order.
        outputs: What each column of ``to_output`` stands for, such as ``[0, 1]``.
        kind: ``"dfa"`` or ``"moore"`` to label a word with its last output, or ``"mealy"`` with all of them.
        **weights: The arrays ``embedding``, ``recurrent``, ``to_state``, ``state_bias``, ``to_output`` and
            ``output_bias``, as floats.

    Examples:
        >>> last_is_b = SignRnn("ab", [0, 1], embedding=[[0], [1], [0]], recurrent=[[0]], to_state=[[0]],
        ...                     state_bias=[0], to_output=[[0, 2]], output_bias=[1, 0])
        >>> last_is_b.predict(["a b", "b a"]).tolist()
        [1, 0]
    """

    weights: Weights
    kind: Kind
    output_symbols: tuple[Any, ...]

    def __init__(self, alphabet: Iterable[Any], outputs: Sequence[Any], kind: Kind = "dfa", **weights: Any) -> None:
        if kind not in KINDS:
            raise unknown("kind of automaton", str(kind), KINDS)
        if isinstance(outputs, str) or len(outputs) == 0:
            raise InputError("outputs is a list, with one value for each column of to_output")
        # An automaton with these outputs checks them, and says which space they belong to.
        table = [[output] for output in outputs] if kind == "mealy" else outputs
        example = Automaton("a", [[0]] * len(outputs), table, kind)
        space, symbols, output_space = Words(alphabet), tuple(example.outputs.flat), example.output_space
        if kind == "moore" and all(isinstance(output, str) for output in outputs):  # the class "2" stays text
            symbols = tuple(map(str, outputs))
            output_space = Classes(sorted(set(symbols)))
        vars(self).update(input_space=space, output_space=output_space, output_symbols=symbols, kind=kind, _rows={})
        vars(self).update(weights=_checked(weights, len(space.alphabet), len(outputs)))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a SignRnn is immutable")

    def __init_subclass__(cls) -> None:
        raise TypeError("SignRnn cannot be subclassed: the verifier proves its weights")

    @cached_property
    def _last_layer(self) -> FloatLayer:
        """The columns for the state, and then those for the output."""
        weights = self.weights
        return FloatLayer(
            np.hstack([weights.to_state, weights.to_output]), np.append(weights.state_bias, weights.output_bias)
        )

    @cached_property
    def _error(self) -> float:
        first = FloatLayer(self.weights.recurrent, np.abs(self.weights.embedding).max(axis=0))
        return error_bounds([first, self._last_layer], np.float64)[-1]

    @cached_property
    def _integers(self) -> tuple[int, list[NDArray[Any]]]:
        """One denominator, and all weights as Python's integers over it."""
        arrays = [self.weights.embedding, self.weights.recurrent, *self._last_layer]
        ratios = [[number.as_integer_ratio() for number in array.ravel().tolist()] for array in arrays]
        scale = math.lcm(*{below for part in ratios for _, below in part})
        scaled = [np.array([above * (scale // below) for above, below in part], object) for part in ratios]
        return scale, [integers.reshape(array.shape) for integers, array in zip(scaled, arrays, strict=True)]

    def _row(self, state: Signs) -> list[tuple[Signs, Any]]:
        """The next state and the output on each symbol, and last on the start symbol."""
        rows: dict[Signs, list[tuple[Signs, Any]]] = vars(self)["_rows"]
        if state not in rows:
            if len(rows) > MAX_STATES:
                rows.clear()
            signs, places = self._decide(np.array(state))
            rows[state] = [
                (tuple(s), self.output_symbols[p]) for s, p in zip(signs.tolist(), places.tolist(), strict=True)
            ]
        return rows[state]

    def _decide(self, state: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """Floats decide a step if they clear their rounding bound. The close calls are done again in integers."""
        n_signs, (weights, bias) = len(state), self._last_layer
        with np.errstate(over="ignore", invalid="ignore"):  # the bound is then infinite
            values = np.maximum(state @ self.weights.recurrent + self.weights.embedding, 0) @ weights + bias
            rivals = values[:, n_signs:].max(axis=1, keepdims=True) - values[:, n_signs:] <= 2 * self._error
            is_clear = (np.abs(values[:, :n_signs]) > self._error).all(axis=1) & (rivals.sum(axis=1) == 1)
        is_positive, places = values[:, :n_signs] >= 0, values[:, n_signs:].argmax(axis=1)
        if not is_clear.all():
            scale, (embedding, recurrent, weights, bias) = self._integers
            exact = np.maximum(state.astype(object) @ recurrent + embedding[~is_clear], 0) @ weights + bias * scale
            is_positive[~is_clear], places[~is_clear] = exact[:, :n_signs] >= 0, exact[:, n_signs:].argmax(axis=1)
        return np.where(is_positive, 1, -1), places

    def _start(self) -> tuple[Signs, Any]:
        return self._row((0,) * len(self.weights.recurrent))[-1]

    def _run(self, word: Word) -> Any:
        steps = accumulate(
            self.input_space.encode(word), lambda last, at: self._row(last[0])[at], initial=self._start()
        )
        outputs = [output for _, output in steps]
        return tuple(outputs[1:]) if self.kind == "mealy" else outputs[-1]

    def predict(self, inputs: Any) -> Labels:
        labels = map(self._run, self.input_space.batch(inputs))
        return as_batch(labels) if self.kind == "mealy" else np.array(list(labels), self.output_space.empty().dtype)

    def automaton(self) -> Automaton:
        """Extract the automaton that the network computes, by following every state of signs that a word reaches.

        Returns:
            An ``Automaton`` that gives the network's label to every word. It is not minimised.

        Raises:
            Intractable: The network reaches more than 65,536 states of signs.
        """
        return self._automaton

    @cached_property
    def _automaton(self) -> Automaton:
        """A Mealy state is its signs. Any other state also holds the last output, which is its label."""
        alphabet, numbers, visited = self.input_space.alphabet, self.input_space.numbers, set()

        def step(signs: Signs, symbol: str) -> tuple[Signs, Any]:
            visited.add(signs)
            if len(visited) > MAX_STATES:
                raise Intractable(f"the network reaches more than the limit of {MAX_STATES:,} states")
            return self._row(signs)[numbers[symbol]]

        if self.kind == "mealy":
            start = self._start()[0]
            return Automaton.explore(alphabet, start, lambda s, a: step(s, a)[0], lambda s, a: step(s, a)[1], "mealy")
        return Automaton.explore(alphabet, self._start(), lambda s, a: step(s[0], a), lambda s: s[1], self.kind)

    def same_as(self, other: Hypothesis) -> bool:
        return self is other

    def to_json(self) -> dict[str, Any]:
        weights = {name: array.tolist() for name, array in self.weights._asdict().items()}
        symbols = {"alphabet": list(self.input_space.alphabet), "outputs": list(self.output_symbols)}
        return {"sign_rnn": self.kind, **symbols, **weights}

    def __repr__(self) -> str:
        n_signs, width = self.weights.recurrent.shape
        return f"<SignRnn with {n_signs} signs and {width} hidden units>"


def _checked(given: dict[str, Any], n_symbols: int, n_outputs: int) -> Weights:
    if given.keys() != set(Weights._fields):
        raise InputError(f"a SignRnn has the weights {', '.join(Weights._fields)}")
    weights = Weights(**{name: _exact_floats(name, numbers) for name, numbers in given.items()})
    if weights.recurrent.ndim != 2 or weights.recurrent.size == 0:
        raise InputError("recurrent needs a row for each sign, with a column for each hidden unit")
    n_signs, width = weights.recurrent.shape
    shapes = (n_symbols + 1, width), (n_signs, width), (width, n_signs), (n_signs,), (width, n_outputs), (n_outputs,)
    for name, array, shape in zip(Weights._fields, weights, shapes, strict=True):
        if array.shape != shape:
            raise InputError(f"{name} has the shape {array.shape}, where {shape} is needed")
    return weights


def _exact_floats(name: str, numbers: Any) -> NDArray[np.float64]:
    refuse_masked(numbers, "weights")
    try:
        exact = np.array(numbers, object)
        array = exact.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers") from None
    if not (np.isfinite(array).all() and (exact == array.astype(object)).all()):
        raise InputError(f"{name} holds a value that is not exactly a finite float64")
    array.setflags(write=False)
    return array
