"""The law of finite food, and the census that every law of ecology takes."""

import numpy as np

from physim.engine.geometry import Floats
from physim.engine.run import Run
from physim.engine.world import World
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import mode_group, push, rest

CENSUS_STRIDE = 50
ADJUST_TICKS = 600  # A population needs this long to answer a new supply.
LEVELS = (-0.35, 0.0, 1.0)
STAIRS = (0.0, 1.0, 0.0, -0.35, 0.0)
STAIR_TICKS = 3000
# With nothing eaten, a capacity this low gives the same kind of spots as a grazed world.
UNEATEN = 0.026


def census(world: World, run: Run) -> Floats:
    """Samples by populations."""
    return np.asarray(mode_group(world, run, "population"), float)


def settled_census(world: World, run: Run, after: int = ADJUST_TICKS) -> Floats:
    """Each population's mean over the run, leaving out its beginning."""
    return np.asarray(census(world, run)[run.mode_ticks >= after].mean(axis=0))


def supply_at(world: World, level: float) -> float:
    """The regrowth with every dial at this level, as a multiple of that at rest."""
    reach = sum(np.abs(dial.footprint).mean() for dial in world.wiring.dials)
    return float(1 + level * reach)


def capacity_story(world: World) -> list[Phase]:
    return [
        Phase("rest", [rest(world, 500)]),
        Phase("more food", [push(world, 800, 1)]),
        Phase("less food", [push(world, 1200, LEVELS[0])]),
        Phase("rest again", [rest(world, 700)]),
    ]


def capacity(world: World) -> Finding:
    program = [push(world, STAIR_TICKS, level) for level in STAIRS]
    run = world.run(world.start(0), program, mode_stride=CENSUS_STRIDE)
    counts = census(world, run)[:, 0]
    stairs = counts[1:].reshape(len(STAIRS), -1)[:, ADJUST_TICKS // CENSUS_STRIDE :].mean(axis=1)
    lean, usual, rich = (stairs[np.equal(STAIRS, level)].mean() for level in LEVELS)
    at_rest = stairs[np.equal(STAIRS, 0)]
    returns = lean < at_rest.min() and at_rest.max() < rich
    supplies = [supply_at(world, level) for level in STAIRS]
    bands = [
        (float(STAIR_TICKS * step), STAIR_TICKS * (step + 1.0), "more" if level > 0 else "less")
        for step, level in enumerate(STAIRS)
        if level
    ]
    history = [series("organisms", run.mode_ticks, counts)]
    means = [series("mean over one step", supplies, stairs, "points")]
    return Finding(
        bool(returns and 0 < lean < 0.9 * usual and rich > 1.1 * usual),
        f"At {min(supplies):.0%}, 100% and {max(supplies):.0%} of the resting regrowth, the lattice "
        f"carries {lean:.0f}, {usual:.0f} and {rich:.0f} organisms. Its three spells of rest average "
        f"{at_rest[0]:.0f}, {at_rest[1]:.0f} and {at_rest[2]:.0f}.",
        [
            Chart("Five steps of food supply", "tick", "organisms", history, bands),
            Chart("Carrying capacity", "regrowth, as a multiple of rest", "organisms", means),
        ],
    )


LAWS = {
    "capacity": Law(
        "The carrying capacity follows the food supply.",
        capacity_story,
        capacity,
        "The same world with food that stays near its grazed level, and is never used up.",
        lambda world: world.altered(appetite=0, capacity=UNEATEN),
    )
}
