"""The laws of bulk matter: switches, their thresholds, and clocks made of them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.engine.state import State
from physim.engine.world import World
from physim.families.bulk import ORDERED, region_means
from physim.interface.program import Segment, hold, ramp
from physim.laws.claims import Claim, ends, falls_through, rises_through, stays
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import first_crossing, mode_group, push, pushing, rest, upward_crossings

SWEEP_TICKS = 1500
SWEEP_LEVEL = 0.7
STEP_INPUT = 0.3
ALL_DOWN = ends("spin", below=-0.5)


def _spins(world: World, state: State, program: list[Segment], stride: int) -> tuple[Any, Any]:
    run = world.run(state, program, mode_stride=stride)
    return run.mode_ticks, mode_group(run, "spin")


def _region_inputs(world: World) -> NDArray[Any]:
    """Dials by regions: the mean input that each dial gives when turned to 1."""
    return region_means(world, np.array([dial.footprint for dial in world.wiring.dials]))


def _feeding(world: World, region: int, amount: float) -> Floats:
    """The setting that gives one region this mean input, as far as its dials can."""
    inputs = _region_inputs(world)[:, region]
    return np.asarray(np.clip(np.sign(inputs) * amount / np.abs(inputs).sum(), -1, 1))


def _all_down(world: World) -> State:
    return world.run(world.start(0), [push(world, 400, -1), rest(world, 200)]).state


def _sweep(world: World, ticks: int, direction: int) -> Segment:
    end = pushing(world, direction * SWEEP_LEVEL)
    return ramp(ticks, -end, end)


def loop_story(world: World) -> list[Phase]:
    low, high, zero = pushing(world, -SWEEP_LEVEL), pushing(world, SWEEP_LEVEL), pushing(world, 0)
    return [
        Phase("push down", [hold(80, low)], [ALL_DOWN]),
        Phase("let go: stays down", [rest(world, 160)], [stays("spin", below=-0.5)]),
        Phase("ramp up: it flips", [ramp(240, zero, high)], [rises_through("spin", 0)]),
        Phase("let go: stays up", [rest(world, 160)], [stays("spin", above=0.5)]),
        Phase("ramp down: it flips back", [ramp(240, zero, low)], [falls_through("spin", 0)]),
    ]


def _calibration(world: World) -> tuple[Floats, Floats]:
    """Weights and a centre that turn all gauges into one reading from −1 to 1. Ports only."""
    low, high = (
        world.run(world.start(0), [push(world, 300, level)]).gauges[100:] for level in (-1, 1)
    )
    half_span = (high.mean(axis=0) - low.mean(axis=0)) / 2
    weights = half_span / (high.var(axis=0) + low.var(axis=0) + 1e-9)
    return weights / (weights @ half_span), (high.mean(axis=0) + low.mean(axis=0)) / 2


def _loop(world: World, calibrated: bool) -> Finding:
    weights, centre = _calibration(world)

    def read(state: State, program: list[Segment]) -> NDArray[Any]:
        run = world.run(state, program, mode_stride=1)
        return (run.gauges - centre) @ weights if calibrated else run.modes[1:, 0]

    levels = np.linspace(-SWEEP_LEVEL, SWEEP_LEVEL, SWEEP_TICKS)
    bottom, top = (
        world.run(world.start(0), [push(world, 200, level)]).state for level in levels[[0, -1]]
    )
    up = read(bottom, [_sweep(world, SWEEP_TICKS, 1)])
    down = read(top, [_sweep(world, SWEEP_TICKS, -1)])
    rises, falls = first_crossing(levels, up), first_crossing(levels[::-1], -down)
    low, high = (read(state, [rest(world, 2000)])[-200:].mean() for state in (bottom, top))
    curves = [
        series("sweeping up", levels[::5], up[::5]),
        series("sweeping down", levels[::-5], down[::5]),
    ]
    label = "calibrated reading of all gauges" if calibrated else "mean spin"
    return Finding(
        bool(low < -0.5 and high > 0.5 and rises > 0.05 and falls < -0.05),
        f"It rises at a dial setting of {rises:+.2f} and falls at {falls:+.2f}. Left alone for "
        f"2,000 ticks, it rests at {high:+.2f} after a push up and {low:+.2f} after a push down.",
        [Chart("A slow sweep, up and back", "setting of all dials", label, curves)],
    )


def flip_story(world: World) -> list[Phase]:
    count = len(world.layout.sites)
    phases = [
        Phase("all down", [push(world, 80, -1)], [ALL_DOWN]),
        Phase("rest", [rest(world, 100)]),
    ]
    for up, caption in (([1], "it alone stays up"), ([1, count], "both stay up")):
        flip = [hold(80, _feeding(world, up[-1] - 1, STEP_INPUT))]
        held = [
            stays(f"spin: region {n}", above=0.5)
            if n in up
            else stays(f"spin: region {n}", below=0)
            for n in range(1, count + 1)
        ]
        phases += [
            Phase(f"flip region {up[-1]}", flip, [rises_through(f"spin: region {up[-1]}", 0)]),
            Phase(caption, [rest(world, 200)], held),
        ]
    return phases


def flip_alone(world: World) -> Finding:
    start, strongest = _all_down(world), np.abs(_region_inputs(world)).argmax(axis=0)
    runs = [
        _spins(world, start, [rest(world, 100), push(world, 150, 1, [dial]), rest(world, 1000)], 5)
        for dial in strongest
    ]
    last = np.array([spins[-1] for _, spins in runs])
    alone = ((2 * np.eye(len(last)) - 1) * last > ORDERED).all(axis=1)
    ticks, spins = runs[0]
    curves = [series(f"region {n}", ticks, spin) for n, spin in enumerate(spins.T, start=1)]
    return Finding(
        bool(alone.all()),
        f"Each of {len(alone)} regions was pushed up in a trial of its own. In {alone.sum()} of "
        f"the {len(alone)} trials, that region alone was up 1,000 ticks later.",
        [Chart("The trial of region 1", "tick", "mean spin", curves, [(100, 250, "push")])],
    )


def race_story(world: World) -> list[Phase]:
    regions = range(len(world.layout.sites))
    equal = np.sum([_feeding(world, region, STEP_INPUT) for region in regions], axis=0)
    return [
        Phase("all down", [push(world, 120, -1)], [ALL_DOWN]),
        Phase("rest", [rest(world, 80)]),
        Phase(
            "slow ramp up: each flips", [ramp(400, 0 * equal, equal)], [rises_through("spin", 0)]
        ),
        Phase("rest", [rest(world, 80)]),
        Phase("equal step down", [hold(200, -equal)], [falls_through("spin", 0)]),
    ]


def thresholds(world: World) -> Finding:
    start, ramps, steps, levels, delays = _all_down(world), [], [], [], []
    for region in range(len(world.layout.sites)):
        name, setting = f"region {region + 1}", _feeding(world, region, STEP_INPUT)
        ticks, spins = _spins(world, start, [ramp(8000, 0 * setting, setting)], 20)
        inputs = ticks / ticks[-1] * STEP_INPUT
        ramps.append(series(name, inputs, spins[:, region]))
        levels.append(first_crossing(inputs, spins[:, region]))
        ticks, spins = _spins(world, start, [hold(200, setting)], 1)
        steps.append(series(name, ticks, spins[:, region]))
        delays.append(first_crossing(ticks, spins[:, region]))
    return Finding(
        bool(np.min(levels) > 0.03 and np.ptp(levels) > 0.04 and max(delays) > 3 * min(delays)),
        f"The regions flip at inputs from {min(levels):.3f} to {max(levels):.3f}. Given the same "
        f"step, they take from {min(delays):.0f} to {max(delays):.0f} ticks.",
        [
            Chart("A slow ramp on each region", "input to the region", "mean spin", ramps),
            Chart("The same step on each region", "ticks since the step", "mean spin", steps),
        ],
    )


def rebound_story(world: World) -> list[Phase]:
    swings = Claim("spin", "visit both branches", lambda spin: spin.min() < -0.5 < 0.5 < spin.max())
    rebounds = Claim("spin", "swing down at once", lambda spin: spin[: len(spin) // 3].min() < -0.5)
    return [
        Phase("each keeps its own time", [rest(world, 900)], [swings]),
        Phase("hold all up", [push(world, 600, 1)], [ends("spin", above=0.5)]),
        Phase("release: rebound", [rest(world, 900)], [rebounds]),
    ]


def rebound(world: World) -> Finding:
    program = [push(world, 800, 1), rest(world, 6000)]
    ticks, spins = _spins(world, world.start(0), program, 5)
    speeds = region_means(world, world.layout.maps["speed"])[0]
    held = spins[(ticks > 400) & (ticks <= 800)].min(axis=0) > ORDERED
    rebounds = held & (spins[(ticks > 800) & (ticks <= 1100)].min(axis=0) < -0.5)
    cycles = [np.diff(upward_crossings(ticks[160:], spin[160:])) for spin in spins.T]
    periods = np.array([cycle.mean() if len(cycle) >= 3 else np.nan for cycle in cycles])
    steady = all(len(cycle) >= 3 and cycle.std() < 0.15 * cycle.mean() for cycle in cycles)
    order, shown = np.argsort(-speeds), ticks <= 2600
    picks = {"fastest": order[0], "middling": order[len(order) // 2], "slowest": order[-1]}
    curves = [series(f"{name} region", ticks[shown], spins[shown, n]) for name, n in picks.items()]
    timed = np.isfinite(periods)
    points = [series("regions", speeds, np.where(timed, 1000 / periods, 0), "points")]
    after = (
        f"Their periods then run from {np.nanmin(periods):.0f} to {np.nanmax(periods):.0f} ticks."
        if timed.any()
        else "None oscillates."
    )
    return Finding(
        bool(rebounds.all() and steady and periods[order[-1]] > 1.5 * periods[order[0]]),
        f"{rebounds.sum()} of {len(rebounds)} regions swing to the other branch within 300 ticks "
        f"of release. {after}",
        [
            Chart("Hold, then let go", "tick", "mean spin", curves, [(0, 800, "held up")]),
            Chart(
                "A rhythm for each region", "the region's speed", "cycles per 1,000 ticks", points
            ),
        ],
    )


WEAK = "The same world with coupling J = 0.9, too weak for agreement to feed itself."
_coupling_law = partial(
    Law,
    control_description=WEAK,
    control=lambda world: world.altered(coupling=0.9),
    mechanism="strong coupling",
)
LAWS = {
    "hysteresis": _coupling_law(
        "There are two stable branches, and a sweep of the dials traces a hysteresis loop.",
        loop_story,
        partial(_loop, calibrated=False),
    ),
    "calibrated_hysteresis": _coupling_law(
        "Once the gauges are calibrated against two strong pushes, they show a hysteresis loop.",
        loop_story,
        partial(_loop, calibrated=True),
    ),
    "flip_alone": _coupling_law(
        "One region can be flipped alone, and it stays flipped.", flip_story, flip_alone
    ),
    "thresholds": Law(
        "Each region has a threshold and a time scale of its own.",
        race_story,
        thresholds,
        "The same world with one speed and no bias in all regions.",
        lambda world: world.altered(tilt=0, fastest=0.3, slowest=0.3),
        "differences between regions",
    ),
    "rebound": Law(
        "A region that is held and let go rebounds, then oscillates with a period of its own.",
        rebound_story,
        rebound,
        "The same world with fatigue that does not push back.",
        lambda world: world.altered(weariness=0),
        "fatigue",
    ),
}
