"""Conway's Life on an unbounded plane, with a count of changes and the ever-alive bounds."""

import numbers
import os
from collections.abc import Iterable, Sequence
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError, quoted
from physim.life import patterns, plane
from physim.life.direct import Direct
from physim.life.hashlife import Hashlife
from physim.life.macrocell import Quadtree
from physim.life.plane import MAX_CELLS, MAX_COORDINATE, MAX_GENERATION, MEMORY_MB, Box, Integers

Method = Literal["auto", "direct", "hashlife"]

_SHORTEST_JUMP = 4096  # For fewer generations, building a tree seldom pays.
_MOST_CELLS_LEAVING_TREE = 20_000
_MAX_WINDOW_SIDE = 16_384


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        raise PhysimError(f"{name} must be a whole number, not {quoted(value)}")
    if not low <= (number := int(value)) <= high:
        shown = f"{number:,}" if number.bit_length() < 100 else "a number that large"
        raise PhysimError(f"{name} must be from {low:,} to {high:,}, not {shown}")
    return number


class Universe:
    """A pattern and its history. Cells are (x, y), with x to the right and y downwards.

    Attributes:
        generation: Generations run so far.
        changes: Births, deaths and flips so far. The cells of the start do not count.
    """

    def __init__(
        self, cells: Iterable[Sequence[int]] | Integers = (), *, memory_mb: int = MEMORY_MB
    ) -> None:
        start = _checked_cells(cells)
        self.generation = 0
        self.changes = 0
        self._memory_mb = whole_number("the memory limit in MB", memory_mb, 1, 2**20)
        self._bounds = np.array(plane.box_around(start) if len(start) else plane.NO_BOX)
        try:
            self._engine: Direct | Hashlife = Direct(plane.pack(start), self._memory_mb)
        except MemoryError:
            raise self._memory_error() from None

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, memory_mb: int = MEMORY_MB) -> Self:
        """The pattern in a file. A macrocell file may hold more cells than could be listed."""
        pattern = patterns.read_cells_or_tree(path)
        if not isinstance(pattern, Quadtree):
            return cls(pattern, memory_mb=memory_mb)
        universe = cls(memory_mb=memory_mb)
        universe._bounds[:] = pattern.box() or plane.NO_BOX
        try:
            universe._engine = Hashlife(pattern, universe._memory_mb)
        except MemoryError:
            raise universe._memory_error() from None
        return universe

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the live cells as `write_pattern` does. Macrocell takes any number of them."""
        if not (patterns.is_macrocell_name(path) and isinstance(self._engine, Hashlife)):
            patterns.write_pattern(path, self.cells())
            return
        try:
            patterns.write_pattern(path, self._engine.quadtree())
        except MemoryError:
            raise self._memory_error() from None

    @property
    def population(self) -> int:
        return self._engine.population

    @property
    def bounds(self) -> Box | None:
        """The box around every cell that was ever alive, or None if none was."""
        return Box(*self._bounds.tolist()) if self.area else None

    @property
    def area(self) -> int:
        left, top, right, bottom = self._bounds.tolist()
        return int((right - left + 1) * (bottom - top + 1)) if left <= right else 0

    def cells(self) -> Integers:
        """The live cells as rows of (x, y), in reading order."""
        if self.population > MAX_CELLS:
            raise PhysimError(
                f"{self.population:,} cells are too many to list: the limit is {MAX_CELLS:,}. "
                "A macrocell file (.mc) can hold them."
            )
        return plane.unpack(self._engine.words())

    def window(self, left: int, top: int, width: int, height: int) -> NDArray[np.bool_]:
        """Which cells of a rectangle live, indexed [y - top, x - left]."""
        left = whole_number("left", left, -MAX_GENERATION, MAX_GENERATION)
        top = whole_number("top", top, -MAX_GENERATION, MAX_GENERATION)
        width = whole_number("width", width, 1, _MAX_WINDOW_SIDE)
        height = whole_number("height", height, 1, _MAX_WINDOW_SIDE)
        box = Box(left, top, left + width - 1, top + height - 1)
        cells = plane.unpack(self._engine.words(box))
        x, y = cells[box.holds(cells)].T
        grid = np.zeros((height, width), dtype=bool)
        grid[y - top, x - left] = True
        return grid

    def flip(self, x: int, y: int) -> bool:
        """Flip one cell, which counts as a change. Returns whether it now lives."""
        x = whole_number("x", x, -MAX_COORDINATE, MAX_COORDINATE)
        y = whole_number("y", y, -MAX_COORDINATE, MAX_COORDINATE)
        try:
            alive = self._engine.flip(x, y)
        except MemoryError:
            raise self._memory_error() from None
        self.changes += 1
        plane.widen(self._bounds, Box(x, y, x, y))
        return alive

    def advance(self, generations: int = 1, method: Method = "auto") -> None:
        """Run the rule. Every method gives the same cells, changes and bounds.

        A pattern that outgrows the memory limit raises PhysimError, and stays valid at the last
        generation that it reached.
        """
        most = MAX_GENERATION - self.generation
        if type(generations) is not int or not 0 <= generations <= most:
            generations = whole_number("generations", generations, 0, most)
        try:
            if method != "auto" or generations >= _SHORTEST_JUMP or type(self._engine) is Hashlife:
                self._choose_engine(generations, method)
            while generations:
                done, changes = self._engine.advance(generations, self._bounds)
                generations -= done
                self.generation += done
                self.changes += changes
        except MemoryError:
            raise self._memory_error() from None

    def _choose_engine(self, generations: int, method: Method) -> None:
        if method not in get_args(Method):
            raise PhysimError(f"method must be auto, direct or hashlife, not {quoted(method)}")
        if method == "auto":
            is_short = generations < _SHORTEST_JUMP and self.population <= _MOST_CELLS_LEAVING_TREE
            method = "direct" if is_short else "hashlife"
        wanted = Direct if method == "direct" else Hashlife
        if not isinstance(self._engine, wanted):
            if wanted is Direct and self.population > MAX_CELLS:
                raise PhysimError(f"over {MAX_CELLS:,} cells are too many to leave Hashlife")
            self._engine = wanted(self._engine.words(), self._memory_mb)
        if isinstance(self._engine, Hashlife):
            self._engine.begin_jump()

    def _memory_error(self) -> PhysimError:
        return PhysimError(
            f"the pattern outgrew the memory limit of {self._memory_mb:,} MB at generation "
            f"{self.generation:,}. Raise the limit, or ask for fewer generations."
        )


def _checked_cells(cells: Iterable[Sequence[int]] | Integers) -> Integers:
    try:
        array = cells if isinstance(cells, np.ndarray) else np.array(list(cells))
    except (TypeError, ValueError):
        array = np.array([None])
    if array.size == 0:
        return np.empty((0, 2), dtype=np.int64)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise PhysimError("cells must be (x, y) pairs of whole numbers")
    if array.min() < -MAX_COORDINATE or array.max() > MAX_COORDINATE:
        raise PhysimError(f"cells must start within {MAX_COORDINATE:,} of the origin")
    return array.astype(np.int64, copy=False)
