"""Labels that are flipped on their way to the learner. The counts and the verdict use the true ones."""

from dataclasses import dataclass, replace

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.learner import Learner, Unrealizable
from teachsim.loop.passive import PassiveTrial
from teachsim.loop.setup import Setup

_STREAM = 1 << 20  # far from those of the trial, so that noise shifts no other draw


@dataclass(frozen=True)
class Noise:
    rate: float
    persistent: bool

    def named_in(self, setup: Setup) -> Setup:
        """A noisy trial's record must not pass for a clean one."""
        name = f"{setup.teacher.name} with {'persistent ' if self.persistent else ''}label noise {self.rate}"
        return replace(setup, teacher=replace(setup.teacher, name=name))


class Flipper:
    """The noise of one episode."""

    def __init__(self, noise: Noise, setup: Setup) -> None:
        self._noise = noise
        self._task = setup.task.piece
        self._rng = np.random.default_rng(np.random.SeedSequence(setup.seed, spawn_key=[_STREAM]))
        self._decided: dict[str, bool] = {}
        self.flipped: set[str] = set()
        """The inputs that have been given a wrong label."""

    def __call__(self, examples: Examples) -> Examples:
        flips = self._rng.random(len(examples)) < self._noise.rate
        if self._noise.persistent:
            for row, single in enumerate(examples.inputs):
                flips[row] = self._decided.setdefault(self._task.format_input(single), flips[row])
        self.flipped.update(map(self._task.format_input, examples.inputs[flips]))
        return replace(examples, labels=examples.labels ^ flips)


class NoisyTrial(PassiveTrial):
    def __init__(self, setup: Setup, learner: Learner, noise: Noise) -> None:
        self._flipper = Flipper(noise, setup)
        super().__init__(setup, learner)

    def _update(self, examples: Examples) -> None:
        self.last_shown = self._flipper(examples)
        super()._update(self.last_shown)

    def _end_unrealizable(self, proof: Unrealizable) -> None:
        """A certificate that rests on a flipped label says nothing about the target."""
        task = self.setup.task.piece
        inputs = task.as_inputs(proof.certificate.inputs)
        false = inputs[self.oracle.label(inputs).labels != proof.certificate.labels]
        if len(false) and self._flipper.flipped.issuperset(map(task.format_input, false)):
            self._end("stalled", f"{proof}, but the proof rests on a flipped label")
        else:
            super()._end_unrealizable(proof)
