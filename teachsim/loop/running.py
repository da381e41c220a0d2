"""Running one trial."""

from collections.abc import Sequence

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
from teachsim.loop.setup import Setup, prepare, random_stream
from teachsim.loop.trial import Trial
from teachsim.registry.building import build_task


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
        transcript: Whether the record keeps every example.
        metrics: Measurements to record at each checkpoint and at the end. Each is a function of a ``Snapshot`` that
            returns any JSON value, or the spec of a registered one. Give one, a list, or a dictionary that names them.
        proof: Where to write a proof file of the outcome ``exact`` or ``unrealizable``, for ``teachsim check``. If
            there can be none, nothing is written, and a warning and the record's ``no_proof_file`` say why.

    Returns:
        The trial's record. If a piece fails once the trial has started, its outcome is ``error``.

    Raises:
        InputError: The input is bad, or the pieces cannot work together.

    >>> trial = run("comparator:m=3", "max-margin", "first-counterexample")
    >>> trial.outcome, trial.samples
    ('exact', 15)
    """
    options = Options(budget, stop, schedule, checkpoints, transcript, metrics)
    if proof is not None:
        check_writable(proof)
    record = (trial := start_trial(prepare(task, learner, teacher, seed, options))).run()
    return record if proof is None else keep_trial_proof(trial, record, proof)


def start_trial(setup: Setup) -> Trial:
    learner = setup.learner.piece
    if isinstance(learner, ActiveLearner):
        return ActiveTrial(setup, learner)
    assert isinstance(learner, Learner)
    return PassiveTrial(setup, learner)


def make_task(task: object, *, seed: int = 0) -> Task:
    """The task that a trial with this spec, or path, and this seed learns."""
    return check_spaces(build_task(task, random_stream(as_count(seed, "the seed"), "task")).piece)
