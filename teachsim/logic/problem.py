"""One logic problem in words, and the forward chainer that solves it."""

from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any, NamedTuple

from teachsim.core.exceptions import InputError
from teachsim.logic.vocabulary import CLOSURE, listed


class Rule(NamedTuple):
    """A rule of a logic problem: if every predicate of ``body`` holds, then so does ``head``.

    Attributes:
        body: The words of the predicates that the rule needs, such as ``("red", "blue")``.
        head: The word of the predicate that follows from them.
    """

    body: tuple[str, ...]
    head: str

    def tokens(self) -> list[str]:
        """Return the rule as a list of tokens, such as ``["If", "red", "then", "blue", "."]``."""
        return ["If", *listed(self.body, "and"), "then", self.head, "."]


@dataclass(frozen=True)
class Solution:
    """The answer to a logic problem, with the reasoning that leads to it.

    Attributes:
        label: 1 if the query follows, and otherwise 0.
        depth: The number of rounds, each firing all rules at once, that add a fact before the query is proved or
            nothing new follows.
        trace: The reasoning and the answer, as text with a space between its tokens.
    """

    label: int
    depth: int
    trace: str


@dataclass(frozen=True)
class Problem:
    """A logic problem in words, which asks whether a query follows from some facts by some rules.

    Attributes:
        rules: A tuple of ``Rule`` objects, in the order in which they are written.
        facts: A tuple with the words of the predicates that are known to hold.
        query: The word of the predicate that is asked about.

    Examples:
        >>> problem = Problem((Rule(("red",), "blue"),), ("red",), "blue")
        >>> print(problem)
        Rules: If red then blue . Facts: red . Query: blue ?
        >>> print(problem.solve().trace)
        Reasoning: Facts: red . If red then blue . Newfact: blue . Facts: red , blue . Answer: yes
    """

    rules: tuple[Rule, ...]
    facts: tuple[str, ...]
    query: str

    def __post_init__(self) -> None:
        if isinstance(self.facts, str) or any(isinstance(rule[0], str) for rule in self.rules):
            raise InputError("the facts and each rule's body are tuples of words, such as ('red',), and not one string")

    @staticmethod
    def from_tokens(tokens: list[str]) -> "Problem":
        """Build a problem from well-formed tokens. Nothing is checked, so use ``read_problems`` for typed text.

        Args:
            tokens: A list such as the method ``tokens`` gives.

        Returns:
            The problem.
        """
        rules, at = [], 1
        while tokens[at] == "If":
            then = tokens.index("then", at)
            rules.append(Rule(tuple(tokens[at + 1 : then : 2]), tokens[then + 1]))
            at = then + 3
        return Problem(tuple(rules), tuple(tokens[at + 1 : -4 : 2]), tokens[-2])

    @property
    def predicates(self) -> tuple[str, ...]:
        """The predicates that the problem mentions, in the order in which they first appear."""
        in_rules = (word for body, head in self.rules for word in (*body, head))
        return tuple(dict.fromkeys((*in_rules, *self.facts, self.query)))

    def tokens(self) -> list[str]:
        """Return the problem as a list of tokens, from ``Rules:`` to ``?``."""
        rules = [token for rule in self.rules for token in rule.tokens()]
        return ["Rules:", *rules, *_facts(self.facts), "Query:", self.query, "?"]

    def __str__(self) -> str:
        return " ".join(self.tokens())

    def to_json(self) -> dict[str, Any]:
        """Return a dict in SimpleLogic's form, with the keys ``preds``, ``rules``, ``facts`` and ``query``."""
        rules = [[list(body), head] for body, head in self.rules]
        return {"preds": list(self.predicates), "rules": rules, "facts": list(self.facts), "query": self.query}

    def solve(self) -> Solution:
        """Solve the problem by forward chaining. Each step fires the first rule, as written, that gives a new fact.

        Returns:
            An object with the problem's ``label`` (1 if the query follows), its ``depth``, and its ``trace`` as text.
        """
        known = dict.fromkeys(self.facts)
        agenda, trace = _Agenda(self), ["Reasoning:", *_facts(tuple(known))]
        while self.query not in known and agenda.ready:
            rule = self.rules[heappop(agenda.ready)]
            if rule.head not in known:
                known[rule.head] = None
                agenda.learn(rule.head)
                trace += [*rule.tokens(), "Newfact:", rule.head, ".", *_facts(tuple(known))]
        proved = self.query in known
        trace += ["Answer:", "yes"] if proved else [CLOSURE, ".", "Answer:", "no"]
        return Solution(int(proved), self._depth(), " ".join(trace))

    def _depth(self) -> int:
        agenda, known, depth = _Agenda(self), set(self.facts), 0
        while self.query not in known and (new := {self.rules[place].head for place in agenda.ready} - known):
            agenda.ready.clear()
            for fact in new:
                agenda.learn(fact)
            known |= new
            depth += 1
        return depth


class _Agenda:
    """The places of the rules whose bodies are known, as a heap. Each fact must be learned only once."""

    def __init__(self, problem: Problem) -> None:
        self._missing = [set(rule.body) for rule in problem.rules]
        self._waiting: dict[str, list[int]] = {}
        self.ready = [place for place, body in enumerate(self._missing) if not body]
        for place, body in enumerate(self._missing):
            for word in body:
                self._waiting.setdefault(word, []).append(place)
        for fact in problem.facts:
            self.learn(fact)

    def learn(self, fact: str) -> None:
        for place in self._waiting.pop(fact, ()):
            self._missing[place].remove(fact)
            if not self._missing[place]:
                heappush(self.ready, place)


def _facts(facts: tuple[str, ...]) -> list[str]:
    return ["Facts:", *listed(facts, ","), "."]
