"""The compiled loop: one unit along the experiments, with its derivatives.

A unit's weights are one vector. Each state has a rising and then a falling gate: a weight for each
state, for each input and for 1, and then the logit of its fastest rate. After the gates come the
variable's top and bottom, the logits of the hidden states' starts, and each input's weights.
"""

from functools import partial
from typing import Any

import numpy as np

from physim.agents.scientist.network.simulator import INPUTS, STATES
from physim.host.compiling import kernel, kernel_helper

SEEN = STATES + INPUTS + 1
GATE = SEEN + 1
ENDS = 2 * STATES * GATE
STARTS = ENDS + 2
SOURCES = STARTS + STATES - 1

_ONE, _HALF, _STEEPEST = np.float32(1), np.float32(0.5), np.float32(1e3)
_OPTIONS: Any = {"fastmath": {"contract", "reassoc", "nsz", "arcp"}, "error_model": "numpy"}
_inner: Any = partial(kernel_helper, **_OPTIONS)
_kernel: Any = partial(kernel, allocates=True, **_OPTIONS)


@_inner
def _logistic(value: Any) -> Any:
    return _ONE / (_ONE + np.exp(min(-value, np.float32(20))))


@_inner
def _weighted(weights: Any, first: int, values: Any) -> Any:
    total = np.float32(0)
    for at in range(len(values)):
        total += weights[first + at] * values[at]
    return total


@_kernel
def follow(
    weights: Any, sources: Any, first: Any, observed: Any, pull: Any, path: Any, slopes: Any
) -> None:
    """Fills `path`, as experiments by steps. Each step makes up the share `pull` of its error.

    `slopes` gets the derivatives of the path by the weights, unless it has no columns.
    """
    width, count = slopes.shape[2], sources.shape[2]
    seen, after = np.ones(SEEN, np.float32), np.empty(STATES, np.float32)
    effects, fastest = np.empty(SEEN, np.float32), np.empty(2 * STATES, np.float32)
    old, new = np.empty((STATES, width), np.float32), np.empty((STATES, width), np.float32)
    for gate in range(2 * STATES):
        fastest[gate] = _logistic(weights[gate * GATE + SEEN])
    for run in range(len(sources)):
        seen[0], old[:] = first[run], 0
        for state in range(1, STATES):
            seen[state] = np.tanh(_HALF * weights[STARTS + state - 1])
            if width:
                old[state, STARTS + state - 1] = _HALF * (_ONE - seen[state] * seen[state])
        for step in range(sources.shape[1]):
            for number in range(INPUTS):
                total = _weighted(weights, SOURCES + number * count, sources[run, step])
                rise = _logistic(total + total)
                seen[STATES + number] = rise + rise - _ONE
            for state in range(STATES):
                after[state], new[state], effects[:] = seen[state], 0, 0
                for way in range(2):
                    gate = 2 * state + way
                    share = _logistic(_weighted(weights, gate * GATE, seen))
                    end = weights[ENDS + way] if state == 0 else np.float32(1 - 2 * way)
                    rate = fastest[gate] * share
                    flow = rate * (end - seen[state])
                    after[state] += flow
                    if width:
                        for at in range(SEEN):
                            effects[at] += flow * (_ONE - share) * weights[gate * GATE + at]
                            new[state, gate * GATE + at] = flow * (_ONE - share) * seen[at]
                        new[state, gate * GATE + SEEN] = flow * (_ONE - fastest[gate])
                        effects[state] += _HALF - rate
                        if state == 0:
                            new[0, ENDS + way] = rate
                if width:
                    for number in range(INPUTS):
                        level = seen[STATES + number]
                        effect = effects[STATES + number] * (_ONE - level * level)
                        for at in range(count):
                            new[state, SOURCES + number * count + at] = (
                                effect * sources[run, step, at]
                            )
                    for other in range(STATES):
                        for at in range(width):
                            new[state, at] += effects[other] * old[other, at]
            path[run, step] = _HALF * (seen[0] + after[0])
            after[0] += pull * (observed[run, step] - path[run, step])
            for at in range(width):
                slopes[run, step, at] = _HALF * (old[0, at] + new[0, at])
                new[0, at] -= pull * slopes[run, step, at]
            for state in range(STATES):
                seen[state] = after[state]
                for at in range(width):
                    old[state, at] = min(max(new[state, at], -_STEEPEST), _STEEPEST)
