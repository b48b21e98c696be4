"""Fresh starts, settled once and shared by every program that is played from them."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from physim.engine.geometry import Singles
from physim.engine.state import State
from physim.engine.world import MAX_TICKS, World
from physim.interface.contracts import HISTORY_TICKS, Measure
from physim.interface.program import Segment, parse_program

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
    tails = world.tails(
        [world.unsettled_start(name) for name in names], rest, HISTORY_TICKS, threads
    )
    return [Start(state, history) for history, state in tails]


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
        tails = self._tails(self.world, [start.state for start in starts], program, keep)
        return np.stack([readings for readings, _ in tails])

    def draws(
        self,
        programs: Sequence[list[Segment]],
        measures: Sequence[Measure],
        purpose: str,
        count: int,
    ) -> NDArray[np.float64]:
        """Every statistic after every program, shaped (programs, measures, starts)."""
        keep = max(measure.window for measure in measures)
        world = _reading_only(self.world, {measure.channel for measure in measures})
        tables = [parse_program(program, world.dials, MAX_TICKS).expand() for program in programs]
        states = [start.state for start in self.of(purpose, count)]
        draws = {
            number: [measure.measure(tail) for measure in measures]
            for number, tail in self._play_together(world, dict(enumerate(tables)), states, keep)
        }
        return np.array([draws[number] for number in range(len(programs))])

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError

    def _play_together(
        self, world: World, tables: dict[int, Singles], states: list[State], keep: int
    ) -> Iterator[tuple[int, Readings]]:
        """Each program's last readings. Ticks with which several programs begin are run once."""
        groups: dict[object, dict[int, Singles]] = {}
        for number, table in tables.items():
            first_row = table[0].tobytes() if len(table) > keep else number
            groups.setdefault(first_row, {})[number] = table
        for group in groups.values():
            (number, table), *others = group.items()
            if not others:
                tails = self._tails(world, states, table, keep)
                yield number, np.stack([readings for readings, _ in tails])
                continue
            unread = min(map(len, group.values())) - keep
            differs = [(other[:unread] != table[:unread]).any(axis=1) for _, other in others]
            shared = int(np.append(np.any(differs, axis=0), True).argmax())
            later = [state for _, state in self._tails(world, states, table[:shared], 0)]
            remaining = {number: table[shared:] for number, table in group.items()}
            yield from self._play_together(world, remaining, later, keep)

    def _tails(
        self, world: World, states: list[State], program: object, keep: int
    ) -> Iterator[tuple[Readings, State]]:
        for first in range(0, len(states), 4 * self._BATCH):
            self.check_cancelled()
            batch = states[first : first + 4 * self._BATCH]
            yield from world.tails(batch, program, keep, self.threads)


def _reading_only(world: World, channels: set[int]) -> World:
    """The same world with every other gauge dead, which costs nothing to read."""
    gauges = tuple(
        gauge if number in channels else replace(gauge, dead=True)
        for number, gauge in enumerate(world.wiring.gauges)
    )
    return replace(world, wiring=replace(world.wiring, gauges=gauges))
