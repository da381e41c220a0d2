"""How a task is put into words for a language model."""

import json
from dataclasses import dataclass
from typing import Any

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.names import listed
from teachsim.core.spaces import BIT, Classes, Space

TEXT_HINT = "text-form"
"""The name under which a learner asks for it. A question says what the target is, so it is side information."""


@dataclass(frozen=True)
class TextForm:
    """A task's question, and the way in which its inputs and outputs are written.

    By default, values are written as their spaces print them. A subclass may override any method.

    Attributes:
        template: The question. Each ``{name}`` in it stands for one of ``fields``, and ``{newline}`` for a line break.
        answers: The words for the labels 0 and 1, where the output is one bit.
    """

    template: str = "Input: {input} Output:"
    answers: tuple[str, str] = ("0", "1")

    def fields(self, space: Space, value: Any) -> dict[str, str]:
        """The texts that a template may use for one input. Named bits are there under their names."""
        if not isinstance(space, Bits):
            return {"input": space.format(value)}
        digits = space.format(value)  # with spaces between them, each bit is a token of its own
        return {**dict(zip(space.names, digits, strict=False)), "input": " ".join(digits)}

    def write(self, space: Space, output: Any) -> str:
        """The text of one output. A bit that is a don't-care is written as 0, which is a right answer."""
        if space == BIT:
            return self.answers[int(output)]
        if space.kind == "words":
            return " ".join(map(_as_one_symbol, output))
        return " ".join(space.format(output).replace("-", "0")) if isinstance(space, Bits) else space.format(output)

    def read(self, space: Space, text: str) -> Any:
        """The output that a model's answer stands for. Raises ``InputError`` if there is none."""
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
    """A symbol that is empty or holds a space is read back only from double quotes."""
    return symbol if symbol.split() == [symbol] and symbol[0] != '"' else json.dumps(symbol, ensure_ascii=False)
