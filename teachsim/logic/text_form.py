"""The text form of logic problems, in ordinary punctuation."""

from dataclasses import dataclass
from typing import Any

from teachsim.core.spaces import Space
from teachsim.core.text_form import TextForm
from teachsim.logic.problem import Problem
from teachsim.logic.space import Problems


@dataclass(frozen=True)
class ProblemForm(TextForm):
    """A template may use a problem's ``rules``, ``facts`` and ``query``."""

    template: str = "Rules: {rules}. Facts: {facts}. Does {query} follow? Answer:"
    answers: tuple[str, str] = ("no", "yes")

    def fields(self, space: Space, value: Any) -> dict[str, str]:
        assert isinstance(space, Problems)
        problem = Problem.from_tokens(space.vocabulary.decode(value))
        rules = ". ".join(f"If {' and '.join(body)} then {head}" for body, head in problem.rules)
        parts = {"rules": rules or "none", "facts": ", ".join(problem.facts) or "none", "query": problem.query}
        return super().fields(space, value) | parts
