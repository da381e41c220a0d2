"""The logic task: does a query follow from some facts by some rules?"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method
from teachsim.logic.domain import LogicDomain
from teachsim.logic.families import FAMILIES, draw_family, rows_of
from teachsim.logic.formats.words import read_words
from teachsim.logic.limits import PRESETS
from teachsim.logic.mutations import smaller
from teachsim.logic.proofs.search import SearchMethod
from teachsim.logic.vocabulary import WORDS, Rows, Vocabulary

ADVERSARIAL = ("rp-by-depth", "lp-by-depth", *FAMILIES)
"""What the distribution ``adversarial`` mixes, in equal shares."""


class LogicTask(LogicDomain):
    """The logic domain, together with the hard families of problems and the search for errors that draws on them."""

    distributions: tuple[str, ...] = (*LogicDomain.distributions, *FAMILIES, "adversarial")

    def sample(self, n: int, rng: np.random.Generator, distribution: str) -> Rows:
        if distribution in FAMILIES:
            return draw_family(self, distribution, n, rng)
        if distribution == "adversarial":
            counts = rng.multinomial(n, [1 / len(ADVERSARIAL)] * len(ADVERSARIAL)).tolist()
            parts = [self.sample(count, rng, name) for name, count in zip(ADVERSARIAL, counts, strict=True)]
            return rng.permutation(np.concatenate(parts))
        return super().sample(n, rng, distribution)

    def proof_methods(self, hypothesis: Hypothesis) -> list[Method]:
        return [SearchMethod(self, hypothesis, self.search)]

    def simpler_inputs(self, single_input: Any) -> Rows:
        """The problem without one of its rules, facts or body predicates."""
        return rows_of(self, list(smaller(self.problem(single_input))))


def logic(
    preset: Literal["quick", "cpu", "large", "paper"] = "paper",
    min_predicates: int | None = None,
    max_predicates: int | None = None,
    max_rules: int | None = None,
    max_depth: int | None = None,
    words: str | None = None,
    balance: bool = True,
    search: int = 20_000,
) -> LogicTask:
    """Does a query follow from some facts by some rules? Each example comes with its reasoning trace.

    Problems are drawn by the rule-priority (``rp``) and label-priority (``lp``) recipes of SimpleLogic. There are too
    many to try them all, so a model can be refuted here but never proved. ``finite-logic`` allows a proof.

    Args:
        preset: The sizes of problems, from the smallest, ``quick``, to the paper's. It gives the defaults of the next
            five options.
        min_predicates: The fewest predicates that a recipe draws for a problem.
        max_predicates: The most predicates in a problem.
        max_rules: The most rules in a problem.
        max_depth: The greatest depth of a problem. Its depth is the number of rounds, each firing all rules at once,
            that add a fact before the query is proved or nothing new follows.
        words: The names of the predicates: how many of the built-in words to use, or the path of a file of your own.
        balance: Whether both labels are made equally likely.
        search: How many problems the verifier tries when it looks for an error.
    """
    limits, n_words = PRESETS[preset]
    most = limits.max_predicates if max_predicates is None else max_predicates
    limits = replace(
        limits,
        min_predicates=min(limits.min_predicates, most) if min_predicates is None else min_predicates,
        max_predicates=most,
        max_rules=limits.max_rules if max_rules is None else max_rules,
        max_depth=limits.max_depth if max_depth is None else max_depth,
    )
    return LogicTask(limits, chosen_words(words, max(n_words, most)), balance, search)


def chosen_words(words: str | None, default: int) -> Vocabulary:
    if words is not None and not str(words).isdecimal():
        return read_words(words)
    count = default if words is None else int(str(words)[:9])
    if count > len(WORDS):
        raise InputError(f"there are {len(WORDS)} built-in words, not {count}; words= also takes a file of your own")
    return Vocabulary(WORDS[:count])
