"""L#, which learns an automaton from the apartness of the words that it has seen (Vaandrager et al., 2022)."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.learner import ActiveLearner, Dialogue, Domain
from teachsim.core.numbers import as_count
from teachsim.core.queries import Query
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.words import Word

from .observations import AUTOMATON_LEARNER, ObservationTree, kind_of

T = TypeVar("T")
Asking = Generator[Query, Examples, T]
_WITNESSES_COMPARED = 4


class LSharp(ActiveLearner):
    """Learns a DFA, Moore or Mealy machine from a tree of observations (L#), usually with the fewest queries.

    Two words are called apart if some suffix is seen to give them different labels. The learner's states are words that
    are all apart from each other.

    Args:
        padding: On a Mealy machine, the first query about each transition goes on with one fixed word of this length,
            whose outputs usually identify the next state at once. That saves queries, and can cost symbols. With 0
            there is no such word.

    Examples:
        >>> import teachsim
        >>> len(teachsim.run("addition:base=2", "l-sharp", "first-counterexample").hypothesis["transitions"])
        2
    """

    needs = frozenset({"equivalence", "sequences"})
    offers = AUTOMATON_LEARNER

    def __init__(self, padding: int = 12) -> None:
        self._padding = as_count(padding, "padding", 0, 1000)

    def check(self, domain: Domain) -> None:
        kind_of(domain)

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        tree = ObservationTree(domain)
        padding = (yield from _choose_padding(tree, self._padding, rng)) if tree.is_mealy else ()
        basis = _Basis(tree, padding)
        yield from basis.begin()
        while True:
            hypothesis = yield from basis.settle()
            word = yield from tree.counterexample(hypothesis)
            yield from basis.refute(hypothesis, word[:-1] if tree.is_mealy else word)


def _choose_padding(tree: ObservationTree, length: int, rng: np.random.Generator) -> Asking[Word]:
    """One symbol repeated if the machine's outputs go on changing under it, and otherwise a random word.

    With a repeated symbol, a state's padding serves its transition on that symbol too, which saves a query for each
    state. But protocols tend to idle when a message is repeated, and then it tells few states apart.
    """
    word = tuple(tree.alphabet[symbol] for symbol in rng.integers(len(tree.alphabet), size=length))
    yield from tree.ask(repeated := word[:1] * length)
    return repeated if len(set(tree.label_from(0, repeated)[length // 3 :])) > 1 else word


@dataclass
class _Transition:
    """A state's word with one more symbol, and the states that it is not yet apart from."""

    word: Word
    node: int
    alike: list[int]
    """The states whose padding starts with the same outputs as its own. It is apart from all others."""
    candidates: list[int] = field(default_factory=list)
    alike_seen: int = 0
    identified_at: int = -1


class _Basis:
    """The states found so far, as nodes of the tree, and their transitions."""

    def __init__(self, tree: ObservationTree, padding: Word) -> None:
        self._tree, self._padding = tree, padding
        self._nodes, self._words = [0], list[Word]([()])
        self._transitions: list[_Transition] = []
        self._half_padding = padding[: len(padding) // 2]
        self._states_by_label: dict[Any, list[int]] = {}

    def begin(self) -> Asking[None]:
        """Make the empty word the first state."""
        yield from self._tree.ask(self._padding)
        self._states_by_label[self._tree.label_from(0, self._half_padding)] = [0]

    def witness(self, one: int, other: int) -> Word | None:
        """A shortest suffix that is seen to give two nodes different labels, or None if they are not apart."""
        children, outputs = self._tree.children, self._tree.outputs
        if not self._tree.is_mealy and None not in (outputs[one], outputs[other]) and outputs[one] != outputs[other]:
            return ()
        pending: list[tuple[int, int, Word]] = [(one, other, ())]
        for left, right, word in pending:  # the list grows
            following = children[right]
            for symbol, child in children[left].items():
                if symbol in following:
                    mine, its = outputs[child], outputs[following[symbol]]
                    if mine != its and mine is not None and its is not None:
                        return (*word, symbol)
                    pending.append((child, following[symbol], (*word, symbol)))
        return None

    def settle(self) -> Asking[Automaton]:
        """Ask until every transition is apart from all states but one, and return that automaton."""
        tree, n_symbols = self._tree, len(self._tree.alphabet)
        progress = None
        while progress != (tree.n_words, len(self._nodes)):  # what one transition learns can bear on the earlier ones
            progress, place = (tree.n_words, len(self._nodes)), 0
            while place < len(self._nodes) * n_symbols:
                if place == len(self._transitions):
                    word = (*self._words[place // n_symbols], tree.alphabet[place % n_symbols])
                    self._transitions.append((yield from self._explore(word)))
                if self._has_news(transition := self._transitions[place]):
                    yield from self._identify(transition)
                place += 1
        targets = [transition.candidates[0] for transition in self._transitions]
        return tree.automaton(self._nodes, [targets[at : at + n_symbols] for at in range(0, len(targets), n_symbols)])

    def _explore(self, word: Word) -> Asking[_Transition]:
        tree = self._tree
        if tree.label_from(0, word + self._half_padding) is None:
            yield from tree.ask(word + self._padding)
        node = tree.find(word) or 0
        return _Transition(word, node, self._states_by_label.setdefault(tree.label_from(node, self._half_padding), []))

    def _has_news(self, transition: _Transition) -> bool:
        """Whether anything that bears on the transition was learned since it was identified."""
        changed_at, since = self._tree.changed_at, transition.identified_at
        if changed_at[transition.node] > since or len(transition.alike) > transition.alike_seen:
            return True
        return changed_at[self._nodes[transition.candidates[0]]] > since

    def _identify(self, transition: _Transition) -> Asking[None]:
        node, nodes = transition.node, self._nodes
        if transition.candidates and nodes[transition.candidates[0]] == node:
            return  # it is a state itself
        candidates = [*transition.candidates, *transition.alike[transition.alike_seen :]]
        while len(candidates := [state for state in candidates if self.witness(node, nodes[state]) is None]) > 1:
            yield from self._tree.ask(transition.word + self._best_witness([nodes[state] for state in candidates]))
        if not candidates:
            candidates = [len(nodes)]
            transition.alike.append(len(nodes))
            nodes.append(node)
            self._words.append(transition.word)
        transition.candidates, transition.alike_seen = candidates, len(transition.alike)
        transition.identified_at = self._tree.n_words

    def _best_witness(self, nodes: list[int]) -> Word:
        """Of a few words that tell two of these states apart, the one that leaves the fewest candidates on average."""
        step = max(1, len(nodes) // _WITNESSES_COMPARED)
        words = [self.witness(nodes[0], other) or () for other in nodes[:0:-step]]

        def candidates_left(word: Word) -> int:
            labels = Counter(self._tree.label_from(node, word) for node in nodes)
            unknown = labels.pop(None, 0)
            return sum(count * (count + unknown) for count in labels.values()) + unknown * len(nodes)

        return min(dict.fromkeys(words), key=candidates_left)

    def refute(self, hypothesis: Automaton, word: Word) -> Asking[None]:
        """Given a word that is apart from its state in the hypothesis, make some transition apart from its state.

        Each query halves the part of the word that lies beyond the states and their transitions.
        """
        tree, is_state = self._tree, set(self._nodes).__contains__
        while True:
            states = hypothesis.states_along(word)
            nodes = list(accumulate(word, lambda node, symbol: tree.children[node][symbol], initial=0))
            known = next((length for length, node in enumerate(nodes) if not is_state(node)), len(word))
            if known == len(word):
                return
            middle, witness = (known + len(word)) // 2, self.witness(nodes[-1], self._nodes[states[-1]])
            assert witness is not None
            shortcut = self._words[states[middle]] + word[middle:]
            yield from tree.ask(shortcut + witness)
            word = shortcut if self.witness(nodes[middle], self._nodes[states[middle]]) is None else word[:middle]


def l_sharp_bound(states: int, symbols: int, longest_word: int) -> tuple[int, int]:
    """Bound the queries that the learner ``l-sharp`` asks.

    Two queries come first. Each transition takes one query to be seen, and at most one to be told from each state other
    than the one that it leads to. Each counterexample gains a state, after a binary search.

    Args:
        states: The number of states in the minimal target.
        symbols: The size of the alphabet.
        longest_word: The length of the trial's longest sample. Membership queries count too, since one of them can
            later serve as a counterexample.

    Returns:
        The most membership queries, and then the most equivalence queries, including the last "yes".
    """
    search = max(longest_word, 1).bit_length()
    return 2 + states * symbols * states + (states - 1) * search, states
