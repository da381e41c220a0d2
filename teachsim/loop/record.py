"""What a trial leaves behind."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["exact", "budget", "unrealizable", "stalled", "undecided", "error", "interrupted"]
Failure = Literal["raised", "timeout", "crashed"]
COUNT_FIELDS = (
    "samples",
    "membership_queries",
    "counterexamples",
    "draws",
    "taught",
    "equivalence_queries",
    "teacher_probes",
    "total_samples",
)


@dataclass(frozen=True, kw_only=True)
class Record:
    """The result of one trial: its setting, its outcome and its counts.

    Every count except ``total_samples`` stops at the first exact hypothesis.

    Attributes:
        task: The spec or name of the task.
        learner: The spec or name of the learner.
        teacher: The spec or name of the teacher.
        seed: The trial's seed.
        outcome: How the trial ended. It is ``"exact"`` if a hypothesis was proved right on the whole domain,
            ``"budget"`` if the samples ran out first, ``"unrealizable"`` if no hypothesis of the learner's class fits,
            ``"stalled"`` if a piece could make no more progress, ``"undecided"`` if there was neither an error nor a
            proof, ``"error"`` if a piece failed, and ``"interrupted"`` after Ctrl-C.
        samples: The number of labelled examples that the learner received, repeats included. It is the sum of
            ``membership_queries``, ``counterexamples``, ``draws`` and ``taught``. If the trial was interrupted or timed
            out, it is the largest count at which the learner was known not to be exact yet.
        last_inexact_at: The number of samples at the last check that refuted the hypothesis, or None. If checks are
            several samples apart, the learner became exact somewhere after this count and no later than ``samples``.
        membership_queries: The samples whose inputs an active learner chose.
        counterexamples: The samples that the teacher chose and the hypothesis of that moment got wrong.
        draws: The samples that were drawn at random, under ``iid`` or for a ``Draw``.
        taught: The samples that the teacher chose and the hypothesis of that moment already got right.
        distinct_samples: The number of different inputs among the samples. It is None if the trial did not keep them
            all, or if they cannot be compared.
        equivalence_queries: The number of hypotheses that were submitted, including the last one, which was accepted.
            With a passive learner, each round in which the teacher looks at the hypothesis counts as one.
        teacher_probes: The teacher's own effort: its calls of ``View.try_examples``, plus what it reported with
            ``View.count_probes``.
        proof: For the outcome ``exact``, the name of the method that proved it.
        message: Why the trial ended, if the outcome does not say it all.
        failure: For the outcome ``error``, its kind. It is ``"raised"`` for an exception. Only in a sweep can it be
            ``"timeout"``, which keeps the last known counts, or ``"crashed"``.
        certificate: For the outcome ``unrealizable``, the inputs and labels that no hypothesis fits.
        inputs: The size of an input, such as its number of bits, if it has one.
        budget: The most samples that the trial could use.
        stop: ``"first-exact"`` or ``"budget"``, as given to ``run``.
        schedule: The schedule on which the hypothesis was checked.
        total_samples: The number of samples up to the very end, including any after the first exact hypothesis.
        exact_at_end: Whether the last hypothesis was proved exact. With ``stop="budget"``, exactness can be lost again.
        verdict: The verdict on the last hypothesis as ``Verdict.to_json`` gives it, or None if it was not checked.
        accepted: Whether the teacher believed the last hypothesis to be right. It is None unless the teacher looks for
            errors by testing, as ``sampled-counterexample`` does.
        side_information: The hints that the learner took from the task, by name.
        device: What the learner computed on: ``"cpu"``, or an accelerator's platform and kind. It is None if a sweep
            lost the trial.
        seconds: The time that the trial took by the clock.
        hypothesis: The last hypothesis as its ``to_json`` gives it. ``verify`` can read this if it shows the
            hypothesis's structure, as that of a halfspace does.
        checkpoints: If asked for, a dictionary for each checkpoint. It has the number of ``samples``, and the
            ``verdict``, ``error_mass`` and ``metrics`` of the hypothesis at that count.
        transcript: If asked for, a dictionary for each example. It has the ``input``, the ``label``, the ``round``, and
            in ``error`` whether the hypothesis before that round got the example wrong.
        output: If the task is one output of a file with several, which one, as in ``"0 (sum) of 2"``.
        metrics: If asked for, the value of each metric at the end of the trial, by name.
        symbols: On a task on words, the total length of the samples.
        error_measure: On words of every length there is no uniform distribution. This text then says what a random
            counterexample and an error mass mean.
        proof_file: The path of the proof file, if one was written. In a sweep, it is relative to the sweep's folder.
        no_proof_file: If a proof file was asked for and none was written, the reason.

    Examples:
        >>> import teachsim
        >>> trial = teachsim.run("comparator:m=3", "max-margin", "first-counterexample", budget=5)
        >>> trial.outcome, trial.samples, trial.counterexamples, trial.verdict["verdict"]
        ('budget', 5, 5, 'refuted')
    """

    task: str
    learner: str
    teacher: str
    seed: int
    outcome: Outcome
    samples: int
    last_inexact_at: int | None = None
    membership_queries: int = 0
    counterexamples: int = 0
    draws: int = 0
    taught: int = 0
    distinct_samples: int | None = None
    equivalence_queries: int = 0
    teacher_probes: int = 0
    proof: str | None = None
    message: str | None = None
    failure: Failure | None = None
    certificate: list[dict[str, Any]] | None = None
    inputs: int | None = None
    budget: int
    stop: str = "first-exact"
    schedule: str = "every"
    total_samples: int = 0
    exact_at_end: bool = False
    verdict: dict[str, Any] | None = None
    accepted: bool | None = None
    side_information: dict[str, Any] = field(default_factory=dict)
    device: str | None = None
    seconds: float = 0.0
    hypothesis: Any = None
    checkpoints: list[dict[str, Any]] | None = None
    transcript: list[dict[str, Any]] | None = None
    output: str | None = None
    metrics: dict[str, Any] | None = None
    symbols: int | None = None
    error_measure: str | None = None
    proof_file: str | None = None
    no_proof_file: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dictionary of JSON values."""
        return dict(vars(self))


def plain_json(value: Any) -> Any:
    """Convert a value to JSON types. NumPy's arrays and numbers become Python's, and unknown objects become text."""
    return json.loads(json.dumps(value, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part)))
