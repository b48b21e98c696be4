"""Reading and writing patches in the kernel: how their blocks are ordered, and the code."""

from typing import Any, NamedTuple

import numpy as np

from physim.engine.backends.grid import LANES, Grid, Patches, aligned
from physim.engine.backends.kernel.ir import Array, Function, Register, Variable, vector

# Four sums at once hide the latency of a multiply-add, and share the cost of the loop.
AT_ONCE = 4


class Bundles(NamedTuple):
    """Blocks in turns of AT_ONCE. Bundle i takes the turns from bounds[i] to bounds[i + 1].

    The members are NumPy arrays when packed, and the kernel's arrays when code is written.
    """

    bounds: Any
    offsets: Any
    weights: Any
    links: Any


TYPES = Bundles("u4", "u4", "f4", "u4")


def pack_for_weighing(patches: Patches) -> Bundles:
    """Each patch is two chains of blocks, and chains of like length share a bundle.

    `offsets` has each block's cells, and `links` each chain's place among the bundles' sums.
    """
    chains = 2 * _owners(patches) + patches.halves
    lengths = np.bincount(chains, minlength=2 * (len(patches.bounds) - 1))
    longest_first = np.argsort(-lengths, kind="stable")
    places = np.argsort(longest_first)
    bounds = np.cumsum([0, *lengths[longest_first[::AT_ONCE]]])
    ranks = np.argsort(np.argsort(chains, kind="stable")) - (np.cumsum(lengths) - lengths)[chains]
    slots = (bounds[places[chains] // AT_ONCE] + ranks) * AT_ONCE + places[chains] % AT_ONCE
    offsets = np.zeros(bounds[-1] * AT_ONCE, np.uint32)
    offsets[slots] = patches.offsets
    return _bundles(bounds, offsets, patches, slots, places)


def pack_for_painting(aligned: Patches, grid: Grid) -> Bundles:
    """A bundle is a tile of blocks, one above another, and each turn adds one patch to it.

    `offsets` has each tile's first cell, and `links` each turn's patch.
    """
    count, cells = len(aligned.bounds), aligned.offsets.astype(np.int64)
    rows = (cells % grid.plane_size // grid.stride - 1) % AT_ONCE
    corners = cells - rows * grid.stride
    turns, turn_of = np.unique(corners * count + _owners(aligned), return_inverse=True)
    offsets, firsts = np.unique(turns // count, return_index=True)
    bounds = np.append(firsts, len(turns))
    return _bundles(bounds, offsets, aligned, turn_of * AT_ONCE + rows, turns % count)


def scratch_size(bundles: Bundles) -> int:
    return len(bundles.bounds) * AT_ONCE * LANES


def weigh(
    code: Function, bundles: Bundles, fields: Array, parts: Register, scratch: Array, totals: Array
) -> None:
    """Each patch's weighted sum, in the order that `Grid.patches` defines."""
    for bundle in code.range(0, bundles.bounds.size - 1):
        sums = _zeros(code)
        for turn in code.range(bundles.bounds[bundle], bundles.bounds[bundle + 1]):
            for number, running in enumerate(sums):
                block = turn * AT_ONCE + number
                cells = fields.vector(bundles.offsets[block], LANES)
                weights = bundles.weights.vector(block * LANES, LANES)
                running.value = weights.intrinsic("fma", cells, running.value)
        for number, running in enumerate(sums):
            scratch[(bundle * AT_ONCE + number) * LANES] = running.value
    for patch in code.range(0, totals.size):
        places = bundles.links[patch * 2], bundles.links[patch * 2 + 1]
        first, second = (scratch.vector(place * LANES, LANES) for place in places)
        summed = Variable(first + second)
        with code.when(parts > 1):
            low, high = interleaved(first, second)
            summed.value = low + high
        total = summed.value
        for half in (4, 2, 1):
            total = total.shuffled(range(half)) + total.shuffled(range(half, 2 * half))
        totals[patch] = total.first_lane()


def paint(code: Function, tiles: Bundles, amounts: Array, planes: Array, stride: Register) -> None:
    """Sets the cells that patches cover to the sum of their weights, each times its amount."""
    for tile in code.range(0, tiles.offsets.size):
        rows = _zeros(code)
        for turn in code.range(tiles.bounds[tile], tiles.bounds[tile + 1]):
            amount = amounts[tiles.links[turn]].spread(LANES)
            for down, row in enumerate(rows):
                weights = tiles.weights.vector((turn * AT_ONCE + down) * LANES, LANES)
                row.value = weights.intrinsic("fma", amount, row.value)
        corner = planes + tiles.offsets[tile]
        for down, row in enumerate(rows):
            corner[stride * down] = row.value


def interleaved(even: Register, odd: Register) -> tuple[Register, Register]:
    lanes = [lane // 2 + lane % 2 * LANES for lane in range(2 * LANES)]
    return even.shuffled(lanes[:LANES], odd), even.shuffled(lanes[LANES:], odd)


def _owners(patches: Patches) -> Any:
    return np.repeat(np.arange(len(patches.bounds) - 1), np.diff(patches.bounds))


def _bundles(bounds: Any, offsets: Any, patches: Patches, slots: Any, links: Any) -> Bundles:
    weights = aligned(bounds[-1] * AT_ONCE * LANES)
    weights.reshape(-1, LANES)[slots] = patches.weights.reshape(-1, LANES)
    return Bundles(bounds.astype("u4"), offsets.astype("u4"), weights, links.astype("u4"))


def _zeros(code: Function) -> list[Variable]:
    return [Variable(code.constant(vector("float", LANES), 0)) for _ in range(AT_ONCE)]
