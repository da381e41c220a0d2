"""An endless stream of random examples."""

from collections.abc import Callable

from teachsim.core.examples import Examples

_FIRST_BLOCK, _LARGEST_BLOCK = 64, 1 << 15


class Stream:
    """Random examples, drawn in blocks of fixed sizes, so that their sequence does not depend on how they are taken."""

    def __init__(self, draw: Callable[[int], Examples]) -> None:
        self._draw = draw
        self._next_size = _FIRST_BLOCK
        self._block: Examples | None = None
        self._taken = 0

    def peek(self, at_most: int) -> Examples:
        """The next examples, at least one, without taking them."""
        if self._block is None or self._taken == len(self._block):
            self._block, self._taken = self._draw(self._next_size), 0
            self._next_size = min(2 * self._next_size, _LARGEST_BLOCK)
        return self._block[self._taken : self._taken + at_most]

    def take(self, at_most: int) -> Examples:
        examples = self.peek(at_most)
        self._taken += len(examples)
        return examples
