"""Prints a tick plan's sweeps as LLVM.

A sweep works in place, which halves the memory that it passes through. Going down the lattice, it
writes each row SHIFT_ROWS higher, over cells that nothing reads again. The next sweep goes up, and
moves the rows back.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np

from physim.engine import noise
from physim.engine.backends.grid import LANES, SHIFT_ROWS, Grid
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.ir import Array, Function, Register, Variable, module, vector
from physim.engine.rules.lowering import lower, uniform_steps
from physim.engine.rules.operations import primitive
from physim.engine.rules.tracing import Instruction, Sweep, TickPlan

FLOAT = np.dtype(np.float32)
# Rows in two parts double the code, and the blocks that a gauge reads. They pay where the lattice
# is large and the rule is short.
_LEAST_SIDE_IN_PARTS = 48
_MOST_STEPS_IN_PARTS = 200
# By the steps in a sweep. More registers at once make a long rule slow to compile, for little gain.
_REGISTERS_AT_ONCE = ((4, 200), (2, 1500), (1, math.inf))
# Past this many constants, AVX2's sixteen registers spill. LLVM then does worse than if all but a
# few are plainly read from memory.
_MOST_CONSTANTS_IN_REGISTERS = 10
_CONSTANTS_KEPT_IN_REGISTERS = 5


def choose_shape(plan: TickPlan, side: int, register: int) -> tuple[Grid, int]:
    """The fastest layout, and how many cells to take at once. Neither changes a bit of a result."""
    steps = len(lower(plan.sweeps[0]).steps)
    if (
        side >= _LEAST_SIDE_IN_PARTS
        and side % (2 * register) == 0
        and steps <= _MOST_STEPS_IN_PARTS
        and any(right for _, _, right in plan.field_reads)
    ):
        return Grid(side, parts=2), register
    # A vector of several registers overlaps their waits on long chains of arithmetic.
    width = -(-side // LANES) * LANES
    most = next(count for count, longest in _REGISTERS_AT_ONCE if steps <= longest) * register
    return Grid(side), next(n for n in (32, 24, 16, 8) if n <= most and width % n == 0)


def sweeps_source(plan: TickPlan, grid: Grid, lanes: int) -> tuple[str, list[str]]:
    """A module, and the names in it of one tick's sweeps, in order."""
    functions: dict[Sweep, Function] = {}
    for sweep in plan.sweeps:
        if sweep not in functions:
            functions[sweep] = Function(f"sweep{len(functions)}", *["ptr"] * 3, "i32", "i32", "i64")
            _SweepWriter(functions[sweep], lower(sweep), plan, grid, lanes).write()
    return module(functions.values()), [functions[sweep].name for sweep in plan.sweeps]


