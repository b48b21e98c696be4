"""Charges a worker for its own time, so that a busy machine does not fail good code."""

import os
import time
from pathlib import Path

from physim.sandbox.limits import Limits

_SECONDS_BETWEEN_AUDITS = 0.05


class WorkerClock:
    """The reserve of time that `Limits` describes, kept from outside the worker."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self._statistics = Path(f"/proc/{pid}/stat")
        self._limits = limits
        self._reserve = limits.seconds
        self._processor_seconds = 0.0
        self._next_audit = time.monotonic() + _SECONDS_BETWEEN_AUDITS
        self._ticks = 0
        self._used = 0.0

    def credit(self, ticks: int) -> None:
        self._ticks += ticks

    def allow_only(self, seconds: float) -> None:
        """Sets a reserve that ticks no longer top up."""
        self._limits = Limits(seconds, seconds_per_tick=0.0)
        self._reserve = seconds

    def has_time(self, waited: float = 0.0) -> bool:
        """`waited` is how long the owner has just listened in vain."""
        now = time.monotonic()
        if waited or now >= self._next_audit:
            self._next_audit = now + _SECONDS_BETWEEN_AUDITS
            earned, self._ticks = self._ticks * self._limits.seconds_per_tick, 0
            self._reserve = min(self._limits.seconds, self._reserve + earned - self._spent(waited))
        return self._reserve > 0

    def take_used(self) -> float:
        """The time spent since this was last asked."""
        self._spent(0.0)
        used, self._used = self._used, 0.0
        return used

    def _spent(self, waited: float) -> float:
        spent = self._measured(waited)
        self._used += spent
        return spent

    def _measured(self, waited: float) -> float:
        try:
            fields = self._statistics.read_bytes().rpartition(b")")[2].split()
        except OSError:  # without /proc, the wall clock is all there is
            return waited
        state, user, system = fields[0], int(fields[11]), int(fields[12])
        before = self._processor_seconds
        self._processor_seconds = (user + system) / os.sysconf("SC_CLK_TCK")
        is_held_up_by_machine = state in (b"R", b"D")
        return self._processor_seconds - before + (0.0 if is_held_up_by_machine else waited)
