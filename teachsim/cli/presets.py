"""What the scripts that reproduce the paper share: options, and a colour for each task."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import typer
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from teachsim.analysis.style import tidy
from teachsim.core.specs import expand

Preset = Annotated[
    Literal["quick", "full"], typer.Option(help="The size of the run. full has larger tasks and more trials.")
]
Tasks = Annotated[
    list[str] | None,
    typer.Option(metavar="SPEC", help="A task to run instead of the preset's. May be repeated, and may hold ranges."),
]
Seeds = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The number of trials for each setting. By default the preset's.")
]


def expanded(specs: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(spec for text in specs for spec in expand(text)))


def task_colours(tasks: Sequence[str]) -> dict[str, str]:
    """Give each task a colour, from dark to light, since tasks tend to be listed by size."""
    return dict(zip(tasks, map(to_hex, colormaps["viridis"](np.linspace(0, 0.88, len(tasks)))), strict=True))


def panels(rows: int, columns: int) -> list[Axes]:
    figure = Figure(figsize=(4.4 * columns + 1.4, 3.4 * rows), layout="constrained")
    return [tidy(figure.add_subplot(rows, columns, place + 1)) for place in range(rows * columns)]
