"""The vocabulary of a cell rule.

A rule is a plain function of symbols. Calling it records arithmetic instead of doing it, and each
back end prints or evaluates that record. The annotation of an argument says what it stands for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NoReturn, TypeAlias

MAX_WHOLE_EXPONENT = 64
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1)
_CORNERS = (-1, -1), (1, 1), (-1, 1), (1, -1)


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    """One number in every cell. A comparison is 1 where it holds and 0 elsewhere."""

    op: str
    operands: tuple[Value, ...] = ()
    detail: Any = None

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

    def __pow__(self, other: Number) -> Value:
        return power(self, other)

    def __rpow__(self, other: float) -> Value:
        return power(other, self)

    def __abs__(self) -> Value:
        return _apply("absolute", self)

    def __pos__(self) -> Value:
        return self

    def __neg__(self) -> Value:
        return 0 - self

    def __lt__(self, other: Number) -> Value:
        return _apply("less", self, other)

    def __gt__(self, other: Number) -> Value:
        return _apply("less", other, self)

    def __le__(self, other: Number) -> Value:
        return _apply("less_equal", self, other)

    def __ge__(self, other: Number) -> Value:
        return _apply("less_equal", other, self)

    def __eq__(self, other: Number) -> Value:  # type: ignore[override]
        return _apply("equal", self, other)

    def __ne__(self, other: Number) -> Value:  # type: ignore[override]
        return 1 - (self == other)

    __hash__ = object.__hash__

    def __and__(self, other: Value) -> Value:
        return minimum(self, other)

    def __or__(self, other: Value) -> Value:
        return maximum(self, other)

    def __bool__(self) -> NoReturn:
        raise TypeError("a rule cannot branch: use where(), minimum(), maximum(), & and |")

    def at(self, down: int, right: int) -> Value:
        """The same expression of fields and maps, in a neighbouring cell."""
        moved: dict[Value, Value] = {}
        for value in operands_first([self]):
            if value.operands:
                moved[value] = Value(value.op, tuple(moved[used] for used in value.operands))
            else:
                moved[value] = _read_at(value, down, right)
        return moved[self]

    @property
    def neighbours(self) -> tuple[Value, Value, Value, Value]:
        """North, south, west and east."""
        return self.at(-1, 0), self.at(1, 0), self.at(0, -1), self.at(0, 1)


Plane: TypeAlias = Value
Number: TypeAlias = Value | float
Updates: TypeAlias = Mapping[str, Value]
"""What a rule returns: the next value of each field that it changes."""
Role: TypeAlias = Literal[
    "field", "carried", "map", "drive", "constant", "clock", "chance", "bell", "kick"
]
"""What is `carried` is a field that users do not see."""
MOMENTS = ("substeps so far", "more substeps", "rule number", "is trial")
"""What a rule may know of when it runs: the substeps since the start was drawn, as a float32 and
the remainder; its own place among the rules; and whether the guard is trying it out."""


@dataclass(frozen=True, eq=False)
class Stored:
    """Stands for the name of a plane that holds this value. Tracing gives it one."""

    value: Value


@dataclass(frozen=True, eq=False)
class DeclaredRule:
    """A rule built from data. Its inputs may have any names, and `update` gets them by name."""

    name: str
    inputs: Mapping[str, Role]
    update: Callable[[Mapping[str, Value]], Mapping[str, Number]]


Rule: TypeAlias = Callable[..., Updates] | DeclaredRule

Field: TypeAlias = Annotated[Value, "field"]
"""Part of the state."""
Map: TypeAlias = Annotated[Value, "map"]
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


def clip(value: Number, low: Number, high: Number) -> Value:
    return minimum(maximum(value, low), high)


def where(condition: Number, then: Number, otherwise: Number) -> Value:
    return _apply("where", condition, then, otherwise)


def choose(index: Value, options: Sequence[Number]) -> Value:
    """The option that a map of whole numbers names. A cell pays for its own option alone."""
    if index.op != "map" or index.detail[1:] != (0, 0):
        raise ValueError("an option is chosen by a map itself, not by an expression")
    return _apply("choose", index, *options)


def stored(value: Number) -> Value:
    """The same value, from a sweep of its own. Like a field, it has neighbours and a mean."""
    value = as_value(value)
    is_plane = value.op == "field" and value.detail[1:] == (0, 0)
    return value if is_plane else Value("field", detail=(Stored(value), 0, 0))


def moment(name: str) -> Value:
    return Value("moment", detail=name)


def floor(value: Number) -> Value:
    return _apply("floor", value)


def atan(value: Number) -> Value:
    return _apply("atan", value)


def tanh(value: Number) -> Value:
    return _apply("tanh", value)


def exp(value: Number) -> Value:
    return _apply("exp", value)


def log(value: Number) -> Value:
    """The natural logarithm."""
    return _apply("log", value)


def sqrt(value: Number) -> Value:
    return _apply("sqrt", value)


def sin(value: Number) -> Value:
    return _apply("sin", value)


def cos(value: Number) -> Value:
    return _apply("cos", value)


def power(base: Number, exponent: Number) -> Value:
    """`base ** exponent`. A literal whole exponent becomes products, which cost far less."""
    base, exponent = as_value(base), as_value(exponent)
    if _is(exponent, 0.5):
        return sqrt(base)
    if exponent.op != "number" or exponent.detail % 1 or abs(exponent.detail) > MAX_WHOLE_EXPONENT:
        return _apply("power", base, exponent)
    if exponent.detail < 0:
        return 1 / power(base, -exponent.detail)
    if exponent.detail < 2:
        return base if exponent.detail else as_value(1)
    root = power(base, exponent.detail // 2)
    return root * root * base if exponent.detail % 2 else root * root


def laplacian(field: Value, walls: Value | None = None) -> Value:
    """The five-point Laplacian on the torus. Its eigenvalues reach -8.

    Each derivative takes `walls`: a map, between whose differing values nothing flows.
    """
    north, south, west, east = _around(field, _SIDES, walls)
    return (north + south) + (west + east) - 4 * field


def nine_point_laplacian(value: Value, walls: Value | None = None) -> Value:
    """A Laplacian whose leading error is the same in every direction. Eigenvalues reach -16/3."""
    north, south, west, east = _around(value, _SIDES, walls)
    north_west, south_east, north_east, south_west = _around(value, _CORNERS, walls)
    corners = (north_west + south_east) + (north_east + south_west)
    return (4 * ((north + south) + (west + east)) + corners - 20 * value) / 6


def gradient(value: Value, walls: Value | None = None) -> tuple[Value, Value]:
    """The slopes down the rows and along the columns, by central differences."""
    north, south, west, east = _around(value, _SIDES, walls)
    return (south - north) / 2, (east - west) / 2


def region_mean(field: Value) -> Value:
    """The field's mean over the cell's own region."""
    return _mean(field, "region")


def lattice_mean(field: Value) -> Value:
    return _mean(field, "lattice")


def operands_first(results: Iterable[Value]) -> Iterator[Value]:
    """Every value that the results need, once, and after its operands. Depth is no limit."""
    done: set[Value] = set()
    pending = [(result, False) for result in results][::-1]
    while pending:
        value, is_ready = pending.pop()
        if is_ready:
            done.add(value)
            yield value
        elif value not in done:
            pending.append((value, True))
            pending.extend((used, False) for used in reversed(value.operands))


def _around(value: Value, steps: Iterable[tuple[int, int]], walls: Value | None) -> list[Value]:
    """Its value in neighbouring cells. A wall mirrors the cell's own."""
    if walls is None:
        return [value.at(*step) for step in steps]
    return [where(walls.at(*step) == walls, value.at(*step), value) for step in steps]


def _mean(field: Value, scope: str) -> Value:
    if field.op != "field" or field.detail[1:] != (0, 0):
        raise ValueError("a mean is taken of a field itself, not of an expression")
    return Value("mean", detail=(field.detail[0], scope))


def _read_at(read: Value, down: int, right: int) -> Value:
    if read.op in ("field", "map"):
        name, row, column = read.detail
        if max(abs(row + down), abs(column + right)) > 1:
            raise ValueError("a rule can see one cell in each direction")
        return Value(read.op, detail=(name, row + down, column + right))
    if read.op in ("drive", "bell", "chance") or (read.op == "mean" and read.detail[1] == "region"):
        raise ValueError("a rule cannot see the input, noise or region mean of another cell")
    return read


def _apply(op: str, *operands: Number) -> Value:
    return Value(op, tuple(as_value(operand) for operand in operands))


def _is(number: Number, target: float) -> bool:
    value = as_value(number)
    return value.op == "number" and value.detail == target
