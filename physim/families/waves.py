"""FitzHugh-Nagumo waves: a fast spark that spreads, and a slow recovery that puts it out.

spark′    = spark − spark³/3 − recovery + diffusion · ∇²spark + input
recovery′ = rate · (spark + 0.7 − 0.5 · recovery)
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.family import Clock, Family, Fields, Layout, Modes, Parameter, StartFields, View
from physim.engine.geometry import disc
from physim.engine.state import State
from physim.engine.symbols import (
    Beat,
    Constant,
    Drive,
    Field,
    Kick,
    Map,
    Plane,
    Rule,
    Updates,
    Value,
    laplacian,
)
from physim.engine.world import World

STEP = 0.2
REST = {"spark": -1.03, "recovery": -0.67}
PULSE_TICKS = 8


def fitzhugh_nagumo(
    spark: Plane, recovery: Plane, current: Value, diffusion: Value, rate: Value
) -> tuple[Value, Value]:
    """The next spark and recovery."""
    rise = spark * (1 - spark * spark / 3) - recovery + diffusion * laplacian(spark) + current
    return spark + STEP * rise, recovery + STEP * rate * (spark + 0.7 - 0.5 * recovery)


def waves(
    spark: Field,
    recovery: Field,
    current: Drive,
    pacemaker: Map,
    beat: Beat,
    jolt: Kick,
    diffusion: Constant,
    rate: Constant,
    noise: Constant,
) -> Updates:
    sparks, recovered = fitzhugh_nagumo(
        spark, recovery, current + beat * pacemaker, diffusion, rate
    )
    return {"spark": sparks + noise * jolt, "recovery": recovered}


def firing_rate(fields: Fields, rate: float) -> NDArray[Any]:
    """Waves per 1,000 ticks at the average cell, from single frames.

    Once per wave, an excited cell's recovery climbs from 0 to 1: this is the flux through there.
    """
    spark, recovery = fields["spark"], fields["recovery"]
    climbing = (spark > 0) & (recovery > 0) & (recovery < 1)
    flux = np.einsum("...ij,...ij", spark - 0.5 * recovery + 0.7, climbing.astype(spark.dtype))
    return np.asarray(1000 * rate * flux / spark.shape[-1] ** 2)


class Waves(Family):
    title = "Excitable waves"
    description = (
        "A small push fades, but a large one ignites a spark u that spreads to the neighbours. A "
        "slow recovery v then puts it out, and leaves the cell deaf for a while. Waves travel at a "
        "fixed speed, and annihilate where they meet. A hidden pacemaker fires one at regular "
        "intervals, and each dial can fire its own."
    )
    equations: Sequence[str] = (
        r"\dot{u} = u - \frac{u^3}{3} - v + D \, \nabla^2 u + \text{input} + \text{pacemaker}",
        r"\dot{v} = \varepsilon \, (u + 0.7 - 0.5 \, v)",
    )
    rules: Sequence[Rule] = (waves,)
    substeps = 5
    parameters: Mapping[str, Parameter] = {
        # The explicit step needs 0.2 · (8 D + spark² − 1) < 2, and a driven spark reaches 2.3.
        "diffusion": Parameter("D, how fast the spark spreads", 0, 0.85),
        "rate": Parameter("ε, the rate of recovery", 0.01, 0.3),
        "period": Parameter("ticks between the pacemaker's beats", 10, 100_000),
        # A pulse over about 0.3 can fire a wave's half-recovered tail, and leave a spiral for good.
        "pacing": Parameter("the pacemaker's current", 0, 1, default=0.26),
        "jitter": Parameter("ticks by which its phase varies between starts", 0, 1e5, default=2),
        "noise": Parameter("noise on the spark, each tick", 0, 0.1, default=0.003),
    }
    views: Sequence[View] = (
        View("Spark", ({"spark": 1},), -2, 2),
        View("Recovery", ({"recovery": 1},), -0.8, 1.4),
    )
    mode_stride = 50

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        site, period = rng.uniform(0, side, 2), parameters["period"]
        return Layout(
            maps={"pacemaker": np.where(disc(side, site, 3), parameters["pacing"], 0.0)},
            clocks={
                "beat": Clock(period, PULSE_TICKS, period * rng.random(), parameters["jitter"])
            },
            sites=site[None],
        )

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        shape = world.side, world.side
        return {name: rng.normal(level, 0.02, shape) for name, level in REST.items()}

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        return {"spark": 0.5, "recovery": rng.uniform(-0.15, 0.15)}

    def modes(self, world: World, fields: Fields) -> Modes:
        row, column = np.round(world.layout.sites[0]).astype(int) % world.side
        spark, recovery = (fields[name][..., row, column] for name in REST)
        return {
            "wave rate: per 1,000 ticks": firing_rate(fields, world.parameters["rate"]),
            "excited: share of cells": (fields["spark"] > 0).astype(np.float32).mean((-2, -1)),
            "phase: turns, at the pacemaker": np.arctan2(recovery - 0.3, spark) / (2 * np.pi) % 1,
        }

    def rejection_reason(self, world: World, start: State) -> str | None:
        period = world.parameters["period"]
        ticks = round(min(2 * period, 2000))
        rest = world.run(start, np.zeros((ticks, world.dials)), frame_stride=max(1, ticks // 40))
        rate = firing_rate(world.named(rest.frames), world.parameters["rate"]).mean()
        is_paced = abs(rate * period / 1000 - 1) < 0.25
        return None if is_paced else "the lattice did not follow its pacemaker"


FAMILY = Waves()
