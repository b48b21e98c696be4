"""Hashlife's recursion, carrying exact changes and ever-alive bounds.

A node's result is its centre, half as wide, some generations on. With it goes the *activity* of
each of the result's four quadrants: the changes there on the way, and the box of cells that lived
there, in the node's own coordinates. The nine half-way results of a node overhang its centre by
exactly one of their quadrants, so their activity adds up with no cell counted twice or missed.
"""

from physim.host.compiling import kernel, kernel_helper
from physim.life.bits import LARGEST, count_alive, dead_on_left, dead_on_right, next_word, row_sum
from physim.life.nodes import (
    ACTIVITY_COLUMNS,
    CHANGES,
    DIGIT_BITS,
    DIGIT_MASK,
    EMPTY,
    LEAF_LEVEL,
    LEVEL,
    LOG_STEP,
    NO_STEP,
    RESULT,
    NodeTable,
    Parts,
    join,
)
from physim.life.plane import BOTTOM, LEFT, RIGHT, TOP, Integers

FULL = -1
BASE_LEVEL = 6  # 64×64 cells: one word a row, run directly.
HEADROOM = 2048  # More nodes than all the calls in progress can add after their checks.

# The scratch array has a row for each level, and the lowest rows are free for the base case.
SCRATCH_SHAPE = (64, 64)
_ROWS, _ONES, _TWOS, _EVER = range(4)


@kernel_helper
def _grandchild(nodes: Integers, node: int, row: int, column: int) -> int:
    child = nodes[node, (row & 2) + (column >> 1)]
    return int(nodes[child, 2 * (row & 1) + (column & 1)])


@kernel_helper
def _square(nodes: Integers, node: int, row: int, column: int) -> Parts:
    """The 2×2 of a node's 4×4 grandchildren whose top left is at (row, column)."""
    return (
        _grandchild(nodes, node, row, column),
        _grandchild(nodes, node, row, column + 1),
        _grandchild(nodes, node, row + 1, column),
        _grandchild(nodes, node, row + 1, column + 1),
    )


@kernel_helper
def _clear_activity(activity: Integers, node: int) -> None:
    for quadrant in range(4):
        for column in range(ACTIVITY_COLUMNS):
            activity[node, quadrant, column] = 0
        activity[node, quadrant, LEFT] = activity[node, quadrant, TOP] = LARGEST


@kernel_helper
def _add_activity(total: Integers, part: Integers, x: int, y: int) -> None:
    """Add the activity of a smaller node, whose top left is at (x, y)."""
    if part[LEFT] != LARGEST:
        total[LEFT], total[TOP] = min(total[LEFT], part[LEFT] + x), min(total[TOP], part[TOP] + y)
        total[RIGHT] = max(total[RIGHT], part[RIGHT] + x)
        total[BOTTOM] = max(total[BOTTOM], part[BOTTOM] + y)
    carry = 0
    for column in range(CHANGES, ACTIVITY_COLUMNS):
        digit = total[column] + part[column] + carry
        total[column], carry = digit & DIGIT_MASK, digit >> DIGIT_BITS


@kernel_helper
def _unpack_rows(nodes: Integers, node: int, rows: Integers) -> None:
    for y in range(64):
        rows[y] = 0
    for row in range(4):
        for column in range(4):
            leaf = _grandchild(nodes, node, row, column)
            if leaf:
                for y in range(16):
                    strip = nodes[leaf, y >> 2] >> 16 * (y & 3) & 0xFFFF
                    rows[16 * row + y] |= strip << 16 * column


@kernel_helper
def _pack_leaf(table: NodeTable, rows: Integers, x: int, y: int) -> int:
    first = second = third = fourth = 0
    for line in range(4):
        first |= (rows[y + line] >> x & 0xFFFF) << 16 * line
        second |= (rows[y + line + 4] >> x & 0xFFFF) << 16 * line
        third |= (rows[y + line + 8] >> x & 0xFFFF) << 16 * line
        fourth |= (rows[y + line + 12] >> x & 0xFFFF) << 16 * line
    return join(table, LEAF_LEVEL, (first, second, third, fourth))


