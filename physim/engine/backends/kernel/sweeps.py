"""Prints a tick plan's sweeps as LLVM.

A sweep works in place, which halves the memory that it passes through. Going down the lattice, it
writes each row SHIFT_ROWS higher, over cells that nothing reads again. The next sweep goes up, and
moves the rows back.
"""

import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from physim.engine import noise
from physim.engine.backends.grid import LANES, SHIFT_ROWS, Grid
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.arithmetic import MOST_STEPS_IN_ONE_PIECE, Arithmetic
from physim.engine.backends.kernel.cases import case_source
from physim.engine.backends.kernel.ir import Array, Register, Variable, module
from physim.engine.backends.kernel.reads import PlannedReads, pass_function
from physim.engine.rules.cases import Passes, passes_of
from physim.engine.rules.tracing import Sweep, TickPlan

# Rows in two parts double the code, and the blocks that a gauge reads. They pay where the lattice
# is large and the rule is short.
_LEAST_SIDE_IN_PARTS = 48
_MOST_STEPS_IN_PARTS = 200
# By the steps in a sweep. More registers at once make a long rule slow to compile, for little gain.
_REGISTERS_AT_ONCE = ((4, 200), (2, 1500), (1, math.inf))


class Call(NamedTuple):
    """One pass of a sweep."""

    source: str
    """A module with a function `pass`."""
    slots: tuple[int, ...] = ()


def choose_shape(
    plan: TickPlan, passes: Iterable[Passes], side: int, register: int
) -> tuple[Grid, int]:
    """The fastest layout, and how many cells to take at once. Neither changes a bit of a result."""
    steps, *later = (len(each.rest.steps) for each in passes)
    if max(later, default=0) > MOST_STEPS_IN_ONE_PIECE:
        steps = max(later)
    if (
        not plan.chooser
        and side >= _LEAST_SIDE_IN_PARTS
        and side % (2 * register) == 0
        and steps <= _MOST_STEPS_IN_PARTS
        and any(right for _, _, right in plan.field_reads)
    ):
        return Grid(side, parts=2), register
    # A vector of several registers overlaps their waits on long chains of arithmetic.
    width = -(-side // LANES) * LANES
    most = next(count for count, longest in _REGISTERS_AT_ONCE if steps <= longest) * register
    return Grid(side), next(n for n in (32, 24, 16, 8) if n <= most and width % n == 0)


def calls_of(plan: TickPlan, side: int, register: int) -> tuple[list[list[Call]], Grid]:
    """The calls that make up each sweep of a tick, and the layout that they need."""
    passes, order = passes_of(plan), list[list[Call]]()
    grid, lanes = choose_shape(plan, passes.values(), side, register)

    @cache
    def rest(sweep: Sweep, skipped: frozenset[str] = frozenset()) -> list[Call]:
        return [Call(_SweepWriter(passes[sweep].rest, plan, grid, lanes, skipped).source())]

    @cache
    def whole(sweep: Sweep) -> list[Call]:
        cases = passes[sweep].cases.items()
        return [Call(*case_source(*case, plan, grid, register)) for case in cases] + rest(sweep)

    for sweep, run in groupby(plan.sweeps):
        own, repeats = passes[sweep], len(list(run)) - 1
        order.append(whole(sweep))
        if repeats > 1 and own.can_reuse_cases and _ignores_kept_fields(own, plan):
            # Two sweeps put the rows back where they were, so neither need move those fields.
            order += [rest(sweep, own.kept)] * (repeats - repeats % 2)
            repeats %= 2
        order += [rest(sweep) if own.can_reuse_cases else whole(sweep)] * repeats
    return order, grid


def _ignores_kept_fields(passes: Passes, plan: TickPlan) -> bool:
    """Whether it keeps some, and works out the others without them."""
    steps, moved = passes.rest.steps, zip(plan.planes, passes.rest.results, strict=True)
    used = {at for step in steps for at in step.operands}
    used |= {at for name, at in moved if name not in passes.kept}
    read = {steps[at].detail[0] for at in used if steps[at].op in ("field", "mean")}
    return bool(passes.kept) and passes.kept.isdisjoint(read)


class _SweepWriter(Arithmetic):
    """Visits every cell, and leaves the skipped fields alone. Direction 1 is down."""

    def __init__(
        self, sweep: Sweep, plan: TickPlan, grid: Grid, lanes: int, skipped: frozenset[str]
    ) -> None:
        reader = partial(PlannedReads, grid=grid, lanes=lanes, plan=plan)
        super().__init__(pass_function(), sweep, reader)
        self.plan, self.direction = plan, self.reads.direction
        self.new = self.reads.old + self.direction * (-SHIFT_ROWS * grid.stride)
        seen = {name for name, down, right in plan.field_reads if down or right}
        self.wrapped = [plane for plane, name in enumerate(plan.planes) if name in seen - skipped]
        self.skipped = {plane for plane, name in enumerate(plan.planes) if name in skipped}

    def source(self) -> str:
        side, stride, parts, lanes = self.grid.side, self.grid.stride, self.grid.parts, self.lanes
        blocks = -(-self.grid.part_size // lanes)
        first_row, first_place = self._first(side, 1), self._first(blocks, lanes)
        advance = (self.direction * (lanes * parts * noise.GOLDEN)).cast("trunc", "i32")
        for row in self._count(first_row, side, 1):
            first_cell = row * side + first_place * parts
            words = Variable(draws.counters(first_cell, self.reads.key_a, lanes, parts))
            for place in self._count(first_place, blocks, lanes):
                self._block(row, place, words.value)
                words.value += advance.spread(lanes)
            self._wrap_row(self.new + row * stride)
        self._wrap_top_and_bottom()
        return module([self.code])

    def _first(self, count: int, step: int) -> Register:
        return (self.direction > 0).select(self.direction.like(0), (count - 1) * step)

    def _count(self, first: Register, count: int, step: int) -> Iterable[Register]:
        move = self.direction * step
        return [first] if count == 1 else self.code.range(first, first + move * count, move)

    def _block(self, row: Register, place: Register, words: Register) -> None:
        """One vector of cells from each part of the row."""
        grid, lanes, cell = self.grid, self.lanes, row * self.grid.stride + place
        room = (place.like(grid.side) - place).cast("trunc", "i32").spread(lanes)
        is_inside, new = self.code.words(range(lanes)) < room, self.new + cell
        for plane, part, value in self.results(cell, words):
            if plane in self.skipped:
                continue
            # Lanes past the row's end would otherwise drift off to NaN or denormals.
            kept = is_inside.select(value, 0) if grid.side % lanes else value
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
