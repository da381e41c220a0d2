"""Where jobs run. A pool takes jobs, and puts what comes of them on one queue for the sweep to store."""

import os
import queue
import threading
from abc import ABC, abstractmethod
from typing import NamedTuple

from teachsim.sweeps.jobs import Context, Job
from teachsim.sweeps.store import Result
from teachsim.sweeps.supervisor import Stopped, Supervisor


class Finished(NamedTuple):
    """A job has ended, after all its results."""

    job: Job
    seconds: float


Event = tuple[int, Result] | Finished | BaseException


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool(ABC):
    def __init__(self) -> None:
        self.events: queue.SimpleQueue[Event] = queue.SimpleQueue()

    @abstractmethod
    def workers(self) -> int:
        """How many trials can run at once."""

    @abstractmethod
    def submit(self, job: Job) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Stop at once, leaving no process behind."""


class LocalPool(Pool):
    def __init__(self, context: Context, n_workers: int) -> None:
        super().__init__()
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._supervisors = [Supervisor(context, max(1, available_cores() // n_workers)) for _ in range(n_workers)]
        for supervisor in self._supervisors:
            threading.Thread(target=self._serve, args=(supervisor,), daemon=True).start()

    def workers(self) -> int:
        return len(self._supervisors)

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def _serve(self, supervisor: Supervisor) -> None:
        try:
            while (job := self._jobs.get()) is not None:
                for result in supervisor.run(job):
                    self.events.put((job.cell_id, result))
                self.events.put(Finished(job, supervisor.trial_seconds))
        except Stopped:
            pass
        except BaseException as error:
            self.events.put(error)

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.close()
            self._jobs.put(None)
