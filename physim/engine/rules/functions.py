"""Elementary functions in float32, as arithmetic that every back end rounds alike.

A platform's own `exp` differs from another's in the last bit, and a chaotic world amplifies that.
"""

import math
from collections.abc import Sequence

import numpy as np

from physim.engine.symbols import Number, Value, as_value, clip, floor, sqrt, where

# Lambert's continued fraction for tanh, as odd and even polynomials, highest power first.
# With the clamp it is within 7e-6 everywhere.
TANH_ODD = (1, 990, 135135, 4729725, 34459425)
TANH_EVEN = (45, 13860, 945945, 16216200, 34459425)
TANH_CLAMP = 6.29
SMALLEST_NORMAL = 2.0**-126


def fused(a: Number, b: Number, c: Number) -> Value:
    """a × b + c, rounded once."""
    return Value("fused", (as_value(a), as_value(b), as_value(c)))


def tanh(x: Value) -> Value:
    x = clip(x, -TANH_CLAMP, TANH_CLAMP)
    return x * _polynomial(TANH_ODD, x * x) / _polynomial(TANH_EVEN, x * x)


def exp(x: Value) -> Value:
    """2ⁿ × exp(rest). It is 0 under -87.7 and infinite over 88.4."""
    x = clip(x, -88, 89)
    halvings = floor(fused(x, 1 / math.log(2), 0.5))
    series = [1 / math.factorial(order) for order in range(6, -1, -1)]
    return _polynomial(series, _less(x, halvings, math.log(2))) * Value("two_to", (halvings,))


def log(x: Value) -> Value:
    """n log 2 + log m, with m near 1, where the series of 2 artanh((m - 1) / (m + 1)) is short."""
    is_tiny = x < SMALLEST_NORMAL
    normal = where(is_tiny, x * 2.0**24, x)
    halvings = Value("exponent", (normal,)) - where(is_tiny, 24, 0)
    mantissa = Value("mantissa", (normal,))
    ratio = (mantissa - 1) / (mantissa + 1)
    rest = ratio * _polynomial([2 / order for order in (9, 7, 5, 3, 1)], ratio * ratio)
    finite = where(x < math.inf, fused(halvings, math.log(2), rest), x)
    return where(x > 0, finite, where(x == 0, -math.inf, math.nan))


def sin(x: Value) -> Value:
    half_turns = floor(fused(x, 1 / math.pi, 0.5))
    return _sign(half_turns) * _small_sine(_less(x, half_turns, math.pi))


def cos(x: Value) -> Value:
    half_turns = floor(x / math.pi)
    return _sign(half_turns + 1) * _small_sine(_less(x, half_turns + 0.5, math.pi))


def atan(x: Value) -> Value:
    """Halving the angle twice leaves a tangent under 0.42, where the series is short."""
    x = clip(x, -1e9, 1e9)
    for _ in range(2):
        x = x / (1 + sqrt(fused(x, x, 1)))
    return x * _polynomial([4 * (-1) ** n / (2 * n + 1) for n in range(7, -1, -1)], x * x)


def power(base: Value, exponent: Value) -> Value:
    """As in NumPy, a negative base needs a whole exponent."""
    sign = where(floor(exponent) == exponent, _sign(exponent), math.nan)
    size = exp(exponent * log(abs(base)))
    return where(exponent == 0, 1, where(base < 0, sign * size, size))


def _small_sine(x: Value) -> Value:
    # The clip acts only past a million turns, where float32 no longer resolves the angle.
    x = clip(x, -2, 2)
    series = [(-1) ** term / math.factorial(2 * term + 1) for term in range(6, -1, -1)]
    return x * _polynomial(series, x * x)


def _less(x: Value, count: Value, period: float) -> Value:
    """x - count × period, with the period in two parts, since one float32 is too coarse."""
    leading = float(np.float32(period))
    return fused(count, leading - period, fused(count, -leading, x))


def _sign(whole: Value) -> Value:
    """-1 to the power of a whole number."""
    return fused(fused(floor(whole / 2), -2, whole), -2, 1)


def _polynomial(coefficients: Sequence[float], x: Value) -> Value:
    result = as_value(coefficients[0])
    for coefficient in coefficients[1:]:
        result = fused(result, x, coefficient)
    return result
