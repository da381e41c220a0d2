"""The text form of tasks on two numbers, which a language model reads in decimal."""

import re
from typing import Any

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.spaces import Space
from teachsim.core.text_form import TextForm

_NUMBER = re.compile(r"[0-9]{1,2000}|[0-9]{1,3}(,[0-9]{3}){1,600}")


class DecimalForm(TextForm):
    """The halves of an input are the numbers ``left`` and ``right``. Several outputs are one number, top bit first."""

    def fields(self, space: Space, value: Any) -> dict[str, str]:
        digits = space.format(value)
        half = len(digits) // 2
        return super().fields(space, value) | {"left": str(int(digits[:half], 2)), "right": str(int(digits[half:], 2))}

    def write(self, space: Space, output: Any) -> str:
        return str(int(space.format(output), 2)) if isinstance(space, Bits) else super().write(space, output)

    def read(self, space: Space, text: str) -> Any:
        if not isinstance(space, Bits):
            return super().read(space, text)
        if not _NUMBER.fullmatch(text) or (number := int(text.replace(",", ""))) >> space.size:
            raise InputError(f"an answer is a whole number from 0 to {(1 << space.size) - 1}")
        return space.parse(f"{number:0{space.size}b}")
