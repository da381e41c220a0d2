"""Hypotheses whose answers are costly, and the account that a verifier keeps of what it asks one."""

import pickle
from abc import abstractmethod
from collections.abc import Hashable
from typing import Any

import numpy as np

from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.target import Target

MAX_QUERIES = 10_000_000


class CostlyHypothesis(Hypothesis):
    """A hypothesis that is always verified within a limit on queries, such as a language model.

    It keeps its answers, so asking again is free and tells nothing new. It may also fail to answer. ``predict`` then
    gives some fixed output, and the input counts as an error whatever its label.
    """

    max_queries: int
    """The most inputs that one search asks about, unless the caller gives another limit."""
    description: str
    """What messages call it."""

    @abstractmethod
    def unanswered(self, inputs: Inputs) -> Mask:
        """For which inputs it gives no answer that can be read."""

    @abstractmethod
    def explain(self, error: Examples) -> str:
        """What it was asked and what it answered, for a batch of one error."""

    def afresh(self) -> Hypothesis | None:
        """The same model with no kept answers, which works on each input alone. None if it is never asked twice."""
        return None


class Ledger:
    """The only way from a verifier with a limit to its hypothesis. It asks about each input once, and counts.

    Attributes:
        asked: How many different inputs the hypothesis has been asked about.
        left: About how many more it may be asked.
    """

    def __init__(self, task: Target, hypothesis: Hypothesis, limit: int) -> None:
        self.task, self.hypothesis, self.left = task, hypothesis, limit
        self._wrong: dict[Hashable, bool] = {}

    @property
    def asked(self) -> int:
        return len(self._wrong)

    def are_errors(self, inputs: Inputs) -> Mask:
        """On which of these inputs of the domain the hypothesis is wrong. If that takes too many, nothing is asked."""
        keys = list(map(self.key, inputs))
        new = {key: place for place, key in enumerate(keys) if key not in self._wrong}
        if len(new) > self.left:
            raise Intractable("the queries are used up")
        if new:
            self.left -= len(new)
            examples = self.task.examples(inputs[list(new.values())])
            wrong = self.task.mistakes(self.hypothesis, examples)
            if isinstance(self.hypothesis, CostlyHypothesis):  # a user's own ``mistakes`` may see only ``predict``
                wrong = wrong | self.hypothesis.unanswered(examples.inputs)
            self._wrong.update(zip(new, wrong.tolist(), strict=True))
        return np.fromiter(map(self._wrong.__getitem__, keys), np.bool_, len(keys))

    def count_affordable(self, inputs: Inputs) -> int:
        """How many of the first inputs can be asked about with the queries that are left."""
        new = set[Hashable]()
        for place, key in enumerate(map(self.key, inputs)):
            if key not in self._wrong:
                new.add(key)
            if len(new) > self.left:
                return place
        return len(inputs)

    def key(self, single_input: Any) -> Hashable:
        """Equal only for equal inputs. Text alone would not do, since a user's inputs may print alike."""
        text = self.task.format_input(single_input)
        if isinstance(single_input, np.ndarray):
            return text, single_input.shape, single_input.tobytes()
        try:
            hash(single_input)
        except TypeError:
            return text, pickle.dumps(single_input)
        return text, single_input, repr(type(single_input))
