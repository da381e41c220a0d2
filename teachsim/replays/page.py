"""Writing the page: one file that holds its data, its style and its script, and loads nothing."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from teachsim.files.writing import write_text

Json = dict[str, Any]
MAX_BYTES = 5_000_000
_ROOM_FOR_THE_REST = 300_000
_SMALL: Json = {"separators": (",", ":"), "allow_nan": False}


@dataclass
class Frame:
    """One round: what the learner was given, and the hypothesis that it held afterwards.

    Attributes:
        round: The round's number. Round 0 is the state before any example.
        samples: The number of samples at the end of the round.
        route: How the round's examples came to the learner.
        size: The number of examples in the round.
        shown: The first few of those examples.
        before: The number of the hypothesis held when the round began, counting from 1. It is 0 before the first.
        version: The number of the hypothesis held at its end.
        verdict: The trial's own verdict on that hypothesis, if it was checked.
        survey: The errors and the pictures of that hypothesis, if it was measured.
    """

    round: int
    samples: int
    route: str | None = None
    size: int = 0
    shown: list[Json] = field(default_factory=list)
    before: int = 0
    version: int = 0
    verdict: Json | None = None
    survey: Json | None = None


@dataclass(frozen=True)
class Reel:
    """One trial as the page shows it.

    Attributes:
        about: Its names, its outcome and what else is said of it once.
        frames: Some or all of its rounds, with the first and the last.
        notes: What a reader must know, such as that the trial differs from the stored one.
    """

    about: Json
    frames: Sequence[Frame]
    notes: Sequence[str] = ()


def write_page(reels: Sequence[Reel], path: str | os.PathLike[str]) -> None:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("teachsim.replays", "."), autoescape=True)
    room = (MAX_BYTES - _ROOM_FOR_THE_REST) // len(reels)
    trials = [_fitted(reel, room) for reel in reels]
    write_text(path, environment.get_template("page.html").render(reels=reels, trials=trials))


def _fitted(reel: Reel, room: int) -> str:
    """The reel as JSON that is safe inside a script element, with as many of its frames as there is room for."""
    from jinja2.utils import htmlsafe_json_dumps

    frames = reel.frames
    while len(text := htmlsafe_json_dumps(_as_json(reel.about, frames), **_SMALL)) > room and len(frames) > 2:
        count = max(2, int(0.95 * len(frames) * room / len(text)))
        frames = [reel.frames[place * (len(reel.frames) - 1) // (count - 1)] for place in range(count)]
    return text


def _as_json(about: Json, frames: Sequence[Frame]) -> Json:
    """Convert a reel to JSON.

    Counts become text, since JavaScript rounds above 2^53, and a shared survey is kept once.
    """
    surveys = {id(frame.survey): frame.survey for frame in frames if frame.survey}
    places = {key: place for place, key in enumerate(surveys)}
    rows = [
        vars(frame) | {"round": str(frame.round), "samples": str(frame.samples), "survey": places.get(id(frame.survey))}
        for frame in frames
    ]
    return {**about, "frames": rows, "surveys": list(surveys.values())}
