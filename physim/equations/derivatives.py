"""Derivatives in space, of any expression. A cell sees only its eight neighbours.

What needs more, such as the Laplacian of a Laplacian, is first stored in a plane of its own. The
derivative of a flux is taken between the cell's faces, so what leaves one cell enters the next.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from physim.engine import symbols
from physim.engine.symbols import Number, Value, operands_first, where

X, Y = (0, 1), (1, 0)
Axis = tuple[int, int]
"""One cell down the rows and along the columns."""


@dataclass(frozen=True)
class Derivatives:
    dx: float
    stencil: int
    walls: Value | None = None
    store: Callable[[Value], Value] = field(default_factory=lambda: cache(symbols.stored))
    slopes: dict[Value, tuple[Axis, Value]] = field(default_factory=dict)
    """Each first derivative so far, with its axis and what it is the derivative of."""

    def laplacian(self, value: Value) -> Value:
        stencil = symbols.laplacian if self.stencil == 5 else symbols.nine_point_laplacian
        return _per(self.dx * self.dx, stencil(self._in_cells(value), self.walls))

    def slope(self, axis: Axis, value: Value) -> Value:
        # A central difference of central differences would skip every other cell.
        if self.slopes and any(part in self.slopes for part in operands_first([value])):
            result = self.outflow(axis, value)
        else:
            result = _per(self.dx, symbols.gradient(self._in_cells(value), self.walls)[axis == X])
        self.slopes[result] = axis, value
        return result

    def outflow(self, axis: Axis, flux: Value) -> Value:
        """The flux through the far face, less that through the near one. None crosses a wall."""
        far, near = (
            self._if_open(step, self._at_face(flux, step), 0)
            for step in (axis, (-axis[0], -axis[1]))
        )
        return _per(self.dx, far - near)

    def _at_face(self, flux: Value, step: Axis) -> Value:
        """Slopes are taken at the face, and all else is the mean of the cells on its two sides."""
        faces: dict[Value, Value] = {}

        def face(value: Value) -> Value:
            if value in faces or value.op in ("number", "constant"):
                return faces.get(value, value)
            cells = self._in_cells(value)
            return (cells + cells.at(*step)) / 2

        for value in operands_first([flux]):
            if value in self.slopes:
                faces[value] = self._slope_at_face(*self.slopes[value], step)
            elif any(part in faces for part in value.operands):
                faces[value] = Value(value.op, tuple(map(face, value.operands)))
        return face(flux)

    def _slope_at_face(self, axis: Axis, value: Value, step: Axis) -> Value:
        cells, (down, right) = self._in_cells(value), axis
        if step == axis:
            return _per(self.dx, cells.at(*step) - cells)
        if step == (-down, -right):
            return _per(self.dx, cells - cells.at(*step))

        def across(row: int, column: int) -> Value:
            places = (row + down, column + right), (row - down, column - right)
            far, near = (self._if_open(at, cells.at(*at), cells.at(row, column)) for at in places)
            return far - near

        return (across(0, 0) + across(*step)) / (4 * self.dx)

    def _if_open(self, step: Axis, value: Value, otherwise: Number) -> Value:
        walls = self.walls
        return value if walls is None else where(walls.at(*step) == walls, value, otherwise)

    def _in_cells(self, value: Value) -> Value:
        """The same value, in a form that can be read in a neighbouring cell."""
        is_fixed = any(map(_ties_to_its_cell, operands_first([value])))
        return self.store(value) if is_fixed else value


def _ties_to_its_cell(read: Value) -> bool:
    if read.op in ("field", "map"):
        return bool(read.detail[1:] != (0, 0))
    return read.op == "drive" or (read.op == "mean" and read.detail[1] == "region")


def _per(length: float, value: Value) -> Value:
    return value if length == 1 else value / length
