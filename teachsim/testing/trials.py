"""The checks that learners and teachers share: trials end without an error, and a seed fixes them."""

import pickle
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.task import Task
from teachsim.loop.running import start_trial
from teachsim.loop.trial import Trial
from teachsim.testing.cases import Case

_OWN_STREAM = {"learner": "the rng that the learner is given", "teacher": "view.rng"}
_INCIDENTAL = ("seconds", "learner", "teacher")


def play(case: Case, watch: Callable[[Trial], None] = lambda trial: None) -> dict[str, Any]:
    """Run a trial, and return all that its seed should fix. Only the outcome ``error`` fails the check."""
    trial = start_trial(case.prepare())
    watch(trial)
    while trial.outcome is None:
        trial.step()
        watch(trial)
    if trial.outcome == "error":
        raise case.failure(f"the trial ended as an error after {trial.samples} examples: {trial.message}")
    facts = {name: value for name, value in trial.record().to_json().items() if name not in _INCIDENTAL}
    task, history, hypothesis = trial.setup.task.piece, trial.oracle.history, trial.watcher.hypothesis
    facts["examples"] = None if history is None else [task.format_input(x) for x in history.examples().inputs]
    if hypothesis is not None and trial.outcome != "unrealizable":
        facts["predictions"] = task.mistakes(hypothesis, probe(task)).tolist()
    return facts


def probe(task: Task) -> Examples:
    """The examples on which hypotheses are compared. They cover nearly all of a small task."""
    return task.examples(task.as_inputs(task.sample(128, np.random.default_rng(0), task.distributions[0])))


def check_seeding(cases: Sequence[Case], firsts: Sequence[dict[str, Any]]) -> None:
    """Each case must again give its first result, although other trials have run since."""
    for case, first in zip(cases, firsts, strict=True):
        before = _global_randomness()
        again = play(case)
        for name, state in _global_randomness().items():
            if state != before[name]:
                raise case.failure(f"the trial used the global generator of {name}; use only {_OWN_STREAM[case.role]}")
        if differing := [name for name in first if repr(first[name]) != repr(again.get(name))]:
            raise case.failure(
                f"the same seed gave two different trials (in {', '.join(differing)}). Take all randomness from "
                f"{_OWN_STREAM[case.role]}, keep no state in globals or in the class, and reset the rest in start()"
            )


def _global_randomness() -> dict[str, object]:
    return {"random": random.getstate(), "numpy.random": pickle.dumps(np.random.get_state(legacy=False))}
