"""Evaluates syntax trees: on NumPy arrays, or on the engine's symbols to make a rule."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from physim.engine import symbols
from physim.engine.symbols import Value
from physim.equations.scope import Scope
from physim.equations.syntax import Call, Chain, Expression, Name, Node, Number

Functions: TypeAlias = Mapping[str, Callable[..., Any]]
Draw: TypeAlias = Callable[[Expression, Name], Any]
"""Gives the random number that one mention of `uniform`, `normal` or the like stands for."""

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
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "abs", "sin", "cos", "tanh")},
    "min": np.minimum,
    "max": np.maximum,
    "where": np.where,
    **dict.fromkeys(("laplacian", "d_dx", "d_dy"), lambda value: 0.0),
    **dict.fromkeys(("region_mean", "lattice_mean"), lambda value: value),
}
"""NumPy's functions, for fields that are the same in every cell. Arrays may have any shape."""


def symbolic(dx: float, stencil: int, walls: Value | None = None) -> Functions:
    """The engine's functions. Those of plain numbers are worked out at once."""
    laplacian = symbols.laplacian if stencil == 5 else symbols.nine_point_laplacian

    def per(length: float, value: Value) -> Value:
        return value if length == 1 else value / length

    functions: Functions = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": operator.truediv,
        "^": symbols.power,
        "negative": operator.neg,
        **_COMPARISONS,
        **{name: getattr(symbols, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
        "abs": abs,
        "min": symbols.minimum,
        "max": symbols.maximum,
        "where": symbols.where,
        "laplacian": lambda value: per(dx * dx, laplacian(value, walls)),
        "d_dx": lambda value: per(dx, symbols.gradient(value, walls)[1]),
        "d_dy": lambda value: per(dx, symbols.gradient(value, walls)[0]),
        "region_mean": symbols.region_mean,
        "lattice_mean": symbols.lattice_mean,
    }

    def folded(name: str, *arguments: Any) -> Any:
        if any(isinstance(argument, Value) for argument in arguments):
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
        with np.errstate(all="ignore"):
            for name in self._scope.needs(expression):
                if name not in self.values:
                    definition = self._scope.definitions[name]
                    self.values[name] = self._value(definition, definition.tree)
            return self._value(expression, expression.tree)

    def defined(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = self(self._scope.definitions[name])
        return self.values[name]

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
        try:
            return self._functions[function](*arguments)
        except ArithmeticError:
            owner.refuse(node, "this does not give a finite number")
