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

    A spec names a piece and its options as text. The command ``teachsim list`` prints all names and options.

    Args:
        task: What is to be learned: a spec such as ``"comparator:m=8"``, the path of a file, a Python function of bits,
            or a ``Task``.
        learner: A spec such as ``"max-margin"``, a ``Learner`` or ``ActiveLearner`` or such a class, a scikit-learn
            estimator, or a function as ``register_learner`` describes.
        teacher: A spec such as ``"iid"``, a ``Teacher`` or such a class, or a function from a ``View`` to the inputs to
            show next.
        seed: The whole number that fixes all of the trial's randomness.
        budget: The most samples that the learner may receive. For a learner that declares itself ``cheap``, the default
            is 10,000,000 under ``iid`` and 20,000 under other teachers. For other passive learners it is 100,000 and
            2,000, and for active learners 1,000,000. A few built-in pieces set their own, and the record's ``budget``
            says which applied.
        stop: ``"first-exact"`` ends the trial at the first exact hypothesis. ``"budget"`` goes on to the budget, which
            shows whether exactness is lost again.
        schedule: The numbers of samples at which the hypothesis is checked: ``"every"``, ``"every:n=100"`` or
            ``"geometric:ratio=1.1"``. The default is the geometric one for a streaming learner, and under ``iid`` for a
            learner that is not ``cheap``. A curriculum may set its own. Otherwise it is ``"every"``.
        checkpoints: The numbers of samples at which the verdict, the error mass and the metrics are recorded, as a list
            or a schedule. Checkpoints change no count and no outcome.
        transcript: Whether the record keeps every example, with its round and whether the learner got it wrong.
        metrics: Your own measurements, taken at each checkpoint and at the end. A metric is a function from a
            ``Snapshot`` to any JSON value, or the spec of a registered one. Give one metric, a list, or a dictionary
            that names them.
        proof: Where to write a proof file of the outcome ``exact`` or ``unrealizable``, for ``check_proof``. If none
            can be written, a warning and the record's ``no_proof_file`` say why.
        replay: Where to write a web page that shows the trial round by round. It changes no count, and it is also
            written after Ctrl-C.
        beside: A second trial for that page to show beside this one. Give its ``task``, ``learner``, ``teacher`` or
            ``seed`` where they differ, as in ``{"teacher": "iid"}``.

    Returns:
        The trial's ``Record``. If a piece fails once the trial has started, nothing is raised: the record's outcome is
        ``error``, and its ``message`` names the piece.

    Raises:
        InputError: An argument is bad, or the pieces cannot work together.

    Examples:
        >>> import teachsim
        >>> trial = teachsim.run("comparator:m=3", "max-margin", "first-counterexample")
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
        # The second trial runs first, so that a learner object which both share ends in the main trial's state.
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
    """Make the kind of trial that suits the learner. ``Trial`` explains ``followed``."""
    learner = setup.learner.piece
    if isinstance(learner, ActiveLearner):
        return ActiveTrial(setup, learner, followed)
    assert isinstance(learner, Learner)
    return PassiveTrial(setup, learner, followed)


def make_task(task: object, *, seed: int = 0) -> Task:
    """Build the task that a trial would learn, so that you can label, sample or describe it yourself.

    Args:
        task: A spec such as ``"comparator:m=8"``, the path of a file, a Python function of bits, or a ``Task``.
        seed: The trial's seed. It matters only for a task whose target is drawn at random.

    Returns:
        The same task that ``run`` builds with this seed.

    Raises:
        InputError: The spec or the file is bad.

    Examples:
        >>> import teachsim
        >>> task = teachsim.make_task("comparator:m=2")
        >>> task.label(task.as_inputs(["1001", "0110"])).tolist()  # 2 >= 1, but not 1 >= 2
        [1, 0]
    """
    return check_spaces(build_task(task, random_stream(as_count(seed, "the seed"), "task")).piece)
