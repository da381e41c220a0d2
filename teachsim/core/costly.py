"""Hypotheses that are costly to ask, and the ledger that counts a verifier's queries to them."""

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
        """Tell for each input whether the model fails to give a readable answer."""

    @abstractmethod
    def explain(self, error: Examples) -> str:
        """Say what the model was asked and what it answered, for a batch of one error."""

    def afresh(self) -> Hypothesis | None:
        """Return the same model without its kept answers, to recheck inputs one at a time. None means no rechecks."""
        return None


class Ledger:
    """Counts a verifier's queries to a hypothesis, which all pass through here. Each input is asked about only once.

    Attributes:
        asked: How many different inputs the hypothesis has been asked about.
        left: How many more inputs it may be asked about.
    """

    def __init__(self, task: Target, hypothesis: Hypothesis, limit: int) -> None:
        self.task, self.hypothesis, self.left = task, hypothesis, limit
        self._wrong: dict[Hashable, bool] = {}

    @property
    def asked(self) -> int:
        return len(self._wrong)

    def are_errors(self, inputs: Inputs) -> Mask:
        """Tell on which inputs of the domain the hypothesis is wrong.

        If too few queries are left, ask none and raise.
        """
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
        """Return a key that only equal inputs share. Their text would not do, since a user's inputs may print alike."""
        text = self.task.format_input(single_input)
        if isinstance(single_input, np.ndarray):
            return text, single_input.shape, single_input.tobytes()
        try:
            hash(single_input)
        except TypeError:
            return text, pickle.dumps(single_input)
        return text, single_input, repr(type(single_input))
