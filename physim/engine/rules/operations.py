"""The one table of operations. Back ends only look rows up, so a new operation is one row."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from physim.engine.rules import functions
from physim.engine.symbols import Value

ROOT_HALF_BITS = 0x3F3504F3
"""The float32 nearest √½. Mantissas run from there to √2."""


class Primitive(NamedTuple):
    """An operation that back ends print."""

    reference: Callable[..., Any] | None
    """Its meaning, in NumPy. None for one that only lowering brings in."""
    llvm: Callable[..., Any]
    """Writes its instructions, given the kernel's registers."""
    javascript: str


class Composite(NamedTuple):
    """An operation that lowering replaces with primitives."""

    reference: Callable[..., Any]
    expansion: Callable[..., Value]


def _arithmetic(compute: Callable[..., Any], sign: str) -> Primitive:
    return Primitive(lambda a, b: compute(np.asarray(a), b), compute, f"fround({{0}} {sign} {{1}})")


def _comparison(reference: Callable[..., Any], llvm: Callable[..., Any], sign: str) -> Primitive:
    return Primitive(
        lambda a, b: reference(a, b).astype(float),
        lambda a, b: llvm(a, b).cast("uitofp", "float"),
        f"{{0}} {sign} {{1}} ? 1 : 0",
    )


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda first, *others: first.intrinsic(name, *others)


def _from_root_half(register: Any) -> Any:
    return register.cast("bitcast", "i32") - ROOT_HALF_BITS


OPERATIONS: Mapping[str, Primitive | Composite] = {
    "add": _arithmetic(operator.add, "+"),
    "subtract": _arithmetic(operator.sub, "-"),
    "multiply": _arithmetic(operator.mul, "*"),
    "divide": _arithmetic(operator.truediv, "/"),
    "minimum": Primitive(
        lambda a, b: np.where(a > b, b, a), lambda a, b: a.at_most(b), "{0} > {1} ? {1} : {0}"
    ),
    "maximum": Primitive(
        lambda a, b: np.where(a < b, b, a), lambda a, b: a.at_least(b), "{0} < {1} ? {1} : {0}"
    ),
    "absolute": Primitive(np.abs, _intrinsic("fabs"), "Math.abs({0})"),
    "sqrt": Primitive(np.sqrt, _intrinsic("sqrt"), "fround(Math.sqrt({0}))"),
    "less": _comparison(np.less, operator.lt, "<"),
    "less_equal": _comparison(np.less_equal, operator.le, "<="),
    "equal": _comparison(np.equal, lambda a, b: a.equals(b), "==="),
    "where": Primitive(
        lambda test, a, b: np.where(abs(test) > 0, a, b),
        lambda test, a, b: test.differs(0).select(a, b),
        "{0} ? {1} : {2}",
    ),
    "tanh": Composite(np.tanh, functions.tanh),
    "exp": Composite(np.exp, functions.exp),
    "log": Composite(np.log, functions.log),
    "sin": Composite(np.sin, functions.sin),
    "cos": Composite(np.cos, functions.cos),
    "atan": Composite(np.arctan, functions.atan),
    "power": Composite(np.power, functions.power),
    # A product of two float32s is exact in a double, so leaving it unrounded fuses it.
    "fused": Primitive(lambda a, b, c: a * b + c, _intrinsic("fma"), "fround({0} * {1} + {2})"),
    "negate": Primitive(None, operator.neg, "-{0}"),
    "floor": Primitive(np.floor, _intrinsic("floor"), "Math.floor({0})"),
    "two_to": Primitive(
        None,
        # Adding 2²³ leaves a whole number in the lowest bits, from where it becomes the exponent.
        lambda n: ((n + (2**23 + 127)).cast("bitcast", "i32") << 23).cast("bitcast", "float"),
        "fromBits(({0} + 127) << 23)",
    ),
    "exponent": Primitive(
        None,
        lambda x: _from_root_half(x).signed_shift(23).cast("sitofp", "float"),
        f"(toBits({{0}}) - {ROOT_HALF_BITS}) >> 23",
    ),
    "mantissa": Primitive(
        None,
        lambda x: ((_from_root_half(x) & 0x7FFFFF) + ROOT_HALF_BITS).cast("bitcast", "float"),
        f"fromBits(((toBits({{0}}) - {ROOT_HALF_BITS}) & 0x7fffff) + {ROOT_HALF_BITS})",
    ),
}


def primitive(name: str) -> Primitive:
    operation = OPERATIONS[name]
    assert isinstance(operation, Primitive), "back ends print only what has been lowered"
    return operation
