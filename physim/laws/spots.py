"""The laws of spots: they persist, die, can be found, travel, and depend on one another."""

from dataclasses import replace

import numpy as np

from physim.arrays import Floats
from physim.engine.geometry import distance, offset
from physim.engine.ports import Device
from physim.engine.world import World
from physim.errors import PhysimError
from physim.families.spots import GONE, OUTRUN
from physim.interface.program import Segment, hold
from physim.laws.claims import Claim, falls_through, rises, stays
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import dial_over_site, mode, mode_group, push, rest

FAMINE_TICKS = 400
DOSES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
SCAN_LEVEL = 0.25
WATCH_TICKS = 1000
POSTS = (0.65, 1.0)  # Stage settings at which to wait for a drifting spot.


def _famine(world: World, dose: float, drive: str, after: int) -> list[Segment]:
    starve = push(world, FAMINE_TICKS, -dose, dial_over_site(world, drive))
    return [rest(world, 200), starve, rest(world, after)]


def starvation_story(world: World) -> list[Phase]:
    dial = dial_over_site(world, "supply")
    spot = "mass: spot 1"
    return [
        Phase("rest", [rest(world, 150)]),
        Phase("mild famine: it lives", [push(world, 250, -0.15, dial)], [stays(spot, above=GONE)]),
        Phase("it recovers", [rest(world, 150)], [rises(spot, 0.3)]),
        Phase("hard famine: it dies", [push(world, 120, -1, dial)], [falls_through(spot, GONE)]),
        Phase("gone for good", [rest(world, 300)], [stays(spot, below=GONE)]),
    ]


def starvation(world: World) -> Finding:
    start = world.start(0)
    runs = [
        world.run(start, _famine(world, dose, "supply", 1200), mode_stride=25) for dose in DOSES
    ]
    masses = np.array([mode(run, "mass: spot 1") for run in runs])
    left = masses[:, -1] / masses[0, 0]
    dead = masses[:, -1] < GONE
    lethal = int(dead.argmax())
    is_step = lethal >= 2 and dead[lethal:].all() and (left[:lethal] > 0.8).all()
    curves = [
        series(f"famine of depth {DOSES[dose]:.1f}", runs[dose].mode_ticks, masses[dose])
        for dose in (1, len(DOSES) - 1)
    ]
    band = [(200.0, 200.0 + FAMINE_TICKS, "famine")]
    outcome = [series("1,200 ticks later", DOSES, masses[:, -1], "points")]
    return Finding(
        bool(is_step and abs(left[0] - 1) < 0.1),
        f"The spot recovers from a famine of depth {DOSES[lethal - 1]:.1f}. "
        f"From {DOSES[lethal]:.1f} on, nothing is left 1,200 ticks later."
        if lethal
        else "No famine leaves the place empty for good.",
        [
            Chart("Two famines", "tick", "tissue around the site", curves, band),
            Chart("What is left", "depth of the famine", "tissue around the site", outcome),
        ],
    )


def _stage(world: World) -> Device:
    for device in world.wiring.devices:
        if device.kind == "stage":
            return device
    raise PhysimError('apparatus.devices: this law needs a "stage"')


def _slide(world: World, share: float, level: float = 1.0) -> Segment:
    """Moves the stage by this share of its track."""
    stage, setting = _stage(world), np.zeros(world.dials)
    setting[stage.dial] = level * np.sign(stage.rate * share)
    return hold(max(1, round(abs(share / stage.rate / level))), setting)


def _transit(x: Floats, readings: Floats, world: World) -> tuple[Floats, float]:
    """The stage gauge's smoothed signal, and the x of its highest peak: NaN if all is noise."""
    gauge = world.wiring.gauges[_stage(world).gauge]
    padded = np.pad(readings * np.sign(gauge.gain), 7, mode="reflect")
    smooth = np.convolve(padded, np.ones(15) / 15, mode="valid")
    signal = smooth - smooth.min()
    if signal.max() < 5 * gauge.noise:
        return smooth, np.nan
    low = np.flatnonzero(signal < 0.6 * signal.max())
    top = signal.argmax()
    peak = slice(low[low < top].max(initial=-1) + 1, low[low > top].min(initial=len(x)))
    return smooth, float(np.average(x[peak], weights=signal[peak]))


