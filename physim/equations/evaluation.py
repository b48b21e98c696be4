"""Evaluates syntax trees: on NumPy arrays, or on the engine's symbols to make a rule."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from physim.engine import symbols
from physim.engine.symbols import Value
from physim.equations import timing
from physim.equations.derivatives import Derivatives, X, Y
from physim.equations.functions import DERIVED, ELEMENTARY
from physim.equations.scope import Scope
from physim.equations.syntax import Call, Chain, Expression, Name, Node, Number, parse

Functions: TypeAlias = Mapping[str, Callable[..., Any]]
Draw: TypeAlias = Callable[[Expression, Name], Any]
"""Gives the random number that one mention of `uniform`, `normal` or the like stands for."""

_DERIVED = {name: parse(text).tree for name, text in DERIVED.items()}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
WELL_MIXED: Functions = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.float_power,
    "negative": np.negative,
    **{sign: lambda a, b, test=test: 1.0 * test(a, b) for sign, test in _COMPARISONS.items()},
    **{name: getattr(np, name) for name in ELEMENTARY if name != "atan"},
    "atan": np.arctan,
    "min": np.minimum,
    "max": np.maximum,
    "where": np.where,
    **dict.fromkeys(("laplacian", "d_dx", "d_dy", "outflow x", "outflow y"), lambda value: 0.0),
    **dict.fromkeys(("region_mean", "lattice_mean"), lambda value: value),
}
"""NumPy's functions, for fields that are the same in every cell. Arrays may have any shape."""


class Vector(NamedTuple):
    x: Any
    y: Any


def symbolic(derivatives: Derivatives) -> Functions:
    """The engine's functions. Those of plain numbers are worked out at once."""
    functions: Functions = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": operator.truediv,
        "^": symbols.power,
        "negative": operator.neg,
        **_COMPARISONS,
        **{name: getattr(symbols, name) for name in ELEMENTARY if name != "abs"},
        "abs": abs,
        "min": symbols.minimum,
        "max": symbols.maximum,
        "where": symbols.where,
        "laplacian": derivatives.laplacian,
        "d_dx": partial(derivatives.slope, X),
        "d_dy": partial(derivatives.slope, Y),
        "outflow x": lambda flux: derivatives.outflow(X, symbols.as_value(flux)),
        "outflow y": lambda flux: derivatives.outflow(Y, symbols.as_value(flux)),
        "region_mean": symbols.region_mean,
        "lattice_mean": symbols.lattice_mean,
    }

    def folded(name: str, *arguments: Any) -> Any:
        kinds = set(map(type, arguments))
        if timing.Pair in kinds:
            return timing.apply(name, arguments, folded)
        # Even a uniform flux piles up at a wall.
        if Value in kinds or name.startswith("outflow"):
            return functions[name](*arguments)
        number = float(WELL_MIXED[name](*arguments))
        if not abs(number) <= float(np.finfo(np.float32).max):
            raise ArithmeticError
        return number

    return {name: partial(folded, name) for name in functions}


class Evaluator:
    """Evaluates a scope's expressions on given values. Each definition is evaluated once."""

    def __init__(
        self,
        scope: Scope,
        values: Mapping[str, Any],
        functions: Functions = WELL_MIXED,
        draw: Draw | None = None,
    ) -> None:
        self.values = {**scope.numbers, **values}
        self._scope, self._functions, self._draw = scope, functions, draw

    def __call__(self, expression: Expression) -> Any:
        value = self._whole(expression)
        if isinstance(value, Vector):
            expression.refuse(expression.tree, "this is a vector. Take its div, or a dot product")
        return timing.rounded(value)

    def defined(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = self._whole(self._scope.definitions[name])
        return self.values[name]

    def _whole(self, expression: Expression) -> Any:
        with np.errstate(all="ignore"):
            for name in self._scope.needs(expression):
                if name not in self.values:
                    definition = self._scope.definitions[name]
                    self.values[name] = self._value(definition, definition.tree)
            return self._value(expression, expression.tree)

    def _value(self, owner: Expression, node: Node) -> Any:
        match node:
            case Number():
                return node.value
            case Name():
                if self._draw and node.name not in self.values:
                    return self._draw(owner, node)
                return self.values[node.name]
            case Chain():
                total = self._value(owner, node.arguments[0])
                for sign, part in zip(node.signs[1:], node.arguments[1:], strict=True):
                    total = self._apply(owner, part, sign, total, self._value(owner, part))
                return total
            case Call():
                arguments = [self._value(owner, part) for part in node.arguments]
                return self._apply(owner, node, node.function, *arguments)

    def _apply(self, owner: Expression, node: Node, function: str, *arguments: Any) -> Any:
        apply = partial(self._apply, owner, node)
        if function in _DERIVED:
            return _expanded(_DERIVED[function], dict(zip("ab", arguments, strict=False)), apply)
        if function in ("grad", "div", "vector", "dot") or Vector in map(type, arguments):
            result = _of_vectors(function, arguments, apply)
            if result is None:
                owner.refuse(node, VECTOR_RULES)
            return result
        try:
            return self._functions[function](*arguments)
        except ArithmeticError:
            owner.refuse(node, "this does not give a finite number")


def _expanded(node: Node, arguments: Mapping[str, Any], apply: Callable[..., Any]) -> Any:
    if isinstance(node, Number | Name):
        return node.value if isinstance(node, Number) else arguments[node.name]
    total, *others = parts = [_expanded(part, arguments, apply) for part in node.arguments]
    if isinstance(node, Call):
        return apply(node.function, *parts)
    for sign, part in zip(node.signs[1:], others, strict=True):
        total = apply(sign, total, part)
    return total


VECTOR_RULES = (
    "vectors and numbers do not fit here. grad and vector make vectors of numbers, div and dot "
    "take vectors, and a vector can be added to another or multiplied by a number"
)


def _of_vectors(function: str, arguments: tuple[Any, ...], apply: Callable[..., Any]) -> Any:
    """None if the function does not take such arguments."""
    a, b = arguments[0], arguments[-1]
    match function, *(isinstance(argument, Vector) for argument in arguments):
        case "grad", False:
            return Vector(apply("d_dx", a), apply("d_dy", a))
        case "vector", False, False:
            return Vector(a, b)
        case "div", True:
            return apply("+", apply("outflow x", a.x), apply("outflow y", a.y))
        case "dot", True, True:
            return apply("+", apply("*", a.x, b.x), apply("*", a.y, b.y))
        case "negative", True:
            return Vector(apply(function, a.x), apply(function, a.y))
        case "+" | "-", True, True:
            return Vector(apply(function, a.x, b.x), apply(function, a.y, b.y))
        case "*" | "/", True, False:
            return Vector(apply(function, a.x, b), apply(function, a.y, b))
        case "*", False, True:
            return Vector(apply(function, a, b.x), apply(function, a, b.y))
    return None
