"""Visits the cells of one option of `choose`, in blocks of one vector each.

A table lists the blocks, so the same code serves any layout of the options.
"""

import numpy as np
from numpy.typing import NDArray

from physim.engine.backends.grid import Grid
from physim.engine.backends.kernel import draws
from physim.engine.backends.kernel.arithmetic import Arithmetic
from physim.engine.backends.machine import Runnable
from physim.engine.rules.cases import Case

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


def write_case(steps: Arithmetic, option: int, case: Case) -> None:
    code, blocks, lanes = steps.code, steps.blocks, steps.lanes
    bits = code.words([1 << lane for lane in range(lanes)])
    for at in code.range(blocks[option], blocks[option + 1], _BLOCK):
        cell, words = blocks[at], draws.counters(blocks[at + 1], steps.key_a, lanes)
        is_own = (blocks[at + 2].cast("trunc", "i32").spread(lanes) & bits).differs(0)
        for number, _, value in steps.results(cell, words):
            chosen = steps.inputs + cell + steps.grid.offset(case.planes[number])
            chosen[0] = is_own.select(value, chosen.vector(0, lanes))
