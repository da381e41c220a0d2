"""The options of a trial. ``run``, sweep files, experiments and the keys of stored trials all take them from here."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

_IN_EVERY_KEY = ("budget", "stop", "schedule", "checkpoints", "transcript")


@dataclass(frozen=True)
class Options:
    """The settings of a trial, other than its seed. ``teachsim.run`` explains each."""

    budget: int | None = None
    stop: str = "first-exact"
    schedule: str | None = None
    checkpoints: str | Sequence[int] | None = None
    transcript: bool = False
    metrics: Any = ()
    proofs: bool = False
    """Whether a sweep keeps a proof file for each trial. ``teachsim.run`` takes the path of one as ``proof``."""

    def to_json(self) -> dict[str, Any]:
        """What a store keeps, and makes its keys of.

        An option that version 0.1.0 lacked is left out while it has its default, so that stored keys stay valid.
        """
        return {
            option.name: getattr(self, option.name)
            for option in fields(self)
            if option.name in _IN_EVERY_KEY or getattr(self, option.name) != option.default
        }
