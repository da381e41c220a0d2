"""Angluin's L*, with Rivest and Schapire's handling of counterexamples."""

from collections.abc import Generator
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.learner import ActiveLearner, Dialogue, Domain
from teachsim.core.queries import Query
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.words import Word

from .observations import AUTOMATON_LEARNER, ObservationTree, kind_of


class LStar(ActiveLearner):
    """Learns a DFA, Moore or Mealy machine from an observation table (L*; Angluin, 1987).

    A binary search on each counterexample finds one suffix to add to the table, as Rivest and Schapire do.

    >>> import teachsim
    >>> len(teachsim.run("tomita:n=5", "l-star", "first-counterexample").hypothesis["transitions"])
    4
    """

    needs = frozenset({"equivalence", "sequences"})
    offers = AUTOMATON_LEARNER

    def check(self, domain: Domain) -> None:
        kind_of(domain)

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        table = _Table(tree := ObservationTree(domain))
        hypothesis = yield from table.close()
        while True:
            word = yield from tree.counterexample(hypothesis)
            while _last_output(hypothesis, word) != str(tree.outputs[(yield from tree.ask(word))]):
                table.suffixes.append((yield from table.new_suffix(hypothesis, word)))
                hypothesis = yield from table.close()


def _last_output(hypothesis: Automaton, word: Word) -> str:
    label = hypothesis.run(word)
    return str(label[-1] if hypothesis.kind == "mealy" else label)


class _Table:
    """A row holds a word's labels after each of ``suffixes``. The words of ``states`` have different rows."""

    def __init__(self, tree: ObservationTree) -> None:
        self._tree = tree
        self.states: list[Word] = [()]
        self.suffixes: list[Word] = [(symbol,) for symbol in tree.alphabet] if tree.is_mealy else [()]
        self._rows: dict[Word, tuple[Any, ...]] = {}

    def _row(self, word: Word) -> Generator[Query, Examples, tuple[Any, ...]]:
        row = self._rows.get(word, ())
        for suffix in self.suffixes[len(row) :]:
            yield from self._tree.ask(word + suffix)
            row += (self._tree.label_from(self._tree.find(word) or 0, suffix),)
        self._rows[word] = row
        return row

    def close(self) -> Generator[Query, Examples, Automaton]:
        """Make a state of every one-symbol extension whose row is new, and return the table's automaton."""
        numbers = {}
        for number, state in enumerate(self.states):
            numbers[(yield from self._row(state))] = number
        transitions: list[list[int]] = []
        for state in self.states:  # the list grows as states are found
            transitions.append([])
            for symbol in self._tree.alphabet:
                if (row := (yield from self._row((*state, symbol)))) not in numbers:
                    numbers[row] = len(self.states)
                    self.states.append((*state, symbol))
                transitions[-1].append(numbers[row])
        return self._tree.automaton([self._tree.find(state) or 0 for state in self.states], transitions)

    def new_suffix(self, hypothesis: Automaton, word: Word) -> Generator[Query, Examples, Word]:
        """A suffix of the counterexample that tells apart two words which the hypothesis takes to one state.

        Replace the first i symbols by the word of the state that they lead to. At i = 0 the output is the true one, and
        at the end it is the hypothesis's. So it changes at some step, and a binary search finds one.
        """
        tree, states = self._tree, hypothesis.states_along(word)
        true_output = tree.outputs[(yield from tree.ask(word))]
        low, high = 0, len(word) - tree.is_mealy
        while high - low > 1:
            middle = (low + high) // 2
            output = tree.outputs[(yield from tree.ask(self.states[states[middle]] + word[middle:]))]
            low, high = (middle, high) if output == true_output else (low, middle)
        return word[high:]


def l_star_bound(states: int, symbols: int, longest_word: int) -> tuple[int, int]:
    """Bound the queries that the learner ``l-star`` asks.

    The table has a row for the empty word and for each transition. It starts with at most one column for each symbol.
    Each binary search adds one column, and finds at least one state.

    Args:
        states: The number of states in the minimal target.
        symbols: The size of the alphabet.
        longest_word: The length of the trial's longest sample. Membership queries count too, since one of them can
            later serve as a counterexample.

    Returns:
        The most membership queries, and then the most equivalence queries, including the last "yes".
    """
    search = max(longest_word, 1).bit_length()
    return (states * symbols + 1) * (symbols + states - 1) + (states - 1) * search, states
