"""AALpy's learners behind this project's oracle, so that they are counted as its own are."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.learner import ActiveLearner, BaseLearner, Dialogue, Domain, Learner
from teachsim.core.queries import Query
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.words import Word

from .observations import AUTOMATON_LEARNER, ObservationTree, default_output, kind_of

ALGORITHMS = ("l-star", "kv", "l-sharp", "rpni")


class Aalpy(BaseLearner):
    """One of AALpy's learners of DFAs, Moore and Mealy machines. It needs the extra ``aalpy``.

    Its queries are counted as those of teachsim's own learners are. No word is paid for twice: if a hypothesis is wrong
    on a known word, that word is its counterexample. A query to a DFA or a Moore machine gives one label. AALpy's L#
    reads the label of every prefix, so it pays for each prefix. A query is also one whole word, so L# runs without its
    adaptive queries, which choose each symbol after seeing the output before it.

    Args:
        algorithm: ``l-star``, ``kv`` (Kearns and Vazirani's), ``l-sharp``, or the passive ``rpni``.
    """

    needs = frozenset({"equivalence", "sequences"})
    offers = AUTOMATON_LEARNER

    def __new__(cls, algorithm: str = "l-sharp") -> "Aalpy":
        """The algorithm decides whether the learner is active or passive."""
        chosen = _Passive if algorithm == "rpni" else _Active
        return super().__new__(chosen if cls is Aalpy else cls)

    def __init__(self, algorithm: str = "l-sharp") -> None:
        if algorithm not in ALGORITHMS:
            raise unknown("algorithm", str(algorithm), ALGORITHMS)
        if not (find_spec("aalpy") and find_spec("greenlet")):
            raise InputError('it needs AALpy and greenlet; in your checkout of teachsim, run pip install ".[aalpy]"')
        self._algorithm = algorithm

    def check(self, domain: Domain) -> None:
        kind_of(domain)


class _Active(Aalpy, ActiveLearner):
    """Runs an active learner of AALpy's in a greenlet: a second call stack, which pauses whenever AALpy asks."""

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        from greenlet import greenlet

        def wait_for(dialogue: Generator[Query, Examples, Any]) -> Any:
            return greenlet.getcurrent().parent.switch(dialogue)

        tree, numbering = ObservationTree(domain), _NodeNumbering()
        learning = greenlet(lambda _: self._learn(tree, _Callbacks(tree, wait_for, self._algorithm == "l-sharp")))
        try:
            answer = None
            while True:
                with numbering.in_place():
                    dialogue = learning.switch(answer)
                answer = yield from dialogue  # AALpy never returns: the trial ends on the first "yes"
        finally:
            learning.throw()

    def _learn(self, tree: ObservationTree, callbacks: "_Callbacks") -> None:
        from aalpy.learning_algs import run_KV, run_Lsharp, run_Lstar

        run = {
            "l-star": partial(run_Lstar, all_prefixes_in_obs_table=tree.is_mealy),
            "kv": run_KV,
            "l-sharp": partial(run_Lsharp, extension_rule="SepSeq", separation_rule="SepSeq"),
        }[self._algorithm]
        # The tree is the cache. AALpy's own would store a label for each prefix of a DFA's word.
        run(list(tree.alphabet), callbacks, callbacks, tree.kind, cache_and_non_det_check=False, print_level=0)


class _Callbacks:
    """What AALpy calls the system under learning (``query``) and the equivalence oracle (``find_cex``)."""

    def __init__(self, tree: ObservationTree, wait_for: Callable[..., Any], reads_prefixes: bool) -> None:
        self._tree, self._wait_for, self._reads_prefixes = tree, wait_for, reads_prefixes

    def query(self, symbols: Sequence[str]) -> list[Any]:
        tree, word = self._tree, tuple(symbols)
        if tree.is_mealy:
            self._wait_for(tree.ask(word))
            return list(tree.label_from(0, word))
        ends = range(1, len(word)) if self._reads_prefixes else ()
        return [tree.outputs[self._wait_for(tree.ask(word[:end]))] for end in (*ends, len(word))]

    def find_cex(self, hypothesis: Any) -> Word:
        word: Word = self._wait_for(self._tree.counterexample(_from_aalpy(hypothesis, self._tree)))
        return word


class _NodeNumbering:
    """AALpy numbers the nodes of L# with global counters, and its queries depend on the order of sets of them.

    Each trial counts from zero by itself, so that it neither depends on other runs of AALpy nor changes them.
    """

    def __init__(self) -> None:
        from aalpy.learning_algs.deterministic.ObservationTree import MealyNode, MooreNode

        self._counters = {MealyNode: 0, MooreNode: 0}

    def _swap(self) -> None:
        for node_class, counter in self._counters.items():
            self._counters[node_class], node_class._id_counter = node_class._id_counter, counter

    @contextmanager
    def in_place(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()


class _Passive(Aalpy, Learner):
    needs = frozenset({"sequences"})

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._tree, self._default = ObservationTree(domain), default_output(domain)

    def update(self, examples: Examples) -> None:
        self._tree.add(examples)

    def hypothesis(self) -> Automaton:
        from aalpy import run_RPNI

        return _from_aalpy(run_RPNI(self._labelled(), self._tree.kind, print_info=False), self._tree, self._default)

    def _labelled(self) -> list[tuple[Word, Any]]:
        """Each word whose last output is known, shortest first and then in the alphabet's order."""
        children, outputs = self._tree.children, self._tree.outputs
        nodes: list[tuple[Word, int]] = [((), 0)]
        for word, node in nodes:  # the list grows
            nodes += [((*word, s), children[node][s]) for s in self._tree.alphabet if s in children[node]]
        return [(word, outputs[node]) for word, node in nodes if outputs[node] is not None]


def _from_aalpy(machine: Any, tree: ObservationTree, default: Any = None) -> Automaton:
    """Where RPNI left a gap, a transition leads back to its own state and an output is ``default``."""

    def output(state: Any, symbol: str | None = None) -> Any:
        if tree.kind == "dfa":
            return int(state.is_accepting)
        known = state.output_fun.get(symbol) if tree.is_mealy else state.output
        return default if known is None else known

    def step(state: Any, symbol: str) -> Any:
        return state.transitions.get(symbol, state)

    return Automaton.explore(tree.alphabet, machine.initial_state, step, output, tree.kind)
