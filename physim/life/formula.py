"""Reward formulas: parsed as arithmetic, checked, and worked out by walking the tree."""

import ast
import functools
import math
import operator
import re
from collections.abc import Callable, Mapping

from physim.errors import PhysimError, quoted, suggestion

NAMES = ("changes", "area", "population", "generations", "flips")
MAX_LENGTH = 400
MAX_DEPTH = 100
MAX_POWER = 16

_SIGNS: dict[type, float] = {ast.UAdd: 1.0, ast.USub: -1.0}
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
_ALLOWED = f"Use numbers, + - * / // % **, brackets and {', '.join(NAMES)}."


class Formula:
    """A checked formula. Raises PhysimError if the text is anything but modest arithmetic."""

    def __init__(self, text: str) -> None:
        self._tree = _parse(text)

    def __call__(self, values: Mapping[str, float]) -> float:
        """The formula's value, or 0 where it has none, as on a division by zero."""
        try:
            return _evaluate(self._tree, values) + 0.0
        except (ArithmeticError, ValueError):
            return 0.0


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise PhysimError(f"is over the limit of {MAX_LENGTH} characters")
    if stray := re.search(r"[^\w\s.+\-*/%()]", text, re.ASCII):
        advice = "Write a power as **." if stray[0] == "^" else _ALLOWED
        raise PhysimError(f"{quoted(stray[0])} is not arithmetic. {advice}")
    for name in re.findall(r"(?<![\w.])[A-Za-z_]\w*|(?<=[\d.])(?![eE][-+]?\d)[A-Za-z_]\w*", text):
        if name not in NAMES:
            advice = suggestion(name, NAMES) or f" {_ALLOWED}"
            raise PhysimError(f"has the unknown name {quoted(name)}.{advice}")
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
    except SyntaxError:
        raise PhysimError(f"{quoted(text)} is not complete arithmetic. {_ALLOWED}") from None
    _check(tree, depth=0)
    return tree


def _check(node: ast.expr, depth: int) -> float:
    """Refuse all but arithmetic. Returns the highest power that the node raises anything to."""
    if depth > MAX_DEPTH:
        raise PhysimError(f"is nested more than {MAX_DEPTH} deep")
    match node:
        case ast.Name() | ast.Constant(value=int() | float()):
            power = 1.0
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _SIGNS:
            power = _check(operand, depth + 1)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            power = max(_check(left, depth + 1), _check(right, depth + 1))
            if isinstance(op, ast.Pow):
                power *= _exponent(left, right)
            if isinstance(op, ast.Div | ast.FloorDiv | ast.Mod) and _constant(right) == 0:
                raise PhysimError("always divides by zero")
        case _:
            raise PhysimError(f"{quoted(ast.unparse(node))} is not arithmetic. {_ALLOWED}")
    if power > MAX_POWER:
        raise PhysimError(f"has a power that is too large: exponents go up to {MAX_POWER}")
    _constant(node)
    return power


def _exponent(base: ast.expr, exponent: ast.expr) -> float:
    if (fixed := _constant(exponent)) is not None:
        return abs(fixed)
    if 0 < (_constant(base) or 0) <= 1:
        return 1.0
    raise PhysimError(
        "has a power that could be huge: a name in an exponent needs a base from 0 to 1, "
        "as in 0.99 ** flips"
    )


def _constant(node: ast.expr) -> float | None:
    """The value of a part that has no names in it."""
    if any(isinstance(part, ast.Name) for part in ast.walk(node)):
        return None
    try:
        return _evaluate(node, {})
    except (ArithmeticError, ValueError):
        raise PhysimError("has a part that is too large or has no value") from None


def _evaluate(node: ast.expr, values: Mapping[str, float]) -> float:
    match node:
        case ast.BinOp(left=left, op=op, right=right):
            value = _OPERATORS[type(op)](_evaluate(left, values), _evaluate(right, values))
        case ast.UnaryOp(op=sign, operand=operand):
            value = _SIGNS[type(sign)] * _evaluate(operand, values)
        case ast.Name(id=name):
            value = float(values[name])
        case _:
            value = float(ast.literal_eval(node))
    if not math.isfinite(value):
        raise OverflowError
    return value
