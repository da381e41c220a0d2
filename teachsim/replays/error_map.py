"""A fixed set of a task's inputs, laid out in a rectangle and coloured by what a hypothesis makes of each."""

import base64
import io
import math
from functools import cached_property
from typing import Any

import numpy as np

from teachsim.core.examples import Inputs, Mask
from teachsim.core.pictures import NO_INPUT, Layout
from teachsim.core.spaces import BIT
from teachsim.core.target import in_domain
from teachsim.core.task import Task

_MOST_LISTED, _SAMPLED = 4096, 1024
_LEAST_SHARE_INSIDE = 1 / 16
"""A task's own layout is used only if this much of it lies in the domain. A data set leaves its cube nearly empty."""
_RIGHT_0, _RIGHT_1, _WRONG_0, _WRONG_1, _OUTSIDE = range(5)
_COLOURS = ("#e9eef3", "#a9c3dc", "#d1361f", "#f29e1f", "#ffffff")
_ONE_BIT = {
    _RIGHT_0: "correct, label 0",
    _RIGHT_1: "correct, label 1",
    _WRONG_0: "wrong, label 0",
    _WRONG_1: "wrong, label 1",
}
_ANY_OUTPUT = {_RIGHT_0: "correct", _WRONG_0: "wrong"}


class ErrorMap:
    """The map of errors on a replay's page.

    Its inputs are labelled once, and are the same in every trial on the task.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        layout = task.replay_layout(np.random.default_rng(0))
        self.is_random = False
        """Whether its inputs are independent draws from the task's first distribution."""
        if layout is None or in_domain(task, layout.inputs).mean() < _LEAST_SHARE_INSIDE:
            layout = _plain_layout(task)
            self.is_random = not layout.is_whole
        self._layout, self._inside = layout, in_domain(task, layout.inputs)
        self.examples = task.examples(layout.inputs[self._inside])

    def image(self, wrong: Mask) -> str:
        """A PNG with a pixel for each cell, as a URL. ``wrong`` has an entry for each of ``examples``."""
        from PIL import Image

        kinds = np.full(len(self._inside) + 1, _OUTSIDE, np.uint8)  # NO_INPUT picks the last
        labels = self.examples.labels if self._task.output_space == BIT else 0
        kinds[:-1][self._inside] = _WRONG_0 * wrong + labels
        image = Image.fromarray(kinds[self._layout.cells])
        image.putpalette(bytes.fromhex("".join(_COLOURS).replace("#", "")))
        image.save(file := io.BytesIO(), "png")
        return data_url("image/png", file.getvalue())

    def position(self, inputs: Inputs) -> list[list[float] | None]:
        """For each input, the middle of its cells as shares of the width and the height. None if it has no cell."""
        if self._layout.locate is not None:
            places = self._layout.locate(inputs)
        else:
            places = [self._places.get(self._task.format_input(single), NO_INPUT) for single in inputs]
        return [None if place == NO_INPUT else self._middles[place].round(4).tolist() for place in places]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {self._task.format_input(single): place for place, single in enumerate(self._layout.inputs)}

    @cached_property
    def _middles(self) -> Any:
        cells = self._layout.cells
        rows, columns = np.nonzero(cells != NO_INPUT)
        places = cells[rows, columns]
        shares = (columns + 0.5) / cells.shape[1], (rows + 0.5) / cells.shape[0]
        return np.stack([np.bincount(places, share) / np.bincount(places) for share in shares], axis=1)

    def to_json(self) -> dict[str, Any]:
        names = _ONE_BIT if self._task.output_space == BIT else _ANY_OUTPUT
        return {
            "inputs": len(self.examples),
            "aspect": min(self._layout.cells.shape[1] / self._layout.cells.shape[0], 2),
            "isWhole": self._layout.is_whole,
            "caption": self._layout.caption,
            "legend": [[_COLOURS[kind], name] for kind, name in names.items()]
            + ([] if self._inside.all() else [[_COLOURS[_OUTSIDE], "don't-care"]]),
        }


def data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _plain_layout(task: Task) -> Layout:
    """For any task: the whole domain if it is small, and otherwise random inputs."""
    inputs = _few_listed(task)
    is_whole, caption = inputs is not None, "The inputs stand in the task's own order, row by row."
    if inputs is None:
        inputs = task.as_inputs(task.sample(_SAMPLED, np.random.default_rng(0), task.distributions[0]))
        caption = f"They are draws from the distribution {task.distributions[0]}, row by row"
        if inputs.ndim == 1 and inputs.dtype.kind in "iuf":
            inputs, caption = np.sort(inputs), f"{caption} in increasing order"
        caption += "."
    width = math.isqrt(len(inputs) - 1) + 1
    cells = np.pad(np.arange(len(inputs)), (0, -len(inputs) % width), constant_values=NO_INPUT)
    return Layout(inputs, cells.reshape(-1, width), is_whole, caption)


def _few_listed(task: Task) -> Inputs | None:
    batches, count = [], 0
    for batch in task.all_inputs() or ():
        batches.append(task.as_inputs(batch))
        if (count := count + len(batch)) > _MOST_LISTED:
            return None
    return np.concatenate(batches) if count else None
