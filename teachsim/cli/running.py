"""Running the trials of one command: their progress, their records and their files, also after Ctrl-C."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from teachsim.cli.interrupts import EXIT_STATUS, Listener
from teachsim.cli.keeping import Keeper
from teachsim.cli.support import name_input
from teachsim.core.progress import Display, duration
from teachsim.files.writing import check_writable
from teachsim.loop.proof_files import keep_trial_proof
from teachsim.loop.record import Record
from teachsim.loop.replaying import Recorder
from teachsim.loop.running import start_trial
from teachsim.loop.setup import Setup
from teachsim.loop.trial import Trial
from teachsim.replays.page import Reel, write_page

if TYPE_CHECKING:
    from teachsim.sweeps.replaying import StoredTrial

_LONGEST_INPUT = 200


class Plan(NamedTuple):
    """One trial to run, with the name that progress and the summary give it, and the files that it writes."""

    name: str
    setup: Setup
    save: str | None = None
    proof: str | None = None
    stored: "StoredTrial | None" = None
    """The sweep's trial that it should repeat."""


class Group(NamedTuple):
    """A trial, or two that are replayed side by side."""

    plans: Sequence[Plan]
    replay: str | None = None


@dataclass
class _Underway:
    plan: Plan
    trial: Trial
    keeper: Keeper | None
    recorder: Recorder | None


class Runner:
    """Runs trials one after another, and prints their records."""

    def __init__(self, total: int, as_json: bool) -> None:
        self._total, self._as_json = total, as_json
        self._display, self._listener = Display(), Listener(self._show_progress, self._last_words)
        self._done = 0
        self._failed = False
        self._underway: _Underway | None = None
        self._replay: str | None = None
        self._reels: list[Reel] = []

    def run(self, groups: Iterable[Group]) -> int:
        """Run the groups, and return the exit status. ``groups`` may be a generator that raises on bad input."""
        with self._display, self._listener:
            self._results = sys.stdout
            with redirect_stdout(sys.stderr):  # a plugin's prints must not mix with the results
                for group in groups:
                    self._run_group(group)
                    if self._listener.heard:
                        break
        if self._listener.heard:
            print("Interrupted.", file=sys.stderr)
            return EXIT_STATUS
        return int(self._failed)

    def _run_group(self, group: Group) -> None:
        for path in filter(None, [group.replay, *(plan.proof for plan in group.plans)]):
            check_writable(path)
        self._replay, self._reels = group.replay, []
        for plan in group.plans:
            if not self._listener.heard:
                self._run_trial(plan)

    def _run_trial(self, plan: Plan) -> None:
        trial, listener = start_trial(plan.setup, followed=True), self._listener
        keeper = None if plan.save is None else Keeper(trial, plan.save, listener.lock)
        self._underway = _Underway(plan, trial, keeper, Recorder(trial) if self._replay else None)
        record = None
        try:
            while trial.outcome is None and not (listener.heard and trial.learner_at_rest):
                if plan.stored and plan.stored.is_reached(trial):
                    break
                trial.step()
            if plan.proof is not None and not listener.heard:
                record = keep_trial_proof(trial, trial.record(), plan.proof)
        except KeyboardInterrupt:  # a piece has raised it
            listener.heard = True
        with listener.lock:
            self._conclude(record, may_measure=True)

    def _last_words(self) -> None:
        self._display.close()
        self._conclude(None, may_measure=False)
        print("Interrupted.", file=sys.stderr)

    def _conclude(self, record: Record | None, may_measure: bool) -> None:
        """Print the current trial's record, and write its files. The replay is written even if saving fails."""
        underway, self._underway = self._underway, None
        if underway is None:
            return
        plan, trial, keeper = underway.plan, underway.trial, underway.keeper
        if record is None:
            record = replace(trial.record(), no_proof_file=plan.proof and "the command was interrupted")
        print(
            json.dumps(record.to_json()) if self._as_json else summary(record, plan.name),
            file=self._results,
            flush=True,
        )
        self._done += 1
        if record.outcome == "error":
            self._failed = True
            print(f"error: {record.message}", file=sys.stderr)
        notes = []
        if plan.stored and not (self._listener.heard and trial.outcome is None):
            notes = plan.stored.notes(record)
            self._failed |= plan.stored.mismatch(record) is not None
            print(*notes, file=sys.stderr)
        try:
            if keeper and record.outcome != "error":
                keeper.save(interrupted=trial.outcome is None)
        finally:
            if keeper:
                keeper.close()
            if underway.recorder and self._replay:
                self._reels.append(underway.recorder.reel(record, notes, may_measure))
                write_page(self._reels, self._replay)
        trial.observers.clear()  # they refer to the trial, and that cycle would keep its diagrams in memory

    def _show_progress(self) -> None:
        if (underway := self._underway) is None or not self._display.is_due():
            return
        trial, spent = underway.trial, duration(time.monotonic() - self._display.started)
        place = f" ({self._done:,} of {self._total:,} trials done)" if self._total > 1 else ""
        share = (self._done + trial.samples / max(trial.setup.budget, 1)) / self._total
        self._display.show(f"{underway.plan.name}{place}, {spent}: {trial.status()}", share)


def summary(record: Record, name: str) -> str:
    routes = {
        "membership queries": record.membership_queries,
        "counterexamples": record.counterexamples,
        "draws": record.draws,
        "taught": record.taught,
    }
    output = f" on output {record.output}" if record.output else ""
    line = f"{name}: {record.outcome}{output} after {record.samples:,} samples"
    if record.samples:
        line += f" ({', '.join(f'{route}: {count:,}' for route, count in routes.items() if count)})"
    if record.proof:
        line += f", proved by {record.proof}"
        if record.last_inexact_at is not None and record.last_inexact_at < record.samples - 1:
            line += f", last seen wrong at {record.last_inexact_at:,}"
        if not record.exact_at_end:
            status = record.verdict["verdict"] if record.verdict else "not checked"
            line += f", {'not exact' if status == 'refuted' else status} at {record.total_samples:,}"
    lines = [f"{line}, in {record.seconds:.2f} s"]
    if record.message and record.outcome != "error":
        lines.append(f"  {record.message}")
    if record.outcome in ("stalled", "budget") and record.verdict and record.verdict["verdict"] == "refuted":
        lines.append(f"  the last hypothesis is wrong on {_excerpt(record.verdict['counterexample'])}")
    lines += [f"  {example['input']} -> {example['label']}" for example in record.certificate or []]
    lines += [f"  proof file: {record.proof_file}"] if record.proof_file else []
    lines += [f"  {name}: {json.dumps(value)}" for name, value in (record.metrics or {}).items()]
    return "\n".join(lines)


def _excerpt(counterexample: str) -> str:
    if len(counterexample) > _LONGEST_INPUT:
        return f"an input that begins {counterexample[:_LONGEST_INPUT]}"
    return name_input(counterexample)
