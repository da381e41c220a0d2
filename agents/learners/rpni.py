"""RPNI, which learns an automaton from given examples by merging states (Oncina and García, 1992)."""

from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.learner import Domain, Learner
from teachsim.sequences.automaton import Automaton

from .observations import AUTOMATON_LEARNER, ObservationTree, default_output, kind_of


class Rpni(Learner):
    """Learns a DFA, Moore or Mealy machine by merging the states of the examples' prefix tree, shortest words first.

    Its hypothesis fits every example. A transition that no example takes leads back to its own state.

    >>> import teachsim
    >>> teachsim.run("tomita:n=4", "rpni", "teaching-set").outcome
    'exact'
    """

    needs = frozenset({"sequences"})
    offers = AUTOMATON_LEARNER

    def check(self, domain: Domain) -> None:
        kind_of(domain)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._tree, self._default = ObservationTree(domain), default_output(domain)

    def update(self, examples: Examples) -> None:
        self._tree.add(examples)

    def hypothesis(self) -> Automaton:
        return _Merger(self._tree).automaton(self._default)


class _Merger:
    """A copy of the prefix tree, in which each transition that leaves the kept states goes to the first that fits."""

    def __init__(self, tree: ObservationTree) -> None:
        self._tree = tree
        self._children = [dict(children) for children in tree.children]
        # What must agree in a merge: a Mealy state's outputs by symbol, or any other state's one output.
        self._labels: list[dict[str | None, Any]] = [
            {symbol: tree.outputs[child] for symbol, child in children.items()}
            if tree.is_mealy
            else ({} if output is None else {None: output})
            for children, output in zip(tree.children, tree.outputs, strict=True)
        ]

    def automaton(self, default: Any) -> Automaton:
        alphabet, numbers = self._tree.alphabet, self._merge_all()
        transitions = [[numbers[self._children[node].get(symbol, node)] for symbol in alphabet] for node in numbers]
        keys = alphabet if self._tree.is_mealy else [None]
        outputs = [[self._labels[node].get(key, default) for key in keys] for node in numbers]
        return Automaton(
            alphabet, transitions, outputs if self._tree.is_mealy else [row[0] for row in outputs], self._tree.kind
        )

    def _merge_all(self) -> dict[int, int]:
        """The nodes that are kept as states, with their numbers."""
        alphabet, children = self._tree.alphabet, self._children
        words: dict[int, tuple[int, ...]] = {0: ()}
        while True:
            # A merge can give an earlier state a new transition, so the first one is sought afresh.
            waiting = (
                (len(word), word, place, node)
                for node, word in words.items()
                for place, symbol in enumerate(alphabet)
                if children[node].get(symbol, node) not in words
            )
            if (first := min(waiting, default=None)) is None:
                return {node: number for number, node in enumerate(words)}
            _, word, place, parent = first
            node = children[parent][alphabet[place]]
            if not any(self._try_merge(parent, alphabet[place], state) for state in words):
                words[node] = (*word, place)

    def _try_merge(self, parent: int, symbol: str, state: int) -> bool:
        """Redirect one transition to ``state``, and fold its subtree in. If two labels clash, nothing is changed."""
        children, labels = self._children, self._labels
        node, children[parent][symbol] = children[parent][symbol], state
        added: list[tuple[dict[Any, Any], Any]] = []
        for kept, folded in (pending := [(state, node)]):  # the list grows
            for key, label in labels[folded].items():
                if key not in labels[kept]:
                    labels[kept][key] = label
                    added.append((labels[kept], key))
                elif labels[kept][key] != label:
                    for table, new_key in added:
                        del table[new_key]
                    children[parent][symbol] = node
                    return False
            for following, child in children[folded].items():
                if following in children[kept]:
                    pending.append((children[kept][following], child))
                else:
                    children[kept][following] = child
                    added.append((children[kept], following))
        return True
