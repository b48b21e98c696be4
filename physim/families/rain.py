"""Grazing under excitable waves. The resource hardly regrows, except while a wave passes.

regrowth = drizzle + downpour, where spark > 0
"""

from collections.abc import Mapping

import numpy as np

from physim.engine.family import Fields, Layout, Modes, Parameter, StartFields, View
from physim.engine.symbols import Beat, Constant, Drive, Field, Kick, Map, Updates, where
from physim.engine.world import World
from physim.families import waves
from physim.families.grazing import Grazing, regrown
from physim.families.spots import gray_scott, with_relative_noise

LAYERS = ("wave (spark / 10)", "tissue")


def rain(
    substrate: Field,
    tissue: Field,
    resource: Field,
    spark: Field,
    recovery: Field,
    current: Drive,
    pacemaker: Map,
    beat: Beat,
    jolt: Kick,
    diffusion: Constant,
    rate: Constant,
    drizzle: Constant,
    downpour: Constant,
    capacity: Constant,
    kill: Constant,
    appetite: Constant,
    noise: Constant,
) -> Updates:
    sparks, recovered = waves.fitzhugh_nagumo(
        spark, recovery, current + beat * pacemaker, diffusion, rate
    )
    left, grown = gray_scott(substrate, tissue, resource, kill)
    regrowth = where(spark > 0, drizzle + downpour, drizzle)
    return {
        "substrate": left,
        "tissue": with_relative_noise(grown, noise * jolt),
        "resource": regrown(resource, regrowth, capacity, appetite * tissue),
        "spark": sparks,
        "recovery": recovered,
    }


class Rain(Grazing):
    title = "Rain"
    description = (
        "Spots graze a resource that hardly regrows, except under an excitable wave. The waves "
        "are the rain: they feed the organisms, and take no notice of them. A hidden pacemaker "
        "fires one at long intervals. A dial can fire waves of its own, or hold the medium down "
        "so that none starts under its patch. The wave's spark is s, and its recovery is w."
    )
    equations = (
        *Grazing.equations[:2],
        r"\Delta R = 0.05 \, \nabla^2 R + (r_0 + r_1 \, [s > 0]) \, (K - R) - a v R",
        r"\Delta s = 0.2 \left( s - \frac{s^3}{3} - w + D \, \nabla^2 s"
        r" + \text{input} + \text{pacemaker} \right)",
        r"\Delta w = 0.2 \, \varepsilon \, (s + 0.7 - 0.5 \, w)",
    )
    rules = (rain,)
    substeps = 5
    parameters: Mapping[str, Parameter] = {
        **{name: rule for name, rule in waves.Waves.parameters.items() if name != "noise"},
        **{name: rule for name, rule in Grazing.parameters.items() if name != "regrowth"},
        "drizzle": Parameter("r₀, the regrowth between waves", 0, 0.05),
        "downpour": Parameter("r₁, the extra regrowth under a wave", 0, 0.05),
    }
    views = (
        View("Rain and life", ({"spark": 0.1}, {"tissue": 1}), 0, 0.35, "pair", LAYERS),
        Grazing.views[1],
        View("Spark", ({"spark": 1},), -2, 2),
    )

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        return waves.FAMILY.lay_out(parameters, side, rng)

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        return {**super().start(world, rng), **waves.REST}

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        return {**super().senses(rng), "spark": 0.4 * rng.beta(0.5, 1)}

    def modes(self, world: World, fields: Fields) -> Modes:
        raining = (fields["spark"] > 0).mean(axis=(-2, -1))
        return {**super().modes(world, fields), "rain: share of cells": raining}


FAMILY = Rain()