def _sees_a_spot_pass(world: World) -> Claim:
    number = _stage(world).gauge

    def peaks(readings: Floats) -> bool:
        signal = readings / world.wiring.gauges[number].gain
        return bool(signal.max() - max(signal[0], signal[-1]) > 0.3)

    return Claim(f"gauge {number}", "peak and fall back", peaks)


def scan_story(world: World) -> list[Phase]:
    crossing = _site_along_track(world, world.layout.sites[-1]) / np.hypot(*_stage(world).travel)
    stage = _stage(world)
    gain = world.wiring.gauges[stage.gauge].gain
    returns = Claim(f"gauge {stage.gauge}", "climb", lambda seen: (seen[-1] - seen[0]) / gain > 0.3)
    setting = f"device {world.wiring.devices.index(stage)}"
    parked = stays(setting, crossing - 0.02, crossing + 0.02)
    return [
        Phase("rest", [rest(world, 60)]),
        Phase("scan: it crosses a spot", [_slide(world, 1, 0.5)], [_sees_a_spot_pass(world)]),
        Phase("go back to the spot", [_slide(world, crossing - 1, 0.5)], [returns]),
        Phase("let go: the stage stays", [rest(world, 150)], [parked]),
    ]


def _site_along_track(world: World, position: Floats) -> float:
    stage = _stage(world)
    way = offset(world.wiring.gauges[stage.gauge].centre, position, world.side)
    return float(way @ stage.travel / np.hypot(*stage.travel))


def scan(world: World) -> Finding:
    stage = _stage(world)
    run = world.run(world.start(0), [_slide(world, 1, SCAN_LEVEL)], mode_stride=100)
    length = float(np.hypot(*stage.travel))
    along = run.apparatus[:, world.wiring.devices.index(stage)].astype(float) * length
    _, found = _transit(along, run.gauges[:, stage.gauge].astype(float), world)
    spots = np.stack([mode_group(run, axis)[-1] for axis in ("row", "column")], axis=1)
    spots = spots[spots[:, 0] >= 0]
    curves = [series("gauge on the stage", along[::2], run.gauges[::2, stage.gauge])]
    chart = Chart("One scan", "cells along the track", "reading", curves)
    if np.isnan(found) or not len(spots):
        return Finding(False, "The scan shows nothing above the gauge's noise.", [chart])
    place = world.wiring.gauges[stage.gauge].centre + np.array(stage.travel) * found / length
    misses = distance(place, spots, world.side)
    truth = _site_along_track(world, spots[misses.argmin()])
    return Finding(
        bool(misses.min() < 2.5),
        f"The reading peaks {found:.1f} cells along the track. A spot's centre is at {truth:.1f}.",
        [replace(chart, bands=[(truth - 3, truth + 3, "spot")])],
    )


def transit_story(world: World) -> list[Phase]:
    ahead = _slide(world, POSTS[0])
    post = POSTS[0] * np.hypot(*_stage(world).travel)
    gap = post - _site_along_track(world, world.layout.sites[-1])
    speed = OUTRUN * world.family.substeps * max(world.parameters["drift"], 1e-3)
    wait = max(50, round((gap + 5) / speed) - ahead["t"])
    return [
        Phase("move the stage ahead", [ahead]),
        Phase("a spot passes it", [rest(world, wait)], [_sees_a_spot_pass(world)]),
        Phase("overtake", [_slide(world, POSTS[1] - POSTS[0])]),
        Phase("the spot passes again", [rest(world, 350)], [_sees_a_spot_pass(world)]),
    ]


