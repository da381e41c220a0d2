"""What all plots share: a look for each teacher, users' text, and the files that a figure is saved as."""

import itertools
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from teachsim.files.writing import replacing

GREY = "0.35"
MARKERS = "osDphX*d"


class Look(NamedTuple):
    colour: str
    marker: str


# Okabe and Ito's colours, then Paul Tol's. Markers differ too, for print in grey; hollow triangles mark budgets.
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
    Look("#777777", "v"),
)


def teacher_looks(teachers: Iterable[str]) -> dict[str, Look]:
    """Give each teacher a colour and marker by its name. They are the same in every plot unless two names collide."""
    looks: dict[str, Look] = {}
    for teacher in sorted(set(teachers)):
        start = zlib.crc32(teacher.encode(errors="replace")) % len(_SPARE)
        spare = _SPARE[start:] + _SPARE[:start]
        choices = [*spare, *(Look(look.colour, marker) for marker in "sphDP" for look in spare)]
        free = (look for look in choices if look not in looks.values())
        looks[teacher] = _BUILT_IN.get(teacher) or next(free, choices[0])
    return looks


def ordered_looks(count: int) -> list[Look]:
    """Give the values of an option colours from dark to light, so that their order shows in grey print too."""
    colours = (matplotlib.colormaps["viridis"](0.85 * place / max(count - 1, 1)) for place in range(count))
    return [Look(to_hex(colour), marker) for colour, marker in zip(colours, itertools.cycle(MARKERS))]


def looks_in(frame: pd.DataFrame) -> dict[str, Look]:
    """Give each teacher the look that it had in the frame as loaded, even if it was renamed or others were dropped."""
    loaded, shown = frame.attrs.get("teachers", {}), list(frame["teacher"].unique())
    gone = {resolved: name for name, resolved in loaded.items() if resolved and name not in shown}
    resolved = dict(zip(frame["teacher"], frame.get("resolved_teacher", ()), strict=False))
    # Each old name is handed out once, so two labels for one teacher's trials still look different.
    original = {name: name if name in loaded else gone.pop(resolved.get(name), name) for name in shown}
    looks = teacher_looks([*loaded, *original.values()])
    return {name: looks[old] for name, old in original.items()}


def plain(text: str) -> str:
    """Escape a user's text, so that matplotlib does not read it as a formula."""
    return text.replace("$", r"\$")


def new_axes() -> Axes:
    """Make axes without pyplot, so that they need no display and leave a notebook's figures alone."""
    return tidy(Figure(figsize=(5.6, 4.2)).add_subplot())


def tidy(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    return ax


def inches_wide(ax: Axes) -> float:
    return float(ax.bbox.width / ax.figure.dpi)


def font_inches() -> float:
    return float(matplotlib.rcParams["font.size"] / 72)


def legend_key(ax: Axes, label: str, **style: Any) -> Line2D:
    """An entry that explains a mark. It is an empty line of the axes, so that a user's ``ax.legend()`` keeps it."""
    return ax.plot([], [], label=label, **{"color": GREY, "linestyle": "none", **style})[0]


def add_legend(ax: Axes, handles: list[Line2D], below: bool = False) -> None:
    under_label = ax.transAxes + ScaledTranslation(0, -3.6 * font_inches(), ax.figure.dpi_scale_trans)
    anchor, transform = ((0, 0), under_label) if below else ((1.01, 1), ax.transAxes)
    # The labels are set afterwards, because matplotlib hides one that starts with an underscore.
    blank = [" "] * len(handles)
    legend = ax.legend(
        handles,
        blank,
        loc="upper left",
        bbox_to_anchor=anchor,
        bbox_transform=transform,
        frameon=False,
        fontsize="small",
    )
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set_text(str(handle.get_label()))


def save(ax: Axes, paths: Iterable[Path]) -> None:
    """Save the whole figure that the axes belong to, in the format of each path's suffix."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3 fonts
        for path in paths:
            with replacing(path) as file:
                figure.savefig(file, format=path.suffix[1:], dpi=200, bbox_inches="tight")
