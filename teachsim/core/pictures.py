"""What a task offers for a replay to draw. These are plain data; the replay's page knows how each kind looks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs

NO_INPUT = -1


@dataclass(frozen=True)
class Layout:
    """Some inputs, arranged in a rectangle on which a hypothesis's errors are then coloured.

    Attributes:
        inputs: The inputs. They may include don't-cares.
        cells: For each cell of the rectangle, the place of its input in ``inputs``, or ``NO_INPUT``.
        is_whole: Whether the inputs are the whole domain.
        caption: Which inputs these are, and how they are arranged.
        locate: For a batch, the place in ``inputs`` that stands for each, or ``NO_INPUT``. By default an input stands
            only for itself.
    """

    inputs: Inputs
    cells: NDArray[np.intp]
    is_whole: bool
    caption: str
    locate: Callable[[Inputs], Sequence[int]] | None = None


@dataclass(frozen=True)
class Bars:
    """Named numbers between -1 and 1, each with its true value as text, and perhaps with a mark to compare it to."""

    title: str
    caption: str
    names: Sequence[str]
    heights: Sequence[float]
    values: Sequence[str]
    marks: Sequence[float] | None = None


@dataclass(frozen=True)
class Graph:
    """Numbered nodes and the arrows between them, each with some lines of text. Node 0 is the start."""

    title: str
    caption: str
    nodes: Sequence[list[str]]
    arrows: Mapping[tuple[int, int], list[str]]
    marked: Collection[int] = ()
    """The nodes that get a double circle."""


@dataclass(frozen=True)
class Lines:
    """Pieces of text, each under its own heading."""

    title: str
    caption: str
    lines: Sequence[tuple[str, str]]


Picture = Bars | Graph | Lines
