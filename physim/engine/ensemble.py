"""Fresh starts, settled once and shared by every program that is played from them."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from physim.arrays import Floats, Singles
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.run import check_finite, record_tail, run_unread
from physim.engine.state import State
from physim.engine.world import World
from physim.host.processors import available_cores, in_threads
from physim.interface.contracts import HISTORY_TICKS, Contract

# A start's history is the end of its settling, and leaves out the first ticks.
_LEAST_SETTLING = HISTORY_TICKS + 50
# Readings are boiled down to statistics in batches of about this size.
_BATCH_BYTES = 2**24


@dataclass(frozen=True)
class Start:
    state: State
    history: Singles
    """What the gauges read over the last ticks of rest before it."""


def fresh_start(world: World, name: str) -> Start:
    """The one way in which any start is drawn, for the agent and for scoring alike."""
    rest = np.zeros((max(world.settle, _LEAST_SETTLING), world.dials), np.float32)
    history, state = record_tail(world, world.unsettled_start(name), rest, HISTORY_TICKS)
    return Start(state, history)


@dataclass(frozen=True)
class Ensemble:
    """Starts of one world. A program is anything that `World.run` takes."""

    world: World
    starts: list[Start]
    threads: int | None = 1
    cancelled: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def origins(self) -> list[Stepper]:
        """Each stays at its start, and is forked for a run."""
        return [self.world.stepper(start.state) for start in self.starts]

    def part(self, first: int, stop: int | None = None) -> "Ensemble":
        return replace(self, starts=self.starts[first:stop])

    def play(self, program: object, keep: int | None = None) -> Singles:
        """The last `keep` readings, or all of them, shaped (starts, ticks, gauges)."""
        dials = self.world.expand(program)
        return np.asarray(self._tails([dials], keep or len(dials))[0])

    def tails(self, programs: Sequence[object], keep: int) -> Singles:
        """Each program's last readings, shaped (programs, starts, ticks, gauges)."""
        return self._tails([self.world.expand(program) for program in programs], keep)

    def draws(self, contracts: Sequence[Contract]) -> Floats:
        """Shaped (contracts, starts). A program that several of them share is played once."""
        programs = {repr(contract.program): contract.program for contract in contracts}
        tables = [self.world.expand(program) for program in programs.values()]
        keep = max(contract.window for contract in contracts)
        world = _reading_only(self.world, {contract.channel for contract in contracts})
        bytes_each = 4 * len(tables) * keep * world.gauges
        size = max(self.threads or available_cores(), _BATCH_BYTES // bytes_each)
        batches = []
        for first in range(0, len(self.starts), size):
            batch = replace(self.part(first, first + size), world=world)
            tails = dict(zip(programs, batch._tails(tables, keep), strict=True))
            batches.append([each.measure(tails[repr(each.program)]) for each in contracts])
        return np.concatenate(batches, axis=1)

    def _tails(self, tables: list[Singles], keep: int) -> Singles:
        assert all(len(table) >= keep for table in tables), "no window outlasts its program"
        world, tree = self.world, list(_branches(dict(enumerate(tables)), keep, 0))
        tails = np.empty((len(tables), len(self.starts), keep, world.gauges), np.float32)

        def play(at: int, origin: Stepper, branch: _Branch) -> None:
            _check(self.cancelled)
            run_unread(stepper := origin.fork(), branch.dials)
            if (number := branch.program) is not None:
                stepper.fill(tables[number][-keep:], tails[number, at])
                check_finite(world, stepper, self.starts[at].state, tables[number])
            for further in branch.branches:
                play(at, stepper, further)

        jobs = [(at, origin, branch) for at, origin in enumerate(self.origins) for branch in tree]
        in_threads(lambda job: play(*job), jobs, self.threads)
        return tails


class Starts:
    """The starts of one world. Each purpose has its own, independent of all others."""

    def __init__(self, world: World, threads: int | None = 1) -> None:
        self.world, self.threads = world, threads
        self.cancelled = threading.Event()
        """While this is set, work in progress stops at its next step."""
        self._settled: dict[str, Start] = {}
        self._lock = threading.Lock()

    def of(self, purpose: str, count: int, first: int = 0) -> Ensemble:
        names = [f"{purpose}/{number}" for number in range(first, first + count)]
        with self._lock:
            in_threads(self._settle, [n for n in names if n not in self._settled], self.threads)
        starts = [self._settled[name] for name in names]
        return Ensemble(self.world, starts, self.threads, self.cancelled)

    def in_world(self, world: World) -> "Starts":
        """Those of another world, such as a control, which are cancelled with these."""
        starts = Starts(world, self.threads)
        starts.cancelled = self.cancelled
        return starts

    def check_cancelled(self) -> None:
        _check(self.cancelled)

    def _settle(self, name: str) -> None:
        self.check_cancelled()
        self._settled[name] = fresh_start(self.world, name)


@dataclass(frozen=True)
class _Branch:
    """Ticks that no gauge reads, and then the tail of one program, or further branches."""

    dials: Singles
    program: int | None
    branches: list["_Branch"]


def _branches(tables: Mapping[int, Singles], keep: int, done: int) -> Iterator[_Branch]:
    """The programs from tick `done` on, so that ticks with which several begin are run once."""
    groups: dict[object, dict[int, Singles]] = {}
    for number, table in tables.items():
        first_row = table[done].tobytes() if len(table) > done + keep else number
        groups.setdefault(first_row, {})[number] = table
    for group in groups.values():
        (number, table), *others = group.items()
        unread = slice(done, min(map(len, group.values())) - keep)
        if not others:
            yield _Branch(table[unread], number, [])
            continue
        differs = [(other[unread] != table[unread]).any(axis=1) for _, other in others]
        end = done + int(np.append(np.any(differs, axis=0), True).argmax())
        yield _Branch(table[done:end], None, list(_branches(group, keep, end)))


def _check(cancelled: threading.Event) -> None:
    if cancelled.is_set():
        raise CancelledError


def _reading_only(world: World, channels: set[int]) -> World:
    """The same world with every other gauge dead, which costs nothing to read."""
    gauges = tuple(
        gauge if number in channels else replace(gauge, dead=True)
        for number, gauge in enumerate(world.wiring.gauges)
    )
    return replace(world, wiring=replace(world.wiring, gauges=gauges))
