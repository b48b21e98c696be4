"""Two variants graze one resource. The greedy one decays more slowly, and eats more.

Each is a Gray-Scott pair whose feed is the resource, as in `grazing`. They meet nowhere else.
"""

from collections.abc import Mapping

import numpy as np

from physim.engine.family import Parameter, View
from physim.engine.symbols import Constant, Drive, Field, Kick, Updates
from physim.engine.world import World
from physim.families.grazing import BODY_GAUGES, Grazing, food_gauge, regrown
from physim.families.spots import gray_scott, with_relative_noise

VARIANTS = ("greedy", "frugal")


def rivals(
    greedy_substrate: Field,
    greedy: Field,
    frugal_substrate: Field,
    frugal: Field,
    resource: Field,
    supply: Drive,
    jolt: Kick,
    regrowth: Constant,
    capacity: Constant,
    greedy_kill: Constant,
    frugal_kill: Constant,
    greedy_appetite: Constant,
    frugal_appetite: Constant,
    noise: Constant,
) -> Updates:
    greedy_left, greedy_grown = gray_scott(greedy_substrate, greedy, resource, greedy_kill)
    frugal_left, frugal_grown = gray_scott(frugal_substrate, frugal, resource, frugal_kill)
    demand = greedy_appetite * greedy + frugal_appetite * frugal
    return {
        "greedy_substrate": greedy_left,
        "greedy": with_relative_noise(greedy_grown, noise * jolt),
        "frugal_substrate": frugal_left,
        "frugal": with_relative_noise(frugal_grown, noise * jolt),
        "resource": regrown(resource, regrowth + regrowth * supply, capacity, demand),
    }


class Rivals(Grazing):
    title = "Rivals"
    description = (
        "Two variants of spot graze one resource, and touch each other in no other way. The greedy "
        "variant decays more slowly, so it divides faster, but it eats about three times as much. "
        "When regrowth is slow it empties the ground under itself, while the frugal variant gets "
        "by. A dial speeds or slows the regrowth under its patch."
    )
    equations = (
        r"\Delta u_i = 0.16 \, \nabla^2 u_i - u_i v_i^2 + R \, (1 - u_i)",
        r"\Delta v_i = 0.08 \, \nabla^2 v_i + u_i v_i^2 - (R + k_i) \, v_i",
        r"\Delta R = 0.05 \, \nabla^2 R + r \, (1 + \text{input}) \, (K - R)"
        r" - (a_1 v_1 + a_2 v_2) \, R",
    )
    rules = (rivals,)
    parameters: Mapping[str, Parameter] = {
        **{name: Grazing.parameters[name] for name in ("regrowth", "capacity", "noise")},
        "greedy_founders": Parameter("greedy organisms before settling", 0, 100, whole=True),
        "frugal_founders": Parameter("frugal organisms before settling", 0, 100, whole=True),
        "greedy_kill": Parameter("k₁, the decay of greedy tissue", 0.04, 0.1),
        "frugal_kill": Parameter("k₂, the decay of frugal tissue", 0.04, 0.1),
        "greedy_appetite": Parameter("a₁, how fast greedy tissue eats", 0, 0.1),
        "frugal_appetite": Parameter("a₂, how fast frugal tissue eats", 0, 0.1),
    }
    views = (
        # Greed is orange, as it is where it evolves.
        View("Tissue", ({"frugal": 1}, {"greedy": 1}), 0, 0.35, "pair", ("frugal", "greedy")),
        Grazing.views[1],
    )
    mode_stride = 200
    species: Mapping[str, str] = {variant: variant for variant in VARIANTS}
    substrates: Mapping[str, str] = {variant: f"{variant}_substrate" for variant in VARIANTS}

    def founders(self, world: World, name: str) -> int:
        return int(world.parameters[f"{name}_founders"])

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        if rng.random() < BODY_GAUGES:
            share = rng.beta(0.3, 0.3)
            return {"greedy": 7 * share, "frugal": 7 * (1 - share)}
        share = rng.uniform(0.6, 0.85)  # About the greedy variant's share of the eating.
        pairs = ("greedy_substrate", "greedy"), ("frugal_substrate", "frugal")
        return food_gauge(rng, dict(zip(pairs, (share, 1 - share), strict=True)))


FAMILY = Rivals()
