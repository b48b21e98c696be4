from functools import cache

import numpy as np

import physim
from physim.engine.family import Family, View
from physim.engine.ports import Dial, Gauge, Wiring
from physim.engine.world import World

SEED = 500  # Worlds were tuned on seeds under 100.


@cache
def world_and_start(name):
    world = physim.load_world(name, SEED)
    return world, world.start(0)


def wandering(world, ticks, seed=0):
    """Dials that change on every tick."""
    turns = np.random.default_rng(seed).uniform(0, 6, (2, world.dials))
    return np.sin(turns[0] + turns[1] * np.arange(ticks)[:, None] / 20).astype(np.float32)


def assert_same_state(first, second):
    for name, value in vars(first).items():
        np.testing.assert_array_equal(value, getattr(second, name), err_msg=name)


def bare_world(*rules, side=12, substeps=1, layout=None, **fields):
    """A world of the given rules and starting fields, with one idle dial and one gauge."""

    class Bare(Family):
        views = (View("first", ({next(iter(fields)): 1},), 0, 1),)

        def start(self, world, rng):
            return fields

        def lay_out(self, parameters, side, rng):
            return layout or super().lay_out(parameters, side, rng)

    family = Bare()
    family.rules, family.substeps = rules, substeps
    gauge = Gauge((0, 0), 1, {next(iter(fields)): 1}, gain=1, offset=0, noise=0)
    wiring = Wiring((Dial(np.zeros((side, side))),), (gauge,))
    return World("bare", 1, 0, side, family, {}, wiring, 0, b"secret")
