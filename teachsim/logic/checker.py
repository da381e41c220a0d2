"""Checks any reasoning trace step by step. It shares no reasoning with the solver, so each can test the other."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from teachsim.core.exceptions import InputError
from teachsim.logic.problem import Problem, Rule
from teachsim.logic.vocabulary import CLOSURE

TOKEN = re.compile(r"[^\s.,?:]+:?|[.,?:]")
"""A word, a heading with its colon, or a sign. No predicate holds a sign, so signs need no spaces around them."""
ANSWERS = {"no": 0, "yes": 1}


@dataclass(frozen=True)
class TraceCheck:
    """The result of ``check_trace``.

    Attributes:
        valid: Whether every step of the trace is right. If so, ``answer`` is the problem's true label.
        answer: The answer that the trace states, whether or not it is valid: 1 for yes, 0 for no, or None.
        step: For an invalid trace, the number of its first wrong step. Step 0 is the opening list of facts, the rules
            count from 1, and the conclusion comes last.
        reason: For an invalid trace, a sentence that says what is wrong with that step.
    """

    valid: bool
    answer: int | None
    step: int | None = None
    reason: str | None = None


def check_trace(problem: Problem, trace: str | Sequence[str]) -> TraceCheck:
    """Check a reasoning trace against its problem, step by step.

    The trace need not be the one that ``Problem.solve`` writes. Rules may fire in any valid order, and bodies and facts
    may be listed in any order. The time taken is linear in the length of the problem and the trace.

    Args:
        problem: The problem that the trace is about.
        trace: The trace, as text or as a list of tokens.

    Returns:
        A ``TraceCheck``, which says whether the trace is valid and, if not, where it first goes wrong.

    Examples:
        >>> problem = Problem((Rule(("red",), "blue"),), ("red",), "blue")
        >>> check_trace(problem, "Facts: red. If red then blue. Newfact: blue. Facts: blue, red. Answer: yes")
        TraceCheck(valid=True, answer=1, step=None, reason=None)
        >>> check_trace(problem, "Facts: red. No_other_facts_can_be_proven. Answer: no").reason
        "The rule 'If red then blue' still gives a new fact."
    """
    tokens = TOKEN.findall(trace) if isinstance(trace, str) else list(trace)
    if not (isinstance(problem, Problem) and all(isinstance(token, str) for token in tokens)):
        raise InputError("check_trace takes a Problem and a trace in words; see a task's problem and format_input")
    replay = _Replay(problem, tokens)
    try:
        replay.run()
    except _BadStep as fault:
        return TraceCheck(False, stated_answer(tokens), replay.step, str(fault))
    return TraceCheck(True, stated_answer(tokens))


def stated_answer(tokens: list[str]) -> int | None:
    """The yes or no after the first ``Answer:``."""
    try:
        return ANSWERS.get(tokens[tokens.index("Answer:") + 1])
    except (ValueError, IndexError):
        return None


class _BadStep(Exception):
    """Raised at the first wrong step of a trace. Its message says what is wrong."""


class _Replay:
    """Follows a trace from left to right, and learns only what the problem's own rules give."""

    def __init__(self, problem: Problem, tokens: list[str]) -> None:
        self.step = 0
        self._problem = problem
        self._rules = {(frozenset(body), head) for body, head in problem.rules}
        self._known = set(problem.facts)
        self._unread = tokens[::-1]

    def run(self) -> None:
        self._skip("Reasoning:")
        self._facts()
        self.step += 1
        while (opening := self._expect("If", CLOSURE, "Answer:")) == "If":
            self._rule()
            self._facts()
            self.step += 1
        self._conclusion(claims_closure=opening == CLOSURE)

    def _rule(self) -> None:
        body = self._words("and", "then")
        head = self._word()
        self._expect(".")
        if (frozenset(body), head) not in self._rules:
            raise _BadStep(f"The rule {_quoted_rule(Rule(tuple(body), head))} is not in the problem.")
        for word in body:
            if word not in self._known:
                raise _BadStep(f"The rule needs {_quoted(word)}, which is not known.")
        self._expect("Newfact:")
        if (fact := self._word()) != head:
            raise _BadStep(f"The new fact is {_quoted(fact)}, but the rule gives {_quoted(head)}.")
        if head in self._known:
            raise _BadStep(f"The fact {_quoted(head)} is not new.")
        self._expect(".")
        self._known.add(head)

    def _facts(self) -> None:
        self._expect("Facts:")
        words = self._words(",", ".")
        if len(words) == len(self._known) and set(words) == self._known:
            return
        for word, count in Counter(words).items():
            if word not in self._known:
                raise _BadStep(f"The list of facts has {_quoted(word)}, which is not known.")
            if count > 1:
                raise _BadStep(f"The list of facts repeats {_quoted(word)}.")
        raise _BadStep(f"The list of facts leaves out {_quoted(min(self._known.difference(words)))}.")

    def _conclusion(self, claims_closure: bool) -> None:
        if claims_closure:
            self._skip(".")
            self._expect("Answer:")
        says_yes, query = self._expect("yes", "no") == "yes", self._problem.query
        if says_yes and query not in self._known:
            raise _BadStep(f"The answer is yes, but the query {_quoted(query)} has not been proved.")
        if not says_yes and query in self._known:
            raise _BadStep(f"The answer is no, but the query {_quoted(query)} is known.")
        if claims_closure or not says_yes:
            for rule in self._problem.rules:
                if rule.head not in self._known and self._known.issuperset(rule.body):
                    raise _BadStep(f"The rule {_quoted_rule(rule)} still gives a new fact.")
        if not claims_closure and not says_yes:
            raise _BadStep(f"The answer no must come after {CLOSURE}.")
        if self._unread:
            raise _BadStep(f"The trace goes on after the answer, with {_quoted(self._unread[-1])}.")

    def _words(self, separator: str, end: str) -> list[str]:
        if self._skip(end):
            return []
        words = [self._word()]
        while self._expect(separator, end) == separator:
            words.append(self._word())
        return words

    def _word(self) -> str:
        if not self._unread:
            raise _BadStep("The trace stops where a predicate should come.")
        return self._unread.pop()

    def _expect(self, *allowed: str) -> str:
        if self._unread and self._unread[-1] in allowed:
            return self._unread.pop()
        wanted = " or ".join(map(repr, allowed))
        if not self._unread:
            raise _BadStep(f"The trace stops where {wanted} should come.")
        raise _BadStep(f"The trace has {_quoted(self._unread[-1])} where {wanted} should come.")

    def _skip(self, token: str) -> bool:
        if found := bool(self._unread) and self._unread[-1] == token:
            self._unread.pop()
        return found


def _quoted(text: str, longest: int = 40) -> str:
    return repr(str(text) if len(text) <= longest else text[:longest] + "...")


def _quoted_rule(rule: Rule) -> str:
    return _quoted(" ".join(rule.tokens()[:-1]), longest=200)