@kernel_helper
def _run_rows(scratch: Integers, activity: Integers, generations: int) -> None:
    """Run 64 rows. Errors creep in from the edges, but in 16 generations miss the central 32."""
    rows, ones, twos, ever = scratch[_ROWS], scratch[_ONES], scratch[_TWOS], scratch[_EVER]
    for y in range(64):
        ever[y] = 0
    for _ in range(generations):
        for y in range(64):
            ones[y], twos[y] = row_sum(0, rows[y], 0)
        for band in range(4):
            west = east = 0
            for y in range(max(1, 16 * band), min(63, 16 * band + 16)):
                above, below = (ones[y - 1], twos[y - 1]), (ones[y + 1], twos[y + 1])
                word = next_word(rows[y], above, (ones[y], twos[y]), below)
                west += count_alive((word ^ rows[y]) & 0xFFFF << 16)
                east += count_alive((word ^ rows[y]) & 0xFFFF << 32)
                rows[y] = word
                ever[y] |= word
            if band == 1 or band == 2:
                activity[2 * band - 2, CHANGES] += west
                activity[2 * band - 1, CHANGES] += east


@kernel_helper
def _evolve_directly(table: NodeTable, scratch: Integers, node: int, log_step: int) -> int:
    rows, activity = scratch[_ROWS], table.activity[node]
    _unpack_rows(table.nodes, node, rows)
    _run_rows(scratch, activity, 1 << log_step)
    leaves = scratch[BASE_LEVEL]
    for quadrant in range(4):
        left, top, entry = 16 + 16 * (quadrant & 1), 16 + 8 * (quadrant & 2), activity[quadrant]
        leaves[quadrant] = _pack_leaf(table, rows, left, top)
        for y in range(top, top + 16):
            word = scratch[_EVER, y] & 0xFFFF << left
            if word:
                entry[LEFT], entry[TOP] = min(entry[LEFT], dead_on_left(word)), min(entry[TOP], y)
                entry[RIGHT], entry[BOTTOM] = max(entry[RIGHT], 63 - dead_on_right(word)), y
    return join(table, BASE_LEVEL - 1, (leaves[0], leaves[1], leaves[2], leaves[3]))


@kernel_helper
def _add_first_half(
    activity: Integers, node: int, part: int, row: int, column: int, quarter: int
) -> None:
    """Of the nine results' 6×6 quadrants, the central 4×4 are the node's centre."""
    for quadrant in range(4):
        down, across = 2 * row + (quadrant >> 1) - 1, 2 * column + (quadrant & 1) - 1
        if 0 <= down < 4 and 0 <= across < 4:
            total = activity[node, (down & 2) + (across >> 1)]
            _add_activity(total, activity[part, quadrant], column * quarter, row * quarter)


@kernel_helper
def _add_second_half(activity: Integers, node: int, part: int, place: int, quarter: int) -> None:
    """Each of the four last results is one whole quadrant of the node's centre."""
    x, y = quarter // 2 + (place & 1) * quarter, quarter // 2 + (place >> 1) * quarter
    for quadrant in range(4):
        _add_activity(activity[node, place], activity[part, quadrant], x, y)


@kernel
def evolve(table: NodeTable, scratch: Integers, node: int, log_step: int) -> int:
    """A node's centre after 2^log_step generations, or as many as its size allows; or else FULL."""
    if node == EMPTY:
        return EMPTY
    nodes, level = table.nodes, table.nodes[node, LEVEL]
    log_step = min(log_step, level - 2)
    if nodes[node, LOG_STEP] == log_step:
        return int(nodes[node, RESULT])
    if table.used[0] + HEADROOM > len(nodes):
        return FULL
    nodes[node, LOG_STEP] = NO_STEP
    _clear_activity(table.activity, node)
    if level == BASE_LEVEL:
        result = _evolve_directly(table, scratch, node, log_step)
    else:
        found, quarter = scratch[level], 1 << level - 2
        for place in range(9):
            row, column = place // 3, place % 3
            part = join(table, level - 1, _square(nodes, node, row, column))
            if log_step < level - 2 or part == EMPTY:  # A short step spends no time in this half.
                found[place] = join(table, level - 2, _square(nodes, part, 1, 1))
                continue
            found[place] = evolve(table, scratch, part, log_step)
            if found[place] == FULL:
                return FULL
            _add_first_half(table.activity, node, part, row, column, quarter)
        for place in range(4):
            at = place + (place >> 1)
            part = join(table, level - 1, (found[at], found[at + 1], found[at + 3], found[at + 4]))
            found[place] = evolve(table, scratch, part, log_step)
            if found[place] == FULL:
                return FULL
            if part != EMPTY:
                _add_second_half(table.activity, node, part, place, quarter)
        result = join(table, level - 1, (found[0], found[1], found[2], found[3]))
    nodes[node, RESULT], nodes[node, LOG_STEP] = result, log_step
    return result
