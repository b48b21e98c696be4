"""The compiled tick loop that every family shares: dials, clocks, sweeps and gauges."""

import itertools
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.backends import machine as tables
from physim.engine.backends.grid import LANES, LINE, TILE_ROWS, Patches, Tiles
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.ir import Array, Function, Register, Variable, module, vector

FLOAT, WHOLE = np.dtype(np.float32), np.dtype(np.int64)
_COLUMNS: Any = "u4", "u4", "f4", "u4"
SHARED: Mapping[str, Any] = {
    "sweeps": "u8",
    "grid": "i8",  # Its stride, parts and part size.
    "footprints": Tiles(*_COLUMNS),
    "probes": Patches(*_COLUMNS),
    "mean_weights": Patches(*_COLUMNS),
    "mean_cells": Tiles(*_COLUMNS),
    "gauges": tables.GAUGE,
    "devices": tables.DEVICE,
    "clocks": tables.CLOCK,
}
"""The arrays that all runs of a world read, and their types."""
PRIVATE: Mapping[str, Any] = {
    "fields": "f4",
    "inputs": "f4",
    "scalars": "f4",
    "applied_dials": "f4",
    "means": "f4",
    "gauge_noise": "f4",
    "settings": "f8",
    "clock_phases": "f8",
    "noise_key": "i8",
    "shift": "i8",  # How far the fields are from the start of their buffer, and how far they move.
}
"""The arrays that one run writes."""


def directory(layout: Mapping[str, Any], arrays: Mapping[str, Any]) -> NDArray[np.int64]:
    """The address and size of each array, as the loop takes them. Keep the arrays alive."""
    entries = []
    for name, kind in layout.items():
        for array in arrays[name] if isinstance(kind, tuple) else [arrays[name]]:
            entries += [array.ctypes.data, array.size]
    return np.array(entries, np.int64)


def loop_source() -> str:
    """`run_ticks(shared, private, tick, ticks, dials, gauges, settings, snapshots, stride)`.

    It runs a tick per row of `dials`, and copies the fields out after every `stride` ticks. The
    three outputs may be null, and then cost nothing.
    """
    code = Function("run_ticks", "ptr", "ptr", "i64", "i64", "ptr", "ptr", "ptr", "ptr", "i64")
    shared, private, first_tick, ticks, *pointers, stride = code.parameters
    dials, gauges, settings, snapshots = (Array(pointer, FLOAT) for pointer in pointers)
    run = SimpleNamespace(**_arrays(SHARED, shared), **_arrays(PRIVATE, private))
    noise_key = run.noise_key[0].cast("trunc", "i32"), run.noise_key[1].cast("trunc", "i32")
    for step in code.range(0, ticks):
        tick, row = first_tick + step, dials + step * run.applied_dials.size
        _move_devices(code, run, row)
        _apply_dials(code, run, row)
        _set_clocks(code, run, tick)
        for number in code.range(0, run.sweeps.size):
            _take_means(code, run)
            _sweep(code, run, number, draws.sweep_key(noise_key, tick, number))
        with code.when(_is_given(gauges)):
            key = draws.sweep_key(noise_key, tick, run.sweeps.size)
            _read_gauges(code, run, key, gauges + step * run.gauges.size)
        with code.when(_is_given(settings)):
            for number in code.range(0, run.settings.size):
                settings[step * run.settings.size + number] = _single(run.settings[number])
        with code.when(_is_given(snapshots)), code.when(((step + 1) % stride).equals(0)):
            _take_snapshot(code, run, snapshots, step / stride)
    return module([code])


def _arrays(layout: Mapping[str, Any], directory: Register) -> dict[str, Any]:
    entries, places = Array(directory, WHOLE), itertools.count(step=2)

    def array(kind: Any) -> Any:
        at = next(places)
        return Array(entries[at].cast("inttoptr", "ptr"), np.dtype(kind), entries[at + 1])

    return {
        name: type(kind)(*map(array, kind)) if isinstance(kind, tuple) else array(kind)
        for name, kind in layout.items()
    }


def _move_devices(code: Function, run: Any, dials: Array) -> None:
    for number in code.range(0, run.devices.size):
        device = run.devices + number
        moved = run.settings[number] + device.member("rate") * _double(dials[device.member("dial")])
        run.settings[number] = (moved > 0).select(moved, 0).at_most(1)  # Never NaN.


def _apply_dials(code: Function, run: Any, dials: Array) -> None:
    has_changed = Variable(code.constant("i1", 0))
    for dial in code.range(0, run.applied_dials.size):
        has_changed.value |= dials[dial].differs(run.applied_dials[dial])
    with code.when(has_changed.value):
        for dial in code.range(0, run.applied_dials.size):
            run.applied_dials[dial] = dials[dial]
        _paint(code, run, run.footprints, dials)


def _set_clocks(code: Function, run: Any, tick: Register) -> None:
    for number in code.range(0, run.clocks.size):
        clock = run.clocks + number
        period = clock.member("period")
        remainder = (tick.cast("sitofp", "double") + run.clock_phases[number]) % period
        position = (remainder < 0).select(remainder + period, remainder)
        run.scalars[number] = (position < clock.member("width")).cast("uitofp", "float")


def _take_means(code: Function, run: Any) -> None:
    for mean in code.range(0, run.means.size):
        run.means[mean] = _weigh_patch(code, run, run.mean_weights, mean)
    _paint(code, run, run.mean_cells, run.means)


