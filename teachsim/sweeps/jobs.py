"""What travels to a worker, and what comes back."""

import hashlib
import json
import sys
import uuid
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle

from teachsim.core.exceptions import InputError
from teachsim.core.method import REGISTERED
from teachsim.core.specs import Spec
from teachsim.loop.metrics import METRICS
from teachsim.loop.proof_files import with_proof
from teachsim.loop.record import COUNT_FIELDS, Failure, Record
from teachsim.loop.trial import Trial
from teachsim.registry.building import task_spec
from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS, Entry
from teachsim.registry.plugins import loaded_plugins
from teachsim.sweeps.cells import CATALOG_OF, Cell, users_pieces
from teachsim.sweeps.fingerprint import users_code
from teachsim.sweeps.reports import TIME_LIMIT
from teachsim.sweeps.store import Result
from teachsim.sweeps.superseding import KINDS
from teachsim.sweeps.versions import versions


@dataclass(frozen=True)
class Context:
    """What a new process needs in order to know the same names as this one."""

    sweep_id: str
    search_path: list[str]
    plugins: list[tuple[str, bytes]]
    """The path and the text of each plugin file."""
    entries: dict[tuple[str, str], bytes]
    """The other registered pieces, such as a notebook's, by kind and name. They are pickled with their code."""
    methods: dict[str, bytes]
    """The registered proof methods, pickled too, in the order in which they are asked."""
    modules: dict[str, bytes]
    """The text of the user's files that the pieces import, by path."""

    @staticmethod
    def of(cells: Sequence[Cell]) -> "Context":
        tasks, learners, teachers = ({getattr(cell, kind).short for cell in cells} for kind in KINDS)
        metrics = {metric for cell in cells for metric in cell.options.metrics}
        context = Context.of_specs(tasks, learners, teachers, metrics)
        paths = {path for cell in cells for file in cell.files.values() if file.is_module for path in file.paths}
        return replace(context, modules={path: Path(path).read_bytes() for path in paths} | context.modules)

    @staticmethod
    def of_specs(
        tasks: Iterable[str], learners: Iterable[str], teachers: Iterable[str], metrics: Iterable[str]
    ) -> "Context":
        """A name that is not registered is left out, for whoever builds its piece to refuse."""
        specs = [(TASKS, task_spec(task)) for task in tasks]
        specs += [(LEARNERS, Spec.parse(learner)) for learner in learners]
        specs += [(TEACHERS, Spec.parse(teacher)) for teacher in teachers]
        specs += [(METRICS, Spec.parse(metric)) for metric in metrics]
        used = {piece for catalog, spec in specs if spec.name in catalog for piece in users_pieces(catalog, spec)}
        entries = {(kind, name): CATALOG_OF[kind].find(name) for kind, name in sorted(used)}
        modules: dict[str, bytes] = {}
        for entry in (*entries.values(), *map(Entry, REGISTERED.values())):
            modules |= users_code(entry.load(), entry.plugin).files
        return Context(
            uuid.uuid4().hex,
            list(sys.path),
            [(path, source) for path, source in loaded_plugins().items() if path in modules],
            {piece: _pickled(*piece, entry) for piece, entry in entries.items() if not entry.plugin},
            {name: _pickled("method", name, make) for name, make in REGISTERED.items()},
            modules,
        )


def _pickled(kind: str, name: str, piece: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(piece))
    except Exception as error:
        raise InputError(f"{kind} {name!r} cannot be sent to a worker ({error}); put it in a plugin file") from None


@dataclass(frozen=True)
class Job:
    """Some seeds of one cell."""

    cell_id: int
    cell: Cell
    seeds: tuple[int, ...]
    time_limit: float | None


def result_of(record: Record) -> Result:
    values = record.to_json()
    transcript = values.pop("transcript")
    packed = None if transcript is None else zlib.compress(json.dumps(transcript).encode(), 1)
    return Result(record.seed, record.outcome, versions(), json.dumps(values), packed)


def result_with_proof(trial: Trial, record: Record) -> Result:
    """A proof file is named by its content, so that equal proofs share a file and none replaces another."""
    kept: dict[str, bytes] = {}

    def keep(data: bytes) -> str:
        kept[path := f"proofs/{hashlib.sha256(data).hexdigest()[:20]}.json"] = data
        return path

    return result_of(with_proof(trial, record, keep))._replace(proof=next(iter(kept.items()), None))


def timed_out(job: Job, seed: int, report: Record | None, seconds: float) -> Result:
    """The result of a trial that was stopped, from its last report. One that had been exact stays so."""
    message = f"{TIME_LIMIT} of {job.time_limit:g} s"
    if report is None or (report.outcome == "interrupted" and report.last_inexact_at is None and report.samples == 0):
        return failure(job.cell, seed, "timeout", message, seconds)
    if report.outcome == "interrupted":
        return result_of(replace(report, outcome="error", failure="timeout", message=message, seconds=seconds))
    if report.outcome == "error":
        return result_of(report)
    no_proof_file = f"it was {message}" if job.cell.options.proofs else None
    return result_of(replace(report, message=message, no_proof_file=no_proof_file, seconds=seconds))


def failure(cell: Cell, seed: int, kind: Failure, message: str, seconds: float) -> Result:
    """The result of a trial that left no record. Its counts are unknown, so they are null and not 0."""
    options = cell.options
    known = Record(
        task=cell.task.given,
        learner=cell.learner.given,
        teacher=cell.teacher.given,
        seed=seed,
        outcome="error",
        failure=kind,
        message=message,
        samples=0,
        budget=options.budget or 0,
        stop=options.stop,
        schedule=options.schedule or "",
        seconds=seconds,
    )
    values = {name: value for name, value in known.to_json().items() if name != "transcript"}
    return Result(seed, "error", versions(), json.dumps(values | dict.fromkeys(COUNT_FIELDS)))