def transit(world: World) -> Finding:
    stage, start, curves, times, posts = _stage(world), world.start(0), [], [], []
    for post in POSTS:
        slide = _slide(world, post)
        run = world.run(start, [slide, rest(world, WATCH_TICKS - slide["t"])], mode_stride=100)
        ticks = np.arange(float(WATCH_TICKS))[slide["t"] :]
        readings = run.gauges[slide["t"] :, stage.gauge]
        posts.append(run.apparatus[-1, world.wiring.devices.index(stage)] * np.hypot(*stage.travel))
        times.append(_transit(ticks, readings.astype(float), world)[1])
        curves.append(series(f"parked at {posts[-1]:.0f} cells", ticks[::5], readings[::5]))
    path = np.stack([mode_group(run, axis)[:, -1] for axis in ("row", "column")], axis=1)
    steps = offset(path[:-1], path[1:], world.side)
    truth = float(np.hypot(*steps.sum(axis=0))) / WATCH_TICKS
    charts = [Chart("Waiting at two places on the track", "tick", "reading", curves)]
    if not times[1] > times[0]:
        return Finding(False, "Nothing passes the stage at either place.", charts)
    speed = (posts[1] - posts[0]) / (times[1] - times[0])
    return Finding(
        bool(abs(speed - truth) < 0.1 * truth),
        f"The transits are {times[1] - times[0]:.0f} ticks and {posts[1] - posts[0]:.1f} cells "
        f"apart, which gives {speed:.4f} cells per tick. The spot's true speed is {truth:.4f}.",
        charts,
    )


def dependence_story(world: World) -> list[Phase]:
    other = 1 % len(world.layout.sites)
    tenant_famine = push(world, 120, -1, dial_over_site(world, "tenant_supply"))
    host_famine = push(world, 120, -1, dial_over_site(world, "host_supply", other))
    pair = [f"mass: {name} {other + 1}" for name in ("host", "tenant")]
    return [
        Phase("rest", [rest(world, 80)]),
        Phase("a tenant starves", [tenant_famine], [falls_through("mass: tenant 1", GONE)]),
        Phase("its host lives on", [rest(world, 160)], [stays("mass: host 1", above=GONE)]),
        Phase(
            "a host starves, and its tenant dies",
            [host_famine],
            [falls_through(mass, GONE) for mass in pair],
        ),
        Phase("neither returns", [rest(world, 160)], [stays(mass, below=GONE) for mass in pair]),
    ]


def dependence(world: World) -> Finding:
    start, charts, left = world.start(0), [], {}
    for victim in ("host", "tenant"):
        run = world.run(start, _famine(world, 1, f"{victim}_supply", 1200), mode_stride=25)
        masses = {name: mode(run, f"mass: {name} 1") for name in ("host", "tenant")}
        left[victim] = {name: mass[-1] / max(mass[0], GONE) for name, mass in masses.items()}
        curves = [series(name, run.mode_ticks, mass) for name, mass in masses.items()]
        band = [(200.0, 200.0 + FAMINE_TICKS, f"{victim} starved")]
        charts.append(Chart(f"Starving the {victim}", "tick", "tissue at the site", curves, band))
    lived_at_first = masses["tenant"][0] > GONE
    gone = (left["host"]["host"], left["host"]["tenant"], left["tenant"]["tenant"])
    return Finding(
        bool(lived_at_first and max(gone) < 0.05 and left["tenant"]["host"] > 0.9),
        f"After its host is killed, {left['host']['tenant']:.0%} of the tenant is left. After its "
        f"tenant is killed, {left['tenant']['host']:.0%} of the host is left.",
        charts,
    )


LAWS = {
    "starvation": Law(
        "A spot persists. Starved past a threshold, it dies for good.",
        starvation_story,
        starvation,
        "The same world with slower decay, in which spots divide and refill any empty place.",
        lambda world: world.altered(kill=0.061),
        "decay too fast for spots to divide",
    ),
    "scan": Law(
        "Scanning the stage finds a spot.",
        scan_story,
        scan,
        "The same world with faster decay, in which no spot can live.",
        lambda world: world.altered(kill=0.075),
        "decay slow enough for spots to live",
    ),
    "transit": Law(
        "The times at which a spot passes two places give its velocity.",
        transit_story,
        transit,
        "The same world without the drift.",
        lambda world: world.altered(drift=0),
        "drift",
    ),
    "dependence": Law(
        "Killing a host kills its tenant. Killing a tenant leaves its host.",
        dependence_story,
        dependence,
        "The same world with a tenant that has no handicap and gets no shelter.",
        lambda world: world.altered(handicap=0, shelter=0),
        "the tenant's need of a host",
    ),
}
