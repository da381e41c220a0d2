"""Proof files for verdicts and trials. A task's domain writes the claim and its evidence, and the checker approves."""

import json
import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from teachsim.checker.checking import FORMAT, VERSION, check_bytes, check_file
from teachsim.checker.reading import SECONDS, BadFile, Rejected
from teachsim.core.costly import CostlyHypothesis
from teachsim.core.exceptions import InputError, NoProofFile, PieceError, describe_exception
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.numbers import as_count
from teachsim.core.task import Task
from teachsim.core.verdict import Verdict
from teachsim.files.writing import replacing
from teachsim.loop.record import Record
from teachsim.loop.trial import Trial

ProofPath = str | os.PathLike[str]
_LINE = 120


def keep_verdict_proof(task: Task, hypothesis: Hypothesis, verdict: Verdict, path: ProofPath) -> Verdict:
    """Write the proof of a verdict. If there is none, warn, and return the verdict with the reason in its detail."""
    try:
        if isinstance(hypothesis, CostlyHypothesis):
            raise NoProofFile(f"{hypothesis.description} has none, since the checker cannot run it")
        if verdict.status != "exact":
            raise NoProofFile(f"the verdict is {verdict.status}")
        _write(approved(lambda: task.exactness_proof(hypothesis)), path)
    except NoProofFile as reason:
        return verdict.noting(_warn(reason, path))
    return verdict


def keep_trial_proof(trial: Trial, record: Record, path: ProofPath) -> Record:
    """Write the proof of a trial's outcome. If there is none, warn. The record that is returned says which."""
    record = with_proof(trial, record, lambda data: _write(data, path))
    if record.no_proof_file is not None:
        _warn(record.no_proof_file, path)
    return record


def with_proof(trial: Trial, record: Record, keep: Callable[[bytes], str]) -> Record:
    """Make a trial's proof file, and pass it to ``keep``, which stores it and returns its name.

    Returns:
        The record with that name, or with the reason why there is no file. Its counts never change.
    """
    try:
        return replace(record, proof_file=keep(_trial_proof(trial)))
    except NoProofFile as reason:
        return replace(record, no_proof_file=str(reason))
    except PieceError as fault:
        return replace(record, outcome="error", failure="raised", message=str(fault), proof=None, exact_at_end=False)


def _trial_proof(trial: Trial) -> bytes:
    """The proof file of a trial's first exact hypothesis, or of its outcome ``unrealizable``."""
    task, proved, obstacle = trial.setup.task.piece, trial.watcher.proved, trial.obstacle
    if trial.outcome == "exact" and proved is not None:
        return approved(lambda: task.exactness_proof(proved))
    if trial.outcome == "unrealizable" and obstacle is not None:
        if "linear" not in trial.setup.learner.piece.offers:
            raise NoProofFile("unrealizable has a proof file only for a learner whose hypotheses are weights")
        return approved(lambda: task.inseparability_proof(obstacle))
    raise NoProofFile(f"the outcome is {trial.outcome}")


def approved(make: Callable[[], dict[str, Any]]) -> bytes:
    """Return the bytes of the proof that ``make`` gives, after the checker has accepted exactly those bytes."""
    try:
        data = (_laid_out({"format": FORMAT, "version": VERSION, **make()}, "") + "\n").encode()
        check_bytes(data)
    except BadFile as limit:
        raise NoProofFile(f"the checker would refuse it: {limit}") from None
    except Rejected as fault:
        raise PieceError(f"the verifier and the checker disagree, so trust neither and report this: {fault}") from None
    except NoProofFile:
        raise
    except Exception as error:  # such as a lack of memory, which must not cost a long trial its record
        raise NoProofFile(f"making it raised {describe_exception(error)}") from error
    return data


def check_proof(path: ProofPath, *, seconds: int = SECONDS) -> str:
    """Recheck a proof file with the checker, a small program that is independent of the verifier.

    Args:
        path: A proof file that ``verify``, ``run`` or a sweep wrote.
        seconds: The time after which the checker gives up.

    Returns:
        The claim that the file proves, in words.

    Raises:
        InputError: The file does not prove its claim, is not a proof file, or exceeds one of the checker's limits.

    Examples:
        >>> import teachsim
        >>> trial = teachsim.run("comparator:m=3", "max-margin", "iid", proof="proof.json")
        >>> claim = teachsim.check_proof(trial.proof_file)
    """
    try:
        return check_file(os.path.expanduser(path), as_count(seconds, "seconds", 1))
    except (BadFile, Rejected) as fault:
        raise InputError(f"{path}{' is rejected' if isinstance(fault, Rejected) else ''}: {fault}") from None


def _laid_out(value: Any, indent: str) -> str:
    """JSON with a line for each key and for each row of a table, so that a person can read the claim."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        entries = [f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    text = json.dumps(value, separators=(",", ":"))
    if isinstance(value, list) and len(text) > _LINE and isinstance(value[0], list | dict):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return text


def _write(data: bytes, path: ProofPath) -> str:
    try:
        with replacing(path) as file:
            file.write(data)
    except InputError as error:
        raise NoProofFile(str(error)) from None
    return os.fspath(path)


def _warn(reason: object, path: ProofPath) -> str:
    message = f"no proof file was written: {reason}"
    older = f"; {path} is an older file, and is not about this result" if os.path.isfile(path) else ""
    warnings.warn(message + older, stacklevel=4)
    return message
