"""Where a compiled pass finds what its steps read."""

import numpy as np

from physim.engine import noise
from physim.engine.backends.grid import Grid
from physim.engine.backends.kernel.ir import Array, Function, Register
from physim.engine.rules.tracing import Instruction, TickPlan

FLOAT, WORD = np.dtype(np.float32), np.dtype(np.uint32)


def pass_function(name: str = "pass", *more: str) -> Function:
    """`name(fields, inputs, scalars, blocks, slots, key_a, key_b, direction, *more)`"""
    return Function(name, *["ptr"] * 5, "i32", "i32", "i64", *more)


def draw_offset(draw: int, grid: Grid, part: int = 0) -> int:
    """What this draw adds to the unhashed word of a cell's first."""
    return (draw * grid.side**2 + part) * noise.GOLDEN & noise.WORD


class Reads:
    """Each step's detail is a slot: an entry of a table that says where to look.

    So the code serves in any plan that has the same steps.
    """

    def __init__(self, code: Function, grid: Grid, lanes: int) -> None:
        self.code, self.grid, self.lanes = code, grid, lanes
        *pointers, blocks, slots, self.key_a, key_b, self.direction = code.parameters[:8]
        self.old, self.inputs, self.scalars = (Array(pointer, FLOAT) for pointer in pointers)
        self.blocks, self.slots = Array(blocks, WORD), Array(slots, WORD)
        self.key_b = key_b.spread(lanes)
        self._planes: dict[int, Array] = {}

    def scalar(self, step: Instruction) -> Register:
        return self.scalars[self.slots[step.detail]]

    def draws(self, step: Instruction, part: int) -> Register | int:
        return self.slots[step.detail].cast("trunc", "i32").spread(self.lanes)

    def plane(self, step: Instruction, part: int) -> tuple[Array, int]:
        """An array, and the place in it that the first cell reads."""
        slot, down, right = step.detail
        if slot not in self._planes:
            self._planes[slot] = (self.old if step.op == "field" else self.inputs) + self.slots[
                slot
            ]
        return self._planes[slot], self.grid.offset(0, down, part + right)


class PlannedReads(Reads):
    """The places are written into the code, which spares registers."""

    def __init__(self, code: Function, grid: Grid, lanes: int, plan: TickPlan) -> None:
        super().__init__(code, grid, lanes)
        self.plan = plan

    def scalar(self, step: Instruction) -> Register:
        return self.scalars[self.plan.scalars.index(step.detail)]

    def draws(self, step: Instruction, part: int) -> Register | int:
        return draw_offset(step.detail, self.grid, part)

    def plane(self, step: Instruction, part: int) -> tuple[Array, int]:
        plane, down, right = self.plan.place(step)
        planes = self.old if step.op == "field" else self.inputs
        return planes, self.grid.offset(plane, down, part + right)
