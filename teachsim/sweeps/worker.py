"""The worker process: ``python -m teachsim.sweeps.worker`` reads jobs from its input and writes results back."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import nullcontext, suppress
from typing import IO, cast

from teachsim.core.exceptions import InputError, describe_exception
from teachsim.core.learner import Learner
from teachsim.core.method import REGISTERED
from teachsim.core.specs import Spec
from teachsim.core.task import Task
from teachsim.loop.record import Record
from teachsim.loop.running import start_trial
from teachsim.loop.setup import prepare, random_stream
from teachsim.models.saving import save_learner
from teachsim.registry.building import build_learner, build_task, build_teacher, depends_on_seed
from teachsim.registry.catalog import LEARNERS, TEACHERS
from teachsim.registry.plugins import run_plugin
from teachsim.sweeps.cells import CATALOG_OF, Cell, Pairing, Settled
from teachsim.sweeps.frozen import freeze_modules
from teachsim.sweeps.jobs import Context, Job, failure, result_of, result_with_proof
from teachsim.sweeps.reports import Reporter
from teachsim.sweeps.store import Result
from teachsim.sweeps.versions import versions

_TASKS_KEPT = 16


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a plugin prints must not get into the replies
    if hasattr(os, "register_at_fork"):
        # A child that kept this pipe open would hide the death of this process from the sweep.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno(), inheritable=False))
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()

    def reply(message: Result | Record | Settled | InputError | str | None) -> None:
        pickle.dump(message, replies)
        replies.flush()

    reporter = Reporter(reply)
    tasks: dict[str, Task] = {}
    built: set[tuple[str, str]] = set()
    try:
        versions()  # of the code that was just imported, which may be edited before the first trial ends
        _adopt(pickle.loads(inbox.get()))
        while True:
            job: Job | Pairing = pickle.loads(inbox.get())
            reply(None)  # the plugins are loaded
            if isinstance(job, Pairing):
                _warm_up(job.learner, job.teacher, built)
            else:
                _warm_up(job.cell.learner.given, job.cell.teacher.given, built)
            reply(None)  # imports are done, so the clock may start
            if isinstance(job, Pairing):
                reply(_settle(job, tasks))
                continue
            for seed in job.seeds:
                reply(_run(job.cell, seed, tasks, reporter if job.time_limit else None))
    except BrokenPipeError:
        pass
    except Exception as error:
        reply(str(error) if isinstance(error, InputError) else describe_exception(error))
    os._exit(1)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[bytes]") -> None:
    """Read jobs from the pipe. It closes when the sweep ends for any reason, and this process then exits at once."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)  # with whatever a trial has started
        os._exit(0)


def _adopt(context: Context) -> None:
    sys.path[:] = [*context.search_path, *(path for path in sys.path if path not in context.search_path)]
    freeze_modules(context.modules)
    for path, source in context.plugins:
        run_plugin(path, source)
    for (kind, name), pickled in context.entries.items():
        CATALOG_OF[kind].add(name, pickle.loads(pickled))
    methods = {name: pickle.loads(pickled) for name, pickled in context.methods.items()}
    REGISTERED.clear()  # the plugins have registered theirs, but perhaps in another order
    REGISTERED.update(methods)


def _warm_up(learner: str, teacher: str, done: set[tuple[str, str]]) -> None:
    """Build each piece once, since a constructor may import a library that takes seconds to load."""
    for catalog, build, spec in ((LEARNERS, build_learner, learner), (TEACHERS, build_teacher, teacher)):
        if (catalog.kind, spec) not in done:
            done.add((catalog.kind, spec))
            if (name := Spec.parse(spec).name) in catalog:
                catalog.find(name).load()
            with suppress(InputError):  # each trial will record it
                build(spec)


def _settle(pairing: Pairing, tasks: dict[str, Task]) -> Settled | InputError:
    try:
        return pairing.settle(_task(pairing.task, pairing.file_task, pairing.seed, tasks))
    except InputError as error:
        return error


def _run(cell: Cell, seed: int, tasks: dict[str, Task], reporter: Reporter | None) -> Result:
    started = time.perf_counter()
    try:
        task = _task(cell.task.given, cell.file_task, seed, tasks)
        setup = prepare(task, cell.learner.given, cell.teacher.given, seed, cell.options, task_name=cell.task.given)
        trial = start_trial(setup, followed=reporter is not None)
        with reporter.following(trial) if reporter else nullcontext():
            record = trial.run()
        if cell.save_to is not None and record.outcome != "error":
            save_learner(cast(Learner, setup.learner.piece), cell.save_to)
        if reporter and cell.options.proofs:
            reporter.send(record)  # a proof file can take longer than its trial
        return result_with_proof(trial, record) if cell.options.proofs else result_of(record)
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else describe_exception(error)
        return failure(cell, seed, "raised", message, time.perf_counter() - started)


def _task(given: str, file_task: bytes | None, seed: int, tasks: dict[str, Task]) -> Task:
    """Build a task. One that does not depend on the seed is kept, with its diagrams, for the next trial."""
    task = tasks.pop(given, None)
    if task is None and file_task is not None:
        task = pickle.loads(file_task)
    elif task is None:
        task = build_task(given, random_stream(seed, "task")).piece
        if depends_on_seed(given):
            return task
    tasks[given] = task
    if len(tasks) > _TASKS_KEPT:
        del tasks[next(iter(tasks))]
    return task


if __name__ == "__main__":
    main()
