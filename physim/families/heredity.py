"""Grazing spots with a heritable trait, which runs from frugal at 0 to greedy at 1.

kill     = frugal kill − vigour · trait
appetite = frugal appetite + greed · trait
trait′   = the trait of the densest cell in reach, which mutates if that is the cell itself

Tissue also gives off a scent of its trait, which spreads and acts on nothing. Gauges can sense it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from physim.engine.family import Fields, Modes, Parameter, StartFields, View
from physim.engine.geometry import nearest, scatter
from physim.engine.state import State
from physim.engine.symbols import (
    Beat,
    Constant,
    Drive,
    Field,
    Kick,
    Plane,
    Rule,
    Updates,
    Value,
    clip,
    laplacian,
    maximum,
    where,
)
from physim.engine.world import World
from physim.families.counting import ALIVE, count_objects
from physim.families.grazing import food_gauge, regrown
from physim.families.spots import Spots, gray_scott, nucleate, with_relative_noise
from physim.families.traits import EXPRESSION, STORMS, Stormy, expressed, trait_modes, trait_view

FERTILE = 1e-3  # Thinner tissue than this passes nothing on.
FEWEST = 12


def inherited(trait: Plane, tissue: Plane, mutation: Value) -> Value:
    """One parent, never a blend: averaging would destroy the variation that selection needs."""
    densest, passed_on = maximum(tissue, FERTILE), trait + where(tissue > ALIVE, mutation, 0)
    for density, parent in zip(tissue.neighbours, trait.neighbours, strict=True):
        passed_on = where(density > densest, parent, passed_on)
        densest = maximum(density, densest)
    return clip(passed_on, 0, 1)


def heredity(
    substrate: Field,
    tissue: Field,
    resource: Field,
    trait: Field,
    scent: Field,
    supply: Drive,
    storm: Beat,
    jolt: Kick,
    slip: Kick,
    capacity: Constant,
    regrowth: Constant,
    severity: Constant,
    kill: Constant,
    vigour: Constant,
    appetite: Constant,
    greed: Constant,
    expression: Constant,
    mutation: Constant,
    noise: Constant,
) -> Updates:
    acting = expressed(trait, expression)
    left, grown = gray_scott(substrate, tissue, resource, kill - vigour * acting)
    pace = regrowth * (1 - severity * storm) * (1 + supply)
    return {
        "substrate": left,
        "tissue": with_relative_noise(grown, noise * jolt),
        "resource": regrown(resource, pace, capacity, (appetite + greed * acting) * tissue),
        "trait": inherited(trait, tissue, mutation * slip),
        "scent": scent + 0.2 * laplacian(scent) + 0.02 * tissue * (trait - scent),
    }


class Heredity(Stormy):
    title = "Heredity"
    description = (
        "Spots live on a substrate u. They graze on a resource R that regrows slowly, and divide "
        "where it is plentiful. Their tissue v carries a trait g between 0 and 1. Greedy tissue, "
        "with a high trait, decays more slowly but eats far more. Every cell copies the trait of "
        "its densest neighbour, so a spot has one trait, and hands it to both halves when it "
        "divides. At a spot's centre the trait mutates. No rule says which trait is better. A "
        "dial speeds or slows the regrowth, and storms, in a world that has them, slow it. Some "
        "gauges pick up a scent w of the trait, which spreads from the spots nearby."
    )
    equations: Sequence[str] = (
        r"\Delta u = 0.16 \, \nabla^2 u - u v^2 + R \, (1 - u)",
        r"\Delta v = 0.08 \, \nabla^2 v + u v^2 - (R + k - b \, g) \, v",
        r"\Delta R = 0.05 \, \nabla^2 R + r \, (1 + \text{input}) (1 - s \cdot \text{storm})"
        r" (K - R) - (a + c \, g) \, v R",
        r"g \leftarrow \begin{cases} g \text{ of the densest neighbour} & \text{if it is denser} \\"
        r" g + \text{mutation} & \text{at the centre of a spot} \end{cases}",
        r"\Delta w = 0.2 \, \nabla^2 w + 0.02 \, v \, (g - w)",
    )
    rules: Sequence[Rule] = (heredity,)
    substeps = 4
    parameters: Mapping[str, Parameter] = {
        "founders": Parameter("number of spots in a start", 1, 128, whole=True),
        "capacity": Parameter("K, the resource's level without grazing", 0.01, 0.08),
        "regrowth": Parameter("r, the rate at which the resource regrows", 1e-4, 0.05),
        "kill": Parameter("k, the decay of frugal tissue", 0.05, 0.1),
        "vigour": Parameter("b, how much more slowly greedy tissue decays", 0, 0.015),
        "appetite": Parameter("a, the appetite of frugal tissue", 0, 0.1),
        "greed": Parameter("c, the extra appetite of greedy tissue", 0, 0.1),
        "mutation": Parameter("the typical change of a spot's trait in one tick", 0, 0.1),
        "expression": EXPRESSION,
        "noise": Spots.parameters["noise"],
        **STORMS,
    }
    views: Sequence[View] = (
        trait_view(ALIVE),
        View("Tissue", ({"tissue": 1},), 0, 0.4),
        View("Resource", ({"resource": 1},), 0.012, 0.036),
        View("Scent", ({"scent": 1},), 0, 1, "diverging"),
    )
    mode_stride = 100

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        """Founders stand anywhere, with one trait from each equal slice of its range."""
        count = int(world.parameters["founders"])
        homes = scatter(world.side, count, rng)
        traits = (rng.permutation(count) + rng.random(count)) / count
        substrate, tissue = nucleate(world.side, homes, rng)
        return {
            "substrate": substrate,
            "tissue": tissue,
            "resource": world.parameters["capacity"],
            "trait": traits[nearest(world.side, homes)],
            "scent": 0.5,
        }

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        scent_share = rng.beta(0.4, 0.4)
        food = food_gauge(rng, {("substrate", "tissue"): 1.0})
        mixture = {name: (1 - scent_share) * weight for name, weight in food.items()}
        return {**mixture, "scent": 2.5 * scent_share}

    def modes(self, world: World, fields: Fields) -> Modes:
        return {
            **trait_modes(fields["trait"], fields["tissue"], ALIVE),
            "population: organisms": count_objects(fields["tissue"]),
            "resource: mean": fields["resource"].mean(axis=(-2, -1)),
        }

    def rejection_reason(self, world: World, start: State) -> str | None:
        organisms = count_objects(world.named(start.fields)["tissue"])
        return None if organisms >= FEWEST else f"fewer than {FEWEST} organisms lived"


FAMILY = Heredity()
