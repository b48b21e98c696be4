"""Fresh starts, settled once and shared by every program that is played from them."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from physim.engine.state import State
from physim.engine.world import World
from physim.interface.contracts import HISTORY_TICKS, Measure
from physim.interface.program import Segment

Readings = NDArray[np.float32]

# A start's history is the end of its settling, and leaves out the first ticks.
_LEAST_SETTLING = HISTORY_TICKS + 50


@dataclass(frozen=True)
class Start:
    state: State
    history: Readings
    """What the gauges read over the last ticks of rest before it."""


def fresh_start(world: World, name: str) -> Start:
    """The one way in which any start is drawn, for the agent and for scoring alike."""
    return _fresh_starts(world, [name], threads=1)[0]


def _fresh_starts(world: World, names: list[str], threads: int | None) -> list[Start]:
    rest = np.zeros((max(world.settle, _LEAST_SETTLING), world.dials), np.float32)
    runs = world.ensemble([world.unsettled_start(name) for name in names], rest, threads)
    return [Start(run.state, run.gauges[-HISTORY_TICKS:].copy()) for run in runs]


class Starts:
    """Ensembles of one world. Each purpose has its own starts, independent of all others."""

    _BATCH = 8

    def __init__(self, world: World, threads: int | None = None) -> None:
        self.world = world
        self.threads = threads
        self.cancelled = threading.Event()
        """While this is set, work in progress stops at its next step."""
        self._settled: dict[str, Start] = {}
        self._lock = threading.Lock()

    def of(self, purpose: str, count: int, first: int = 0) -> list[Start]:
        names = [f"{purpose}/{number}" for number in range(first, first + count)]
        with self._lock:
            while missing := [name for name in names if name not in self._settled][: self._BATCH]:
                self.check_cancelled()
                starts = _fresh_starts(self.world, missing, self.threads)
                self._settled.update(zip(missing, starts, strict=True))
            return [self._settled[name] for name in names]

    def play(self, program: list[Segment], starts: list[Start], keep: int) -> Readings:
        """The last `keep` readings from each start, shaped (starts, ticks, gauges)."""
        states = [start.state for start in starts]
        tails = []
        for first in range(0, len(states), 4 * self._BATCH):
            self.check_cancelled()
            batch = states[first : first + 4 * self._BATCH]
            runs = self.world.ensemble(batch, program, self.threads)
            tails += [run.gauges[-keep:].copy() for run in runs]
        return np.stack(tails)

    def draws(
        self,
        programs: Sequence[list[Segment]],
        measures: Sequence[Measure],
        purpose: str,
        count: int,
    ) -> NDArray[np.float64]:
        """Every statistic after every program, shaped (programs, measures, starts)."""
        keep = max(measure.window for measure in measures)
        tails = (self.play(program, self.of(purpose, count), keep) for program in programs)
        return np.array([[measure.measure(tail) for measure in measures] for tail in tails])

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError
