"""Proof methods: the ways in which a verifier finds errors, or proves that there are none."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Self

import numpy as np

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.target import Target

ORDERS = ("first", "worst", "nearest", "random")


class NotOffered(Intractable):
    """Raised by a method that never answers this kind of question. The verifier does not report it as a limit."""


class Method:
    """One way to find the errors of one hypothesis on one task, or to prove that there are none.

    The verifier asks its methods in turn until one answers. A task lists its own in ``proof_methods``, and
    ``register_method`` adds one to every task.

    A subclass sets ``name`` and writes ``witness`` or ``first``. The other questions are optional. Each answer must be
    exact. A method that cannot give an exact answer raises ``teachsim.Intractable`` with the reason, and the verifier
    then asks the next method. Do the work in the questions and not in ``__init__``, since most methods are never asked.

    Attributes:
        name: What verdicts and records call the method.
    """

    name: str
    counts_quickly = False
    """Whether ``count`` is cheap enough to be called at every checkpoint of a trial."""
    finds_simplest = False
    """Whether ``witness`` gives a simplest error, so that the verifier need not simplify it."""
    note: str | None = None
    """A remark that a proof by this method adds to its verdict."""

    def witness(self) -> Inputs:
        """Decide whether the hypothesis has an error. By default this calls ``first(1)``.

        Returns:
            A batch of one input on which the hypothesis is wrong. An empty batch claims that the hypothesis is exact.
        """
        return self.first(1)

    def first(self, n: int) -> Inputs:
        """Find the errors that come first in the domain's order.

        Args:
            n: The number of errors to find.

        Returns:
            A batch of ``n`` inputs, or of all the errors if there are fewer.
        """
        raise NotOffered

    def worst(self, n: int) -> Inputs:
        """Find the errors with the largest |score|. Among equal scores, the first in the domain's order wins.

        Args:
            n: The number of errors to find.

        Returns:
            A batch of ``n`` inputs, or of all the errors if there are fewer.
        """
        raise NotOffered

    def nearest(self, n: int) -> Inputs:
        """Find the errors with the smallest |score|. Among equal scores, the first in the domain's order wins.

        Args:
            n: The number of errors to find.

        Returns:
            A batch of ``n`` inputs, or of all the errors if there are fewer.
        """
        raise NotOffered

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        """Draw different errors uniformly at random.

        Args:
            n: The number of errors to draw.
            rng: The generator from which all randomness must come.

        Returns:
            A batch of ``n`` inputs, or of all the errors if there are fewer.
        """
        raise NotOffered

    def count(self) -> int:
        """Return the number of inputs of the domain on which the hypothesis is wrong."""
        raise NotOffered

    def mass(self, task: Target) -> Fraction:
        """Return the share of the domain that is wrong."""
        return Fraction(self.count(), task.count_inputs())

    def count_by_length(self, longest: int) -> list[int]:
        """Return the number of errors of each length up to ``longest``, where inputs have lengths."""
        raise NotOffered

    def in_order(self, n: int, order: str, rng: np.random.Generator) -> Inputs:
        """Return ``n`` errors in one of ``ORDERS``."""
        found: Inputs = self.random(n, rng) if order == "random" else getattr(self, order)(n)
        return found

    def remember(self, errors: Inputs) -> None:
        """Take note of errors that any method has found."""

    def follow(self, previous: Self) -> None:
        """Take over what the same method found out about the previous hypothesis, as a first place to look."""

    def audit(self, examples: Examples) -> None:
        """After a proof by this method, check its shortcuts on random examples. Raises ``PieceError`` if one fails."""


MethodMaker = Callable[[Target, Hypothesis], Method | None]
REGISTERED: dict[str, MethodMaker] = {}
"""Users' methods by name. Each is offered every task and hypothesis, before the task's own methods."""


def registered_for(task: Target, hypothesis: Hypothesis) -> Iterator[Method]:
    """Make the users' registered methods that apply to this task and hypothesis."""
    for name, make in REGISTERED.items():
        if (method := make(task, hypothesis)) is not None:
            if not isinstance(method, Method):
                raise InputError(f"method {name!r} must make a teachsim.Method or None, not {type(method).__name__}")
            method.name = name
            yield method
