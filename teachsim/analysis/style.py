"""What all plots share: a look for each teacher, users' text, and the files that a figure is saved as."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure


class Look(NamedTuple):
    colour: str
    marker: str


# Okabe and Ito's colours, then Paul Tol's. Markers differ too, for print in grey; triangles are kept for budgets.
_BUILT_IN = {
    "iid": Look("#D55E00", "o"),
    "first-counterexample": Look("#E69F00", "s"),
    "nearest-counterexample": Look("#CC79A7", "p"),
    "random-counterexample": Look("#56B4E9", "h"),
    "worst-counterexample": Look("#0072B2", "D"),
    "teaching-set": Look("#009E73", "P"),
}
_SPARE = (
    Look("#000000", "*"),
    Look("#882255", "d"),
    Look("#332288", "8"),
    Look("#999933", "H"),
    Look("#AA4499", "X"),
    Look("#777777", "o"),
)


def teacher_looks(teachers: Iterable[str]) -> dict[str, Look]:
    """A teacher's name decides its look, so it is the same in every plot unless another teacher has taken it."""
    looks: dict[str, Look] = {}
    for teacher in sorted(set(teachers)):
        start = zlib.crc32(teacher.encode(errors="replace")) % len(_SPARE)
        choices = _SPARE[start:] + _SPARE[:start]
        free = (look for look in choices if look not in looks.values())
        looks[teacher] = _BUILT_IN.get(teacher) or next(free, choices[0])
    return looks


def plain(text: str) -> str:
    """A user's text, which matplotlib must not read as a formula."""
    return text.replace("$", r"\$")


def new_axes() -> Axes:
    """Made without pyplot, so that it needs no display and leaves a notebook's figures alone."""
    ax = Figure(figsize=(5.6, 4.2)).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    return ax


def save(ax: Axes, paths: Iterable[Path]) -> None:
    figure = ax.figure
    assert isinstance(figure, Figure)
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3 fonts
        for path in paths:
            figure.savefig(path, dpi=200, bbox_inches="tight")
