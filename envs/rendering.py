"""A trial as text or as an image. Rendering only reads: it counts nothing and uses no randomness."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.spaces import BIT
from teachsim.core.target import in_domain
from teachsim.loop.trial import Trial

from .words import Words, input_width

TEXT_BITS, IMAGE_BITS = 10, 14
"""The most inputs that vary in a grid. A larger cube is cut to a slice."""
_LATEST, _LONGEST_IN_GRID = 5, 10
_EMPTY = "(the empty word)"

# The kinds of cell: a label of 0 or 1, the same where the hypothesis is wrong, a don't-care, and no input.
_SIGNS = ".+xx  "
_COLOURS = ("#EDEDED", "#A9CCE3", "#E69F00", "#B2361B", "#666666", "#FFFFFF")
_WRONG, _DONT_CARE, _NO_INPUT = 2, 4, 5


@dataclass(frozen=True)
class Legend:
    """The names of the kinds of cell that can occur, the sign of each kind once shown, and the key under the text."""

    names: dict[int, str]
    shown_signs: str
    key: str


_ONE_BIT = Legend(
    dict(enumerate(("label 0", "label 1", "wrong on 0", "wrong on 1", "don't-care"))),
    "01XX? ",
    ". label 0   + label 1   x wrong   0 1 shown   X shown and wrong   blank or ? don't-care",
)
_ANY_OUTPUT = Legend(  # a cell has no room for its label, so all count as label 0
    {0: "no error", _WRONG: "wrong", _DONT_CARE: "don't-care"},
    "ooXX? ",
    ". no error   x wrong   o shown   X shown and wrong   blank or ? don't-care",
)


@dataclass(frozen=True)
class Grid:
    """A cell for each of some inputs. The caption says which."""

    kinds: NDArray[Any]
    shown: Mask
    caption: str
    legend: Legend
    aspect: Literal["equal", "auto"] = "equal"


def as_text(trial: Trial) -> str:
    lines, history = _headline(trial), _history(trial)
    if (grid := _grid(trial, history, TEXT_BITS)) is not None:
        signs = np.where(grid.shown, *(np.array(list(some))[grid.kinds] for some in (grid.legend.shown_signs, _SIGNS)))
        lines += [grid.caption, *map(" ".join, signs), grid.legend.key]
    return "\n".join([*lines, *_latest(trial, history)]) + "\n"


def as_image(trial: Trial) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    figure, history = Figure(figsize=(6.4, 6.4), dpi=100), _history(trial)
    style: dict[str, Any] = {"va": "top", "parse_math": False}
    figure.text(0.04, 0.98, "\n".join(_headline(trial)), size=10, linespacing=1.5, **style)
    figure.text(0.04, 0.155, "\n".join(_latest(trial, history)), size=8, family="monospace", **style)
    if (grid := _grid(trial, history, IMAGE_BITS)) is not None:
        ax = figure.add_axes((0.04, 0.21, 0.68, 0.68), xticks=[], yticks=[])
        colours: dict[str, Any] = {"cmap": ListedColormap(_COLOURS), "vmin": 0, "vmax": len(_COLOURS) - 1}
        ax.imshow(grid.kinds, interpolation="nearest", aspect=grid.aspect, **colours)
        rows, columns = np.nonzero(grid.shown)
        ax.scatter(columns, rows, s=min(170 / len(grid.kinds[0]), 12) ** 2, c="black", linewidths=0)
        figure.text(0.04, 0.2, grid.caption, size=8, **style)
        handles = [Patch(color=_COLOURS[kind], label=name) for kind, name in grid.legend.names.items()]
        dot = Line2D([], [], color="black", marker="o", markersize=4, linestyle="", label="shown")
        figure.legend(handles=[*handles, dot], loc="upper left", bbox_to_anchor=(0.74, 0.9), frameon=False)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba(), np.uint8)[..., :3].copy()  # type: ignore[no-untyped-call]


def _history(trial: Trial) -> Examples | None:
    return None if trial.oracle.history is None else trial.oracle.history.examples()


def _headline(trial: Trial) -> list[str]:
    setup, watcher = trial.setup, trial.watcher
    if watcher.hypothesis is None:
        verdict = "no hypothesis yet"
    else:
        verdict = f"hypothesis {'not checked' if watcher.verdict is None else watcher.verdict.status}"
    return [
        _short(f"{setup.task.name}, learner {setup.learner.name}, teacher {setup.teacher.name}", 80),
        f"{trial.samples:,} of {setup.budget:,} samples, {verdict}, outcome {trial.outcome or 'running'}",
    ]


def _latest(trial: Trial, history: Examples | None) -> list[str]:
    if history is None or len(history) == 0:
        return []
    pairs = zip(history.inputs[-_LATEST:], history.labels[-_LATEST:], strict=True)
    task = trial.setup.task.piece
    texts = [(task.format_input(x), task.output_space.format(y)) for x, y in pairs]
    if isinstance(task.input_space, Words):  # a word has spaces of its own
        lines = [f"{_short(x or _EMPTY, 50)} -> {_short(y or _EMPTY, 34)}" for x, y in texts]
    else:
        lines = [f"{_short(x, 80)} {_short(y, 40)}" for x, y in texts]
    return ["latest examples, with their true labels:", *lines]


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width // 2 - 2]}...{text[1 - width // 2 :]}"


def _grid(trial: Trial, history: Examples | None, most_bits: int) -> Grid | None:
    task = trial.setup.task.piece
    legend = _ONE_BIT if task.output_space == BIT else _ANY_OUTPUT
    if isinstance(task.input_space, Bits):
        return Grid(*_cube_cells(trial, task.input_space.size, history, most_bits), legend)
    if isinstance(task.input_space, Words):
        return Grid(*_word_cells(trial, task.input_space, history, 1 << most_bits // 2), legend, "auto")
    return None


def _kinds(trial: Trial, inputs: Inputs) -> NDArray[np.int8]:
    task, hypothesis = trial.setup.task.piece, trial.watcher.hypothesis
    kinds = np.full(len(inputs), _DONT_CARE, np.int8)
    if (labelled := in_domain(task, inputs)).any():
        examples = task.examples(inputs[labelled])
        wrong = 0 if hypothesis is None else task.mistakes(hypothesis, examples)
        kinds[labelled] = (examples.labels if task.output_space == BIT else 0) + _WRONG * wrong
    return kinds


def _word_cells(trial: Trial, space: Words, history: Examples | None, most_columns: int) -> tuple[Any, Mask, str]:
    """A row for each short length."""
    n_symbols, seen = len(space.alphabet), set() if history is None else set(history.inputs)
    longest = min(input_width(trial.setup.task.piece) or _LONGEST_IN_GRID, _LONGEST_IN_GRID)
    lengths = list(takewhile(lambda length: n_symbols**length <= most_columns, range(longest + 1)))
    kinds = np.full((len(lengths), n_symbols ** lengths[-1]), _NO_INPUT, np.int8)
    shown = np.zeros(kinds.shape, np.bool_)
    for length in lengths:
        words = space.batch(space.of_length(length))
        kinds[length, : len(words)], shown[length, : len(words)] = _kinds(trial, words), [w in seen for w in words]
    caption, verdict = f"rows: the words of 0 to {lengths[-1]} symbols, in order", trial.watcher.verdict
    if verdict is not None and verdict.counterexample is not None:  # it may be too long for the grid
        caption += f"; wrong on {_short(verdict.counterexample or _EMPTY, 40)}"
    return kinds, shown, caption


def _cube_cells(trial: Trial, n_bits: int, history: Examples | None, most_bits: int) -> tuple[Any, Mask, str]:
    """Rows run over the free inputs of the first half, and columns over those of the second."""
    task, verdict = trial.setup.task.piece, trial.watcher.verdict
    # A slice goes through an error where one is known, so that a wrong hypothesis never looks right.
    anchor = np.zeros(n_bits, np.int8)
    if verdict is not None and verdict.counterexample is not None:
        anchor = task.as_inputs(verdict.counterexample)[0]
    elif history is not None and len(history):
        anchor = history.inputs[-1]
    half = n_bits // 2
    row_bits, column_bits = (_spread(start, stop, most_bits // 2) for start, stop in ((0, half), (half, n_bits)))
    free = row_bits + column_bits
    inputs = np.tile(anchor, (1 << len(free), 1))
    place_values = 1 << np.arange(len(free))[::-1]
    inputs[:, free] = np.arange(len(inputs))[:, None] & place_values > 0

    shown = np.zeros(len(inputs), np.bool_)
    if history is not None:
        inside = np.delete(history.inputs == anchor, free, axis=1).all(axis=1)
        shown[history.inputs[inside][:, free] @ place_values] = True
    pattern = "".join("r" if i in row_bits else "c" if i in column_bits else str(bit) for i, bit in enumerate(anchor))
    shape = 1 << len(row_bits), 1 << len(column_bits)
    if len(free) == n_bits:
        caption = f"rows: the first {len(row_bits)} bits; columns: the last {len(column_bits)}"
    else:
        caption = f"slice {_short(pattern, 66)} (r: rows, c: columns)"
    return _kinds(trial, inputs).reshape(shape), shown.reshape(shape), caption


def _spread(start: int, stop: int, most: int) -> list[int]:
    """Choose evenly spaced inputs, since a slice along only the lightest inputs would be of one colour."""
    return [int(index) for index in np.linspace(start, stop - 1, min(most, stop - start)).round()]
