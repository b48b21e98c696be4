"""A pattern held as a quadtree, within a fixed amount of memory.

The tree is centred where a macrocell file's is, so that it is read and written node for node.
"""

import numpy as np

from physim.life import nodes as layout
from physim.life.evolve import BASE_LEVEL, FULL, HEADROOM, SCRATCH_SHAPE, evolve
from physim.life.macrocell import CENTRE_ROW, Quadtree
from physim.life.nodes import CHANGES, EMPTY, LEAF_LEVEL, LEVEL, POPULATION, NodeTable, from_digits
from physim.life.plane import BITS, COLUMN, LEFT, NO_BOX, ROW, Box, Integers, group, merge, widen

# A jump that fills the table this often is not being sped up by it, and might never end.
MAX_REFILLS = 64
_FIRST_CAPACITY = 4096


class Hashlife:
    def __init__(self, start: Integers | Quadtree, memory_mb: int) -> None:
        """`start` is words, or the tree of a macrocell file."""
        self._most_nodes = min(memory_mb * 2**20 // layout.BYTES_PER_NODE, 2**30)
        self._scratch = np.zeros(SCRATCH_SHAPE, dtype=np.int64)
        self._table = NodeTable(
            nodes=np.zeros((1, layout.NODE_COLUMNS), dtype=np.int64),
            activity=np.zeros((1, 4, layout.ACTIVITY_COLUMNS), dtype=np.int64),
            slots=np.zeros(1, dtype=np.int32),
            used=np.ones(1, dtype=np.int64),
        )
        self._root = self._import(start) if isinstance(start, Quadtree) else self._build(start)
        self.begin_jump()

    @property
    def population(self) -> int:
        return from_digits(self._table.nodes[self._root, POPULATION:])

    def words(self, within: Box | None = None) -> Integers:
        """All the words, or at least those that reach into a box."""
        nodes, level = np.array([self._root]), self._level(self._root)
        x = np.array([-(1 << level - 1)])
        y = x + CENTRE_ROW
        while level > LEAF_LEVEL:
            level -= 1
            parts = self._table.nodes[nodes, :4]
            parent, place = np.nonzero(parts)
            nodes = parts[parent, place]
            x, y = x[parent] + ((place & 1) << level), y[parent] + ((place >> 1) << level)
            if within is not None:
                near = Box(within.left - 2**level, within.top - 2**level, *within[2:])
                seen = near.holds(np.column_stack((x, y)))
                nodes, x, y = nodes[seen], x[seen], y[seen]
        strips = self._table.nodes[nodes, :4].astype("<i8").view("<u2")
        leaf, line = np.nonzero(strips)
        return merge(x[leaf], y[leaf] + line, strips[leaf, line].astype(np.int64))

    def quadtree(self) -> Quadtree:
        """The nodes of the pattern alone, with leaves cut down to a macrocell file's 8×8."""
        if not self._make_room(128):
            self._collect()
        nodes, layers = np.array([self._trimmed(self._root)]), []
        for level in range(self._level(nodes[0]), LEAF_LEVEL - 1, -1):
            parts = self._table.nodes[nodes[nodes != EMPTY], :4]
            if level == LEAF_LEVEL:
                parts = _regroup_leaves(parts, (2, 8, 2))
            nodes = np.unique(parts[parts != EMPTY])
            layers.append((level, parts, nodes))
        leaves = np.pad(nodes[:, None], ((1, 0), (0, 3)))
        levels, rows = [0] + [LEAF_LEVEL - 1] * len(nodes), [leaves]
        for level, parts, below in reversed(layers):
            numbers = len(levels) - len(below) + np.searchsorted(below, parts)
            rows.append(np.where(parts == EMPTY, 0, numbers))
            levels += [level] * len(parts)
        return Quadtree(np.array(levels), np.concatenate(rows))

    def flip(self, x: int, y: int) -> bool:
        before, y = self.population, y - CENTRE_ROW
        if not self._make_room(128):
            self._collect()
        root = self._root
        level = max(self._level(root), max(abs(x), abs(y)).bit_length() + 1)
        root = self._padded(root, level)
        self._root = self._flipped(root, level, x + (1 << level - 1), y + (1 << level - 1))
        return self.population > before

    def begin_jump(self) -> None:
        self._refills, self._top_log_step = 0, 62

    def advance(self, generations: int, bounds: Integers) -> tuple[int, int]:
        """Run some of the generations, widening `bounds`. Returns how many, and their changes."""
        if self._root == EMPTY:
            return generations, 0
        log_step = min((generations & -generations).bit_length() - 1, self._top_log_step)
        result = FULL
        if self._make_room(256):
            # Nothing outruns one cell a generation, so all that happens stays within the result.
            core = self._trimmed(self._root)
            level = max(self._level(core) + 2, log_step + 3)
            whole = self._padded(core, level)
            while (result := evolve(self._table, self._scratch, whole, log_step)) == FULL:
                if not self._make_room(HEADROOM):
                    break
        if result == FULL:
            self._empty_table(log_step)
            return 0, 0
        self._root, self._top_log_step = result, self._top_log_step + 1
        activity, half = self._table.activity[whole], 1 << level - 1
        for entry in activity:
            if entry[LEFT] != NO_BOX[LEFT]:
                widen(bounds, Box(*(entry[:4] - half + [0, CENTRE_ROW] * 2).tolist()))
        return 1 << log_step, sum(from_digits(entry[CHANGES:]) for entry in activity)

    def _empty_table(self, failed_log_step: int) -> None:
        """Forget everything but the pattern, and go on in shorter steps."""
        self._collect()
        self._refills += 1
        if self._refills > MAX_REFILLS:
            raise MemoryError
        self._top_log_step = max(0, min(failed_log_step - 1, 3 * failed_log_step // 4))

    def _collect(self) -> None:
        self._table.slots[:] = 0
        self._root = layout.keep_only(self._table, self._root)
        self._table.slots[:] = 0
        layout.fill_slots(self._table)
        if 2 * self._table.used[0] > self._most_nodes - HEADROOM:
            raise MemoryError

    def _make_room(self, count: int) -> bool:
        """Grow the table, if need be, to take `count` more nodes. False if the limit forbids it."""
        nodes, activity, _, used = self._table
        needed = int(used[0]) + count
        if needed <= len(nodes) or needed > self._most_nodes:
            return needed <= len(nodes)
        capacity = min(max(needed, 2 * len(nodes), _FIRST_CAPACITY), self._most_nodes)
        # Resizing in place never holds two tables at once. An unpickled array must be copied first.
        nodes, activity = (np.require(array, requirements="O") for array in (nodes, activity))
        activity.resize((capacity, *activity.shape[1:]), refcheck=False)
        slots = np.zeros(2 ** (2 * capacity - 1).bit_length(), dtype=np.int32)
        nodes.resize((capacity, nodes.shape[1]), refcheck=False)
        self._table = NodeTable(nodes, activity, slots, used)
        layout.fill_slots(self._table)
        return True

    def _build(self, words: Integers) -> int:
        strips = words[:, BITS].astype("<i8").view("<u2").reshape(-1, 4)
        word, place = np.nonzero(strips)
        rows = words[word, ROW] - CENTRE_ROW
        x, y, leaf = group(4 * words[word, COLUMN] + place, rows >> 4)
        leaves = np.zeros((len(x), 16), dtype="<u2")
        leaves[leaf, rows & 15] = strips[word, place]
        level = LEAF_LEVEL
        nodes = self._join_all(level, leaves.view("<i8").astype(np.int64))
        while level < BASE_LEVEL - 1 or not Box(-1, -1, 0, 0).holds(np.column_stack((x, y))).all():
            place, level = 2 * (y & 1) + (x & 1), level + 1
            x, y, parent = group(x >> 1, y >> 1)
            parts = np.zeros((len(x), 4), dtype=np.int64)
            parts[parent, place] = nodes
            nodes = self._join_all(level, parts)
        around_origin = np.zeros((1, 4), dtype=np.int64)
        around_origin[0, 2 * (y + 1) + (x + 1)] = nodes
        return int(self._join_all(level + 1, around_origin)[0])

    def _import(self, tree: Quadtree) -> int:
        numbers = np.where(tree.levels < LEAF_LEVEL, tree.parts[:, 0], EMPTY)
        for level in range(LEAF_LEVEL, tree.levels[-1] + 1):
            chosen = tree.levels == level
            parts = numbers[tree.parts[chosen]]
            if level == LEAF_LEVEL:
                parts = _regroup_leaves(parts, (2, 2, 8))
            numbers[chosen] = self._join_all(level, parts)
        if tree.levels[-1] != LEAF_LEVEL:
            return self._padded(numbers[-1], max(tree.levels[-1], BASE_LEVEL))
        # One leaf has no quarters to pad, so it goes in by its cells.
        rows = self._table.nodes[numbers[-1], :4].astype("<i8").view(np.uint8).astype(np.int64)
        y, x = np.divmod(np.arange(32), 2)
        return self._build(merge(8 * x - 8, y - 8 + CENTRE_ROW, rows))

    def _join_all(self, level: int, parts: Integers) -> Integers:
        nodes = np.empty(len(parts), dtype=np.int64)
        # In batches, because a regular pattern needs far fewer nodes than it has squares.
        for first in range(0, len(parts), 1024):
            batch = slice(first, first + 1024)
            if not self._make_room(len(nodes[batch])):
                raise MemoryError
            layout.join_rows(self._table, level, parts[batch], nodes[batch])
        return nodes

    def _join(self, level: int, parts: list[int]) -> int:
        return int(self._join_all(level, np.array([parts], dtype=np.int64))[0])

    def _parts(self, node: int) -> list[int]:
        return list(self._table.nodes[node, :4].tolist())

    def _level(self, root: int) -> int:
        return int(self._table.nodes[root, LEVEL]) or BASE_LEVEL

    def _padded(self, root: int, level: int) -> int:
        """The same pattern in the middle of a square of a higher level."""
        corners = self._table.nodes[root, :4].copy()
        for higher in range(self._level(root), level):
            corners = self._join_all(higher, np.diag(corners)[:, ::-1].copy())
        return self._join(level, corners.tolist())

    def _trimmed(self, root: int) -> int:
        """The same pattern without its empty margins."""
        level, corners = self._level(root), self._parts(root)
        while level > BASE_LEVEL:
            parts = [self._parts(corner) for corner in corners]
            inner = [parts[place].pop(3 - place) for place in range(4)]
            if any(map(any, parts)):
                break
            level, corners = level - 1, inner
        return self._join(level, corners)

    def _flipped(self, node: int, level: int, x: int, y: int) -> int:
        """A node with one cell flipped, at (x, y) from its top left."""
        parts, half = self._parts(node), 1 << level - 1
        if level == LEAF_LEVEL:
            parts[y >> 2] ^= int(np.int64(1) << 16 * (y & 3) + x)
        else:
            place = 2 * (y // half) + x // half
            parts[place] = self._flipped(parts[place], level - 1, x % half, y % half)
        return self._join(level, parts)


def _regroup_leaves(parts: Integers, shape: tuple[int, int, int]) -> Integers:
    """Turns 16 rows of 16 cells into four squares of 8×8, or back, by swapping axes of bytes."""
    octets = np.ascontiguousarray(parts, "<i8").view(np.uint8).reshape(-1, *shape)
    return octets.swapaxes(2, 3).reshape(-1, 32).view("<i8").astype(np.int64)
