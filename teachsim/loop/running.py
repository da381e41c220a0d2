"""Running one trial."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.core.learner import ActiveLearner, Learner
from teachsim.core.numbers import as_count
from teachsim.core.target import check_spaces
from teachsim.core.task import Task
from teachsim.files.writing import check_writable
from teachsim.loop.active import ActiveTrial
from teachsim.loop.options import Options
from teachsim.loop.passive import PassiveTrial
from teachsim.loop.proof_files import ProofPath, keep_trial_proof
from teachsim.loop.record import Record
from teachsim.loop.replaying import Recorder, changed
from teachsim.loop.setup import Setup, prepare, random_stream
from teachsim.loop.trial import Trial
from teachsim.registry.building import build_task
from teachsim.replays.page import Reel, write_page


def run(
    task: object,
    learner: object,
    teacher: object,
    *,
    seed: int = 0,
    budget: int | None = Options.budget,
    stop: str = Options.stop,
    schedule: str | None = Options.schedule,
    checkpoints: str | Sequence[int] | None = Options.checkpoints,
    transcript: bool = Options.transcript,
    metrics: object = Options.metrics,
    proof: ProofPath | None = None,
    replay: str | os.PathLike[str] | None = None,
    beside: Mapping[str, object] | None = None,
) -> Record:
    """Run one trial: the teacher teaches the learner until it is proved exact on the task, or the budget runs out.

    Args:
        task: A spec such as ``"comparator:m=8"``, the path of a file, a function of bits, or a ``Task``.
        learner: A spec such as ``"max-margin"``, a function, a class or an object.
        teacher: A spec such as ``"iid"``, a function, a class or an object.
        seed: Fixes all that is random in the trial.
        budget: The most samples that the learner may receive. The default depends on the learner and the teacher.
        stop: ``"first-exact"``, or ``"budget"`` to go on past exactness.
        schedule: At which counts the learner is checked: ``"every"``, ``"every:n=100"`` or ``"geometric:ratio=1.1"``.
        checkpoints: The counts, as a list or a schedule, at which the verdict, the error mass and the metrics are
            recorded. They change no count and no outcome.
        transcript: Whether the record keeps every example, with its round and whether it was an error.
        metrics: Measurements to record at each checkpoint and at the end. Each is a function of a ``Snapshot`` that
            returns any JSON value, or the spec of a registered one. Give one, a list, or a dictionary that names them.
        proof: Where to write a proof file of the outcome ``exact`` or ``unrealizable``, for ``teachsim check``. If
            there can be none, nothing is written, and a warning and the record's ``no_proof_file`` say why.
        replay: Where to write a web page that shows the trial round by round. It changes no count, and it is also
            written after Ctrl-C.
        beside: For the replay, a second trial to show beside this one. It gives that trial's ``task``, ``learner``,
            ``teacher`` or ``seed`` where they differ, as in ``{"teacher": "iid"}``.

    Returns:
        The trial's record. If a piece fails once the trial has started, its outcome is ``error``.

    Raises:
        InputError: The input is bad, or the pieces cannot work together.

    >>> trial = run("comparator:m=3", "max-margin", "first-counterexample")
    >>> trial.outcome, trial.samples
    ('exact', 15)
    """
    options = Options(budget, stop, schedule, checkpoints, transcript, metrics)
    for path in (proof, replay):
        if path is not None:
            check_writable(path)
    choices: dict[str, Any] = {"task": task, "learner": learner, "teacher": teacher, "seed": seed}
    others: list[Reel] = []
    if beside is not None:
        if replay is None:
            raise InputError("beside is the second trial of a replay, so give replay too")
        # It runs first, so that a learner which both trials share is left as the caller's own trial made it.
        prepare(**choices, options=options)
        second = start_trial(prepare(**changed(choices, beside), options=options), followed=True)
        others.append(Recorder(second).reel(second.run()))
    trial = start_trial(prepare(**choices, options=options), followed=replay is not None)
    record = trial.run() if replay is None else _run_recorded(trial, replay, others)
    return record if proof is None else keep_trial_proof(trial, record, proof)


def _run_recorded(trial: Trial, path: str | os.PathLike[str], others: list[Reel]) -> Record:
    recorder = Recorder(trial)
    try:
        record = trial.run()
    except KeyboardInterrupt:
        write_page([recorder.reel(trial.record(brief=True), measure=False), *others], path)
        raise
    write_page([recorder.reel(record), *others], path)
    return record


def start_trial(setup: Setup, followed: bool = False) -> Trial:
    learner = setup.learner.piece
    if isinstance(learner, ActiveLearner):
        return ActiveTrial(setup, learner, followed)
    assert isinstance(learner, Learner)
    return PassiveTrial(setup, learner, followed)


def make_task(task: object, *, seed: int = 0) -> Task:
    """The task that a trial with this spec, or path, and this seed learns."""
    return check_spaces(build_task(task, random_stream(as_count(seed, "the seed"), "task")).piece)
