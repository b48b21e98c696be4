"""The compiled tick loop that every family shares: dials, clocks, sweeps and gauges."""

from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, njit, types
from numpy.typing import NDArray

from physim.engine import noise
from physim.engine.backends.grid import LANES, Patches
from physim.engine.backends.lanes import bell, call_sweep, fused, load, spread, store, total

FIXED, STAGE, GAIN, SWITCH = range(4)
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


class Machine(NamedTuple):
    """A world's laws and wiring, packed for the loop. Shared between threads, never written."""

    sweeps: NDArray[np.uintp]
    footprints: Patches
    probes: Patches
    mean_weights: Patches
    mean_cells: Patches
    gauges: NDArray[np.void]
    devices: NDArray[np.void]
    clocks: NDArray[np.void]
    drive_size: int


class Memory(NamedTuple):
    """What one run reads and writes. Between calls, `fields` is the current state."""

    fields: NDArray[np.float32]
    spare: NDArray[np.float32]
    inputs: NDArray[np.float32]
    scalars: NDArray[np.float32]  # Clocks, then constants.
    applied_dials: NDArray[np.float32]
    gauge_noise: NDArray[np.float32]
    settings: NDArray[np.float64]
    clock_phases: NDArray[np.float64]
    noise_key: NDArray[np.int64]


def _signature() -> Any:
    floats, doubles, counts = types.float32[::1], types.float64[::1], types.uint32[::1]
    patches = types.NamedTuple([counts, counts, floats], Patches)
    tables = [from_dtype(record)[::1] for record in (GAUGE, DEVICE, CLOCK)]
    machine = types.NamedTuple([types.uintp[::1], *[patches] * 4, *tables, types.int64], Machine)
    memory = types.NamedTuple([*[floats] * 6, doubles, doubles, types.int64[::1]], Memory)
    table = types.float32[:, ::1]
    dials = types.Array(types.float32, 2, "C", readonly=True)
    return types.void(machine, memory, types.int64, dials, table, table, table, types.int64)


SIGNATURE = _signature()
# Nothing here allocates, so numba's atomic reference counts would be pure cost.
_INTERNAL: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled = njit(error_model="numpy", **_INTERNAL)
inlined = njit(error_model="numpy", inline="always")
_scramble = compiled(noise.scramble)


@compiled
def run_ticks(
    machine: Machine,
    memory: Memory,
    tick: int,
    dials: Any,
    gauges: Any,
    settings: Any,
    snapshots: Any,
    stride: int,
) -> None:
    """Runs one tick per row of `dials`, and copies the fields out after every `stride` ticks."""
    old, new = memory.fields, memory.spare
    swaps = 0
    for step in range(len(dials)):
        _apply_dials(machine, memory, dials[step], settings[step])
        for number in range(len(machine.clocks)):
            clock = machine.clocks[number]
            position = (tick + step + memory.clock_phases[number]) % clock.period
            memory.scalars[number] = position < clock.width
        for number in range(len(machine.sweeps)):
            _take_means(machine.mean_weights, machine.mean_cells, old, memory.inputs)
            key = _sweep_key(memory.noise_key, tick + step, number)
            call_sweep(machine.sweeps[number], (old, new, memory.inputs, memory.scalars), key)
            old, new = new, old
            swaps += 1
        key = _sweep_key(memory.noise_key, tick + step, len(machine.sweeps))
        _read_gauges(machine, memory, old, key, gauges[step])
        if stride and (step + 1) % stride == 0:
            _copy(old, snapshots[step // stride])
    if swaps % 2:
        _copy(old, new)


@inlined
def wrap_edges(fields: Any, origin: int, side: int, stride: int) -> None:
    for row in range(side):
        first = origin + row * stride
        fields[first - 1] = fields[first + side - 1]
        fields[first + side] = fields[first]
    height = side * stride
    for cell in range(origin - 1, origin + side + 1):
        fields[cell - stride] = fields[cell + height - stride]
        fields[cell + height] = fields[cell]


@compiled
def _sweep_key(noise_key: Any, tick: int, sweep: int) -> Any:
    first, second = noise_key[0], noise_key[1]
    stride = (sweep + 1) * noise.GOLDEN & noise.WORD
    return (
        np.uint32(_scramble(_scramble((tick + first) & noise.WORD, second), stride)),
        np.uint32(_scramble(_scramble((tick + second) & noise.WORD, first), stride)),
    )


@compiled
def _apply_dials(machine: Machine, memory: Memory, dials: Any, settings: Any) -> None:
    for number in range(len(machine.devices)):
        device = machine.devices[number]
        moved = memory.settings[number] + device.rate * dials[device.dial]
        memory.settings[number] = settings[number] = min(max(moved, 0.0), 1.0)
    has_changed = False
    for dial in range(len(dials)):
        has_changed |= dials[dial] != memory.applied_dials[dial]
        memory.applied_dials[dial] = dials[dial]
    if has_changed:
        inputs, footprints = memory.inputs, machine.footprints
        for cell in range(0, machine.drive_size, LANES):
            store(inputs, cell, spread(0.0))
        for dial in range(len(dials)):
            _add_patch(footprints, dial, dials[dial], inputs)


@compiled
def _take_means(weights: Patches, cells: Patches, fields: Any, inputs: Any) -> None:
    for block in range(len(cells.offsets)):
        store(inputs, cells.offsets[block], spread(0.0))
    for region in range(len(weights.bounds) - 1):
        _add_patch(cells, region, _weigh_patch(weights, region, fields), inputs)


@compiled
def _read_gauges(machine: Machine, memory: Memory, fields: Any, key: Any, readings: Any) -> None:
    probes, draws, settings = machine.probes, memory.gauge_noise, memory.settings
    for first in range(0, len(readings), LANES):
        store(draws, first, bell(first, key[0], key[1]))
    for number in range(len(readings)):
        gauge = machine.gauges[number]
        if gauge.kind == STAGE:
            position = settings[gauge.device] * gauge.stops
            stop = min(int(position), gauge.stops - 1)
            near = _weigh_patch(probes, gauge.probe + stop, fields)
            far = _weigh_patch(probes, gauge.probe + stop + 1, fields)
            signal = near + (position - stop) * (far - near)
        else:
            signal = _weigh_patch(probes, gauge.probe, fields)
            if gauge.kind == GAIN:
                signal *= 2 * settings[gauge.device]
            elif gauge.kind == SWITCH:
                signal *= settings[gauge.device] > 0.5
        readings[number] = signal + gauge.offset + gauge.noise * draws[number]


@inlined
def _weigh_patch(patches: Patches, patch: int, fields: Any) -> Any:
    summed = spread(0.0)
    for block in range(patches.bounds[patch], patches.bounds[patch + 1]):
        weights = load(patches.weights, block * LANES)
        summed = fused(weights, load(fields, patches.offsets[block]), summed)
    return total(summed)


@inlined
def _add_patch(patches: Patches, patch: int, amount: float, planes: Any) -> None:
    scale = spread(amount)
    for block in range(patches.bounds[patch], patches.bounds[patch + 1]):
        cell = patches.offsets[block]
        store(planes, cell, fused(load(patches.weights, block * LANES), scale, load(planes, cell)))


@compiled
def _copy(source: Any, target: Any) -> None:
    for cell in range(0, len(source), LANES):
        store(target, cell, load(source, cell))
