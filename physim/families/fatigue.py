"""Bulk matter that tires: a slow copy of the spin pushes back, and each region oscillates.

spin    ← spin + speed · (tanh(… − weariness · fatigue) − spin)
fatigue ← fatigue + tiring · (spin − fatigue)
"""

from collections.abc import Mapping

import numpy as np

from physim.engine.family import Parameter, StartFields, View
from physim.engine.state import State
from physim.engine.symbols import Bell, Constant, Drive, Field, Map, Updates
from physim.engine.world import World
from physim.families.bulk import Bulk, align, region_means

WATCH_TICKS = 1500


def align_and_tire(
    spin: Field,
    fatigue: Field,
    region: Map,
    speed: Map,
    bias: Map,
    push: Drive,
    jolt: Bell,
    coupling: Constant,
    cohesion: Constant,
    reach: Constant,
    noise: Constant,
    weariness: Constant,
    tiring: Constant,
) -> Updates:
    net_push = push - weariness * fatigue
    return {
        **align(spin, region, speed, bias, net_push, jolt, coupling, cohesion, reach, noise),
        "fatigue": fatigue + tiring * (spin - fatigue),
    }


class Fatigue(Bulk):
    title = "Bulk matter with fatigue"
    description = (
        "Each cell also carries fatigue a, a slow echo of its spin x that pushes the other way. A "
        "region that stays on one branch wears that branch out, and falls to the other. So every "
        "region becomes a clock with its own period, and one that is held and let go rebounds."
    )
    equations = (
        Bulk.equations[0],
        r"x \leftarrow x + s \left[ \tanh \left( J \, \frac{x + c}{2} + b + \text{input}"
        r" - w \, a + \text{noise} \right) - x \right]",
        r"a \leftarrow a + \varepsilon \, (x - a)",
    )
    rules = (align_and_tire,)
    parameters: Mapping[str, Parameter] = {
        **Bulk.parameters,
        "weariness": Parameter("w, how hard fatigue pushes back", 0, 3),
        "tiring": Parameter("ε, the rate at which fatigue follows the spin", 0, 1),
        "jitter": Parameter("spread of a region's fatigue between starts", 0, 1, default=0.03),
    }
    views = (*Bulk.views, View("Fatigue", ({"fatigue": 1},), -1, 1, "diverging"))
    mode_stride = 20

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        count = int(world.parameters["regions"])
        usual = world.stream("usual fatigue").uniform(-0.25, 0.25, count)
        fatigue = usual + rng.normal(0, world.parameters["jitter"], count)
        return {**super().start(world, rng), "fatigue": fatigue[world.partition("region")]}

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        return {"spin": 1.0, "fatigue": rng.uniform(-0.2, 0.2)}

    def rejection_reason(self, world: World, start: State) -> str | None:
        rest = world.run(start, np.zeros((WATCH_TICKS, world.dials)), frame_stride=50)
        spins = region_means(world, world.named(rest.frames)["spin"])
        swings = (spins.max(axis=0) > 0.3) & (spins.min(axis=0) < -0.3)
        return None if swings.all() else "a region never changed branch"


FAMILY = Fatigue()
