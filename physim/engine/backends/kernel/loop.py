"""The compiled tick loop that every family shares: dials, clocks, sweeps and gauges."""

import itertools
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.backends import machine as tables
from physim.engine.backends.grid import LANES, LINE, address
from physim.engine.backends.kernel import draws, patches, trial
from physim.engine.backends.kernel.ir import Array, Function, Register, Variable, module
from physim.engine.guard import SHORTEST_HOLD_TRIED, STEPS_BETWEEN_TRIALS

FLOAT, WHOLE = np.dtype(np.float32), np.dtype(np.int64)
SHARED: Mapping[str, Any] = {
    "sweeps": "u4",  # Sweep i makes the calls from entry i to entry i + 1.
    "calls": "u8",  # The address of a pass, and where its slots begin.
    "slots": "u4",
    "grid": "i8",  # Its stride, parts, part size and plane size, and how many planes are fields.
    "timing": "i8",  # How many moments the rules read, the settling, and the first rule's sweeps.
    "rule_numbers": "i8",
    "blocks": "u4",
    "footprints": patches.TYPES,
    "probes": patches.TYPES,
    "mean_weights": patches.TYPES,
    "mean_cells": patches.TYPES,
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
    "signals": "f4",
    "scratch": "f4",
    "gauge_noise": "f4",
    "settings": "f8",
    "clock_phases": "f8",
    "noise_key": "i8",
    "flipped": "i8",  # The row of dials, counted from 1, before which a trial found a flip, or 0.
    "held_since": "i8",  # The tick at which a guarded run's dials last moved.
    "shift": "i8",  # How far the fields are from the start of their buffer, and how far they move.
}
"""The arrays that one run writes."""
_HOLDS_IN_PERIOD = STEPS_BETWEEN_TRIALS // SHORTEST_HOLD_TRIED


