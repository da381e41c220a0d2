"""Weights that a rerun trains only if it needs them.

A rerun goes through every round and check, and must get the answers that the weights gave at that point, so that its
counts are the same. The journal has those answers. So the rerun only collects its problems until it reaches a file.
"""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.logic.vocabulary import Rows

from .checkpoints import Checkpoints, Point
from .journal import compressed, digest_of, expanded
from .trainer import State

Train = Callable[[State, int, Rows, Rows], State]
"""From a state, its number of steps, and the prompts and outputs of some batches, the state after them."""


class _Stretch(NamedTuple):
    """Some steps that have been put off, with their problems compressed."""

    first_step: int
    prompts: bytes
    outputs: bytes
    end: Point
    digest: str
    """The digest of the state at the end of these steps, according to the journal."""


class ResumableWeights:
    """The training state at one point of a run: an earlier state, and the stretches of training since.

    Args:
        state: The state before the first step.
        identity: All else that decides the training and the answers, such as the settings and the device.
        checkpoints: The run's files and its journal.
        train: Takes the steps.
    """

    def __init__(self, state: State, identity: str, checkpoints: Checkpoints, train: Train) -> None:
        self._point, self._checkpoints, self._train = Point.first(identity), checkpoints, train
        self._has_recalled = False
        self._hold(state)

    def after(self, prompts: Rows, outputs: Rows, batch_size: int) -> Self:
        """The weights after these batches. They are trained now only if no run has trained them before."""
        end, journal = self._point.after(prompts, outputs, batch_size), self._checkpoints.journal
        later, question = copy(self), _about_training(self._digest, end)
        later._point, later._has_recalled = end, False
        known = None if (noted := journal.recall(question)) is None else str(noted)
        if (stored := self._stored(end, known)) is not None:
            later._hold(stored)
            if known is None:
                journal.note(question, np.array(later._digest))
        elif known is not None:
            later._backlog += (_Stretch(self._point.steps, compressed(prompts), compressed(outputs), end, known),)
            later._digest = known
        else:
            later._hold(self._trained(self._caught_up(), self._point.steps, prompts, outputs, end))
        return later

    def state(self) -> State:
        """The weights and the optimiser's state themselves, for which the stretches that were put off are trained."""
        if self._backlog:
            state = self._caught_up()
            # A verdict must never mix the answers of two models.
            if self._has_recalled and _digest(state) != self._digest:
                raise InputError(
                    f"its first {self._point.steps:,} steps had to be trained again, and gave other weights than the "
                    "checkpoints' journal has answered for, as on another kind of processor; run the trial again"
                )
            self._hold(state)
        return self._state

    def answer(self, question: str, work_out: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """What these very weights answered to the question before, or else what ``work_out`` gives."""
        journal, question = self._checkpoints.journal, f"{self._point.name} {question}"
        if (answer := journal.recall(digest_of(self._digest, question))) is not None:
            self._has_recalled = True
            return answer
        self.state()  # which may correct the digest
        journal.note(digest_of(self._digest, question), answer := work_out())
        return answer

    def _hold(self, state: State) -> None:
        self._state, self._digest = state, _digest(state)
        self._backlog: tuple[_Stretch, ...] = ()

    def _stored(self, point: Point, digest: str | None) -> State | None:
        return self._checkpoints.load(point, is_whole=lambda state: digest is None or _digest(state) == digest)

    def _caught_up(self) -> State:
        """Train the backlog from its latest file. An earlier hypothesis, or another run, may have written one since."""
        state, left = self._state, self._backlog
        for done, stretch in reversed(list(enumerate(self._backlog, 1))):
            if (stored := self._stored(stretch.end, stretch.digest)) is not None:
                state, left = stored, self._backlog[done:]
                break
        for first_step, prompts, outputs, end, _ in left:
            state = self._trained(state, first_step, expanded(prompts), expanded(outputs), end)
        return state

    def _trained(self, state: State, first_step: int, prompts: Rows, outputs: Rows, end: Point) -> State:
        later = self._train(state, first_step, prompts, outputs)
        self._checkpoints.journal.note(_about_training(_digest(state), end), np.array(_digest(later)))
        self._checkpoints.keep(end, later)
        return later


def _digest(state: State) -> str:
    return digest_of(*jax.tree.leaves(state))


def _about_training(digest: str, end: Point) -> str:
    """The question whose answer is the digest of what a state becomes when it is trained up to ``end``."""
    return digest_of(digest, "train", end.name)
