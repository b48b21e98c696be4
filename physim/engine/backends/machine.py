"""A world's laws and wiring, packed into the tables that the kernel and the browser run on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physim.arrays import Floats, Singles
from physim.engine.backends.grid import Grid, Patches
from physim.engine.family import Family
from physim.engine.guard import Guard
from physim.engine.layout import Layout
from physim.engine.ports import Wiring
from physim.engine.rules.tracing import TickPlan
from physim.engine.state import State

FIXED, STAGE, GAIN, SWITCH = range(4)
KINDS = {"stage": STAGE, "gain": GAIN, "switch": SWITCH}
GAUGE = np.dtype(
    [
        ("offset", "f8"),
        ("noise", "f8"),
        ("probe", "u4"),  # The gauge's patch. A stage has `stops` more, along its track.
        ("stops", "u4"),
        ("kind", "u4"),
        ("device", "u4"),
    ]
)
DEVICE = np.dtype([("rate", "f8"), ("dial", "u8")])
CLOCK = np.dtype([("period", "f8"), ("width", "f8")])


@dataclass(frozen=True, eq=False)
class Machine:
    """Shared between threads, and never written. A run copies `inputs` and `scalars`."""

    inputs: Singles
    scalars: Singles
    footprints: Patches
    probes: Patches
    gauges: NDArray[np.void]
    devices: NDArray[np.void]
    mean_weights: Patches
    mean_cells: Patches
    clocks: NDArray[np.void]
    drive_size: int


class Runnable(Protocol):
    """What it takes to run a world, and to record the run."""

    @property
    def id(self) -> str: ...
    @property
    def wiring(self) -> Wiring: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def constants(self) -> Mapping[str, float]: ...
    @property
    def side(self) -> int: ...
    @property
    def settle(self) -> int: ...
    @property
    def guard(self) -> Guard | None: ...
    @property
    def plan(self) -> TickPlan: ...
    @property
    def family(self) -> Family: ...
    @property
    def mode_names(self) -> tuple[str, ...]: ...
    def modes(self, frames: Singles) -> NDArray[Any]: ...
    def check_state(self, state: State) -> None: ...
    def dial_table(self, dials: ArrayLike) -> Singles: ...


def pack(world: Runnable, grid: Grid) -> Machine:
    plan, layout, constants = world.plan, world.layout, world.constants
    inputs = grid.allocate(len(plan.inputs))
    for name in plan.maps:
        grid.fill(inputs, plan.inputs.index(("map", name)), layout.maps[name])
    scalars = [0.0] * len(plan.clocks) + [constants[name] for name in plan.constants]
    scalars += [0.0] * len(plan.moments)
    clocks = [(layout.clocks[name].period, layout.clocks[name].width) for name in plan.clocks]
    return Machine(
        inputs,
        np.array(scalars, np.float32),
        *_pack_wiring(world.wiring, grid, plan.fields, plan.drives),
        *_pack_means(plan, grid, layout),
        np.array(clocks, CLOCK),
        len(plan.drives) * grid.plane_size,
    )


@lru_cache(maxsize=8)  # Worlds that differ only in their parameters share all of this.
def _pack_wiring(
    wiring: Wiring, grid: Grid, fields: tuple[str, ...], drives: tuple[str, ...]
) -> tuple[Patches, Patches, NDArray[np.void], NDArray[np.void]]:
    footprints = (
        {drives.index(dial.drive): dial.footprint} if dial.drive else {} for dial in wiring.dials
    )
    probes: list[dict[int, Floats]] = []
    gauges = []
    for number, gauge in enumerate(wiring.gauges):
        device = wiring.device_on(number)
        kind, stops = FIXED, np.zeros((1, 2))
        if device is not None:
            kind, stops = KINDS[wiring.devices[device].kind], wiring.devices[device].stops
        gauges.append((gauge.offset, gauge.noise, len(probes), len(stops) - 1, kind, device or 0))
        mixture = {} if gauge.dead else gauge.mixture
        for shift in stops:
            patch = gauge.gain * gauge.patch(grid.side, shift)
            probes.append({fields.index(name): weight * patch for name, weight in mixture.items()})
    devices = np.array([(device.rate, device.dial) for device in wiring.devices], DEVICE)
    return grid.patches(footprints), grid.patches(probes, True), np.array(gauges, GAUGE), devices


def _pack_means(plan: TickPlan, grid: Grid, layout: Layout) -> tuple[Patches, Patches]:
    weights: list[dict[int, Any]] = []
    cells: list[dict[int, Any]] = []
    for name, scope in plan.means:
        partition = layout.partition(scope, grid.side)
        for region in np.unique(partition):
            members = partition == region
            weights.append({plan.planes.index(name): members / members.sum()})
            cells.append({plan.inputs.index(("mean", (name, scope))): members})
    return grid.patches(weights), grid.patches(cells)
