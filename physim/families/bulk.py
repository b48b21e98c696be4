"""Bulk matter: cells that copy their surroundings, in regions that each act as one switch.

spin ← spin + speed · (tanh(J · (spin + local mean) / 2 + bias + push + noise) − spin)
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.family import Family, Fields, Layout, Modes, Parameter, StartFields, View
from physim.engine.geometry import nearest, scatter
from physim.engine.state import State
from physim.engine.symbols import (
    Bell,
    Constant,
    Drive,
    Field,
    Map,
    Plane,
    Rule,
    Updates,
    Value,
    lattice_mean,
    region_mean,
    tanh,
    where,
)
from physim.engine.world import World

ORDERED = 0.35  # A region whose mean spin is further than this from 0 is on a branch.


def local_mean(spin: Plane, region: Plane, cohesion: Value, reach: Value) -> Value:
    """The neighbours' spin, blended with the region's and then the lattice's."""
    neighbours = sum(
        where((theirs < region) | (theirs > region), spin, other)
        for other, theirs in zip(spin.neighbours, region.neighbours, strict=True)
    )
    nearby = (1 - cohesion) / 4 * neighbours + cohesion * region_mean(spin)
    return (1 - reach) * nearby + reach * lattice_mean(spin)


def align(
    spin: Field,
    region: Map,
    speed: Map,
    bias: Map,
    push: Drive,
    jolt: Bell,
    coupling: Constant,
    cohesion: Constant,
    reach: Constant,
    noise: Constant,
) -> Updates:
    pull = coupling / 2 * (spin + local_mean(spin, region, cohesion, reach))
    return {"spin": spin + speed * (tanh(pull + bias + push + noise * jolt) - spin)}


def region_means(world: World, values: NDArray[Any]) -> NDArray[Any]:
    """Frames by regions."""
    regions = world.partition("region").ravel()
    members = (regions[:, None] == np.arange(regions.max() + 1)).astype(np.float32)
    # Not a matrix product: BLAS would start threads of its own under an ensemble's.
    cells = values.reshape(-1, regions.size)
    return np.asarray(np.einsum("fc,rc->fr", cells, (members / members.sum(axis=0)).T.copy()))


class Bulk(Family):
    title = "Bulk matter"
    description = (
        "Each cell holds a spin x between −1 and 1. At speed s, it leans toward a bias b and its "
        "local mean c: of its neighbours, its region and, faintly, the lattice. When the coupling "
        "J is above 1, agreement feeds itself. Hundreds of cells then act as one switch, with two "
        "stable branches and a memory of the last strong push."
    )
    equations: Sequence[str] = (
        r"c = (1 - \rho) \left[ (1 - \kappa) \, \bar{x}_{\text{neighbours}}"
        r" + \kappa \, \bar{x}_{\text{region}} \right] + \rho \, \bar{x}_{\text{lattice}}",
        r"x \leftarrow x + s \left[ \tanh \left( J \, \frac{x + c}{2} + b + \text{input}"
        r" + \text{noise} \right) - x \right]",
    )
    rules: Sequence[Rule] = (align,)
    parameters: Mapping[str, Parameter] = {
        "regions": Parameter("number of regions", 1, 16, default=1, whole=True),
        "coupling": Parameter("J, the pull toward agreement", 0, 4),
        "cohesion": Parameter("κ, the region's share of a cell's local mean", 0, 1, default=0.55),
        "reach": Parameter("ρ, the lattice's share of a cell's local mean", 0, 1, default=0),
        "fastest": Parameter("s in the fastest region", 0.001, 1, default=1),
        "slowest": Parameter("s in the slowest region", 0.001, 1, default=1),
        "tilt": Parameter("the largest bias b of a region", 0, 1, default=0),
        "noise": Parameter("spread of the noise on each cell", 0, 2, default=0.05),
        "upset": Parameter("chance that a region starts on its rarer branch", 0, 1, default=0.15),
    }
    views: Sequence[View] = (View("Spin", ({"spin": 1},), -1, 1, "diverging"),)
    max_drive = 3.0

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        count = int(parameters["regions"])
        sites = scatter(side, count, rng)
        regions = np.unique(nearest(side, sites), return_inverse=True)[1].reshape(side, side)
        speeds = rng.permutation(np.geomspace(parameters["fastest"], parameters["slowest"], count))
        # One bias from each slice of the range, so that no two thresholds coincide.
        slices = (rng.permutation(count) + rng.uniform(0.2, 0.8, count)) / count
        biases = parameters["tilt"] * (2 * slices - 1)
        maps = {"region": regions.astype(float), "speed": speeds[regions], "bias": biases[regions]}
        return Layout(maps=maps, regions=regions, sites=sites)

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        count, regions = int(world.parameters["regions"]), world.partition("region")
        usual = world.stream("usual branches").choice([-1.0, 1.0], count)
        branches = np.where(rng.random(count) < world.parameters["upset"], -usual, usual)
        return {"spin": 0.7 * branches[regions] + rng.normal(0, 0.1, regions.shape)}

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        return {"spin": 1.0}

    def modes(self, world: World, fields: Fields) -> Modes:
        return {
            f"{name}: region {number}": mean
            for name, values in fields.items()
            for number, mean in enumerate(region_means(world, values).T, start=1)
        }

    def rejection_reason(self, world: World, start: State) -> str | None:
        spins = region_means(world, world.named(start.fields)["spin"])
        return None if np.abs(spins).min() > ORDERED else "a region was on neither branch"


FAMILY = Bulk()
