"""Golly's macrocell format: a quadtree in which equal squares are written once.

Nodes are numbered from 1 in the order of their lines, and the last is the whole pattern. A leaf is
8×8 cells, as in `.*$..*$***$`. Any other line is a level (the square's side is 2^level) and the
numbers of its four quarters in reading order, where 0 is an empty one.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from physim.errors import PhysimError, quoted
from physim.life.plane import Box, Integers

MARK = "[M2]"
LEAF_LEVEL = 3
# A pattern this wide can run for 2^60 generations within 64-bit coordinates.
MAX_LEVEL = 58
# Golly puts the first cell of the root's last quarter at (0, 1), not at the origin.
CENTRE_ROW = 1

_LEAF = re.compile(r"(?:[.*]{0,8}\$){0,7}[.*]{0,8}\$?")
_BRANCH = re.compile(r"([0-9]{1,3})" + r"\s+([0-9]{1,18})" * 4)


class Quadtree(NamedTuple):
    """Node 0 is the empty square. A leaf's first part is its cells: bit 8y + x."""

    levels: Integers
    parts: Integers

    def box(self) -> Box | None:
        """The box around the live cells, found without listing them."""
        is_alive, edges = np.zeros(len(self.levels), bool), np.zeros((len(self.levels), 4), int)
        for level in range(LEAF_LEVEL, self.levels[-1] + 1):
            chosen = np.flatnonzero(self.levels == level)
            if level == LEAF_LEVEL:
                octets = self.parts[chosen, 0].astype("<i8").view(np.uint8)
                filled = np.unpackbits(octets, bitorder="little").reshape(-1, 64) > 0
                places = np.arange(64)[:, None] >> [0, 3, 0, 3] & 7
            else:
                filled = is_alive[self.parts[chosen]]
                corners = (np.arange(4)[:, None] >> [0, 1, 0, 1] & 1) << level - 1
                places = edges[self.parts[chosen]] + corners
            places = np.broadcast_to(places, (*filled.shape, 4))
            mask = filled[..., None]
            edges[chosen, :2] = places[..., :2].min(axis=1, where=mask, initial=2**level)
            edges[chosen, 2:] = places[..., 2:].max(axis=1, where=mask, initial=0)
            is_alive[chosen] = filled.any(axis=1)
        if not is_alive[-1]:
            return None
        centred = edges[-1] - 2 ** (int(self.levels[-1]) - 1) + [0, CENTRE_ROW] * 2
        return Box(*centred.tolist())


def decode(lines: Iterable[tuple[int, str]]) -> Quadtree:
    """The tree in numbered lines of text, without their comments."""
    levels, parts = [0], [[0, 0, 0, 0]]
    for number, line in lines:
        try:
            level, own = _leaf(line) if line[0] in ".*$" else _branch(line, levels)
        except PhysimError as error:
            raise PhysimError(f"line {number}: {error}") from None
        levels.append(level)
        parts.append(own)
    if levels[-1] == LEAF_LEVEL:
        raise PhysimError("ends in a leaf, not in the whole pattern, so the file may be cut short")
    tree = Quadtree(np.array(levels), np.array(parts, np.uint64).view(np.int64))
    if len(np.union1d(tree.parts[tree.levels > LEAF_LEVEL], [0])) < len(levels) - 1:
        raise PhysimError("its last square leaves out earlier ones, so the file may be cut short")
    return tree


def _leaf(line: str) -> tuple[int, list[int]]:
    if not _LEAF.fullmatch(line):
        raise PhysimError(f"{quoted(line)} is not a leaf: up to 8 rows of 8 cells, each . or *")
    cells = "".join(row.ljust(8, ".") for row in line.split("$"))
    return LEAF_LEVEL, [int(cells[::-1].replace(".", "0").replace("*", "1"), 2), 0, 0, 0]


def _branch(line: str, levels: list[int]) -> tuple[int, list[int]]:
    if not (found := _BRANCH.fullmatch(line)):
        raise PhysimError(f"{quoted(line)} is neither a leaf, nor a level and four node numbers")
    level, *parts = map(int, found.groups())
    if level <= LEAF_LEVEL:
        raise PhysimError(f"has a node of level {level}, as only rules with over two states do")
    if level > MAX_LEVEL:
        raise PhysimError(f"the pattern is 2^{level} cells wide, and the limit is 2^{MAX_LEVEL}")
    for part in parts:
        if part and (part >= len(levels) or levels[part] != level - 1):
            raise PhysimError(f"{part} is not the number of an earlier node of level {level - 1}")
    return level, parts


def encode(tree: Quadtree) -> str:
    """A whole macrocell file."""
    lines = [f"{MARK} (physim)", "#R B3/S23"]
    for level, parts in zip(tree.levels[1:].tolist(), tree.parts[1:].tolist(), strict=True):
        is_leaf = level == LEAF_LEVEL
        lines.append(_leaf_text(parts[0]) if is_leaf else " ".join(map(str, [level, *parts])))
    return "\n".join([*lines, ""])


def _leaf_text(bits: int) -> str:
    cells = f"{bits % 2**64:064b}"[::-1].replace("0", ".").replace("1", "*")
    rows = (cells[first : first + 8].rstrip(".") for first in range(0, 64, 8))
    return "$".join(rows).rstrip("$") + "$"
