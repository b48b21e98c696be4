"""What an episode begins with: a soup, a named pattern, a pattern file or nothing."""

import os

import numpy as np

from physim.errors import PhysimError, quoted, suggestion
from physim.life.patterns import parse_pattern, read_pattern
from physim.life.plane import Integers, box_around

SOUP_SIDE = 8

NAMED_PATTERNS = {
    "acorn": "bo$3bo$2o2b3o!",
    "blinker": "3o!",
    "block": "2o$2o!",
    "diehard": "6bo$2o$bo3b3o!",
    "glider": "bo$2bo$3o!",
    "glider-gun": (
        "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$"
        "2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!"
    ),
    "lightweight-spaceship": "bo2bo$o$o3bo$4o!",
    "r-pentomino": "b2o$2o$bo!",
}


def soup(seed: int) -> Integers:
    """The 64 bits of SplitMix64's first number, as 8×8 cells: the same in any language."""
    bits = (seed + 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    bits ^= bits >> 31
    return np.array([(bit % 8, bit // 8) for bit in range(64) if bits >> bit & 1]).reshape(-1, 2)


def load_pattern(name: str) -> Integers:
    """The cells of a named pattern or a pattern file."""
    if name.lower() in NAMED_PATTERNS:
        return parse_pattern(NAMED_PATTERNS[name.lower()])
    path = os.path.expanduser(name)  # noqa: PTH111 (pathlib raises on odd names)
    if not os.path.exists(path):  # noqa: PTH110
        hint = suggestion(name, [*NAMED_PATTERNS, "soup", "empty"])
        raise PhysimError(
            f"{quoted(name, 200)} is neither a file nor a named pattern "
            f"({', '.join(NAMED_PATTERNS)}).{hint}"
        )
    return read_pattern(path)


def starting_cells(start: str, seed: int, grid_size: int) -> Integers:
    """The cells of a start, in the middle of the viewport."""
    if start.lower() == "empty":
        return np.empty((0, 2), dtype=np.int64)
    if start.lower() == "soup":
        return soup(seed) + (grid_size - SOUP_SIDE) // 2
    cells = load_pattern(start)
    if not len(cells):
        return cells
    box = box_around(cells)
    corner = ((grid_size - box.width) // 2, (grid_size - box.height) // 2)
    return cells + np.subtract(corner, box[:2])
