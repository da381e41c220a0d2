"""Checking pairings in a worker, so that a piece which hangs or dies as it starts cannot take the sweep with it."""

import sys

from teachsim.registry.building import learner_spec
from teachsim.sweeps.cells import Pairing, Settled
from teachsim.sweeps.jobs import Context
from teachsim.sweeps.supervisor import Supervisor

_LEAST_SECONDS = 5.0
"""The least time for a check. If it is cut off, the defaults stay unknown and the cell is stored under another key."""


class TimedCheck:
    """Checks pairings in a worker, under a time limit. The worker starts at the first check, and ``close`` ends it."""

    def __init__(self, context: Context, time_limit: float) -> None:
        self._supervisor = Supervisor(context, threads=1)
        self._seconds = max(time_limit, _LEAST_SECONDS)

    def __call__(self, pairing: Pairing) -> Settled:
        if settled := self._supervisor.settle(pairing, self._seconds):
            return settled
        print(
            f"warning: setting up {pairing.task}, {pairing.learner}, {pairing.teacher} crashed or took more than "
            f"{self._seconds:g} s, so its trials run unchecked, and will probably fail",
            file=sys.stderr,
        )
        return Settled(pairing.options, learner_spec(pairing.learner, None))

    def close(self) -> None:
        self._supervisor.close()
