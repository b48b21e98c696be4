"""Visits the cells of one option of `choose`, in blocks of one vector each.

A table lists the blocks, so the same code serves any layout of the options. Another says where
the case's constants and planes are, so it is compiled once for all rules of the same form.
"""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from physim.engine.backends.grid import Grid
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.arithmetic import Arithmetic
from physim.engine.backends.kernel.ir import module
from physim.engine.backends.kernel.reads import Reads, draw_offset, pass_function
from physim.engine.backends.machine import Runnable
from physim.engine.rules.cases import Case
from physim.engine.rules.lowering import SCALARS
from physim.engine.rules.tracing import Instruction, Sweep, TickPlan

CASES_KEPT = 512
_BLOCK = 3
"""A block is its first cell's place in a plane, that cell's number, and a bit for each lane."""


def pack_blocks(world: Runnable, grid: Grid, lanes: int) -> NDArray[np.uint32]:
    """Option i has the blocks from entry table[i] to entry table[i + 1]."""
    if not world.plan.chooser:
        return np.zeros(0, np.uint32)
    name, options = world.plan.chooser
    blocks: list[list[list[int]]] = [[] for _ in range(options)]
    for row, indices in enumerate(world.layout.maps[name].tolist()):
        opened: dict[float, int] = {}
        for column, index in enumerate(indices):
            if index in range(options):
                if column - opened.get(index, -lanes) >= lanes:
                    opened[index] = column
                    blocks[int(index)] += [
                        [row * grid.stride + column, row * grid.side + column, 0]
                    ]
                blocks[int(index)][-1][-1] |= 1 << column - opened[index]
    bounds = np.cumsum([options + 1, *(_BLOCK * len(own) for own in blocks)])
    return np.array([*bounds, *(n for own in blocks for block in own for n in block)], np.uint32)


def case_source(
    option: int, case: Case, plan: TickPlan, grid: Grid, lanes: int
) -> tuple[str, tuple[int, ...]]:
    """Its module, and its slots: the option, the place of each result, and all that it reads."""
    slots, known = [option, *map(grid.offset, case.planes)], dict[tuple[str, int], int]()

    def slot(kind: str, entry: int) -> int:
        if (kind, entry) not in known:
            known[kind, entry] = len(slots)
            slots.append(entry)
        return known[kind, entry]

    def through_slot(step: Instruction) -> Instruction:
        if step.operands or step.op == "number":
            return step
        if step.op in SCALARS:
            return Instruction("constant", (), slot("scalar", plan.scalars.index(step.detail)))
        if step.op in ("bell", "chance"):
            return Instruction(step.op, (), slot("draw", draw_offset(step.detail, grid)))
        op, (plane, down, right) = "field" if step.op == "field" else "map", plan.place(step)
        return Instruction(op, (), (slot(op, plane * grid.plane_size), down, right))

    sweep = Sweep(tuple(map(through_slot, case.sweep.steps)), case.sweep.results)
    return _source(sweep, grid, lanes), tuple(slots)


@lru_cache(maxsize=CASES_KEPT)
def _source(sweep: Sweep, grid: Grid, lanes: int) -> str:
    steps = Arithmetic(code := pass_function(), sweep, partial(Reads, grid=grid, lanes=lanes))
    reads, blocks = steps.reads, steps.reads.blocks
    option, bits = reads.slots[0], code.words([1 << lane for lane in range(lanes)])
    planes = [reads.inputs + reads.slots[1 + number] for number in range(len(sweep.results))]
    for at in code.range(blocks[option], blocks[option + 1], _BLOCK):
        cell, words = blocks[at], draws.counters(blocks[at + 1], reads.key_a, lanes)
        is_own = (blocks[at + 2].cast("trunc", "i32").spread(lanes) & bits).differs(0)
        for number, _, value in steps.results(cell, words):
            planes[number][cell] = is_own.select(value, planes[number].vector(cell, lanes))
    return module([code])
