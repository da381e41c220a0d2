"""Deterministic finite automata, as targets and as hypotheses."""

import re
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, TypeVar, final

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Labels
from teachsim.core.exceptions import InputError, Intractable, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.spaces import BIT, Classes, Space
from teachsim.sequences.refinement import equivalence_classes
from teachsim.sequences.words import OutputWords, Word, Words, as_batch

Kind = Literal["dfa", "moore", "mealy"]
KINDS = ("dfa", "moore", "mealy")
MAX_TRANSITIONS = 1 << 22
State = TypeVar("State", bound=Hashable)


class FiniteState(Hypothesis):
    """A hypothesis on words that computes exactly what some automaton does. So it can be proved on every length."""

    input_space: Words
    shows = frozenset({"automaton"})

    @abstractmethod
    def automaton(self) -> "Automaton":
        """The automaton that gives the same label to every word. Raises ``Intractable`` if it has too many states."""


@final
class Automaton(FiniteState):
    """A complete deterministic automaton. Its states are numbered from 0, and it starts in state 0.

    A DFA or a Moore machine labels a word with the output of the state that it ends in. A Mealy machine labels it with
    the outputs of all the transitions that it takes.

    Args:
        alphabet: The input symbols, in order.
        transitions: A row for each state, with the next state for each symbol.
        outputs: For a DFA, 0 or 1 for each state. For a Moore machine, an integer or a string for each state. For a
            Mealy machine, a row for each state with a string for each symbol.
        kind: ``"dfa"``, ``"moore"`` or ``"mealy"``. By default the kind is inferred from ``outputs``.
        state_names: What files, drawings and traces call the states. By default they are called by their numbers.

    Attributes:
        alphabet: The input symbols, as a tuple of strings.
        transitions: The next states, as an array with a row for each state and a column for each symbol.
        kind: ``"dfa"``, ``"moore"`` or ``"mealy"``.
        state_names: The name of each state.

    Examples:
        >>> odd_ones = Automaton("01", [[0, 1], [1, 0]], [0, 1])
        >>> odd_ones.predict(["0 1 1", "1 0"]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        alphabet: Iterable[Any],
        transitions: Any,
        outputs: Any,
        kind: Kind | None = None,
        state_names: Sequence[Any] | None = None,
    ) -> None:
        space = Words(alphabet)
        table = _checked_transitions(transitions, len(space.alphabet))
        given = np.array(outputs, object)
        values = [value.item() if isinstance(value, np.generic) else value for value in given.flat]
        if not all(isinstance(value, int | str) for value in values):
            raise InputError("an automaton's outputs are integers or strings")
        is_bits = all(value in (0, 1, "0", "1") for value in values)
        kind = kind or ("mealy" if given.ndim == 2 else "dfa" if is_bits else "moore")
        if kind not in KINDS:
            raise unknown("kind of automaton", str(kind), KINDS)
        if given.shape != (wanted := table.shape if kind == "mealy" else table.shape[:1]):
            raise InputError(f"the outputs have the shape {given.shape}, where this {kind} needs {wanted}")
        if kind == "dfa" and not is_bits:
            raise InputError("a DFA's outputs are 0 and 1")
        values = list(map(str, values)) if kind == "mealy" else _one_type(values)
        symbols = (0, 1) if is_bits and kind != "mealy" else tuple(sorted(set(values)))
        numbers = {value: number for number, value in enumerate(symbols)}
        emits = np.array([numbers[value] for value in values], np.int64).reshape(given.shape)
        names = tuple(map(str, range(len(table)) if state_names is None else state_names))
        if len(set(names)) != len(names) or len(names) != len(table):
            raise InputError(f"each of the {len(table)} states needs a name of its own")
        for array in (table, emits):
            array.setflags(write=False)
        vars(self).update(input_space=space, alphabet=space.alphabet, kind=kind, state_names=names)
        vars(self).update(transitions=table, emits=emits, output_symbols=symbols)

    alphabet: Word
    kind: Kind
    state_names: tuple[str, ...]
    transitions: NDArray[np.int64]
    emits: NDArray[np.int64]
    """For each state, or each transition of a Mealy machine, the place of its output in ``output_symbols``."""
    output_symbols: tuple[Any, ...]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("an Automaton is immutable")

    def __init_subclass__(cls) -> None:
        raise TypeError("Automaton cannot be subclassed: the verifier proves its tables, not an overridden predict")

    @staticmethod
    def explore(
        alphabet: Sequence[Any],
        start: State,
        step: Callable[[State, Any], State],
        output: Callable[..., Any],
        kind: Kind = "dfa",
        name: Callable[[State], str] | None = None,
    ) -> "Automaton":
        """Build an automaton from a step function, by finding every state that can be reached from the start.

        Args:
            alphabet: The input symbols, in order.
            start: The first state. A state may be any hashable value.
            step: A function from a state and a symbol to the next state.
            output: A function from a state to its output or, for a Mealy machine, from a state and a symbol.
            kind: ``"dfa"``, ``"moore"`` or ``"mealy"``.
            name: A function from a state to its name. By default the states are numbered.

        Returns:
            The automaton, which is not minimised.

        Raises:
            Intractable: The automaton has more than 2^22 transitions, as it does if the states never end.

        Examples:
            >>> Automaton.explore([0, 1], 0, lambda ones, bit: (ones + bit) % 3, lambda ones: ones == 0).n_states
            3
        """
        numbers, states, transitions = {start: 0}, [start], []
        for state in states:  # the list grows as states are found
            if len(states) * len(alphabet) > MAX_TRANSITIONS:
                raise Intractable(f"the automaton is past the limit of {MAX_TRANSITIONS:,} transitions")
            for symbol in alphabet:
                if (following := step(state, symbol)) not in numbers:
                    numbers[following] = len(states)
                    states.append(following)
                transitions.append(numbers[following])
        outputs = [[output(s, symbol) for symbol in alphabet] if kind == "mealy" else output(s) for s in states]
        names = None if name is None else list(map(name, states))
        return Automaton(alphabet, np.reshape(transitions, (-1, len(alphabet))), outputs, kind, names)

    @property
    def n_states(self) -> int:
        """The number of states, including any that are unreachable or redundant."""
        return len(self.transitions)

    @cached_property
    def outputs(self) -> NDArray[Any]:
        """The output of each state, or of each transition of a Mealy machine."""
        return np.asarray(np.array(self.output_symbols, object)[self.emits])

    @cached_property
    def output_space(self) -> Space:  # type: ignore[override]
        if self.kind == "mealy":
            return OutputWords(self.output_symbols)
        return BIT if self.output_symbols == (0, 1) else Classes(self.output_symbols)

    @cached_property
    def _steps(self) -> list[dict[str, int]]:
        return [dict(zip(self.alphabet, row, strict=True)) for row in self.transitions.tolist()]

    @cached_property
    def _listed_outputs(self) -> list[Any]:
        rows: list[Any] = self.outputs.tolist()
        return [dict(zip(self.alphabet, row, strict=True)) for row in rows] if self.kind == "mealy" else rows

    def states_along(self, word: Word, state: int = 0) -> list[int]:
        """The state before each symbol, and then the last one."""
        steps = self._steps
        return [state, *[state := steps[state][symbol] for symbol in word]]

    def run(self, word: Word, state: int = 0) -> Any:
        """Compute the label of one word. Unlike ``predict``, this method does not check or parse the word.

        Args:
            word: A tuple of symbols from the alphabet.
            state: The number of the state to start in.

        Returns:
            The output of the last state or, for a Mealy machine, a tuple with the output of each transition.
        """
        steps, outputs = self._steps, self._listed_outputs
        if self.kind == "mealy":
            return tuple([outputs[s][symbol] for s, symbol in zip(self.states_along(word, state), word, strict=False)])
        for symbol in word:
            state = steps[state][symbol]
        return outputs[state]

    def predict(self, inputs: Any) -> Labels:
        labels = map(self.run, self.input_space.batch(inputs))
        return as_batch(labels) if self.kind == "mealy" else np.array(list(labels), self.output_space.empty().dtype)

    def automaton(self) -> "Automaton":
        """Return this automaton itself. Every finite-state hypothesis has this method."""
        return self

    def access_words(self) -> dict[int, Word]:
        """For each reachable state, the first word that leads to it. Shorter words come first."""
        words: dict[int, Word] = {0: ()}
        for state in (queue := [0]):
            for symbol, following in self._steps[state].items():
                if following not in words:
                    words[following] = (*words[state], symbol)
                    queue.append(following)
        return words

    def minimized(self) -> "Automaton":
        """Find the smallest automaton that gives the same label to every word.

        Returns:
            A new automaton. Its states are numbered in the order of the first word that reaches each, shortest first.
        """
        classes = equivalence_classes(self.transitions, self.emits)
        rows, kept, numbers = self.transitions.tolist(), [0], {classes[0]: 0}
        for state in kept:
            for following in rows[state]:
                if classes[following] not in numbers:
                    numbers[classes[following]] = len(kept)
                    kept.append(following)
        transitions = [[numbers[classes[following]] for following in rows[state]] for state in kept]
        return Automaton(self.alphabet, transitions, self.outputs[kept], self.kind, [self.state_names[s] for s in kept])

    def over(self, alphabet: Word) -> "Automaton":
        """This automaton on another alphabet. A DFA rejects the words that hold a symbol which it lacks."""
        if alphabet == self.alphabet:
            return self
        columns = [self.input_space.numbers.get(symbol, -1) for symbol in alphabet]
        if -1 not in columns:
            outputs = self.outputs[:, columns] if self.kind == "mealy" else self.outputs
            return Automaton(alphabet, self.transitions[:, columns], outputs, self.kind, self.state_names)
        if self.kind != "dfa" or set(columns) == {-1}:
            raise InputError(f"the model has no transition on the task's symbol {alphabet[columns.index(-1)][:40]!r}")
        with_sink = np.pad(self.transitions, [(0, 1), (0, 1)], constant_values=self.n_states)
        return Automaton(alphabet, with_sink[:, columns], [*self.outputs, 0], "dfa")

    def product(self, other: "Automaton", combine: Callable[[Any, Any], Any]) -> "Automaton":
        """The automaton that runs both at once, and whose output is ``combine`` of theirs.

        >>> even = Automaton("a", [[1], [0]], [1, 0])
        >>> even.product(Automaton("a", [[1], [2], [0]], [1, 0, 0]), min).n_states
        6
        """
        if (self.kind == "mealy") != (other.kind == "mealy"):
            raise InputError("a Mealy machine has a product only with another")
        one, two = self, other.over(self.alphabet)

        def step(pair: tuple[int, int], symbol: str) -> tuple[int, int]:
            return one._steps[pair[0]][symbol], two._steps[pair[1]][symbol]

        def output(pair: tuple[int, int], symbol: str | None = None) -> Any:
            both = one._listed_outputs[pair[0]], two._listed_outputs[pair[1]]
            return combine(*(both if symbol is None else (row[symbol] for row in both)))

        return Automaton.explore(self.alphabet, (0, 0), step, output, self.kind if self.kind == other.kind else "moore")

    def same_as(self, other: Hypothesis) -> bool:
        return (
            isinstance(other, Automaton)
            and (self.alphabet, self.output_symbols) == (other.alphabet, other.output_symbols)
            and np.array_equal(self.transitions, other.transitions)
            and np.array_equal(self.emits, other.emits)
        )

    def to_json(self) -> dict[str, Any]:
        tables = {"transitions": self.transitions.tolist(), "outputs": self.outputs.tolist()}
        return {"automaton": self.kind, "alphabet": list(self.alphabet), **tables}

    def __repr__(self) -> str:
        return f"<{self.kind} with {self.n_states} states over {len(self.alphabet)} symbols>"


def _checked_transitions(transitions: Any, n_symbols: int) -> NDArray[np.int64]:
    try:
        table = np.array(transitions)
    except ValueError:
        table = np.empty(0)
    if table.ndim != 2 or table.shape[1] != n_symbols or table.dtype.kind not in "iu" or len(table) == 0:
        raise InputError(
            f"the transitions are a row for each state, with a state's number for each of {n_symbols} symbols"
        )
    if table.size > MAX_TRANSITIONS:
        raise InputError(f"the automaton is past the limit of {MAX_TRANSITIONS:,} transitions")
    for state, _ in np.argwhere((table < 0) | (table >= len(table)))[:1].tolist():
        raise InputError(f"state {state} leads to a state that is not among the {len(table)}")
    return table.astype(np.int64)


def _one_type(values: list[int | str]) -> list[Any]:
    """All integers if each is one or spells one, so that a file's outputs equal a program's. Otherwise all strings."""
    spelled = [str(int(value)) if isinstance(value, int) else value for value in values]
    is_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in set(spelled))
    return list(map(int, spelled)) if is_numbers else spelled
