"""A sweep: every task with every learner, teacher and seed."""

import itertools
import os
import sys
from contextlib import ExitStack
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS
from teachsim.registry.plugins import load_plugins
from teachsim.sweeps.cells import CellMaker, locate
from teachsim.sweeps.checking import TimedCheck
from teachsim.sweeps.jobs import Context
from teachsim.sweeps.runner import Execution, SweepSummary, run_cells
from teachsim.sweeps.schedules import unequal_schedules
from teachsim.sweeps.study import Study
from teachsim.sweeps.tables import expand_pieces

MAX_CELLS = 100_000


def sweep(
    out: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    retry_failed: bool = False,
    progress: bool = True,
    **keys: Any,
) -> SweepSummary:
    """Run every task with every learner, teacher and seed, in parallel, and store the records in a folder.

    Trials that the folder already holds are not run again, so the same call resumes a sweep that was interrupted.

    Args:
        out: The folder for the results. It is made if it is missing.
        jobs: The number of worker processes. By default there is one for each core.
        scheduler: A Dask scheduler to run on instead of local processes: an address, a cluster or a client.
        retry_failed: Whether to run again the stored trials that ended as ``error``.
        progress: Whether to show the progress on standard error.
        **keys: The grid, with the same keys as a sweep file. ``tasks``, ``learners`` and ``teachers`` are required, and
            each is one item or a list. An item is a spec, in which ``m=2..8`` stands for a range, or a dictionary whose
            lists expand, such as ``{"name": "mlp", "width": [8, 32]}``. ``seeds`` is a number of seeds, by default 1, a
            list, or a range such as ``"100..119"``. ``time_limit`` is in seconds for each trial. ``plugins`` lists
            Python files that register pieces. ``proofs=True`` keeps a proof file for each trial that can have one.
            ``budget``, ``stop``, ``schedule``, ``checkpoints``, ``transcript`` and ``metrics`` are as in ``run``,
            except that metrics must be registered and ``checkpoints`` defaults to ``"geometric:ratio=2"``.

    Returns:
        A summary with four fields. ``ran`` is the number of trials that this call ran. ``outcomes`` counts how all
        trials of the grid ended. ``failures`` has a message for each cell with a failed trial. ``superseded`` counts
        the stored trials that were run with other settings or code. Use ``load`` to get the records.

    Raises:
        InputError: A key or a spec is bad, or some pieces cannot work together. Nothing has run in that case.

    Examples:
        >>> import teachsim
        >>> grid = dict(tasks="comparator:m=2..3", learners="max-margin", teachers="iid", seeds=3)
        >>> teachsim.sweep("results/small", **grid).outcomes
        {'exact': 6}
        >>> teachsim.sweep("results/small", **grid).ran
        0
    """
    study = Study.from_keys(keys)
    return run_study(study, out, Execution(jobs, scheduler, study.time_limit, retry_failed, progress))


def run_study(
    study: Study, out: str | os.PathLike[str], execution: Execution, command: str | None = None, folder: str = ""
) -> SweepSummary:
    """Check every cell, and only then open the store and run the trials. ``folder`` holds the sweep file."""
    load_plugins(locate(path, folder) for path in study.plugins)
    tasks = expand_pieces(study.tasks, TASKS)
    learners, teachers = expand_pieces(study.learners, LEARNERS), expand_pieces(study.teachers, TEACHERS)
    if (n_cells := len(tasks) * len(learners) * len(teachers)) > MAX_CELLS:
        raise InputError(f"the grid has {n_cells:,} cells before seeds, and the limit is {MAX_CELLS:,}")
    with ExitStack() as stack:
        check = None
        if execution.time_limit is not None:
            check = TimedCheck(Context.of_specs(tasks, learners, teachers, study.options.metrics), execution.time_limit)
            stack.callback(check.close)
        maker = CellMaker(folder, check)
        grid = itertools.product(tasks, learners, teachers)
        cells = [maker.make(*specs, study.options, study.seeds[0]) for specs in grid]
    schedules = (
        (cell.task.given, cell.learner.given, cell.teacher.given, cell.options.schedule)
        for cell in cells
        if cell.options.schedule is not None
    )
    if execution.progress and (warning := unequal_schedules(schedules)):
        print(f"warning: {warning}", file=sys.stderr)  # now, while it costs nothing to start again
    return run_cells(out, [(cell, study.seeds) for cell in cells], execution, study.to_keys(), command)
