"""The law of a world that waves feed: no waves, no life, and too many pulses make fewer waves."""

import numpy as np

from physim.engine.world import World
from physim.interface.program import Segment
from physim.laws.claims import averages, falls, falls_through, rises
from physim.laws.grazing import ADJUST_TICKS, CENSUS_STRIDE, census, settled_census
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import dial_over_site, push, rest
from physim.laws.waves import pace, remote_dial

FAST, TOO_FAST = 36, 22
PERIODS = (70, 50, 42, FAST, 32, 27, TOO_FAST)
TRIAL_TICKS = 2200


def _drought(world: World, ticks: int) -> Segment:
    """Holds down the dial over the pacemaker, so that its beats fire nothing."""
    return push(world, ticks, -1, dial_over_site(world, "current"))


def story(world: World) -> list[Phase]:
    dial = remote_dial(world)
    life = "population: organisms"
    dry = [averages("rain", below=0.03), falls_through(life, 0.5)]
    return [
        Phase("slow rain", [rest(world, 250)], [averages("rain", 0.03, 0.2)]),
        Phase("faster waves, more life", [pace(world, dial, FAST, 430)], [rises(life, 10)]),
        Phase("too fast: less life", [pace(world, dial, TOO_FAST, 390)], [falls(life, 5)]),
        Phase("no waves, no life", [_drought(world, 360)], dry),
    ]


def rainfall(world: World) -> Finding:
    start, dial = world.start(0), remote_dial(world)
    dry, resting, *paced = (
        world.run(start, [segment], mode_stride=CENSUS_STRIDE)
        for segment in (
            _drought(world, TRIAL_TICKS),
            rest(world, TRIAL_TICKS),
            *(pace(world, dial, period, TRIAL_TICKS) for period in PERIODS),
        )
    )
    left, usual = census(dry)[-1, 0], settled_census(resting)[0]
    held_down = settled_census(dry)[0]
    counts = np.array([settled_census(run)[0] for run in paced])
    best = int(counts.argmax())
    pulses = [1000 / period for period in PERIODS]
    by_pace = [
        series("paced by a dial", pulses, counts, "points"),
        series("pacemaker alone", [pulses[0], pulses[-1]], [usual, usual], "dashed"),
    ]
    shown = {
        f"a pulse every {PERIODS[best]}": paced[best],
        "at rest": resting,
        "pacemaker held down": dry,
    }
    in_time = [series(name, run.mode_ticks, census(run)[:, 0]) for name, run in shown.items()]
    by_pulses = (
        f"A pulse every {PERIODS[best]} ticks feeds the most, {counts[best]:.0f}, and one every "
        f"{TOO_FAST} feeds {counts[-1]:.0f}."
        if np.ptp(counts)
        else f"Every pace of pulses feeds {counts[0]:.0f}."
    )
    return Finding(
        bool(left == 0 and 0 < usual < counts[best] / 1.2 and counts[-1] < 0.93 * counts[best]),
        f"From tick {ADJUST_TICKS} on, there are on average {held_down:.0f} organisms with the "
        f"pacemaker held down and {usual:.0f} at rest. {by_pulses}",
        [
            Chart("Life against pace", "pulses per 1,000 ticks", "organisms", by_pace),
            Chart("Three climates", "tick", "organisms", in_time),
        ],
    )


LAWS = {
    "rainfall": Law(
        "No waves, no life. Faster pacing helps, and then hurts.",
        story,
        rainfall,
        "The same world with steady regrowth, to which waves add nothing.",
        lambda world: world.altered(drizzle=0.0013, downpour=0),
        "rain from waves",
    )
}
