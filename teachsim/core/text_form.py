"""How a task is put into words for a language model."""

import json
from dataclasses import dataclass
from typing import Any

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.names import listed
from teachsim.core.spaces import BIT, Classes, Space

TEXT_HINT = "text-form"
"""The name of the hint that holds the text form. It is a hint because a question can reveal the target."""


@dataclass(frozen=True)
class TextForm:
    """How a task is put into words for a language model: the question, and the spelling of inputs and outputs.

    By default, values are written as their spaces format them. A subclass may override any method.

    Attributes:
        template: The question. ``{input}`` in it stands for the input, any other ``{name}`` for that entry of
            ``fields``, and ``{newline}`` for a line break.
        answers: The words for the labels 0 and 1, if the output is one bit.
    """

    template: str = "Input: {input} Output:"
    answers: tuple[str, str] = ("0", "1")

    def fields(self, space: Space, value: Any) -> dict[str, str]:
        """Write the parts of one input that a template can use.

        Args:
            space: The task's input space.
            value: One input.

        Returns:
            A text for each name. ``"input"`` is the whole input, with spaces between bits. A bit that has a name is
            also given under that name.
        """
        if not isinstance(space, Bits):
            return {"input": space.format(value)}
        digits = space.format(value)  # with spaces between them, each bit is a token of its own
        return {**dict(zip(space.names, digits, strict=False)), "input": " ".join(digits)}

    def write(self, space: Space, output: Any) -> str:
        """Write one output as the answer that a model should give.

        Args:
            space: The task's output space.
            output: One label. A bit of it that is a don't-care is written as 0, since either value is right.

        Returns:
            The text of the answer.
        """
        if space == BIT:
            return self.answers[int(output)]
        if space.kind == "words":
            return " ".join(map(_as_one_symbol, output))
        return " ".join(space.format(output).replace("-", "0")) if isinstance(space, Bits) else space.format(output)

    def read(self, space: Space, text: str) -> Any:
        """Read a model's answer.

        Args:
            space: The task's output space.
            text: What the model wrote.

        Returns:
            The output that the text stands for.

        Raises:
            InputError: The text stands for no output.
        """
        if space == BIT or isinstance(space, Classes):
            values = getattr(space, "values", (0, 1))
            written = [self.write(space, value) for value in values]
            for same in (str, str.casefold):
                if (spelled := list(map(same, written))).count(same(text)) == 1:
                    return values[spelled.index(same(text))]
            raise InputError(f"the answers are {listed(written)}")
        output = space.parse(text.replace(" ", "") if isinstance(space, Bits) else text)
        # An output word takes any symbol, so it would swallow the full stop that may follow an answer.
        if space.kind == "words" and text.endswith(".") and output[-1] not in getattr(space, "alphabet", output):
            raise InputError(f"{output[-1][:40]!r} is not an output symbol")
        return output

    def __str__(self) -> str:
        return self.template


def _as_one_symbol(symbol: str) -> str:
    """Put a symbol in double quotes if it would not be read back as one symbol without them."""
    return symbol if symbol.split() == [symbol] and symbol[0] != '"' else json.dumps(symbol, ensure_ascii=False)
