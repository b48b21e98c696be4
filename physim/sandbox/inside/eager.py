"""Waits for a prompt message without sleeping, since waking an idle core costs more than a tick."""

import select
import time

_SECONDS_AWAKE = 0.0002
_WAITS_SKIPPED_AFTER_A_MISS = 64


class EagerWait:
    """Backs off when the other side is slow, or is waiting for this very core."""

    def __init__(self, descriptor: int) -> None:
        self._readable = select.poll()
        self._readable.register(descriptor, select.POLLIN)
        self._to_skip = 0

    def is_ready_soon(self) -> bool:
        if self._to_skip:
            self._to_skip -= 1
            return False
        deadline = time.perf_counter() + _SECONDS_AWAKE
        while not self._readable.poll(0):
            if time.perf_counter() > deadline:
                self._to_skip = _WAITS_SKIPPED_AFTER_A_MISS
                return False
        return True
