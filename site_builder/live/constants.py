"""What a visitor may change in a live world: its constants, and its mechanisms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from physim.engine.world import World
from physim.laws import law_of
from physim.presets import Preset


@dataclass(frozen=True)
class Mechanism:
    """`world.altered(**changes)` is the world without it."""

    name: str
    title: str
    description: str
    changes: dict[str, float]


def mechanisms_of(preset: Preset, world: World) -> list[Mechanism]:
    """Those that the preset names, or else the one that its law's control takes away."""
    if preset.mechanisms:
        return [
            Mechanism(name, each.title or name.replace("_", " "), each.description, {name: 0})
            for name, each in preset.mechanisms.items()
        ]
    law = law_of(preset)
    changes = dict(sorted(law.control(world).parameters.items() - world.parameters.items()))
    title = law.mechanism or "the law's mechanism"
    return [Mechanism("law", title, law.statement, changes)] if changes else []


def scalar_parameters(world: World) -> list[str]:
    """Those that reach the rule as they are. The rest shape maps, clocks or starts in Python."""
    read = set(world.family.plan.constants) - set(world.layout.constants)
    return [name for name in world.parameters if name in read and not _shapes_layout(world, name)]


def describe_slider(
    preset: Preset, world: World, name: str, mechanisms: list[Mechanism]
) -> dict[str, Any]:
    """From 0 to twice the value, and to any value that a mechanism's switch gives it."""
    value, rule = world.parameters[name], world.family.parameters[name]
    low, high = sorted((0, float(f"{2 * value:.2g}") or 1))
    if preset.system is None:  # A Python family states where its rule is stable.
        low, high = max(low, rule.low), min(high, rule.high)
    reached = [low, high, value, *(each.changes.get(name, value) for each in mechanisms)]
    limits = {"low": min(reached), "high": max(reached)}
    return {"name": name, "value": value, "meaning": rule.meaning, **limits}


def _shapes_layout(world: World, name: str) -> bool:
    one, other = world.layout, world.altered(**{name: 0.9 * world.parameters[name] + 1e-3}).layout
    same_maps = all(np.array_equal(one.maps[key], other.maps[key]) for key in one.maps)
    return not same_maps or (one.clocks, one.constants) != (other.clocks, other.constants)
