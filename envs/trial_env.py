"""What all the environments share: an episode is one trial."""

import math
from numbers import Real
from typing import Any, TypeVar

import gymnasium
import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, PieceError, unknown
from teachsim.core.numbers import as_count
from teachsim.loop.record import Record
from teachsim.loop.setup import Setup
from teachsim.loop.trial import Trial

from .episodes import Episodes
from .rendering import as_image, as_text

Info = dict[str, Any]
ObsType = TypeVar("ObsType")
ActType = TypeVar("ActType")

RENDER_MODES = ("ansi", "rgb_array")
NOISE, CACHE = "_noise", "_cache"
"""The options of ``reset`` through which wrappers reach the trial."""


class TrialEnv(gymnasium.Env[ObsType, ActType]):
    """The base of the environments, in each of which an episode is one trial."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 4}  # noqa: RUF012

    last_record: Record | None = None
    """The record of the latest episode that ended."""
    _trial: Trial | None = None

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", str(render_mode), RENDER_MODES)
        self.metadata = dict(self.metadata)  # vector environments write into it
        self.render_mode = render_mode
        self._episodes = episodes

    def render(self) -> Any:
        """Show the episode's counts and latest examples, and where the hypothesis is wrong.

        The result reveals the target, so keep it from an agent that learns.

        Returns:
            Text if ``render_mode`` is ``"ansi"``, an image as an array if it is ``"rgb_array"``, and otherwise None.
        """
        if self.render_mode is None:
            return None
        if self._trial is None:
            raise InputError("there is nothing to render yet; call reset first")
        return as_text(self._trial) if self.render_mode == "ansi" else as_image(self._trial)

    def _next_setup(self, seed: int | None, options: dict[str, Any] | None) -> Setup:
        options = options or {}
        for name in options:
            if name not in ("task", NOISE, CACHE):
                raise unknown("option of reset", str(name), ["task"])
        seed = None if seed is None else as_count(seed, "the seed")
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**53))  # JSON readers would round a larger one
        setup = self._episodes.setup(seed, options.get("task"))
        return options[NOISE].named_in(setup) if NOISE in options else setup

    def _keep_record(self, trial: Trial) -> None:
        self.last_record = trial.record()
        if trial.outcome == "error":  # as a mere truncation, a training loop would never notice it
            raise PieceError(trial.message)


def info_of(trial: Trial, examples: Examples | None) -> Info:
    """Build a step's info. The counts are listed by name, so that a new count cannot reach an agent by accident."""
    counts = trial.oracle.counts
    pairs = []
    if examples is not None:
        inputs, labels = examples.inputs.copy(), examples.labels
        # Iterating over an array is slow to start.
        for row, label in enumerate(labels.tolist() if labels.ndim == 1 else labels.copy()):
            pairs.append((inputs[row], label))
    return {
        "examples": tuple(pairs),
        "outcome": trial.outcome or "running",
        "samples": counts.samples,
        "membership_queries": counts.membership_queries,
        "counterexamples": counts.counterexamples,
        "draws": counts.draws,
        "taught": counts.taught,
        "equivalence_queries": counts.equivalence_queries,
    }


def as_switch(value: object, name: str) -> bool:
    """Check that the argument called ``name`` is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def as_cost(value: object, name: str) -> float:
    """Check that the argument called ``name`` is a finite number from 0 up."""
    if isinstance(value, bool | np.bool_) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number from 0 up, not {value!r}")
    return float(value)