def private_record(**sizes: int) -> np.dtype[Any]:
    """All of a run's arrays as one record, each starting on a cache line."""
    formats = [np.dtype((kind, (sizes[name],))) for name, kind in PRIVATE.items()]
    *offsets, end = itertools.accumulate(
        (-(-kind.itemsize // 64) * 64 for kind in formats), initial=0
    )
    return np.dtype({"names": [*PRIVATE], "formats": formats, "offsets": offsets, "itemsize": end})


def directory(shared: Mapping[str, Any], record: Any) -> NDArray[np.int64]:
    """The place and size of each array, as the loop takes them. Keep the shared arrays alive."""
    entries = []
    for name, kind in SHARED.items():
        for array in shared[name] if isinstance(kind, tuple) else [shared[name]]:
            entries += [address(array), array.size]
    for name in PRIVATE:
        kind, offset = record.fields[name]
        entries += [offset, *kind.shape]
    return np.array(entries, np.int64)


def loop_source() -> str:
    """`run_ticks(directory, private, period, room, tick, first, stop, dials, *outputs, stride)`.

    Row 0 of `dials` belongs to this tick, and it runs the rows from `first` to `stop`. The outputs
    are gauges, settings, and the fields after every `stride` ticks. Each may be null, and then
    costs nothing. So may `room`, in which it otherwise makes a trial after every `period` ticks,
    and before it moves dials that have been held for long without one.
    """
    code = Function("run_ticks", "ptr", "ptr", "i64", "ptr", *["i64"] * 3, *["ptr"] * 4, "i64")
    places, private, period, room, first_tick, first, stop, *pointers, stride = code.parameters
    dials, gauges, settings, snapshots = (Array(pointer, FLOAT) for pointer in pointers)
    run = _arrays(Array(places, WHOLE), private)
    is_guarded, try_steps = _is_given(Array(room, FLOAT)), _trial_function()

    def try_before(step: Register) -> None:
        code.call(try_steps, places, private, room, first_tick + step, step + 1)
        with code.when(run.flipped[0] > 0):
            code.leave()

    for step in code.range(first, stop):
        tick, row = first_tick + step, dials + step * run.applied_dials.size
        is_moved = _is_moved(code, run, row)
        with code.when(is_guarded), code.when(is_moved):
            long_from = run.held_since[0] + (period - 1) / _HOLDS_IN_PERIOD
            run.held_since[0] = tick
            with code.when(tick > long_from), code.when(tick - tick % period < long_from + 1):
                try_before(step)
        _move_devices(code, run, row)
        with code.when(is_moved):
            _apply_dials(code, run, row)
        _set_clocks(code, run, tick)
        for number in code.range(0, run.sweeps.size - 1):
            shift = Variable(run.shift[0])
            _sweep(code, run, run.fields, shift, tick, number, is_trial=False)
            run.shift[0] = shift.value
        with code.when(_is_given(gauges)):
            key = _key(run, tick, run.sweeps.size - 1)
            _read_gauges(code, run, key, gauges + step * run.gauges.size)
        with code.when(_is_given(settings)):
            for number in code.range(0, run.settings.size):
                settings[step * run.settings.size + number] = _single(run.settings[number])
        with code.when(_is_given(snapshots)), code.when(((step + 1) % stride).equals(0)):
            _take_snapshot(code, run, snapshots, step / stride)
        with code.when(is_guarded), code.when(((tick + 1) % period).equals(0)):
            try_before(step + 1)
    return module([code])


def _trial_function() -> Function:
    """`try_steps(directory, private, room, tick, row)` writes the row to `flipped`, or else 0."""
    code = Function("try_steps", "ptr", "ptr", "ptr", "i64", "i64")
    places, private, room, tick, row = code.parameters
    run = _arrays(Array(places, WHOLE), private)

    def step(buffer: Array, shift: Variable) -> None:
        for number in code.range(0, run.timing[2]):
            _sweep(code, run, buffer, shift, tick, number, is_trial=True)

    run.flipped[0] = trial.flips(code, run, Array(room, FLOAT), step).select(row, 0)
    return code


def _arrays(directory: Array, private: Register) -> SimpleNamespace:
    entries = (directory[at] for at in itertools.count())

    def array(kind: Any, base: Register | int = 0) -> Any:
        if isinstance(kind, tuple):
            return patches.Bundles(*map(array, kind))
        return Array((next(entries) + base).cast("inttoptr", "ptr"), np.dtype(kind), next(entries))

    return SimpleNamespace(
        **{name: array(kind) for name, kind in SHARED.items()},
        **{name: array(kind, private.cast("ptrtoint", "i64")) for name, kind in PRIVATE.items()},
    )


def _move_devices(code: Function, run: Any, dials: Array) -> None:
    for number in code.range(0, run.devices.size):
        device = run.devices + number
        moved = run.settings[number] + device.member("rate") * _double(dials[device.member("dial")])
        run.settings[number] = (moved > 0).select(moved, 0).at_most(1)  # Never NaN.


def _is_moved(code: Function, run: Any, dials: Array) -> Register:
    has_changed = Variable(code.constant("i1", 0))
    for dial in code.range(0, run.applied_dials.size):
        has_changed.value |= dials[dial].differs(run.applied_dials[dial])
    return has_changed.value


def _apply_dials(code: Function, run: Any, dials: Array) -> None:
    for dial in code.range(0, run.applied_dials.size):
        run.applied_dials[dial] = dials[dial]
    patches.paint(code, run.footprints, dials, run.inputs, run.grid[0])


def _set_clocks(code: Function, run: Any, tick: Register) -> None:
    for number in code.range(0, run.clocks.size):
        clock = run.clocks + number
        period = clock.member("period")
        remainder = (tick.cast("sitofp", "double") + run.clock_phases[number]) % period
        position = (remainder < 0).select(remainder + period, remainder)
        run.scalars[number] = (position < clock.member("width")).cast("uitofp", "float")


def _set_moments(code: Function, run: Any, tick: Register, sweep: Register, is_trial: bool) -> None:
    with code.when(run.timing[0] > 0):
        moments, each = run.scalars + (run.scalars.size - run.timing[0]), run.rule_numbers.size
        substeps = (tick + run.timing[1]) * ((run.sweeps.size - 1) / each) + sweep / each
        rounded = substeps.cast("sitofp", "float").cast("fptosi", "i64")
        numbers = rounded, substeps - rounded, run.rule_numbers[sweep % each], tick.like(is_trial)
        for place, number in enumerate(numbers):
            moments[place] = number.cast("sitofp", "float")


def _sweep(
    code: Function,
    run: Any,
    buffer: Array,
    shift: Variable,
    tick: Register,
    number: Register,
    is_trial: bool,
) -> None:
    fields, key = buffer + shift.value, _key(run, tick, number)
    _set_moments(code, run, tick, number, is_trial)
    with code.when(run.means.size > 0):
        patches.weigh(code, run.mean_weights, fields, run.grid[1], run.scratch, run.means)
        patches.paint(code, run.mean_cells, run.means, run.inputs, run.grid[0])
    direction = (shift.value > 0).select(tick.like(1), -1)
    buffers = fields.pointer, run.inputs.pointer, run.scalars.pointer, run.blocks.pointer
    for call in code.range(run.sweeps[number], run.sweeps[number + 1]):
        slots = run.slots + run.calls[call * 2 + 1]
        code.call(run.calls[call * 2], *buffers, slots.pointer, *key, direction)
    shift.value = run.shift[1] - shift.value


def _key(run: Any, tick: Register, sweep: Register) -> draws.Key:
    first, second = (run.noise_key[n].cast("trunc", "i32") for n in range(2))
    return draws.sweep_key((first, second), tick, sweep)


def _read_gauges(code: Function, run: Any, key: draws.Key, readings: Array) -> None:
    for first in code.range(0, run.gauge_noise.size, LANES):
        words = draws.counters(first, key[0], LANES)
        run.gauge_noise[first] = draws.bell(words, key[1].spread(LANES))
    patches.weigh(code, run.probes, _fields(run), run.grid[1], run.scratch, run.signals)
    for number in code.range(0, run.gauges.size):
        gauge = run.gauges + number
        kind = gauge.member("kind")
        signal = Variable(_double(run.signals[gauge.member("probe")]))
        with code.when(kind.differs(tables.FIXED)):
            setting = run.settings[gauge.member("device")]
            with code.when(kind.equals(tables.STAGE)):
                signal.value = _read_stage(run, gauge, setting)
            with code.when(kind.equals(tables.GAIN)):
                signal.value *= setting * 2
            with code.when(kind.equals(tables.SWITCH)):
                signal.value *= (setting > 0.5).cast("uitofp", "double")
        noise = gauge.member("noise") * _double(run.gauge_noise[number])
        readings[number] = _single(signal.value + gauge.member("offset") + noise)


def _read_stage(run: Any, gauge: Array, setting: Register) -> Register:
    stops = gauge.member("stops")
    position = setting * stops.cast("sitofp", "double")
    stop = position.cast("fptosi", "i64").at_most(stops - 1)
    near, far = (run.signals[gauge.member("probe") + stop + beyond] for beyond in (0, 1))
    return _double(near) + (position - stop.cast("sitofp", "double")) * _double(far - near)


def _take_snapshot(code: Function, run: Any, snapshots: Array, number: Register) -> None:
    """A snapshot has its columns in their natural order."""
    stride, parts, part_size = (run.grid[n] for n in range(3))
    size = run.grid[3] * run.grid[4]
    source, target = _fields(run), snapshots + number * size
    with code.when(parts.equals(1)):
        for cell in code.range(0, size, LINE):
            target[cell] = source.vector(cell, LINE)
    with code.when(parts > 1):
        for row in code.range(LINE, size + LINE, stride):
            for cell in code.range(0, part_size, LANES):
                odd, even = (source.vector(row + cell + at, LANES) for at in (0, part_size))
                for half, cells in enumerate(patches.interleaved(even, odd)):
                    target[row + cell * 2 + half * LANES] = cells


def _fields(run: Any) -> Array:
    fields: Array = run.fields + run.shift[0]
    return fields


def _is_given(array: Array) -> Register:
    return array.pointer.cast("ptrtoint", "i64").differs(0)


def _double(value: Register) -> Register:
    return value.cast("fpext", "double")


def _single(value: Register) -> Register:
    return value.cast("fptrunc", "float")
