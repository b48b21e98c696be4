"""The compiled loops: a Kalman filter along the experiments, and its derivatives.

Equations are stepped by Euler's method, `STEP` ticks at a time. They are compared with the data,
and corrected, once in each block of `STEPS` steps.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from physim.agents.scientist.equations import GAUSSIAN, LOGISTIC, SOFTPLUS, Tables
from physim.agents.scientist.simulator import STEP
from physim.host.compiling import kernel, kernel_helper

STEPS = 3
BLOCK = STEP * STEPS

# The mean over a block's ticks, from the states before its first step and after each one.
_SHARES = (1 / 12, 1 / 3, 1 / 3, 1 / 4)
_LIMIT = 8.0  # Variables are scaled to about ±1, so only a diverging model gets this far.
_OUTLIER = 7.0  # A squared error of more variances than this is put down to a jump.

_OPTIONS: Any = {"fastmath": {"contract", "reassoc", "nsz", "arcp"}, "error_model": "numpy"}
_inner: Any = partial(kernel_helper, **_OPTIONS)
_kernel: Any = partial(kernel, allocates=True, **_OPTIONS)


@_inner
def _evaluate(tables: Tables, weights: Any, dials: Any, x: Any, signals: Any, slopes: Any) -> None:
    """Fill in every signal, and the slope of each node's function."""
    signals[0] = 1.0
    for at in range(len(dials)):
        signals[1 + at] = dials[at]
    for at in range(len(x)):
        signals[1 + len(dials) + at] = x[at]
    first, factors = len(signals) - len(slopes), tables.factors
    for node in range(len(slopes)):
        total, slope = 0.0, 1.0
        for at in range(tables.bounds[node], tables.bounds[node + 1]):
            a, b, c = signals[factors[at, 0]], signals[factors[at, 1]], signals[factors[at, 2]]
            total += weights[at] * a * b * c
        if tables.functions[node] == LOGISTIC:
            total = 1 / (1 + math.exp(-min(max(total, -20.0), 20.0)))
            slope = total * (1 - total)
        elif tables.functions[node] == SOFTPLUS:
            small = math.exp(-min(abs(total), 20.0))
            slope = (1.0 if total > 0 else small) / (1 + small)
            total = max(total, 0.0) + math.log(1 + small)
        elif tables.functions[node] == GAUSSIAN:
            height = math.exp(-min(total * total, 20.0))
            total, slope = height, -2 * total * height
        signals[first + node], slopes[node] = total, slope


@_inner
def _differentiate(
    tables: Tables,
    weights: Any,
    signals: Any,
    slopes: Any,
    variable: int,
    by_signal: Any,
    columns: Any,
    by_weight: Any,
) -> None:
    """The derivatives of one variable's step: set for each signal, and added for each weight."""
    for at in range(len(by_signal)):
        by_signal[at] = 0.0
    first, factors = len(signals) - len(slopes), tables.factors
    by_signal[first + tables.sources[tables.source_bounds[variable]]] = STEP
    for source in range(tables.source_bounds[variable], tables.source_bounds[variable + 1]):
        node = tables.sources[source]
        outer = by_signal[first + node] * slopes[node]
        by_signal[first + node] = outer
        if outer == 0:
            continue
        for at in range(tables.bounds[node], tables.bounds[node + 1]):
            a, b, c = factors[at, 0], factors[at, 1], factors[at, 2]
            by_weight[columns[at]] += outer * signals[a] * signals[b] * signals[c]
            scale = outer * weights[at]
            by_signal[a] += scale * signals[b] * signals[c]
            if b:
                by_signal[b] += scale * signals[a] * signals[c]
            if c:
                by_signal[c] += scale * signals[a] * signals[b]


@_inner
def _step(x: Any, signals: Any, step: int, errors: Any) -> None:
    """Apply the rates, and take this step's share of the block's mean from `errors`."""
    for at in range(len(x)):
        before = x[at]
        x[at] = min(max(before + STEP * signals[len(signals) - len(x) + at], -_LIMIT), _LIMIT)
        if at < len(errors):
            errors[at] -= _SHARES[step + 1] * x[at] + (_SHARES[0] * before if step == 0 else 0.0)


@_inner
def _is_pinned(x: Any, signals: Any, at: int) -> Any:
    """Whether this step ends at the limit, so that the variable then depends on nothing."""
    return abs(x[at] + STEP * signals[len(signals) - len(x) + at]) >= _LIMIT


