"""The law of finite food, and the census that every law of ecology takes."""

import numpy as np

from physim.arrays import Floats
from physim.engine.run import Run
from physim.engine.world import World
from physim.interface.program import hold, ramp
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import mode_group, push, pushing, rest

CENSUS_STRIDE = 50
ADJUST_TICKS = 600  # A population needs this long to answer a new supply.
LEVELS = (-0.35, 0.0, 1.0)
SPELL_TICKS = 3000
# With nothing eaten, a capacity this low gives the same kind of spots as a grazed world.
UNEATEN = 0.026


def census(run: Run) -> Floats:
    """Samples by populations."""
    return np.asarray(mode_group(run, "population"), float)


def settled_census(run: Run, after: int = ADJUST_TICKS) -> Floats:
    """Each population's mean over the run, leaving out its beginning."""
    return np.asarray(census(run)[run.mode_ticks >= after].mean(axis=0))


def supply_at(world: World, level: float) -> float:
    """The regrowth with every dial at this level, as a multiple of that at rest."""
    reach = sum(np.abs(dial.footprint).mean() for dial in world.wiring.dials)
    return float(1 + level * reach)


def capacity_story(world: World) -> list[Phase]:
    lean, _, rich = (pushing(world, level) for level in LEVELS)
    return [
        Phase("rest", [rest(world, 600)]),
        Phase("more food", [hold(900, rich)]),
        Phase("less and less", [ramp(700, rich, lean)]),
        Phase("little food", [hold(1000, lean)]),
    ]


def capacity(world: World) -> Finding:
    """A spell at each supply, and then one at rest: the population must follow both ways."""
    start, curves, means = world.start(0), [], []
    supplies = [supply_at(world, level) for level in LEVELS]
    for level, supply in zip(LEVELS, supplies, strict=True):
        program = [push(world, SPELL_TICKS, level), rest(world, SPELL_TICKS)]
        run = world.run(start, program, mode_stride=CENSUS_STRIDE)
        counts = census(run)[:, 0]
        curves.append(series(f"{supply:.0%} regrowth", run.mode_ticks, counts))
        means.append(counts[1:].reshape(2, -1)[:, ADJUST_TICKS // CENSUS_STRIDE :].mean(axis=1))
    during, after = np.transpose(means)
    lean, usual, rich = during
    returns = lean < after.min() and after.max() < rich
    points = [
        series("during the spell", supplies, during, "points"),
        series("back at rest", supplies, after, "dashed"),
    ]
    spell = [(0.0, float(SPELL_TICKS), "supply changed")]
    return Finding(
        bool(returns and 0 < lean < 0.9 * usual and rich > 1.1 * usual),
        f"At {supplies[0]:.0%}, 100% and {supplies[2]:.0%} of the resting regrowth, the lattice "
        f"carries {lean:.0f}, {usual:.0f} and {rich:.0f} organisms. Back at rest, it carries "
        f"{after[0]:.0f}, {after[1]:.0f} and {after[2]:.0f}.",
        [
            Chart("Three supplies, then rest", "tick", "organisms", curves, spell),
            Chart("Carrying capacity", "regrowth, as a multiple of rest", "organisms", points),
        ],
    )


LAWS = {
    "capacity": Law(
        "The carrying capacity follows the food supply.",
        capacity_story,
        capacity,
        "The same world with food that stays near its grazed level, and is never used up.",
        lambda world: world.altered(appetite=0, capacity=UNEATEN),
        "grazing",
    )
}
