"""Drives the compiled loop, and holds one run's memory."""

import ctypes
import threading
from copy import copy
from functools import cache, lru_cache, partial
from types import SimpleNamespace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physim.arrays import Singles
from physim.engine.backends.grid import LANES, SHIFT_ROWS, Grid, address, aligned
from physim.engine.backends.kernel import loop, patches
from physim.engine.backends.kernel.cases import CASES_KEPT, pack_blocks
from physim.engine.backends.kernel.compiler import Library, register_lanes
from physim.engine.backends.kernel.sweeps import calls_of
from physim.engine.backends.machine import Runnable, pack
from physim.engine.guard import STEPS_BETWEEN_TRIALS, Guard
from physim.engine.rules.tracing import TickPlan
from physim.engine.state import State
from physim.errors import ExplodedError

KERNELS_KEPT = 64


class Stepper:
    """A run in progress, cheap to advance a tick at a time. Use it from one thread."""

    def __init__(self, world: Runnable, state: State) -> None:
        world.check_state(state)
        self._world, self._origin, self._tick = world, state, state.tick
        loaded = _loaded_worlds.get(world) or _load(world)
        self._loaded, self._grid, self._guard = loaded, loaded.grid, world.guard
        self._checked_at: int | None = None
        self._next_audit = self._guard.next_audit(state.tick) if self._guard else 0
        memory = self._take_copy_of(loaded.blank)
        loaded.grid.fill(memory["fields"][0], 0, state.fields)
        if state.carried is not None:
            loaded.grid.fill(memory["fields"][0], len(state.fields), state.carried)
        memory["settings"], memory["clock_phases"] = state.apparatus, state.clock_phases
        memory["noise_key"], memory["held_since"] = state.noise_key, state.tick

    def fork(self) -> Self:
        """Another run, from this moment on. It costs far less than one from a state."""
        twin = copy(self)
        twin._take_copy_of(self._memory)
        return twin

    def advance(self, dials: ArrayLike) -> Singles:
        """Runs one tick per row of dials, and returns a row of gauges for each."""
        rows = self._world.dial_table(dials)
        gauges = np.empty((len(rows), len(self._world.wiring.gauges)), np.float32)
        self.fill(rows, gauges)
        return gauges

    def fill(
        self, dials: Singles, gauges: Singles | None = None, apparatus: Singles | None = None
    ) -> None:
        """Runs dials into any tables given. All must be float32 in C order; nothing is checked."""
        self._run(dials, gauges, apparatus, None, stride=0)

    def film(self, dials: Singles, gauges: Singles, apparatus: Singles, stride: int) -> Singles:
        """Like `fill`, and returns the fields after every `stride` ticks."""
        snapshots = np.empty((len(dials) // stride, len(self._fields())), np.float32)
        self._run(dials, gauges, apparatus, snapshots, stride=stride)
        return Grid(self._grid.side).interior(snapshots).reshape(-1, *self._origin.fields.shape)

    def check_finite(self) -> None:
        """The guard has its say here too, so that no run ends on a flip between two trials."""
        if self._checked_at == self._tick:
            return
        if not np.isfinite(self._grid.interior(self._fields())).all():
            raise ExplodedError(
                f"{self._world.id}: the fields were no longer finite by tick {self._tick}; "
                "its parameters or dials.strength make the rule unstable"
            )
        if self._guard and self._tick != self._origin.tick:
            self._loaded.loop.try_steps(*self._places, self._loaded.room.address, self._tick, 1)
            self._examine_flip(self._guard)
        self._checked_at = self._tick

    def state(self) -> State:
        self.check_finite()
        return self._state()

    def _state(self) -> State:
        origin, carried = self._origin, len(self._world.plan.carried)
        return State(
            self._grid.interior(self._fields()).copy(),
            self._memory["settings"][0].copy(),
            origin.clock_phases,
            self._tick,
            origin.noise_key,
            origin.identity,
            self._grid.interior(self._planes(len(origin.fields), carried)).copy()
            if carried
            else None,
        )

    def _take_copy_of(self, original: NDArray[Any]) -> NDArray[Any]:
        words = aligned(original.nbytes // 4, np.empty)
        words.view(np.uint8)[:] = original.view(np.uint8)
        self._memory = words.view(original.dtype)
        self._flipped = self._memory["flipped"][0].data
        self._places = address(self._loaded.directory), address(words)
        self._run_ticks = partial(self._loaded.loop.run_ticks, *self._places, self._loaded.period)
        return self._memory

    def _run(self, dials: Singles, *outputs: Singles | None, stride: int) -> None:
        tables = [None if table is None else address(table) for table in (dials, *outputs)]
        first, guard = self._tick, self._guard
        last = first + len(dials)
        if not guard:
            self._run_ticks(None, first, 0, len(dials), *tables, stride)
            self._tick = last
            return
        if last > guard.admits_until:
            guard.admit(first, dials)
        room = self._loaded.room.address
        while self._tick < last:
            stop = min(last, self._next_audit) - first
            self._run_ticks(room, first, self._tick - first, stop, *tables, stride)
            self._tick = first + (self._flipped[0] - 1 if self._flipped[0] else stop)
            self._examine_flip(guard)
            if self._tick == self._next_audit:
                self._next_audit = guard.next_audit(self._tick)
                guard.audit(self._state(), self._memory["applied_dials"][0])

    def _examine_flip(self, guard: Guard) -> None:
        if self._flipped[0]:
            self._flipped[0] = 0
            guard.examine_flip(self._state(), self._memory["applied_dials"][0])

    def _fields(self) -> Singles:
        return self._planes(0, len(self._origin.fields))

    def _planes(self, first: int, count: int) -> Singles:
        buffer: Singles = self._memory["fields"][0]
        size = self._grid.plane_size
        start = self._memory["shift"].item(0) + first * size
        return buffer[start : start + count * size]


class _Room(threading.local):
    """For the guard's trials. Fresh memory is slow to touch, so a thread's runs all share it."""

    def __init__(self, size: int) -> None:
        self._cells = aligned(size, np.empty)
        self.address = address(self._cells)


class _Loaded:
    """A world's tables and kernel, as the loop takes them. While this lives, so do they."""

    def __init__(self, world: Runnable) -> None:
        self.loop = _compiled_loop()
        self._libraries, calls, grid = _kernel(world.plan, world.side)
        self.grid, machine = grid, pack(world, grid)
        plan = world.plan
        shape = grid.stride, grid.parts, grid.part_size, grid.plane_size, len(plan.fields)
        timing = len(plan.moments), world.settle, plan.rule_numbers.count(0)
        self._shared = {
            **vars(machine),
            **calls,
            "grid": np.array(shape, np.int64),
            "timing": np.array(timing, np.int64),
            "rule_numbers": np.array(plan.rule_numbers, np.int64),
            "blocks": pack_blocks(world, grid, register_lanes()),
            "footprints": patches.pack_for_painting(machine.footprints, grid),
            "mean_cells": patches.pack_for_painting(machine.mean_cells, grid),
            "probes": (probes := patches.pack_for_weighing(machine.probes)),
            "mean_weights": (mean_weights := patches.pack_for_weighing(machine.mean_weights)),
        }
        shift = SHIFT_ROWS * grid.stride
        record = loop.private_record(
            fields=len(plan.planes) * grid.plane_size + shift,
            inputs=len(machine.inputs),
            scalars=len(machine.scalars),
            applied_dials=len(machine.footprints.bounds) - 1,
            means=len(machine.mean_weights.bounds) - 1,
            signals=len(machine.probes.bounds) - 1,
            scratch=max(map(patches.scratch_size, (probes, mean_weights))),
            gauge_noise=-(-len(machine.gauges) // LANES) * LANES,
            settings=len(machine.devices),
            clock_phases=len(machine.clocks),
            noise_key=2,
            flipped=1,
            held_since=1,
            shift=2,
        )
        self.blank = np.zeros(1, record)
        """A run's memory, before a state is written into it."""
        self.blank["inputs"], self.blank["scalars"] = machine.inputs, machine.scalars
        self.blank["shift"] = 0, shift
        self.period = -(-STEPS_BETWEEN_TRIALS // plan.substeps)
        self.room = _Room(2 * self.blank["fields"].size if world.guard else 0)
        self.directory = loop.directory(self._shared, record)


_loaded_worlds: WeakKeyDictionary[Runnable, _Loaded] = WeakKeyDictionary()
_loading = threading.Lock()


def _load(world: Runnable) -> _Loaded:
    """An ensemble's threads all arrive at once, and would each compile the same code."""
    with _loading:
        if world not in _loaded_worlds:
            _loaded_worlds[world] = _Loaded(world)
        return _loaded_worlds[world]


@lru_cache(maxsize=KERNELS_KEPT)
def _kernel(plan: TickPlan, side: int) -> tuple[list[Library], dict[str, NDArray[Any]], Grid]:
    """The machine code, the tables by which the loop calls it, and the layout that it needs."""
    sweeps, grid = calls_of(plan, side, register_lanes())
    calls = [call for sweep in sweeps for call in sweep]
    libraries, entries, slots = [], {}, [0]
    for call in dict.fromkeys(calls):
        libraries.append((_case_library if call.slots else Library)(call.source))
        entries[call] = libraries[-1].address("pass"), len(slots)
        slots += call.slots
    tables: dict[str, NDArray[Any]] = {
        "sweeps": np.cumsum([0, *map(len, sweeps)], dtype=np.uint32),
        "calls": np.array([entries[call] for call in calls], np.uint64),
        "slots": np.array(slots, np.uint32),
    }
    return libraries, tables, grid


_case_library = lru_cache(maxsize=CASES_KEPT)(Library)


@cache
def _compiled_loop() -> Any:
    """ctypes lets go of the GIL, so an ensemble is just threads."""
    pointer, whole = ctypes.c_void_p, ctypes.c_int64
    ticks = ctypes.CFUNCTYPE(
        None, pointer, pointer, whole, pointer, *[whole] * 3, *[pointer] * 4, whole
    )
    trial = ctypes.CFUNCTYPE(None, *[pointer] * 3, whole, whole)
    library = Library(loop.loop_source())
    return SimpleNamespace(
        library=library,
        run_ticks=ticks(library.address("run_ticks")),
        try_steps=trial(library.address("try_steps")),
    )
