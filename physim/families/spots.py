"""Gray-Scott spots: tissue turns substrate into more tissue, and decays.

substrate′ = 0.16 ∇²substrate − substrate · tissue² + feed · (1 − substrate)
tissue′    = 0.08 ∇²tissue + substrate · tissue² − (feed + kill) · tissue − drift · ∇tissue
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.engine.family import Family, Fields, Layout, Modes, Parameter, StartFields, View
from physim.engine.geometry import centroid, distances, nearest, offset, scatter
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
    maximum,
)
from physim.engine.world import World
from physim.families.counting import count_objects

# A floor far below anything that can grow. It keeps decaying tissue clear of slow denormals.
TRACE = 1e-12
WATCH_TICKS = 1500
OUTRUN = 2.6  # A drifting spot grows into fresh substrate, and so outruns the current this much.
GONE = 0.5  # Under this total of tissue, a spot has no position.


def gray_scott(substrate: Plane, tissue: Plane, feed: Value, kill: Value) -> tuple[Value, Value]:
    """The next substrate and tissue."""
    made = substrate * tissue * tissue
    return (
        substrate + 0.16 * laplacian(substrate) - made + feed * (1 - substrate),
        tissue + 0.08 * laplacian(tissue) + made - (feed + kill) * tissue,
    )


def with_relative_noise(tissue: Value, noise: Value) -> Value:
    """Noise in proportion to the tissue, so that it cannot create any in an empty place."""
    return maximum(tissue + noise * tissue, TRACE)


def balanced_kill(feed: Value, kill: Value) -> Value:
    """Spots are stable along a line in the plane of feed and kill. `kill` is its value at 0.03."""
    return kill + 0.55 * (feed - 0.03)


def spots(
    substrate: Field,
    tissue: Field,
    supply: Drive,
    jolt: Kick,
    feed: Constant,
    kill: Constant,
    noise: Constant,
    drift_south: Constant,
    drift_east: Constant,
) -> Updates:
    left, grown = gray_scott(substrate, tissue, feed + supply, balanced_kill(feed, kill))
    north, south, west, east = tissue.neighbours
    carried = drift_south / 2 * (north - south) + drift_east / 2 * (west - east)
    return {"substrate": left, "tissue": with_relative_noise(grown + carried, noise * jolt)}


def nucleate(
    side: int, centres: Floats, rng: np.random.Generator, radius: float = 3.0
) -> tuple[Floats, Floats]:
    """Substrate and tissue, with a soft disc of uneven size at each centre."""
    discs = [radius * rng.uniform(0.95, 1.1) + 0.5 - distances(side, at) for at in centres]
    seeded = np.clip(np.max(discs, axis=0), 0, 1)
    return 1 - 0.5 * seeded, 0.25 * seeded


class Spots(Family):
    title = "Spots"
    description = (
        "Tissue v turns substrate u into more tissue, and decays at a rate k. Substrate is fed in "
        "everywhere at a rate F, and spreads twice as fast as tissue, so a patch of tissue drains "
        "its surroundings and cannot grow. The result is a spot: an object that holds its own "
        "shape, although no rule mentions objects. A dial raises or lowers the feed under its "
        "patch. In some worlds a current d carries the tissue along."
    )
    equations: Sequence[str] = (
        r"\Delta u = 0.16 \, \nabla^2 u - u v^2 + (F + \text{input}) \, (1 - u)",
        r"\Delta v = 0.08 \, \nabla^2 v + u v^2 - (F + \text{input} + k) \, v"
        r" - \mathbf{d} \cdot \nabla v",
    )
    rules: Sequence[Rule] = (spots,)
    substeps = 4
    parameters: Mapping[str, Parameter] = {
        "spots": Parameter("number of spots", 1, 32, whole=True),
        "feed": Parameter("F, the supply of substrate", 0.015, 0.1),
        "kill": Parameter("k at a feed of 0.03; it rises by 0.55 per unit of feed", 0.03, 0.1),
        "noise": Parameter("relative noise on tissue, each tick", 0, 0.1, default=0.002),
        "jitter": Parameter("cells by which a spot's start varies", 0, 16, default=1),
        "drift": Parameter("d, cells per substep that tissue is carried", 0, 0.05, default=0),
        "lanes": Parameter("1 gives each spot a lane along the drift", 0, 1, default=0, whole=True),
    }
    views: Sequence[View] = (
        View("Tissue", ({"tissue": 1},), 0, 0.4),
        View("Substrate", ({"substrate": 1},), 0.2, 1),
    )
    max_drive = 0.015
    mode_stride = 50
    species: Mapping[str, str] = {"tissue": "spot"}
    """What to call the objects of each tissue field."""

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        count, drift = int(parameters["spots"]), parameters.get("drift", 0.0)
        heading = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)][rng.integers(4)], float)
        constants = {"drift_south": drift * heading[0], "drift_east": drift * heading[1]}
        if not parameters.get("lanes"):
            return Layout(constants=constants, sites=scatter(side, count, rng))
        across = (rng.permutation(count) + rng.random()) * side / count
        along = rng.uniform(0, side, count)
        sites = (along[:, None] * heading + across[:, None] * np.abs(heading[::-1])) % side
        ahead = [sites + heading * rng.uniform(gap, gap + 6, (count, 1)) for gap in (3, 10, 17, 24)]
        return Layout(
            constants=constants,
            sites=sites,
            lookouts=np.concatenate(ahead) % side,
            heading=(float(heading[0]), float(heading[1])),
        )

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        substrate, tissue = nucleate(world.side, self.birthplaces(world, rng), rng)
        return {"substrate": substrate, "tissue": tissue}

    def birthplaces(self, world: World, rng: np.random.Generator) -> Floats:
        """Upstream of the sites, by about as far as a spot travels while a start settles."""
        drift = np.array([world.constants["drift_south"], world.constants["drift_east"]])
        sites = world.layout.sites - OUTRUN * drift * self.substeps * world.settle
        return np.asarray(sites + rng.uniform(-1, 1, sites.shape) * world.parameters["jitter"])

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        return {"tissue": rng.uniform(3.5, 5), "substrate": rng.uniform(-0.4, 0.1)}

    def modes(self, world: World, fields: Fields) -> Modes:
        """Mass and position are those of the tissue in each site's territory: −1 if it has none."""
        modes = {
            f"count: {noun}s": count_objects(fields[name]) for name, noun in self.species.items()
        }
        owners = territories(world)
        for order, (name, noun) in enumerate(self.species.items()):
            for site in range(len(world.layout.sites)):
                own, label = fields[name] * (owners == site), f"{noun} {site + 1}"
                mass = modes[f"mass: {label}"] = own.sum(axis=(-2, -1))
                if order == 0:
                    position = np.where(mass[:, None] > GONE, centroid(own), -1)
                    modes[f"row: {label}"], modes[f"column: {label}"] = position.T
        return modes

    def rejection_reason(self, world: World, start: State) -> str | None:
        later = world.run(start, np.zeros((WATCH_TICKS, world.dials))).state
        for name, noun in self.species.items():
            counts = {int(count_objects(world.named(at.fields)[name])) for at in (start, later)}
            if counts != {len(world.layout.sites)}:
                return f"{noun}s died or multiplied at rest"
        return None


def territories(world: World) -> NDArray[np.intp]:
    """Each cell's nearest site or, where spots travel, the site whose lane it is in."""
    layout, side = world.layout, world.side
    if layout.heading is None:
        return nearest(side, layout.sites)
    axis = int(layout.heading[0] != 0)
    lanes = np.abs(offset(layout.sites[:, axis, None], np.arange(side), side)).argmin(axis=0)
    return np.broadcast_to(np.expand_dims(lanes, 1 - axis), (side, side))


FAMILY = Spots()
