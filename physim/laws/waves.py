"""The laws of excitable waves: their speed, who sets the beat, and how fast it can go."""

import numpy as np

from physim.arrays import Floats
from physim.engine.geometry import centroid, distance
from physim.engine.world import World
from physim.families.waves import PULSE_TICKS
from physim.interface.program import Segment, repeat
from physim.laws.claims import Claim, averages
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import push, rest, upward_crossings

SLOW, FAST, TOO_FAST = 110, 46, 22
PERIODS = (SLOW, 90, 56, FAST, 40, 34, 28, TOO_FAST)
TAKEOVER_TICKS = 900
COUNT_TICKS = 700


def remote_dial(world: World) -> int:
    """The dial furthest from the pacemaker."""
    centres = centroid(np.abs([dial.footprint for dial in world.wiring.dials]))
    return int(distance(world.layout.sites[0], centres, world.side).argmax())


def pace(world: World, dial: int, period: int, ticks: int) -> Segment:
    """Pulses on one dial, for at least this many ticks."""
    beat = [push(world, PULSE_TICKS, 1, [dial]), rest(world, period - PULSE_TICKS)]
    return repeat(-(-ticks // period), beat)


def story(world: World) -> list[Phase]:
    dial = remote_dial(world)
    own, too_fast = 1000 / world.parameters["period"], 1000 / TOO_FAST
    leads = averages("wave rate", 0.8 * own, 1.2 * own)
    # Each wave from the dial meets the pacemaker's a little nearer to the pacemaker.
    follows = Claim(
        "wave rate",
        f"end well above the pacemaker's {own:.3g}",
        lambda rate: rate[-len(rate) // 4 :].mean() > 1.15 * own,
    )
    drops = averages("wave rate", 0.3 * too_fast, 0.8 * too_fast)
    return [
        Phase("the pacemaker leads", [rest(world, 170)], [leads]),
        Phase("a faster dial takes over", [pace(world, dial, FAST, 640)], [follows]),
        Phase("too fast: beats drop", [pace(world, dial, TOO_FAST, 260)], [drops]),
    ]


def _arrivals(world: World, dial: int, period: int) -> list[Floats]:
    """For each live gauge, the ticks at which waves reach it, once the pacing has settled."""
    run = world.run(world.start(0), [pace(world, dial, period, TAKEOVER_TICKS + COUNT_TICKS)])
    ticks = np.arange(TAKEOVER_TICKS, len(run.gauges))
    arrivals = []
    for gauge, readings in zip(world.wiring.gauges, run.gauges[TAKEOVER_TICKS:].T, strict=True):
        if not gauge.dead:
            rises = upward_crossings(ticks, (readings - gauge.offset) / gauge.gain, 0.1)
            arrivals.append(rises[np.diff(rises, prepend=-np.inf) > 15])
    return arrivals


def _wave_speed(world: World, dial: int, arrivals: list[Floats]) -> tuple[float, float, Chart]:
    """The speed, and the scatter in ticks about it, from when each gauge follows the beat."""
    source = centroid(np.abs(world.wiring.dials[dial].footprint))
    centres = [gauge.centre for gauge in world.wiring.gauges if not gauge.dead]
    reached = [at for at, ticks in enumerate(arrivals) if len(ticks)]
    away = distance(source, centres, world.side)
    if len(reached) <= len(arrivals) / 2:
        counts = [
            series("gauges", away, list(map(len, arrivals)), "points"),
            series("pulses sent", [0, away.max()], [COUNT_TICKS // FAST] * 2, "dashed"),
        ]
        label = f"beats seen in {COUNT_TICKS} ticks"
        return np.nan, np.nan, Chart("Where beats arrive", "cells from the dial", label, counts)
    reached.sort(key=lambda at: away[at])
    away = away[reached]
    delays = np.unwrap(np.array([arrivals[at][-1] for at in reached]) % FAST, period=FAST)
    slope, intercept = np.polyfit(away, delays, 1)
    fitted = slope * away + intercept
    curves = [
        series("gauges", away, delays, "points"),
        series("fitted line", away, fitted, "dashed"),
    ]
    chart = Chart("Wave speed", "cells from the dial", "ticks after its pulse", curves)
    return float(1 / slope), float(np.std(delays - fitted)), chart


def pacing(world: World) -> Finding:
    dial = remote_dial(world)
    arrivals = {period: _arrivals(world, dial, period) for period in PERIODS}
    rates = {
        period: float(np.median([1000 / np.diff(at).mean() if len(at) > 1 else 0 for at in gauges]))
        for period, gauges in arrivals.items()
    }
    speed, scatter, speed_chart = _wave_speed(world, dial, arrivals[FAST])
    own = 1000 / world.parameters["period"]
    asked = [1000 / period for period in PERIODS]
    curves = [
        series("at the gauges", asked, list(rates.values()), "points"),
        series("every pulse", asked, asked, "dashed"),
        series("pacemaker", asked, [own] * len(asked), "dashed"),
    ]
    wins = abs(rates[SLOW] / own - 1) < 0.05 and abs(rates[FAST] * FAST / 1000 - 1) < 0.03
    conducted = rates[TOO_FAST] * TOO_FAST / 1000
    return Finding(
        bool(scatter < 2 and wins and 0.3 < conducted < 0.8),
        f"Waves travel {speed:.2f} cells per tick. Pulsed every {SLOW} ticks, the lattice keeps "
        f"its own period of {1000 / rates[SLOW]:.0f}; pulsed every {FAST}, it follows at "
        f"{1000 / rates[FAST]:.0f}. Pulsed every {TOO_FAST}, only {conducted:.0%} of beats arrive."
        if rates[SLOW] and rates[FAST]
        else "No wave crosses the lattice: most gauges never see a pulse.",
        [
            Chart("Who sets the beat", "pulses per 1,000 ticks", "waves per 1,000 ticks", curves),
            speed_chart,
        ],
    )


LAWS = {
    "pacing": Law(
        "Waves travel at one speed, the faster source wins, and beats drop when paced too fast.",
        story,
        pacing,
        "The same world without diffusion, so that a spark cannot spread.",
        lambda world: world.altered(diffusion=0),
        "diffusion",
    )
}
