"""Arithmetic on the time, in pairs of float32s. One alone could not resolve a step of a long run.

Sums, products and quotients stay pairs. The first function that needs no more than one float32,
such as a sine once whole turns are taken off, gives one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from physim.engine.rules.functions import fused
from physim.engine.symbols import MOMENTS, Number, Value, as_value, floor, moment, where
from physim.equations.syntax import COMPARISONS

SUBSTEPS, MORE_SUBSTEPS, RULE_NUMBER, IS_TRIAL = map(moment, MOMENTS)


@dataclass(frozen=True, eq=False)
class Pair:
    """The sum of its parts, of which `low` is what rounding left out of `high`."""

    high: Value
    low: Value


def time_after(dt: float, more: Number) -> Pair:
    """The time at which this substep began, and so much more."""
    return _sum(_product(Pair(SUBSTEPS, MORE_SUBSTEPS), _pair(dt)), _pair(more))


def rounded(value: Any) -> Any:
    return value.high + value.low if isinstance(value, Pair) else value


def apply(name: str, arguments: tuple[Any, ...], plain: Callable[..., Any]) -> Any:
    """`plain(name, *arguments)` is the same function, on single numbers."""
    first, last = _pair(arguments[0]), _pair(arguments[-1])
    match name:
        case "+":
            return _sum(first, last)
        case "-":
            return _sum(first, _negative(last))
        case "negative":
            return _negative(first)
        case "*":
            return _product(first, last)
        case "/" if isinstance(arguments[1], float | int):
            return _product(first, _pair(1 / arguments[1]))
        case "/" if not isinstance(arguments[1], Pair):
            high = first.high / last.high
            low = (fused(-high, last.high, first.high) + first.low) / last.high
            return Pair(high, where(abs(high) < math.inf, low, 0))
        case "floor":
            whole = floor(first.high)
            return Pair(whole, floor(first.high - whole + first.low))
        case "sin" | "cos":
            turns = _pair(floor(first.high / math.tau))
            return plain(name, rounded(_sum(first, _product(turns, _pair(-math.tau)))))
        case _ if name in COMPARISONS:
            return plain(name, rounded(_sum(first, _negative(last))), 0.0)
    return plain(name, *map(rounded, arguments))


def _pair(value: Pair | Number) -> Pair:
    if isinstance(value, Pair):
        return value
    if isinstance(value, Value):
        return Pair(value, as_value(0))
    high = float(np.float32(value))
    return Pair(as_value(high), as_value(value - high))


def _negative(a: Pair) -> Pair:
    return Pair(-a.high, -a.low)


def _sum(a: Pair, b: Pair) -> Pair:
    """Knuth's sum, which finds its own rounding error."""
    high = a.high + b.high
    share = high - a.high
    return Pair(high, (a.high - (high - share)) + (b.high - share) + (a.low + b.low))


def _product(a: Pair, b: Pair) -> Pair:
    high = a.high * b.high
    return Pair(high, fused(a.high, b.high, -high) + (a.high * b.low + a.low * b.high))