@_inner
def _correct(x: Any, errors: Any, gain: Any, whitener: Any, whitened: Any) -> None:
    for row in range(len(errors)):
        total = 0.0
        for at in range(row + 1):
            total += whitener[row, at] * errors[at]
        whitened[row] = total
    for row in range(len(x)):
        for at in range(len(errors)):
            x[row] += gain[row, at] * whitened[at]


@_inner
def _copy(out: Any, values: Any) -> None:
    for at in range(len(out)):
        out[at] = values[at]


@_inner
def _clear(out: Any) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = 0


@_inner
def _add_row(out: Any, row: int, scale: float, values: Any, other: int) -> None:
    factor = out.dtype.type(scale)
    for at in range(out.shape[1]):
        out[row, at] += factor * values[other, at]


@_inner
def _add_product(out: Any, scale: float, left: Any, right: Any) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            total = 0.0
            for at in range(left.shape[1]):
                total += left[row, at] * right[at, column]
            out[row, column] += scale * total


@_inner
def _set_product(out: Any, left: Any, right: Any) -> None:
    _clear(out)
    _add_product(out, 1.0, left, right)


@_inner
def _invert_root(covariance: Any, whitener: Any) -> None:
    """Set `whitener` to the inverse of the Cholesky factor, which overwrites `covariance`."""
    for row in range(len(covariance)):
        for column in range(row + 1):
            total = covariance[row, column]
            for at in range(column):
                total -= covariance[row, at] * covariance[column, at]
            if column < row:
                covariance[row, column] = total / covariance[column, column]
            else:
                covariance[row, row] = math.sqrt(max(total, 1e-10))
        for column in range(row + 1):
            total = 1.0 if column == row else 0.0
            for at in range(column, row):
                total -= covariance[row, at] * whitener[at, column]
            whitener[row, column] = total / covariance[row, row]


@_kernel
def innovations(
    tables: Tables, weights: Any, dials: Any, seen: Any, starts: Any, gains: Any, whiteners: Any
) -> float:
    """The sum of squared, whitened errors of a filter whose gains are given."""
    slopes, x = np.empty(len(tables.functions)), np.empty(starts.shape[1])
    signals = np.empty(1 + dials.shape[2] + len(x) + len(slopes))
    errors, whitened, total = np.empty(seen.shape[2]), np.empty(seen.shape[2]), 0.0
    for run in range(len(seen)):
        _copy(x, starts[run])
        for block in range(seen.shape[1]):
            _copy(errors, seen[run, block])
            for step in range(STEPS):
                _evaluate(tables, weights, dials[run, block * STEPS + step], x, signals, slopes)
                _step(x, signals, step, errors)
            _correct(x, errors, gains[run, block], whiteners[run, block], whitened)
            for value in whitened:
                total += value * value
    return total


@_kernel
def sensitivities(
    tables: Tables,
    weights: Any,
    columns: Any,
    dials: Any,
    seen: Any,
    start: Any,
    gains: Any,
    whiteners: Any,
    out: Any,
) -> None:
    """For one experiment, the derivatives of the whitened forecasts by each weight's column.

    `out` is errors by columns. Its last column gets the whitened errors themselves.
    """
    count, sensed, width = len(start), seen.shape[1], out.shape[1]
    slopes, x = np.empty(len(tables.functions)), start.copy()
    signals = np.empty(1 + dials.shape[1] + count + len(slopes))
    by_signal, errors, whitened = np.empty(len(signals)), np.empty(sensed), np.empty(sensed)
    now, after = np.zeros((count, width), np.float32), np.zeros((count, width), np.float32)
    mean = np.zeros((sensed, width), np.float32)
    _clear(out)
    for block in range(len(seen)):
        _copy(errors, seen[block])
        for row in range(sensed):
            for at in range(width):
                # The offset keeps decaying derivatives clear of slow, subnormal numbers.
                mean[row, at] = np.float32(_SHARES[0]) * now[row, at] + np.float32(1e-12)
        for step in range(STEPS):
            _evaluate(tables, weights, dials[block * STEPS + step], x, signals, slopes)
            _clear(after)
            for row in range(count):
                if _is_pinned(x, signals, row):
                    continue
                _differentiate(
                    tables, weights, signals, slopes, row, by_signal, columns, after[row]
                )
                for other in range(count):
                    slope = by_signal[1 + dials.shape[1] + other] + (other == row)
                    if slope != 0:
                        _add_row(after, row, slope, now, other)
                if row < sensed:
                    _add_row(mean, row, _SHARES[step + 1], after, row)
            now, after = after, now
            _step(x, signals, step, errors)
        _correct(x, errors, gains[block], whiteners[block], whitened)
        for row in range(sensed):
            line = block * sensed + row
            for other in range(row + 1):
                _add_row(out, line, whiteners[block, row, other], mean, other)
            for other in range(count):
                _add_row(now, other, -gains[block, other, row], out, line)
            out[line, width - 1] = whitened[row]


