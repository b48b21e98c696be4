"""The vocabulary of a cell rule.

A rule is a plain function of symbols. Calling it records arithmetic instead of doing it, and each
back end prints or evaluates that record. The annotation of an argument says what it stands for.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Annotated, NoReturn, TypeAlias


@dataclass(frozen=True, eq=False)
class Value:
    """One number in every cell. A comparison is 1 where it holds and 0 elsewhere."""

    op: str
    operands: tuple[Value, ...] = ()
    detail: Hashable = None

    def __add__(self, other: Number) -> Value:
        return self if _is(other, 0) else _apply("add", self, other)

    def __radd__(self, other: float) -> Value:
        return self + other

    def __sub__(self, other: Number) -> Value:
        return self if _is(other, 0) else _apply("subtract", self, other)

    def __rsub__(self, other: float) -> Value:
        return _apply("subtract", other, self)

    def __mul__(self, other: Number) -> Value:
        # Folding zeros is what makes a Kick free of charge after a tick's first substep.
        if _is(self, 0) or _is(other, 0):
            return as_value(0)
        return _apply("multiply", self, other)

    def __rmul__(self, other: float) -> Value:
        return self * other

    def __truediv__(self, other: Number) -> Value:
        return _apply("divide", self, other) if isinstance(other, Value) else self * (1 / other)

    def __rtruediv__(self, other: float) -> Value:
        return _apply("divide", other, self)

    def __neg__(self) -> Value:
        return 0 - self

    def __lt__(self, other: Number) -> Value:
        return _apply("less", self, other)

    def __gt__(self, other: Number) -> Value:
        return _apply("less", other, self)

    def __and__(self, other: Value) -> Value:
        return minimum(self, other)

    def __or__(self, other: Value) -> Value:
        return maximum(self, other)

    def __bool__(self) -> NoReturn:
        raise TypeError("a rule cannot branch: use where(), minimum(), maximum(), & and |")


@dataclass(frozen=True, eq=False)
class Plane(Value):
    """A stored value, which can also be read in the neighbouring cells."""

    name: str = ""

    def at(self, down: int, right: int) -> Value:
        if max(abs(down), abs(right)) > 1:
            raise ValueError("a rule can see one cell in each direction")
        return Value(self.op, detail=(self.name, down, right))

    @property
    def neighbours(self) -> tuple[Value, Value, Value, Value]:
        """North, south, west and east."""
        return self.at(-1, 0), self.at(1, 0), self.at(0, -1), self.at(0, 1)


Number: TypeAlias = Value | float
Updates: TypeAlias = Mapping[str, Value]
"""What a rule returns: the next value of each field that it changes."""
Rule: TypeAlias = Callable[..., Updates]

Field: TypeAlias = Annotated[Plane, "field"]
"""Part of the state."""
Map: TypeAlias = Annotated[Plane, "map"]
"""Varies from cell to cell, and is fixed by the laws."""
Drive: TypeAlias = Annotated[Value, "drive"]
"""The sum of the dials' bumps."""
Constant: TypeAlias = Annotated[Value, "constant"]
"""A parameter of the world."""
Beat: TypeAlias = Annotated[Value, "clock"]
"""1 while the clock of this name is on, else 0."""
Chance: TypeAlias = Annotated[Value, "chance"]
"""Uniform in [0, 1), fresh in every cell and substep."""
Bell: TypeAlias = Annotated[Value, "bell"]
"""Bell-shaped with mean 0 and variance 1, fresh in every cell and substep."""
Kick: TypeAlias = Annotated[Value, "kick"]
"""The cheapest noise: uniform with mean 0 and variance 1 in a tick's first substep, then 0."""


def as_value(number: Number) -> Value:
    return number if isinstance(number, Value) else Value("number", detail=float(number))


def minimum(a: Number, b: Number) -> Value:
    return _apply("minimum", a, b)


def maximum(a: Number, b: Number) -> Value:
    return _apply("maximum", a, b)


def clip(value: Value, low: Number, high: Number) -> Value:
    return minimum(maximum(value, low), high)


def where(condition: Value, then: Number, otherwise: Number) -> Value:
    return _apply("where", condition, then, otherwise)


def tanh(value: Value) -> Value:
    return _apply("tanh", value)


def laplacian(field: Plane) -> Value:
    """The five-point Laplacian on the torus."""
    north, south, west, east = field.neighbours
    return (north + south) + (west + east) - 4 * field


def region_mean(field: Plane) -> Value:
    """The field's mean over the cell's own region."""
    return Value("mean", detail=(field.name, "region"))


def lattice_mean(field: Plane) -> Value:
    return Value("mean", detail=(field.name, "lattice"))


def _apply(op: str, *operands: Number) -> Value:
    return Value(op, tuple(as_value(operand) for operand in operands))


def _is(number: Number, target: float) -> bool:
    value = as_value(number)
    return value.op == "number" and value.detail == target
