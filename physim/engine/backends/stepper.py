"""Drives the compiled loop: packs a world for it, and holds one run's memory."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physim.engine.backends import loop
from physim.engine.backends.codegen import input_planes
from physim.engine.backends.compiler import compiled_loop, sweep_addresses
from physim.engine.backends.grid import LANES, Grid, Patches
from physim.engine.geometry import Floats
from physim.engine.state import State
from physim.errors import ExplodedError

if TYPE_CHECKING:
    from physim.engine.world import World

Table = NDArray[np.float32]
_NO_SNAPSHOTS = np.empty((0, 0), np.float32)
KINDS = {"stage": loop.STAGE, "gain": loop.GAIN, "switch": loop.SWITCH}


class Stepper:
    """A run in progress, cheap to advance a tick at a time. Use it from one thread."""

    def __init__(self, world: World, state: State) -> None:
        world.check_state(state)
        self._world, self._origin, self._tick = world, state, state.tick
        self._grid = Grid(world.side)
        self._memory = _memory(world, state, self._grid)
        self._machine, self._run_ticks = world.machine, compiled_loop()

    def advance(self, dials: ArrayLike) -> Table:
        """Runs one tick per row of dials, and returns a row of gauges for each."""
        rows = self._world.dial_table(dials)
        gauges = np.empty((len(rows), self._world.gauges), np.float32)
        self.fill(rows, gauges, np.empty((len(rows), len(self._memory.settings)), np.float32))
        return gauges

    def fill(self, dials: Table, gauges: Table, apparatus: Table) -> None:
        """Runs dials into the given tables. All must be float32 in C order; nothing is checked."""
        self._run(dials, gauges, apparatus, _NO_SNAPSHOTS, 0)

    def film(self, dials: Table, gauges: Table, apparatus: Table, stride: int) -> Table:
        """Like `fill`, and returns the fields after every `stride` ticks."""
        snapshots = np.empty((len(dials) // stride, len(self._memory.fields)), np.float32)
        self._run(dials, gauges, apparatus, snapshots, stride)
        return self._grid.interior(snapshots).reshape(-1, *self._origin.fields.shape)

    def _run(self, dials: Table, *outputs: Table | int) -> None:
        self._run_ticks(self._machine, self._memory, self._tick, dials, *outputs)
        self._tick += len(dials)

    def state(self) -> State:
        fields = self._grid.interior(self._memory.fields).copy()
        if not np.isfinite(fields).all():
            raise ExplodedError(
                f"{self._world.id}: the fields were no longer finite by tick {self._tick}; "
                "its parameters or dials.strength make the rule unstable"
            )
        settings = self._memory.settings.copy()
        return replace(self._origin, fields=fields, apparatus=settings, tick=self._tick)


def pack(world: World) -> loop.Machine:
    plan, grid, wiring = world.family.plan, Grid(world.side), world.wiring
    footprints = (
        {plan.drives.index(dial.drive): dial.footprint} if dial.drive else {}
        for dial in wiring.dials
    )
    probes, gauges = _pack_gauges(world, grid)
    return loop.Machine(
        sweep_addresses(plan, grid),
        grid.patches(footprints),
        probes,
        *_pack_means(world, grid),
        gauges,
        np.array([(device.rate, device.dial) for device in wiring.devices], loop.DEVICE),
        np.array([(clock.period, clock.width) for clock in world.clocks], loop.CLOCK),
        len(plan.drives) * grid.plane_size,
    )


def _pack_gauges(world: World, grid: Grid) -> tuple[Patches, NDArray[np.void]]:
    probes: list[dict[int, Floats]] = []
    rows = []
    for number, gauge in enumerate(world.wiring.gauges):
        device = world.wiring.device_on(number)
        kind, stops = loop.FIXED, np.zeros((1, 2))
        if device is not None:
            kind = KINDS[world.wiring.devices[device].kind]
            stops = world.wiring.devices[device].stops
        rows.append((gauge.offset, gauge.noise, len(probes), len(stops) - 1, kind, device or 0))
        mixture = {} if gauge.dead else gauge.mixture
        for shift in stops:
            patch = gauge.gain * gauge.patch(world.side, shift)
            probes.append({world.field_names.index(f): w * patch for f, w in mixture.items()})
    return grid.patches(probes), np.array(rows, loop.GAUGE)


def _pack_means(world: World, grid: Grid) -> tuple[Patches, Patches]:
    plan = world.family.plan
    weights: list[dict[int, Any]] = []
    cells: list[dict[int, Any]] = []
    for name, scope in plan.means:
        partition = world.partition(scope)
        for region in np.unique(partition):
            members = partition == region
            weights.append({plan.fields.index(name): members / members.sum()})
            cells.append({input_planes(plan).index(("mean", (name, scope))): members})
    return grid.patches(weights), grid.patches(cells)


def _memory(world: World, state: State, grid: Grid) -> loop.Memory:
    plan = world.family.plan
    fields = grid.allocate(len(plan.fields))
    for plane, values in enumerate(state.fields):
        grid.fill(fields, plane, values)
    planes = input_planes(plan)
    inputs = grid.allocate(len(planes))
    for name in plan.maps:
        grid.fill(inputs, planes.index(("map", name)), world.layout.maps[name])
    scalars = [0.0] * len(plan.clocks) + [world.constants[name] for name in plan.constants]
    return loop.Memory(
        fields,
        grid.allocate(len(plan.fields)),
        inputs,
        np.array(scalars, np.float32),
        np.zeros(world.dials, np.float32),
        np.zeros(world.gauges + LANES, np.float32),
        state.apparatus.astype(np.float64),
        state.clock_phases.astype(np.float64),
        np.array(state.noise_key, np.int64),
    )
