"""The same form and wiring under other constants or maps, by which contracts are judged."""

import math
from dataclasses import replace

import numpy as np

from physim.engine.world import World, derive
from physim.schema.preset import Preset

NUDGE = 0.005
"""The relative error in constants that a fair world must forgive."""


def draw_constant(low: float, high: float, rng: np.random.Generator) -> float:
    """Evenly in the logarithm, unless the range reaches 0."""
    if low <= 0:
        return float(rng.uniform(low, high))
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def constant_at(place: float, low: float, high: float) -> float:
    """The value that this share of the draws from a range fall below."""
    return low + place * (high - low) if low <= 0 else low * math.pow(high / low, place)


def place_of(value: float, low: float, high: float) -> float:
    """The inverse of `constant_at`."""
    return (value - low) / (high - low) if low <= 0 else math.log(value / low, high / low)


def nudged_world(preset: Preset, world: World, rng: np.random.Generator) -> World:
    """Each constant is off by NUDGE, one way or the other."""
    names = _constants(preset)
    errors = zip(names, 1 + NUDGE * rng.choice([-1, 1], len(names)), strict=True)
    return world.altered(**{name: world.parameters[name] * float(by) for name, by in errors})


def redrawn_world(preset: Preset, world: World, rng: np.random.Generator) -> World:
    """Each constant is drawn afresh from its public range."""
    public, spans = preset.instance.ranges if preset.instance else {}, preset.ranges
    constants = {
        name: draw_constant(public[name][0], public[name][1], rng)
        if name in public
        else spans[name].draw(rng)
        for name in _constants(preset)
        if name in spans
    }
    return world.altered(**constants)


def reshuffled_world(world: World, purpose: object) -> World:
    """Its random maps are drawn afresh. Its constants and wiring stay, as do listed regions."""
    return replace(world, secret=derive(world.secret, "reshuffled", purpose))


def _constants(preset: Preset) -> list[str]:
    """Counts and the switches of mechanisms belong to the form, and are left alone."""
    parameters = preset.physics.parameters.items()
    return [name for name, rule in parameters if not rule.whole and name not in preset.mechanisms]
