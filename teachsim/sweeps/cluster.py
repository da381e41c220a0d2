"""A pool on Dask distributed. Each of Dask's threads supervises a worker process, just as a local pool does."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.sweeps.cells import Cell
from teachsim.sweeps.jobs import Context, Job, failure
from teachsim.sweeps.pools import Finished, Pool
from teachsim.sweeps.store import Result
from teachsim.sweeps.supervisor import Stopped, Supervisor

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2.0


class ClusterPool(Pool):
    """Runs jobs on Dask. ``scheduler`` is an address, or a Dask client or cluster, which is left open at the end."""

    def __init__(self, context: Context, scheduler: Any) -> None:
        super().__init__()
        try:
            import distributed
        except ImportError:
            raise InputError('a scheduler needs Dask: install teachsim with the extra "cluster"') from None
        self._owns_client = not isinstance(scheduler, distributed.Client)
        try:
            self._client: Any = (
                distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
                if self._owns_client
                else scheduler
            )
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
        self._context = context
        self._shared: dict[object, Any] = {}
        self._running: set[Any] = set()
        self._threads, self._counted_at = 0, float("-inf")

    def workers(self) -> int:
        """Count the workers, anew now and then, since a queueing system starts workers late and takes them away."""
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            try:
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            except Exception as error:
                raise _lost(error) from None
        return self._threads

    def submit(self, job: Job) -> None:
        context = self._share("context", self._context)
        file_task = job.cell.file_task and self._share(job.cell.task.given, job.cell.file_task)
        light = replace(job, cell=replace(job.cell, file_task=None))
        future = self._client.submit(_run_job, context, _Opaque(light), file_task, pure=False)
        self._running.add(future)
        future.add_done_callback(partial(self._deliver, job))

    def _share(self, name: str, value: object) -> Any:
        """Send a value once.

        It goes as a task and not as scattered data, so that Dask can restore it if a worker dies.
        """
        if name not in self._shared:
            self._shared[name] = self._client.submit(_Opaque(value), pure=False)
        return self._shared[name]

    def _deliver(self, job: Job, future: Any) -> None:
        from distributed import KilledWorker

        try:
            results, seconds = future.result()
        except KilledWorker:
            message = "several Dask workers in a row died while running this trial or one sent with it"
            results, seconds = [failure(job.cell, seed, "crashed", message, 0.0) for seed in job.seeds], 1.0
        except BaseException as error:
            self.events.put(error if isinstance(error, InputError) else _lost(error))
            return
        finally:
            self._running.discard(future)
        for result in results:
            self.events.put((job.cell_id, result))
        self.events.put(Finished(job, seconds))

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be what failed
            self._client.cancel(list(self._running))
            self._client.run(_end_sweep, self._context.sweep_id, on_error="ignore", callback_timeout=5)
        if self._owns_client:
            with suppress(Exception):
                self._client.close(timeout=5)


def _lost(error: BaseException) -> InputError:
    cause = f"{type(error).__name__}: {error}"
    return InputError(f"the Dask cluster failed ({cause}). The trials stored so far are safe; run again to go on")


class _Opaque:
    """Hides a value from Dask, which would take dataclasses apart in search of futures."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self) -> Any:
        return self._value


# The rest runs in Dask's workers.

_supervisors: dict[int, tuple[str, Supervisor]] = {}
"""For each thread, the sweep that it served last."""
_ended: set[str] = set()
_lock = threading.Lock()


def _run_job(context: Context, hidden: _Opaque, file_task: bytes | None) -> tuple[list[Result], float]:
    job: Job = hidden()
    cell: Cell = replace(job.cell, file_task=file_task)
    thread = threading.get_ident()
    with _lock:
        if context.sweep_id in _ended:
            return [], 0.0
        sweep_id, supervisor = _supervisors.get(thread, ("", None))
        if supervisor is None or sweep_id != context.sweep_id:
            if supervisor is not None:
                supervisor.close()
            supervisor = Supervisor(context, threads=1)
            _supervisors[thread] = context.sweep_id, supervisor
    try:
        return list(supervisor.run(replace(job, cell=cell))), supervisor.trial_seconds
    except Stopped:
        return [], 0.0


def _end_sweep(sweep_id: str) -> None:
    with _lock:
        _ended.add(sweep_id)
        for served, supervisor in _supervisors.values():
            if served == sweep_id:
                supervisor.close()
