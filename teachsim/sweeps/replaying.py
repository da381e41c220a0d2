"""Replaying a stored trial. A seed fixes a trial, so it is run again, and then compared with what the store holds."""

import json
import os
import pickle
import shlex
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from teachsim.core.exceptions import InputError, unknown
from teachsim.core.numbers import as_count
from teachsim.files.writing import check_writable
from teachsim.loop.options import Options
from teachsim.loop.record import COUNT_FIELDS, Record
from teachsim.loop.replaying import Recorder, changed
from teachsim.loop.running import start_trial
from teachsim.loop.setup import Setup, prepare
from teachsim.loop.trial import Trial
from teachsim.replays.page import write_page
from teachsim.sweeps.cells import CellMaker
from teachsim.sweeps.reports import TIME_LIMIT
from teachsim.sweeps.store import Store
from teachsim.sweeps.superseding import KINDS

_COMPARED = ("outcome", "last_inexact_at", *COUNT_FIELDS)
_CAUSES = "A file, a plugin, a library or the machine's arithmetic may differ, or a piece may not follow its seed."


class StoredTrial(NamedTuple):
    """A trial that is ready to run again, with the record that it should repeat."""

    setup: Setup
    record: Mapping[str, Any]

    @property
    def was_cut_short(self) -> bool:
        return str(self.record["message"]).startswith(TIME_LIMIT)

    def is_reached(self, trial: Trial) -> bool:
        """Whether a trial has come as far as the stored one had at its time limit."""
        stored = self.record
        if not self.was_cut_short or trial.samples < stored["samples"]:
            return False
        if stored["outcome"] != "error":
            return trial.watcher.proof is not None and bool(trial.samples >= stored["total_samples"])
        # An active learner may have asked for much without ever showing a hypothesis.
        awaits_check = trial.last_check is None and stored["last_inexact_at"] is not None
        return not awaits_check and bool(trial.record(brief=True).samples >= stored["samples"])

    def mismatch(self, record: Record) -> str | None:
        """Return a warning that says how this record differs from the stored one, or None if they agree."""
        stored, again = dict(self.record), record.to_json()
        if self.was_cut_short:  # it was stopped in the middle of a round
            stored["total_samples"] = record.total_samples
            stored["outcome"] = "interrupted" if stored["outcome"] == "error" else stored["outcome"]
        found = [f"{key} is {again[key]} and was {stored[key]}" for key in _COMPARED if again[key] != stored[key]]
        return f"This run does not match the stored trial: {'; '.join(found)}. {_CAUSES}" if found else None

    def notes(self, record: Record) -> list[str]:
        """Return the remarks that the replay's page shows about this trial."""
        matches = "This stored trial was run again, and its counts match."
        cut = [f"The sweep's trial was {self.record['message']}, and this run stops there too."]
        return [self.mismatch(record) or matches, *(cut if self.was_cut_short else [])]


def replay(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    task: str | None = None,
    learner: str | None = None,
    teacher: str | None = None,
    seed: int | None = None,
    beside: Mapping[str, object] | None = None,
) -> Record:
    """Write a web page that shows one trial of a sweep round by round.

    The trial is run again from its seed. If its counts then differ from the stored ones, the page and a warning say so.

    Args:
        folder: The folder that the sweep wrote to.
        out: The path of the HTML file to write.
        task: The trial's task, as the sweep named it. It may be left out if the sweep has only one.
        learner: The trial's learner. It may be left out if only one was run on that task.
        teacher: The trial's teacher. It may be left out if only one was run with that task and learner.
        seed: The trial's seed. The default is the lowest that is stored.
        beside: A second stored trial to show beside this one. Give its ``task``, ``learner``, ``teacher`` or ``seed``
            where they differ, as in ``{"teacher": "iid"}``.

    Returns:
        The record of the chosen trial's new run.

    Raises:
        InputError: The choice matches no stored trial or is ambiguous, or the trial cannot be run again.

    Examples:
        >>> import tempfile
        >>> import teachsim
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = teachsim.sweep(folder, tasks="comparator:m=2", learners="max-margin", teachers="teaching-set")
        ...     teachsim.replay(folder, f"{folder}/trial.html").samples
        5
    """
    records, reels = [], []
    choices = {"task": task, "learner": learner, "teacher": teacher, "seed": seed}
    for stored in stored_trials(folder, out, choices, beside):
        recorder = Recorder(trial := start_trial(stored.setup, followed=True))
        while trial.outcome is None and not stored.is_reached(trial):
            trial.step()
        records.append(record := trial.record())
        reels.append(recorder.reel(record, stored.notes(record)))
        if mismatch := stored.mismatch(record):
            warnings.warn(mismatch, stacklevel=2)
    write_page(reels, out)
    return records[0]