def _sweep(code: Function, run: Any, number: Register, key: draws.Key) -> None:
    shift = run.shift[0]
    direction = (shift > 0).select(shift.like(1), -1)
    buffers = _fields(run).pointer, run.inputs.pointer, run.scalars.pointer
    code.call(run.sweeps[number], *buffers, *key, direction)
    run.shift[0] = run.shift[1] - shift


def _read_gauges(code: Function, run: Any, key: draws.Key, readings: Array) -> None:
    for first in code.range(0, run.gauge_noise.size, LANES):
        words = draws.counters(first, key[0], LANES)
        run.gauge_noise[first] = draws.bell(words, key[1].spread(LANES))
    for number in code.range(0, run.gauges.size):
        gauge = run.gauges + number
        kind, probe = gauge.member("kind"), gauge.member("probe")
        signal = Variable(code.constant("double", 0))
        with code.when(kind.differs(tables.STAGE)):
            signal.value = _double(_weigh_patch(code, run, run.probes, probe))
        with code.when(kind.differs(tables.FIXED)):
            setting = run.settings[gauge.member("device")]
            with code.when(kind.equals(tables.STAGE)):
                signal.value = _read_stage(code, run, gauge, setting)
            with code.when(kind.equals(tables.GAIN)):
                signal.value *= setting * 2
            with code.when(kind.equals(tables.SWITCH)):
                signal.value *= (setting > 0.5).cast("uitofp", "double")
        noise = gauge.member("noise") * _double(run.gauge_noise[number])
        readings[number] = _single(signal.value + gauge.member("offset") + noise)


def _read_stage(code: Function, run: Any, gauge: Array, setting: Register) -> Register:
    stops = gauge.member("stops")
    position = setting * stops.cast("sitofp", "double")
    stop = position.cast("fptosi", "i64").at_most(stops - 1)
    near, far = (
        _weigh_patch(code, run, run.probes, gauge.member("probe") + stop + beyond)
        for beyond in (0, 1)
    )
    return _double(near) + (position - stop.cast("sitofp", "double")) * _double(far - near)


def _weigh_patch(code: Function, run: Any, patches: Any, patch: Register) -> Register:
    """See `Grid.patches` for the order of the sum, on which stored readings depend."""
    fields = _fields(run)
    sums = [Variable(code.constant(vector("float", LANES), 0)) for _ in range(2)]

    def add(block: Register, total: Variable) -> None:
        cells = fields.vector(patches.offsets[block], LANES)
        total.value = patches.weights.vector(block * LANES, LANES).intrinsic(
            "fma", cells, total.value
        )

    for block in code.range(patches.bounds[patch], patches.pair_ends[patch], 2):
        add(block, sums[0])
        add(block + 1, sums[1])
    for block in code.range(patches.pair_ends[patch], patches.bounds[patch + 1]):
        add(block, sums[0])
    with code.when(run.grid[1] > 1):
        sums[0].value, sums[1].value = _interleaved(sums[0].value, sums[1].value)
    total = sums[0].value + sums[1].value
    for half in (4, 2, 1):
        total = total.shuffled(range(half)) + total.shuffled(range(half, 2 * half))
    return total.first_lane()


def _paint(code: Function, run: Any, tiles: Any, amounts: Array) -> None:
    """Sets the inputs to the sum of the patches, each times its amount."""
    stride = run.grid[0]
    for tile in code.range(0, tiles.offsets.size):
        rows = [Variable(code.constant(vector("float", LANES), 0)) for _ in range(TILE_ROWS)]
        for term in code.range(tiles.bounds[tile], tiles.bounds[tile + 1]):
            amount = amounts[tiles.patches[term]].spread(LANES)
            weights = tiles.weights + term * (TILE_ROWS * LANES)
            for down, row in enumerate(rows):
                row.value = weights.vector(down * LANES, LANES).intrinsic("fma", amount, row.value)
        corner = run.inputs + tiles.offsets[tile]
        for down, row in enumerate(rows):
            corner[stride * down] = row.value


def _take_snapshot(code: Function, run: Any, snapshots: Array, number: Register) -> None:
    """A snapshot has its columns in their natural order."""
    stride, parts, part_size = (run.grid[n] for n in range(3))
    size = run.fields.size - run.shift[1]
    source, target = _fields(run), snapshots + number * size
    with code.when(parts.equals(1)):
        for cell in code.range(0, size, LINE):
            target[cell] = source.vector(cell, LINE)
    with code.when(parts > 1):
        for row in code.range(LINE, size + LINE, stride):
            for cell in code.range(0, part_size, LANES):
                odd, even = (source.vector(row + cell + at, LANES) for at in (0, part_size))
                for half, cells in enumerate(_interleaved(even, odd)):
                    target[row + cell * 2 + half * LANES] = cells


def _interleaved(even: Register, odd: Register) -> tuple[Register, Register]:
    lanes = [lane // 2 + lane % 2 * LANES for lane in range(2 * LANES)]
    return even.shuffled(lanes[:LANES], odd), even.shuffled(lanes[LANES:], odd)


def _fields(run: Any) -> Array:
    fields: Array = run.fields + run.shift[0]
    return fields


def _is_given(array: Array) -> Register:
    return array.pointer.cast("ptrtoint", "i64").differs(0)


def _double(value: Register) -> Register:
    return value.cast("fpext", "double")


def _single(value: Register) -> Register:
    return value.cast("fptrunc", "float")
