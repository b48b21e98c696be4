"""Prints a lowered sweep's steps as LLVM, for one vector of cells. The caller writes the loop."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from physim.engine import noise
from physim.engine.backends.grid import Grid
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.ir import Array, Function, Register, vector
from physim.engine.rules.lowering import uniform_steps
from physim.engine.rules.operations import primitive
from physim.engine.rules.tracing import Instruction, Sweep, TickPlan

FLOAT = np.dtype(np.float32)
# Past this many constants, AVX2's sixteen registers spill. LLVM then does worse than if all but a
# few are plainly read from memory.
_MOST_CONSTANTS_IN_REGISTERS = 10
_CONSTANTS_KEPT_IN_REGISTERS = 5


def sweep_function(name: str) -> Function:
    """`name(fields, inputs, scalars, blocks, key_a, key_b, direction)`"""
    return Function(name, *["ptr"] * 4, "i32", "i32", "i64")


class Arithmetic:
    """Making it writes the steps that are the same in every cell."""

    def __init__(
        self, code: Function, sweep: Sweep, plan: TickPlan, grid: Grid, lanes: int
    ) -> None:
        self.code, self.sweep, self.plan, self.grid, self.lanes = code, sweep, plan, grid, lanes
        *pointers, blocks, self.key_a, key_b, self.direction = code.parameters
        self.old, self.inputs, self.scalars = (Array(pointer, FLOAT) for pointer in pointers)
        self.blocks, self.key_b = Array(blocks, np.dtype(np.uint32)), key_b.spread(lanes)
        self.uniform: dict[int, Register] = {}
        self.in_memory: dict[int, Array] = {}
        self._hoist()

    def results(self, cell: Register, words: Register) -> Iterator[tuple[int, int, Register]]:
        """Each result's number and value, for each part of the row.

        It comes as soon as it is known, since storing it at once frees its register.
        """
        grid, lanes, old, inputs = self.grid, self.lanes, self.old + cell, self.inputs + cell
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
        numbers_of: dict[int, list[int]] = {}
        for number, at in enumerate(self.sweep.results):
            numbers_of.setdefault(at, []).append(number)
        for at, step in enumerate(self.sweep.steps):
            for part, known in enumerate(values):
                if at not in known:
                    known[at] = compute(step, part)
                yield from ((number, part, known[at]) for number in numbers_of.get(at, ()))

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
