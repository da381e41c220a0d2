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
    """Run the trials of a grid that the store in the folder ``out`` does not hold yet.

    Args:
        out: The folder of the store. It is made if it is missing.
        jobs: The number of worker processes. By default there is one for each core.
        scheduler: A Dask scheduler to run on in their place: an address, a cluster or a client.
        retry_failed: Whether stored trials that ended as ``error`` run again.
        progress: Whether to show the progress on standard error.
        **keys: The keys of a sweep file. They are ``tasks``, ``learners``, ``teachers``, ``seeds``, ``time_limit``,
            ``plugins``, and the options of ``teachsim.run``, such as ``budget`` and ``metrics``. A task, learner or
            teacher is a spec, or a dictionary whose lists expand, such as ``{"name": "mlp", "width": [8, 32]}``.

    Returns:
        How many trials this call ran, and how all those of the grid ended.
    """
    study = Study.from_keys(keys)
    return run_study(study, out, Execution(jobs, scheduler, study.time_limit, retry_failed, progress))


def run_study(
    study: Study, out: str | os.PathLike[str], execution: Execution, command: str | None = None, folder: str = ""
) -> SweepSummary:
    """Every cell is checked before the store is touched. ``folder`` is that of the sweep file."""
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
