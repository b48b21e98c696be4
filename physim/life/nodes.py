"""Hashlife's table of squares, in which equal squares are one node.

A node of level n is a square of side 2^n. Its four parts are nodes of level n - 1 in reading order,
except in a leaf (16×16), where each part is four rows of 16 bits. Node 0 is the empty square of
every level. Parts are always older than their node, so they have lower numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physim.host.compiling import kernel, kernel_helper
from physim.life.bits import count_alive
from physim.life.plane import Integers

EMPTY = 0
LEAF_LEVEL = 4

# Columns of a node, after its four parts. RESULT is its centre after 2^LOG_STEP generations.
LEVEL, RESULT, LOG_STEP, POPULATION = range(4, 8)
NODE_COLUMNS = 9
NO_STEP = -1

# Counts outgrow 64 bits, so they are kept as digits in base 2^62, lowest first. A population has
# two. Three hold the changes of the largest node, even if every cell changed every generation.
DIGIT_BITS = 62
DIGIT_MASK = 2**DIGIT_BITS - 1
CHANGES = 4  # A quadrant's activity is a box, then three digits of changes.
ACTIVITY_COLUMNS = 7

BYTES_PER_NODE = 8 * (NODE_COLUMNS + 4 * ACTIVITY_COLUMNS) + 4 * 4

Parts = tuple[int, int, int, int]


class NodeTable(NamedTuple):
    nodes: Integers
    activity: Integers  # For each quadrant of each result: what happened there on the way.
    slots: NDArray[np.int32]  # Open addressing, from a hash of the parts to their node.
    used: Integers  # One number: how many nodes there are.


def from_digits(digits: Integers) -> int:
    return sum(digit << DIGIT_BITS * place for place, digit in enumerate(digits.tolist()))


@kernel_helper
def parts_of(nodes: Integers, node: int) -> Parts:
    return nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]


@kernel_helper
def _slot_for(nodes: Integers, slots: NDArray[np.int32], level: int, parts: Parts) -> int:
    """The slot that holds this node, or else the free one where it belongs."""
    mixed = np.uint64(level)
    for part in parts:
        mixed = (mixed ^ np.uint64(part)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    for probe in range(len(slots)):
        slot = (np.int64(mixed >> np.uint64(8)) + probe) & (len(slots) - 1)
        node = slots[slot]
        if node == EMPTY or (parts_of(nodes, node) == parts and nodes[node, LEVEL] == level):
            break
    return int(slot)


@kernel_helper
def join(table: NodeTable, level: int, parts: Parts) -> int:
    """The node with these parts. The caller has made sure of room for a new one."""
    if (parts[0] | parts[1] | parts[2] | parts[3]) == 0:
        return EMPTY
    nodes = table.nodes
    slot = _slot_for(nodes, table.slots, level, parts)
    if table.slots[slot]:
        return int(table.slots[slot])
    node = int(table.used[0])
    table.used[0], table.slots[slot] = node + 1, node
    low = high = 0
    for index in range(4):
        nodes[node, index] = part = parts[index]
        if level == LEAF_LEVEL:
            low += count_alive(part)
        else:
            low += nodes[part, POPULATION]
            high += nodes[part, POPULATION + 1] + (low >> DIGIT_BITS)
            low &= DIGIT_MASK
    nodes[node, POPULATION], nodes[node, POPULATION + 1] = low, high
    nodes[node, LEVEL], nodes[node, LOG_STEP] = level, NO_STEP
    return node


@kernel
def join_rows(table: NodeTable, level: int, rows: Integers, out: Integers) -> None:
    for index in range(len(rows)):
        out[index] = join(table, level, parts_of(rows, index))


@kernel
def fill_slots(table: NodeTable) -> None:
    """Enter every node in slots that are all free."""
    nodes, slots = table.nodes, table.slots
    for node in range(1, table.used[0]):
        slots[_slot_for(nodes, slots, nodes[node, LEVEL], parts_of(nodes, node))] = node


@kernel
def keep_only(table: NodeTable, root: int) -> int:
    """Drop all results, and all nodes but those under `root`. Returns its new number.

    The slots must be free, and serve as marks, then as forwarding addresses.
    """
    nodes, kept = table.nodes, table.slots
    kept[root] = 1
    for node in range(root, 0, -1):
        if kept[node] and nodes[node, LEVEL] > LEAF_LEVEL:
            for part in parts_of(nodes, node):
                kept[part] = 1
    kept[EMPTY], table.used[0] = EMPTY, 1
    for node in range(1, root + 1):
        if kept[node]:
            kept[node] = new = table.used[0]
            table.used[0] += 1
            for column in range(NODE_COLUMNS):
                value = nodes[node, column]
                is_link = column < 4 and nodes[node, LEVEL] > LEAF_LEVEL
                nodes[new, column] = kept[value] if is_link else value
            nodes[new, LOG_STEP] = NO_STEP
    return int(kept[root])