class _SweepWriter:
    """Writes `sweep(fields, inputs, scalars, key_a, key_b, direction)`. Direction 1 is down."""

    def __init__(
        self, code: Function, sweep: Sweep, plan: TickPlan, grid: Grid, lanes: int
    ) -> None:
        self.code, self.sweep, self.plan, self.grid, self.lanes = code, sweep, plan, grid, lanes
        *pointers, self.key_a, key_b, self.direction = code.parameters
        self.old, self.inputs, self.scalars = (Array(pointer, FLOAT) for pointer in pointers)
        self.new = self.old + self.direction * (-SHIFT_ROWS * grid.stride)
        self.key_b = key_b.spread(lanes)
        seen = {name for name, down, right in plan.field_reads if down or right}
        self.wrapped = [plane for plane, name in enumerate(plan.fields) if name in seen]
        self.uniform: dict[int, Register] = {}
        self.in_memory: dict[int, Array] = {}

    def write(self) -> None:
        side, stride, parts, lanes = self.grid.side, self.grid.stride, self.grid.parts, self.lanes
        self._hoist()
        blocks = -(-self.grid.part_size // lanes)
        first_row, first_place = self._first(side, 1), self._first(blocks, lanes)
        advance = (self.direction * (lanes * parts * noise.GOLDEN)).cast("trunc", "i32")
        for row in self._count(first_row, side, 1):
            first_cell = row * side + first_place * parts
            words = Variable(draws.counters(first_cell, self.key_a, lanes, parts))
            for place in self._count(first_place, blocks, lanes):
                self._block(row, place, words.value)
                words.value += advance.spread(lanes)
            self._wrap_row(self.new + row * stride)
        self._wrap_top_and_bottom()

    def _hoist(self) -> None:
        steps, uniform = self.sweep.steps, self.uniform
        for at in sorted(uniform_steps(self.sweep)):
            step = steps[at]
            if step.operands:
                uniform[at] = primitive(step.op).llvm(*(uniform[used] for used in step.operands))
            elif step.op == "number":
                uniform[at] = self.code.constant(vector("float", self.lanes), step.detail)
            else:
                uniform[at] = self.scalars[self.plan.scalars.index(step.detail)].spread(self.lanes)
        per_cell = (step for at, step in enumerate(steps) if at not in uniform)
        uses = Counter(used for step in per_cell for used in step.operands if used in uniform)
        if self.lanes == 8 and self.grid.parts > 1 and len(uses) > _MOST_CONSTANTS_IN_REGISTERS:
            rarer = [at for at, _ in uses.most_common()[_CONSTANTS_KEPT_IN_REGISTERS:]]
            self.in_memory = dict(
                zip(rarer, self.code.in_memory([uniform[at] for at in rarer]), strict=True)
            )

    def _first(self, count: int, step: int) -> Register:
        return (self.direction > 0).select(self.direction.like(0), (count - 1) * step)

    def _count(self, first: Register, count: int, step: int) -> Iterable[Register]:
        move = self.direction * step
        return [first] if count == 1 else self.code.range(first, first + move * count, move)

    def _block(self, row: Register, place: Register, words: Register) -> None:
        """One vector of cells from each part of the row."""
        grid, lanes, cell = self.grid, self.lanes, row * self.grid.stride + place
        old, new, inputs = self.old + cell, self.new + cell, self.inputs + cell
        room = (place.like(grid.side) - place).cast("trunc", "i32").spread(lanes)
        is_inside = self.code.words(range(lanes)) < room
        load = cache(lambda is_field, offset: (old if is_field else inputs).vector(offset, lanes))

        def compute(step: Instruction, part: int) -> Register:
            if step.operands:
                operands = (
                    self.in_memory[at].vector(0, lanes)
                    if at in self.in_memory
                    else values[part][at]
                    for at in step.operands
                )
                result: Register = primitive(step.op).llvm(*operands)
                return result
            if step.op in ("bell", "chance"):
                draw = draws.bell if step.op == "bell" else draws.chance
                earlier_draws = step.detail * grid.side**2 + part
                return draw(words + (earlier_draws * noise.GOLDEN & noise.WORD), self.key_b)
            plane, down, right = self.plan.place(step)
            return load(step.op == "field", grid.offset(plane, down, part + right))

        values = [dict(self.uniform) for _ in range(grid.parts)]
        planes_of: dict[int, list[int]] = {}
        for plane, at in enumerate(self.sweep.results):
            planes_of.setdefault(at, []).append(plane)
        for at, step in enumerate(self.sweep.steps):
            for part, known in enumerate(values):
                if at not in known:
                    known[at] = compute(step, part)
                # Storing each result at once frees its register.
                for plane in planes_of.get(at, ()):
                    # Lanes past the row's end would otherwise drift off to NaN or denormals.
                    kept = is_inside.select(known[at], 0) if grid.side % lanes else known[at]
                    new[grid.offset(plane, 0, part)] = kept

    def _wrap_row(self, row: Array) -> None:
        side, offset = self.grid.side, self.grid.offset
        for plane in self.wrapped:
            row[offset(plane, 0, -1)] = row[offset(plane, 0, side - 1)]
            row[offset(plane, 0, side)] = row[offset(plane, 0, 0)]

    def _wrap_top_and_bottom(self) -> None:
        side, stride, lanes = self.grid.side, self.grid.stride, self.lanes
        height = side * stride
        for place in self.code.range(0, -(-side // lanes) * lanes, lanes):
            for plane in self.wrapped:
                top = self.new + place + (self.grid.offset(plane, 0, -1) + 1)
                top[-stride] = top.vector(height - stride, lanes)
                top[height] = top.vector(0, lanes)
        if any(down and right for _, down, right in self.plan.field_reads):
            self._wrap_row(self.new + -stride)
            self._wrap_row(self.new + height)
