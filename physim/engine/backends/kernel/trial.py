"""Looks for a field that flips back and forth, by two steps on a copy of the lattice.

Both steps get the same noise, so noise alone never looks like a flip.
"""

from collections.abc import Callable, Iterator
from typing import Any

from physim.engine.backends.grid import LANES, LINE
from physim.engine.backends.kernel.ir import Array, Function, Register, Variable, vector
from physim.engine.guard import LEAST_FLIP, LEAST_REVERSAL


def flips(
    code: Function, run: Any, room: Array, step: Callable[[Array, Variable], None]
) -> Register:
    """`room` holds two copies of the fields. `step` moves a buffer of them, and its shift."""
    fields = run.grid[4]
    start, shift = run.fields + run.shift[0], Variable(run.shift[0])
    copy, first_change = room, room + run.fields.size
    for cell in code.range(0, run.fields.size, LINE):
        copy[cell] = run.fields.vector(cell, LINE)
    found, zero = Variable(code.constant("i1", 0)), code.constant(vector("float", LANES), 0)

    step(copy, shift)
    moved = copy + shift.value
    for field in code.range(0, fields):
        for cell in _cells(code, run, field):
            first_change[cell] = moved.vector(cell, LANES) - start.vector(cell, LANES)

    step(copy, shift)
    moved = copy + shift.value
    for field in code.range(0, fields):
        onward, size = Variable(zero), Variable(zero)
        for cell in _cells(code, run, field):
            first, level = first_change.vector(cell, LANES), start.vector(cell, LANES)
            second = moved.vector(cell, LANES) - level - first
            onward.value += first * (second + first * LEAST_REVERSAL)
            size.value += first * first - level * level * LEAST_FLIP**2
        found.value |= (_total(onward.value) < 0) & (_total(size.value) > 0)
    return found.value


def _cells(code: Function, run: Any, field: Register) -> Iterator[Register]:
    stride, side = run.grid[0], run.grid[1] * run.grid[2]
    first, width = field * run.grid[3] + stride + LINE, (side + (LANES - 1)) / LANES * LANES
    for row in code.range(first, first + side * stride, stride):
        yield from code.range(row, row + width, LANES)


def _total(lanes: Register) -> Register:
    while (half := lanes.lanes // 2) >= 1:
        lanes = lanes.shuffled(range(half)) + lanes.shuffled(range(half, 2 * half))
    return lanes.first_lane()