@_kernel
def kalman(
    tables: Tables,
    weights: Any,
    dials: Any,
    seen: Any,
    start: Any,
    start_variance: Any,
    reading_noise: Any,
    process_noise: Any,
    gains: Any,
    whiteners: Any,
    whitened: Any,
    midway: Any,
    effects: Any,
    adjoints: Any,
    information: Any,
) -> None:
    """An extended Kalman filter over one experiment, then the backward pass of its smoother.

    The arguments from `gains` on are outputs by block. `midway` gets the signals, and `effects` the
    derivatives of each variable's step by them. `adjoints` gets the pull of later errors on the
    state at the block's start, and `information` the variance of that pull.
    """
    blocks, count, sensed = len(seen), len(start), seen.shape[1]
    slopes, x = np.empty(len(tables.functions)), start.copy()
    signals, by_signal = np.empty(midway.shape[1]), np.empty(midway.shape[1])
    errors, disturbance = np.empty(sensed), np.empty(count)
    no_columns, unused = np.zeros(len(weights), np.uint32), np.zeros(1, np.float32)
    variance, work = np.zeros((count, count)), np.empty((count, count))
    flows, views = np.zeros((blocks, count, count)), np.empty((blocks, sensed, count))
    view, spread = np.empty((sensed, count)), np.empty((sensed, sensed))
    shared, onward = np.empty((count, sensed)), np.empty((count, sensed))
    for at in range(count):
        variance[at, at] = start_variance[at]
    for block in range(blocks):
        # The derivatives, by the state at the block's start, of that at its end and of its mean.
        flow, gain, whitener = flows[block], gains[block], whiteners[block]
        _clear(view)
        _copy(errors, seen[block])
        for at in range(count):
            flow[at, at] = 1.0
            if at < sensed:
                view[at, at] = _SHARES[0]
        for step in range(STEPS):
            _evaluate(tables, weights, dials[block * STEPS + step], x, signals, slopes)
            _clear(work)
            for row in range(count):
                if _is_pinned(x, signals, row):
                    _add_row(work, row, -1.0, flow, row)
                    continue
                _differentiate(tables, weights, signals, slopes, row, by_signal, no_columns, unused)
                for other in range(count):
                    slope = by_signal[1 + dials.shape[1] + other]
                    if slope != 0:
                        _add_row(work, row, slope, flow, other)
                if step == STEPS // 2:
                    _copy(effects[block, row], by_signal)
            for row in range(count):
                _add_row(flow, row, 1.0, work, row)
                if row < sensed:
                    _add_row(view, row, _SHARES[step + 1], flow, row)
            if step == STEPS // 2:
                _copy(midway[block], signals)
            _step(x, signals, step, errors)

        _set_product(shared, variance, view.T)
        _set_product(spread, view, shared)
        _set_product(onward, flow, shared)
        _copy(disturbance, process_noise)
        for row in range(sensed):
            for other in range(sensed):
                spread[row, other] += reading_noise[row, other]
            # Noise that comes in evenly over a block shows in part in that block's mean.
            spread[row, row] += process_noise[row] / 3
            jump = max(errors[row] * errors[row] / _OUTLIER - spread[row, row], 0.0)
            spread[row, row] += jump
            onward[row, row] += process_noise[row] / 2 + jump
            disturbance[row] += jump
        _invert_root(spread, whitener)
        _set_product(gain, onward, whitener.T)
        _correct(x, errors, gain, whitener, whitened[block])
        _set_product(work, flow, variance)
        _set_product(variance, work, flow.T)
        _add_product(variance, -1.0, gain, gain.T)
        for row in range(count):
            variance[row, row] += disturbance[row]
            for other in range(row):
                variance[row, other] = variance[other, row]
        _set_product(views[block], whitener, view)
        _add_product(flow, -1.0, gain, views[block])

    _clear(variance)
    for block in range(blocks - 1, -1, -1):
        flow, view = flows[block], views[block]
        _set_product(work, variance, flow)
        _set_product(variance, flow.T, work)
        _add_product(variance, 1.0, view.T, view)
        for row in range(count):
            information[block, row] = variance[row, row]
            for other in range(count):
                adjoints[block, row] += flow[other, row] * adjoints[block + 1, other]
            for other in range(sensed):
                adjoints[block, row] += view[other, row] * whitened[block, other]
