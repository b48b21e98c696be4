"""Prints a tick plan's sweeps as LLVM.

A sweep works in place, which halves the memory that it passes through. Going down the lattice, it
writes each row SHIFT_ROWS higher, over cells that nothing reads again. The next sweep goes up, and
moves the rows back.
"""

from collections.abc import Iterable

import numpy as np

from physim.engine import noise
from physim.engine.backends.grid import SHIFT_ROWS, Grid
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.ir import Array, Function, Register, Variable, module, vector
from physim.engine.rules.lowering import lower, uniform_steps
from physim.engine.rules.operations import primitive
from physim.engine.rules.tracing import Instruction, Sweep, TickPlan

FLOAT = np.dtype(np.float32)


def sweeps_source(plan: TickPlan, grid: Grid, lanes: int) -> tuple[str, list[str]]:
    """A module, and the names in it of one tick's sweeps, in order."""
    functions: dict[Sweep, Function] = {}
    for sweep in plan.sweeps:
        if sweep not in functions:
            writer = _SweepWriter(f"sweep{len(functions)}", plan, grid, lanes)
            functions[sweep] = writer.write(lower(sweep))
    return module(functions.values()), [functions[sweep].name for sweep in plan.sweeps]


class _SweepWriter:
    """Writes `sweep(fields, inputs, scalars, key_a, key_b, direction)`. Direction 1 is down."""

    def __init__(self, name: str, plan: TickPlan, grid: Grid, lanes: int) -> None:
        self.plan, self.grid, self.lanes = plan, grid, lanes
        self.code = Function(name, "ptr", "ptr", "ptr", "i32", "i32", "i64")
        *pointers, self.key_a, key_b, self.direction = self.code.parameters
        self.old, self.inputs, self.scalars = (Array(pointer, FLOAT) for pointer in pointers)
        self.new = self.old + self.direction * (-SHIFT_ROWS * grid.stride)
        self.key_b = key_b.spread(lanes)
        self.values: dict[int, Register] = {}
        seen = {name for name, down, right in plan.field_reads if down or right}
        self.wrapped = [grid.offset(at) for at, name in enumerate(plan.fields) if name in seen]

    def write(self, sweep: Sweep) -> Function:
        side, stride, lanes = self.grid.side, self.grid.stride, self.lanes
        uniform = uniform_steps(sweep)
        for at in sorted(uniform):
            step = sweep.steps[at]
            self.values[at] = self._compute(step) if step.operands else self._scalar(step)
        blocks = -(-side // lanes)
        stepped = (self.direction * lanes * noise.GOLDEN).cast("trunc", "i32").spread(lanes)
        first_row, first_column = self._first(side, 1), self._first(blocks, lanes)
        for row in self._count(first_row, side, 1):
            words = Variable(draws.counters(row * side + first_column, self.key_a, lanes))
            for column in self._count(first_column, blocks, lanes):
                self._block(sweep, uniform, row * stride + column, column, words.value)
                words.value += stepped
            self._wrap_row(self.new + row * stride)
        self._wrap_top_and_bottom()
        return self.code

    def _first(self, count: int, step: int) -> Register:
        return (self.direction > 0).select(self.direction.like(0), (count - 1) * step)

    def _count(self, first: Register, count: int, step: int) -> Iterable[Register]:
        if count == 1:
            return [first]
        return self.code.range(
            first, first + self.direction * (count * step), self.direction * step
        )

    def _block(
        self, sweep: Sweep, uniform: set[int], cell: Register, column: Register, words: Register
    ) -> None:
        old, new, inputs = self.old + cell, self.new + cell, self.inputs + cell
        room = (column.like(self.grid.side) - column).cast("trunc", "i32").spread(self.lanes)
        is_inside = self.code.words(range(self.lanes)) < room
        unstored = list(enumerate(sweep.results))
        for at, step in enumerate(sweep.steps):
            if at not in uniform:
                read = (
                    self._compute(step) if step.operands else self._read(step, old, inputs, words)
                )
                self.values[at] = read
            # Storing each result at once frees its register.
            while unstored and unstored[0][1] <= at:
                plane, result = unstored.pop(0)
                value = self.values[result]
                # Lanes past the row's end would otherwise drift off to NaN or denormals.
                is_ragged = self.grid.side % self.lanes
                new[self.grid.offset(plane)] = is_inside.select(value, 0) if is_ragged else value

    def _compute(self, step: Instruction) -> Register:
        result: Register = primitive(step.op).llvm(*(self.values[used] for used in step.operands))
        return result

    def _scalar(self, step: Instruction) -> Register:
        if step.op == "number":
            return self.code.constant(vector("float", self.lanes), step.detail)
        return self.scalars[self.plan.scalars.index(step.detail)].spread(self.lanes)

    def _read(self, step: Instruction, old: Array, inputs: Array, words: Register) -> Register:
        if step.op in ("bell", "chance"):
            draw = draws.bell if step.op == "bell" else draws.chance
            earlier_draws = step.detail * self.grid.side**2
            return draw(words + (earlier_draws * noise.GOLDEN & noise.WORD), self.key_b)
        offset = self.grid.offset(*self.plan.place(step))
        return (old if step.op == "field" else inputs).vector(offset, self.lanes)

    def _wrap_row(self, row: Array) -> None:
        for first in self.wrapped:
            row[first - 1] = row[first + self.grid.side - 1]
            row[first + self.grid.side] = row[first]

    def _wrap_top_and_bottom(self) -> None:
        side, stride, lanes = self.grid.side, self.grid.stride, self.lanes
        height = side * stride
        for column in self.code.range(0, -(-side // lanes) * lanes, lanes):
            cells = self.new + column
            for first in self.wrapped:
                cells[first - stride] = cells.vector(first + height - stride, lanes)
                cells[first + height] = cells.vector(first, lanes)
        if any(down and right for _, down, right in self.plan.field_reads):
            self._wrap_row(self.new + -stride)
            self._wrap_row(self.new + height)
