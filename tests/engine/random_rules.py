"""Worlds whose rules are drawn at random from the whole vocabulary."""

import operator
from dataclasses import replace

import numpy as np

from physim.engine import symbols
from physim.engine.family import Clock, Layout
from physim.engine.geometry import nearest, scatter
from physim.engine.ports import Dial, Gauge, Wiring
from physim.engine.rules.functions import fused
from tests.engine.support import bare_world

UNARY = [
    abs,
    operator.neg,
    *(getattr(symbols, f) for f in ["exp", "log", "sqrt", "sin", "cos", "tanh", "atan"]),
    lambda x: fused(symbols.floor(x + 0.3), 0.5, x),
]
BINARY = [
    *(
        getattr(operator, f)
        for f in ["add", "sub", "mul", "truediv", "pow", "lt", "le", "gt", "ge", "eq", "ne"]
    ),
    *[operator.add, operator.sub, operator.mul] * 4,
    symbols.minimum,
    symbols.maximum,
]
SPATIAL = [
    symbols.laplacian,
    symbols.nine_point_laplacian,
    lambda field: symbols.gradient(field)[0],
    lambda field: symbols.gradient(field * field)[1],
    lambda field: field.at(1, -1),
]
MEANS = [symbols.region_mean, symbols.lattice_mean]
OTHER_INPUTS = {
    role: role for role in ("map", "drive", "constant", "clock", "chance", "bell", "kick")
}
NOT_FINITE = -7.0


def random_world(seed, side, fields=8, depth=4, substeps=1, means=True, options=0):
    """Each field is replaced by an expression, or by NOT_FINITE where that is huge or undefined.

    With `options`, half of the fields have an expression for each option of a map, with walls.
    """
    names = [f"field {number}" for number in range(fields)]
    spatial = SPATIAL + MEANS if means else SPATIAL

    def update(inputs):
        rng = np.random.default_rng(seed)
        made = [value for name, value in inputs.items() if name != "option"]

        def pick(choices):
            return choices[rng.integers(len(choices))]

        def expression(depth):
            if depth == 0:
                return pick(spatial)(inputs[pick(names)]) if rng.random() < 0.2 else pick(made)
            first, kind = expression(depth - 1), rng.random()
            if kind < 0.25:
                made.append(pick(UNARY)(first))
            elif kind < 0.35:
                made.append(symbols.where(first > 0.5, expression(0), expression(depth - 1)))
            else:
                literal = pick([-3, 0.5, 2, 3, rng.normal()])
                second = literal if kind < 0.5 else expression(rng.integers(depth))
                made.append(pick(BINARY)(first, second))
            return made[-1]

        values = {name: expression(depth) for name in names}
        for name in names[: fields // 2 * bool(options)]:
            walled = symbols.nine_point_laplacian(inputs[name], walls=inputs["option"])
            own = [
                expression(depth - 1) + walled * (n % 2) if n % 5 < 4 else 0 for n in range(options)
            ]
            values[name] = symbols.choose(inputs["option"], own) + values[name]
        return {n: symbols.where(abs(v) < 1e6, v, NOT_FINITE) for n, v in values.items()}

    rng, shape = np.random.default_rng(seed), (side, side)
    layout = Layout(
        maps={"map": rng.normal(size=shape).astype(np.float32)},
        clocks={"clock": Clock(period=3, width=2)},
        constants={"constant": 1.25},
        regions=rng.integers(0, 3, shape),
    )
    roles = dict.fromkeys(names, "field") | OTHER_INPUTS
    if options:
        # Patches with some stray cells, and some cells with no option.
        patches = nearest(side, scatter(side, options + 1, rng)) - 1
        strays = rng.integers(0, options, shape)
        layout.maps["option"] = np.where(rng.random(shape) < 0.1, strays, patches).astype(float)
        roles["option"] = "map"
    rule = symbols.DeclaredRule("random", roles, update)
    starts = {name: rng.uniform(-0.5, 3, shape) for name in names}
    world = bare_world(rule, side=side, substeps=substeps, layout=layout, **starts)
    dials = tuple(Dial(rng.random(shape) * (rng.random(shape) < 0.3), "drive") for _ in range(2))
    gauges = tuple(
        Gauge(tuple(rng.uniform(0, side, 2)), radius, {names[0]: 1, names[-1]: -2}, 0.5, 1, 0.1)
        for radius in (1, 2.5, 4, 9)
    )
    return replace(world, wiring=Wiring(dials, gauges))


def random_dials(ticks):
    return np.random.default_rng(0).uniform(-1, 1, (ticks, 2)).astype(np.float32)
