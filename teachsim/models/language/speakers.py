"""What answers prompts. This file has the interface, and its form for a user's function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from teachsim.core.exceptions import InputError, Stalled

TextFunction = Callable[[list[str]], Iterable[str | None]]


class Reply(NamedTuple):
    """A model's text. If ``failure`` is set, the text does not count as an answer, and ``failure`` says why."""

    text: str
    failure: str | None = None


class Speaker(ABC):
    """A language model with fixed weights, behind a fixed context: the text that stands before every question."""

    name: str
    context: str
    capacity: int | None
    """The greatest ``size`` that it can read, if that is known."""
    unit: str
    """What ``size`` counts."""
    judged_by: str
    """What counts as its answer, in words."""

    @abstractmethod
    def replies(self, questions: list[str]) -> list[Reply]:
        """A reply to each question."""

    @abstractmethod
    def size(self, text: str) -> int:
        """How much of the capacity a text takes."""

    def alone(self) -> "Speaker | None":
        """The same model, working on one prompt at a time with no shortcut. None if it is never asked twice."""
        return None

    def too_long(self, size: int) -> Reply:
        return Reply("", f"the prompt takes {size:,} {self.unit}, and the context holds {self.capacity:,}")


class FunctionSpeaker(Speaker):
    """A function from a list of prompts to their texts, such as a call to a hosted model."""

    unit = "characters"
    judged_by = "its one reply to each prompt"

    def __init__(self, function: TextFunction, context: str, capacity: int | None, batch_size: int) -> None:
        self._function, self.context, self.capacity, self._batch_size = function, context, capacity, batch_size
        self.name = getattr(function, "__name__", type(function).__name__)

    def size(self, text: str) -> int:
        return len(text)

    def replies(self, questions: list[str]) -> list[Reply]:
        prompts = [self.context + question for question in questions]
        fitting = [prompt for prompt in prompts if self.capacity is None or len(prompt) <= self.capacity]
        replies: dict[str, Reply] = {}
        for start in range(0, len(fitting), self._batch_size):
            batch = fitting[start : start + self._batch_size]
            replies.update(zip(batch, self._call(batch), strict=True))
        return [replies.get(prompt) or self.too_long(len(prompt)) for prompt in prompts]

    def _call(self, prompts: list[str]) -> list[Reply]:
        try:
            given = self._function(prompts.copy())
        except Stalled as reason:  # the check that follows a stall would call it again
            raise InputError(f"the function {self.name!r} stalled: {reason}") from reason
        rule = f"the function {self.name!r} must return a list with a text for each of its {len(prompts)} prompts"
        if isinstance(given, str | Mapping | set) or not isinstance(given, Iterable):
            raise InputError(f"{rule}, not a {type(given).__name__}")
        if len(texts := list(given)) != len(prompts) or not all(isinstance(text, str | None) for text in texts):
            raise InputError(f"{rule}, not {texts!r:.80}")
        return [Reply("", "the function returned None") if text is None else Reply(str(text)) for text in texts]
