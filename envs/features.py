"""Observations that mean the same at every size: a row of features for each action.

The first feature, ``present``, is 0 in a row that only fills the space. Every feature lies between -1 and 1.
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples
from teachsim.core.spaces import BIT
from teachsim.core.task import Task

from . import cube

Rows = NDArray[np.float32]
Column = NDArray[Any]

_REMEMBERED = 256
"""The latest examples, which a candidate is compared with."""


def rows_space(n_rows: int, names: tuple[str, ...]) -> spaces.Box:
    return spaces.Box(-1, 1, (n_rows, len(names)), np.float32)


def _as_rows(columns: dict[str, Column], names: tuple[str, ...]) -> Rows:
    return np.array([columns[name] for name in names], np.float32).T.copy()


class LevelFeatures:
    """Describes each level by its errors, by those of the other levels, and by how it has been used in this episode."""

    names = (
        "present",
        "difficulty",
        "errors",
        "relative_errors",
        "recent_errors",
        "easier_errors",
        "harder_errors",
        "novelty",
        "recency",
    )

    def __init__(self, n_levels: int) -> None:
        self._recent_errors, self._uses = np.zeros(n_levels), np.zeros(n_levels)
        self._steps_since_use = np.full(n_levels, np.inf)

    def rows(self, errors: Column) -> Rows:
        """A row for each level, from easy to hard. Call it once a step, with the shares of errors just measured."""
        self._recent_errors = (self._recent_errors + errors) / 2
        columns = {
            "present": np.ones(len(errors)),
            "difficulty": np.linspace(1, 0, len(errors))[::-1],
            "errors": errors,
            "relative_errors": errors / (errors.max() or 1),
            "recent_errors": self._recent_errors,
            "easier_errors": _largest_before(errors),
            "harder_errors": _largest_before(errors[::-1])[::-1],
            "novelty": 1 / (1 + self._uses),
            "recency": 1 / self._steps_since_use,
        }
        return _as_rows(columns, self.names)

    def note_use(self, level: int) -> None:
        self._uses[level] += 1
        self._steps_since_use += 1
        self._steps_since_use[level] = 1


class CandidateFeatures:
    """Describes each candidate by the learner's answer, by the target's boundary, and by the examples shown so far."""

    names = ("present", "wrong", "margin", "margin_rank", "boundary_rank", "like_same_label", "like_other_label")

    def __init__(self, task: Task) -> None:
        self._halfspace = cube.halfspace_of(task)
        self._comparable = isinstance(task.input_space, Bits) and task.output_space == BIT
        self._shown_signs = np.zeros((0, task.n_inputs or 0), np.float32)
        self._shown_labels = np.zeros(0, np.int8)

    def rows(self, candidates: Examples, wrong: Column, margins: Column) -> Rows:
        """A row for each candidate. ``margins`` are already divided by the largest in size."""
        like_same_label, like_other_label = self._likeness(candidates)
        columns = {
            "present": np.ones(len(candidates)),
            "wrong": wrong,
            "margin": margins,
            "margin_rank": _share_at_least(margins),
            "boundary_rank": self._boundary_rank(candidates),
            "like_same_label": like_same_label,
            "like_other_label": like_other_label,
        }
        return _as_rows(columns, self.names)

    def note_shown(self, examples: Examples) -> None:
        if self._comparable:
            self._shown_signs = np.concatenate([self._shown_signs, _signs(examples)])[-_REMEMBERED:]
            self._shown_labels = np.concatenate([self._shown_labels, examples.labels])[-_REMEMBERED:]

    def _boundary_rank(self, candidates: Examples) -> Column:
        ranks = np.zeros(len(candidates))
        if self._halfspace is not None:
            distances = np.abs(self._halfspace.scores(candidates.inputs))
            for side in candidates.labels == 0, candidates.labels == 1:
                ranks[side] = _share_at_least(distances[side])
        return ranks

    def _likeness(self, candidates: Examples) -> tuple[Column, Column]:
        """The largest share of bits in common with a shown example of the same label, and with one of the other."""
        if not len(self._shown_labels):
            return np.zeros(len(candidates)), np.zeros(len(candidates))
        common = (1 + _signs(candidates) @ self._shown_signs.T / self._shown_signs.shape[1]) / 2
        same_label = candidates.labels[:, None] == self._shown_labels
        return (common * same_label).max(axis=1), (common * ~same_label).max(axis=1)


def _signs(examples: Examples) -> Rows:
    return np.asarray(2 * examples.inputs - 1, np.float32)


def _largest_before(values: Column) -> Column:
    """For each place, the largest of the values before it, or 0."""
    return np.maximum.accumulate(np.concatenate([[0], values[:-1]]))


def _share_at_least(values: Column) -> Column:
    """For each value, the share of all that are at least as large. So the least gets 1."""
    return 1 - np.sort(values).searchsorted(values) / max(len(values), 1)
