"""The one table of operations. Back ends only look rows up, so a new operation is one row."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from physim.engine.rules import functions
from physim.engine.symbols import Value

ROOT_HALF_BITS = 0x3F3504F3
"""The float32 nearest √½. Mantissas run from there to √2."""


class Primitive(NamedTuple):
    """An operation that back ends print. `{0}`, `{1}` and `{2}` stand for its operands."""

    reference: Callable[..., Any] | None
    """Its meaning, in NumPy. None for one that only lowering brings in."""
    javascript: str


class Composite(NamedTuple):
    """An operation that lowering replaces with primitives."""

    reference: Callable[..., Any]
    expansion: Callable[..., Value]


def _comparison(reference: Callable[..., Any], javascript: str) -> Primitive:
    return Primitive(
        lambda a, b: reference(a, b).astype(float), f"{{0}} {javascript} {{1}} ? 1 : 0"
    )


OPERATIONS: Mapping[str, Primitive | Composite] = {
    "add": Primitive(np.add, "fround({0} + {1})"),
    "subtract": Primitive(np.subtract, "fround({0} - {1})"),
    "multiply": Primitive(np.multiply, "fround({0} * {1})"),
    "divide": Primitive(np.divide, "fround({0} / {1})"),
    "minimum": Primitive(lambda a, b: np.where(a > b, b, a), "{0} > {1} ? {1} : {0}"),
    "maximum": Primitive(lambda a, b: np.where(a < b, b, a), "{0} < {1} ? {1} : {0}"),
    "absolute": Primitive(np.abs, "Math.abs({0})"),
    "sqrt": Primitive(np.sqrt, "fround(Math.sqrt({0}))"),
    "less": _comparison(np.less, "<"),
    "less_equal": _comparison(np.less_equal, "<="),
    "equal": _comparison(np.equal, "==="),
    "where": Primitive(lambda test, a, b: np.where(abs(test) > 0, a, b), "{0} ? {1} : {2}"),
    "tanh": Composite(np.tanh, functions.tanh),
    "exp": Composite(np.exp, functions.exp),
    "log": Composite(np.log, functions.log),
    "sin": Composite(np.sin, functions.sin),
    "cos": Composite(np.cos, functions.cos),
    "power": Composite(np.power, functions.power),
    # A product of two float32s is exact in a double, so leaving it unrounded fuses it.
    "fused": Primitive(None, "fround({0} * {1} + {2})"),
    "negate": Primitive(None, "-{0}"),
    "floor": Primitive(None, "Math.floor({0})"),
    "two_to": Primitive(None, "fromBits(({0} + 127) << 23)"),
    "exponent": Primitive(None, f"(toBits({{0}}) - {ROOT_HALF_BITS}) >> 23"),
    "mantissa": Primitive(
        None, f"fromBits(((toBits({{0}}) - {ROOT_HALF_BITS}) & 0x7fffff) + {ROOT_HALF_BITS})"
    ),
}
