"""Spots that live on finite food: their feed is a resource, which they eat and which regrows.

substrate′ = 0.16 ∇²substrate − substrate · tissue² + resource · (1 − substrate)
tissue′    = 0.08 ∇²tissue + substrate · tissue² − (resource + kill) · tissue
resource′  = 0.05 ∇²resource + regrowth · (1 + input) · (capacity − resource)
             − appetite · tissue · resource
"""

from collections.abc import Mapping, Sequence

import numpy as np

from physim.arrays import Floats
from physim.engine.family import Family, Fields, Modes, Parameter, StartFields, View
from physim.engine.state import State
from physim.engine.symbols import (
    Constant,
    Drive,
    Field,
    Kick,
    Plane,
    Rule,
    Updates,
    Value,
    laplacian,
)
from physim.engine.world import World
from physim.families.counting import count_objects
from physim.families.spots import Spots, gray_scott, nucleate, with_relative_noise

GRAZED = 0.026  # The resource in a start. A full larder would set off a boom and a crash.
BODY_GAUGES = 0.25  # The share of gauges that sense tissue alone, and so single organisms.
FEWEST = 5  # A population under this after settling is too close to extinction to be of use.


def regrown(resource: Plane, regrowth: Value, capacity: Value, demand: Value) -> Value:
    """The next resource. `demand` is the share of it that is eaten: appetite times tissue."""
    spread = resource + 0.05 * laplacian(resource)
    return spread + regrowth * (capacity - resource) - demand * resource


def grazing(
    substrate: Field,
    tissue: Field,
    resource: Field,
    supply: Drive,
    jolt: Kick,
    regrowth: Constant,
    capacity: Constant,
    kill: Constant,
    appetite: Constant,
    noise: Constant,
) -> Updates:
    left, grown = gray_scott(substrate, tissue, resource, kill)
    return {
        "substrate": left,
        "tissue": with_relative_noise(grown, noise * jolt),
        "resource": regrown(resource, regrowth + regrowth * supply, capacity, appetite * tissue),
    }


def food_gauge(rng: np.random.Generator, shares: dict[tuple[str, str], float]) -> dict[str, float]:
    """A gauge's mixture that shows how well fed a place is, wherever its organisms happen to sit.

    Under an organism the resource dips, and so does substrate + 1.5 tissue. Their difference is
    smooth. `shares` divides the second term among pairs of substrate and tissue.
    """
    mixture, crowding = {"resource": rng.uniform(62, 78)}, rng.uniform(2.8, 3.5)
    for (substrate, tissue), share in shares.items():
        mixture |= {substrate: -crowding * share, tissue: -1.5 * crowding * share}
    return mixture


class Grazing(Family):
    title = "Grazing"
    description = (
        "Spots of tissue v live on a substrate u. They divide where they are well fed, and fade "
        "where they are not. Their feed is a resource R, which they eat and which slowly regrows. "
        "So they multiply, overgraze and die back, in swings around the number that the regrowth "
        "can carry. A dial speeds or slows the regrowth under its patch."
    )
    equations: Sequence[str] = (
        r"\Delta u = 0.16 \, \nabla^2 u - u v^2 + R \, (1 - u)",
        r"\Delta v = 0.08 \, \nabla^2 v + u v^2 - (R + k) \, v",
        r"\Delta R = 0.05 \, \nabla^2 R + r \, (1 + \text{input}) \, (K - R) - a v R",
    )
    rules: Sequence[Rule] = (grazing,)
    substeps = 4
    parameters: Mapping[str, Parameter] = {
        "founders": Parameter("organisms in a start, before it settles", 1, 200, whole=True),
        "regrowth": Parameter("r, the rate at which the resource regrows", 0, 0.05),
        "capacity": Parameter("K, the resource where nothing eats it", 0.01, 0.06),
        "kill": Parameter("k, the decay of tissue", 0.04, 0.1),
        "appetite": Parameter("a, how fast tissue eats the resource", 0, 0.1),
        "noise": Spots.parameters["noise"],
    }
    views: Sequence[View] = (
        View("Tissue", ({"tissue": 1},), 0, 0.4),
        View("Resource", ({"resource": 1},), 0.015, 0.036),
    )
    mode_stride = 100
    species: Mapping[str, str] = {"tissue": "organisms"}
    """What to call the population of each tissue field."""
    substrates: Mapping[str, str] = {"tissue": "substrate"}

    def founders(self, world: World, name: str) -> int:
        return int(world.parameters["founders"])

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        fields: dict[str, Floats | float] = {"resource": min(GRAZED, world.parameters["capacity"])}
        for name in self.species:
            # Evenly spaced founders would all boom, and then starve, in step.
            homes = rng.uniform(0, world.side, (self.founders(world, name), 2))
            founded = nucleate(world.side, homes, rng) if len(homes) else (1.0, 0.0)
            fields[self.substrates[name]], fields[name] = founded
        return fields

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        if rng.random() < BODY_GAUGES:
            return {"tissue": 7.0}
        return food_gauge(rng, {("substrate", "tissue"): 1.0})

    def modes(self, world: World, fields: Fields) -> Modes:
        fullness = fields["resource"].mean(axis=(-2, -1)) / world.parameters["capacity"]
        return {
            **{
                f"population: {noun}": count_objects(fields[at])
                for at, noun in self.species.items()
            },
            "resource: share of capacity": fullness,
        }

    def rejection_reason(self, world: World, start: State) -> str | None:
        fields = world.named(start.fields)
        for name in self.species:
            if self.founders(world, name) and count_objects(fields[name]) < FEWEST:
                return f"a population fell under {FEWEST} while it settled"
        return None


FAMILY = Grazing()