def stored_trials(
    folder: str | os.PathLike[str], out: str | os.PathLike[str], choices: Mapping[str, Any], beside: object
) -> list[StoredTrial]:
    """Find the chosen trial, and the one to show beside it if asked for. A choice of None matches anything."""
    check_writable(out)
    with _Shelf(folder) as store:
        if os.path.exists(page := os.path.expanduser(out)) and store.path.samefile(page):
            raise InputError(f"{out} is the store itself; choose another name for the page")
        found = [store.find(choices)]
        if beside is not None:
            first = {kind: getattr(found[0].setup, kind).name for kind in KINDS} | {"seed": found[0].setup.seed}
            found.append(store.find(changed(first, beside)))
    return found


class _Shelf(Store):
    """A store from which single trials are taken."""

    def find(self, choices: Mapping[str, Any]) -> StoredTrial:
        cell = self._cell(choices)
        specs = [cell.description[kind]["given"] for kind in KINDS]
        seed = None if choices["seed"] is None else as_count(choices["seed"], "the seed", 0, 2**63 - 1)
        query = "SELECT record FROM trials WHERE cell = ?1 AND (?2 IS NULL OR seed = ?2) ORDER BY seed LIMIT 1"
        if (row := self._db.execute(query, (cell.id, seed)).fetchone()) is None:
            which = "" if seed is None else f" with seed {seed}"
            raise InputError(f"{self.path} holds no trial of {', '.join(specs)}{which}")
        if (record := json.loads(row[0]))["samples"] is None:
            raise InputError(
                f"this trial left no counts to compare with ({record['message']}); "
                "`teachsim run --replay` runs it anew, and writes its page after Ctrl-C too"
            )
        # Watching changes no count, so checkpoints and metrics are left out. A transcript stops draws being skipped.
        stored = cell.description["options"]
        options = Options(**{name: stored[name] for name in ("budget", "stop", "schedule", "transcript")})
        study, command = self._db.execute("SELECT study, command FROM sweeps WHERE id = ?", (cell.sweep,)).fetchone()
        try:
            task, learner, teacher = specs
            read = CellMaker(_folder_of(command)).make(task, learner, teacher, options, record["seed"]).file_task
            given = task if read is None else pickle.loads(read)  # bytes that were made a moment ago, not the store's
            setup = prepare(given, learner, teacher, record["seed"], options, task_name=task)
            # An earlier release made every draw in some trials that would now skip.
            made_every_draw = record["distinct_samples"] is not None and record["total_samples"] == record["samples"]
            return StoredTrial(replace(setup, skips=None) if made_every_draw else setup, record)
        except InputError as error:
            plugins = ", ".join(json.loads(study).get("plugins", ()))
            hint = f"; its sweep loaded {plugins}, and a store runs no code, so give that with --plugin" * bool(plugins)
            raise InputError(f"the stored trial cannot be run again: {error}{hint}") from None

    def _cell(self, choices: Mapping[str, Any]) -> Any:
        cells = [cell for cell in self._cells() if cell.current]
        for kind in KINDS:
            if (wanted := choices[kind]) is not None:
                known = {cell.description[kind]["given"] for cell in cells}
                spellings = ("given", "short", "resolved")
                cells = [cell for cell in cells if wanted in map(cell.description[kind].get, spellings)]
                if not cells:
                    raise unknown(f"stored {kind}", str(wanted), known)
        for kind in KINDS:
            if len(names := dict.fromkeys(cell.description[kind]["given"] for cell in cells)) > 1:
                some = "; ".join(list(names)[:20]) + ("; ..." if len(names) > 20 else "")
                raise InputError(f"the store has {len(names):,} {kind}s, so name the {kind} to replay: {some}")
        if not cells:
            raise InputError(f"{self.path} holds no trials yet")
        return cells[0]


def _folder_of(command: str | None) -> str:
    """Find the sweep file's folder from the stored command, since a task's file is looked for there."""
    with suppress(ValueError, IndexError):
        if (words := shlex.split(command or ""))[1] == "sweep":
            return os.path.dirname(words[2])
    return ""
