"""How cells and boxes on the unbounded plane are held in arrays.

Cells are rows of (x, y). Packed, they are *words*: rows of (y, x // 64, bits), sorted, without
empty ones. A box is (left, top, right, bottom), with all four edges inside it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

MAX_CELLS = 10_000_000
MAX_COORDINATE = 1_000_000_000
MAX_GENERATION = 2**60
MEMORY_MB = 512

ROW, COLUMN, BITS = range(3)
LEFT, TOP, RIGHT, BOTTOM = range(4)
NO_BOX = (2**63 - 1, 2**63 - 1, -(2**63) + 1, -(2**63) + 1)


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    def holds(self, cells: Integers) -> NDArray[np.bool_]:
        x, y = cells.T
        return np.asarray(
            (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)
        )


def box_around(cells: Integers) -> Box:
    return Box(*cells.min(axis=0).tolist(), *cells.max(axis=0).tolist())


def widen(bounds: Integers, box: Box) -> None:
    """Stretch `bounds`, in place, to take in `box`."""
    left, top, right, bottom = bounds.tolist()
    bounds[:] = min(left, box[0]), min(top, box[1]), max(right, box[2]), max(bottom, box[3])


def group(x: Integers, y: Integers) -> tuple[Integers, Integers, Integers]:
    """The distinct places among (x, y) in reading order, and which of them each place is."""
    order = np.lexsort((x, y))
    x, y = x[order], y[order]
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = (x[1:] != x[:-1]) | (y[1:] != y[:-1])
    member_of = np.empty(len(order), dtype=np.int64)
    member_of[order] = np.cumsum(is_first) - 1
    return x[is_first], y[is_first], member_of


def merge(x: Integers, y: Integers, bits: Integers) -> Integers:
    """Words from strips of cells that begin at (x, y), in any order. No strip spans two words."""
    columns, rows, member_of = group(x >> 6, y)
    merged = np.zeros(len(rows), dtype=np.int64)
    np.bitwise_or.at(merged, member_of, bits << (x & 63))
    return np.column_stack((rows, columns, merged))


def pack(cells: Integers) -> Integers:
    return merge(cells[:, 0], cells[:, 1], np.ones(len(cells), dtype=np.int64))


def unpack(words: Integers) -> Integers:
    """The cells of some words, in reading order."""
    octets = words[:, BITS].astype("<i8").view(np.uint8)
    filled = np.flatnonzero(octets)
    which, bit = np.nonzero(np.unpackbits(octets[filled, None], axis=1, bitorder="little"))
    word, octet = np.divmod(filled[which], 8)
    return np.column_stack((words[word, COLUMN] * 64 + octet * 8 + bit, words[word, ROW]))
