"""From a task's inputs to a language model's questions, and from its answers back to outputs."""

import itertools
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.spaces import BIT, BitCoded, Classes, Space
from teachsim.core.text_form import TextForm

MAX_CHOICES = 1024
_PART = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_CONSTANTS = {"newline": "\n"}


def filled(template: str, fields: dict[str, str]) -> str:
    """The template with each ``{name}`` replaced, in one pass. Nothing in it is evaluated, and ``{{`` is a brace.

    >>> filled("{a} {{b}}", {"a": "{a}"})
    '{a} {b}'
    """
    known = _CONSTANTS | fields

    def replacement(part: re.Match[str]) -> str:
        if part[1] is None:
            return part[0][0]
        if part[1] not in known:
            raise unknown("field in the template,", part[1][:60], known)
        return known[part[1]]

    return _PART.sub(replacement, template)


def check_template(template: str) -> None:
    if not {part[1] for part in _PART.finditer(template)} - {None, *_CONSTANTS}:
        raise InputError("the template must show the input, in a field such as {input}")


@dataclass(frozen=True)
class Prompter:
    """A text form, with the spaces of the task that it is used on."""

    form: TextForm
    inputs: Space
    outputs: Space

    def question(self, single_input: Any) -> str:
        """The question about one input. Spaces at its end are cut, since a tokenizer joins them to the answer."""
        return filled(self.form.template, self.form.fields(self.inputs, single_input)).rstrip(" ")

    def pairs(self, examples: Examples) -> list[tuple[str, str]]:
        """The question and the answer of each example."""
        answers = (self.form.write(self.outputs, label) for label in examples.labels)
        return list(zip(map(self.question, examples.inputs), answers, strict=True))

    @cached_property
    def gap(self) -> str:
        """What stands between a question and its answer."""
        return "" if self.form.template.rstrip(" ").endswith(("\n", "{newline}")) else " "

    def solved(self, question: str, answer: str) -> str:
        """One example, as it stands in a context."""
        return f"{question}{self.gap}{answer}\n"

    def choices(self) -> list[str]:
        """The texts of all outputs."""
        space = self.outputs
        if space == BIT or isinstance(space, Classes):
            return [self.form.write(space, value) for value in getattr(space, "values", (0, 1))]
        if not isinstance(space, Bits) or 1 << space.size > MAX_CHOICES:
            raise InputError(
                f"at most {MAX_CHOICES:,} outputs can be scored, and {space} has more; use decoding=greedy"
            )
        return [self.form.write(space, bits) for bits in itertools.product((0, 1), repeat=space.size)]

    def longest_answer(self) -> str | None:
        """The longest text that an output can have, or None if there is no limit."""
        if isinstance(self.outputs, Bits):
            return self.form.write(self.outputs, np.ones(self.outputs.size, np.int8))
        return max(self.choices(), key=len) if self.outputs == BIT or isinstance(self.outputs, Classes) else None

    def read(self, text: str) -> Any:
        """The output on the first line of a model's text, which may end in a full stop. Raises ``InputError``."""
        line = text.strip().partition("\n")[0].strip()
        try:
            return self.form.read(self.outputs, line)
        except InputError:
            return self.form.read(self.outputs, line.removesuffix("."))

    def blank(self) -> Any:
        """The output that stands in for a missing answer."""
        if isinstance(self.outputs, BitCoded):
            return self.outputs.from_bits(np.zeros((1, len(self.outputs.bit_names)), np.int8))[0]
        return self.outputs.parse("")
