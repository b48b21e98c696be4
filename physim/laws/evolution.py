"""The laws of evolution: selection by famine, by climate, and by an energy ledger alone."""

from functools import partial
from itertools import groupby, pairwise

import numpy as np

from physim.engine.state import State
from physim.engine.world import World
from physim.families.traits import EXTINCT
from physim.interface.program import Segment
from physim.laws.captions import preview
from physim.laws.claims import falls, rises, stays
from physim.laws.law import Chart, Finding, Law, Phase, Series, series
from physim.laws.tools import first_crossing, mode, push, rest

TRAIT, ORGANISMS = "trait: mean", "population: organisms"
TWINS = 3
ERA_TICKS, AFTER_TICKS = 2000, 1000
FAMINE, PLENTY = -1.0, 0.5
CYCLES = 3
LEAST_SWING = 0.08  # Twice what chance gives a trait without effect.
STRIDE = 100
LEVELS = np.linspace(0.25, 1.15, 10)  # Toward which the dials make the resource regrow.
TRIAL_TICKS, WARM_UP_TICKS = 500, 100


def _famine_story(world: World) -> list[Phase]:
    lead, length = [rest(world, 400)], 1600
    samples, counts = preview(world, lead, [push(world, length, FAMINE)], ORGANISMS)
    lowest = samples[int(counts.argmin())]
    culled = [falls(ORGANISMS, 15), falls(TRAIT, 0.15)]
    frugal = stays(TRAIT, 0, 0.35)
    return [
        Phase("a mixed pool", lead, [stays("trait: spread", above=0.2)]),
        Phase("famine kills the greedy", [push(world, lowest, FAMINE)], culled),
        Phase(
            "the frugal spread",
            [push(world, length - lowest, FAMINE)],
            [rises(ORGANISMS, 15), frugal],
        ),
        Phase("fed again, still frugal", [rest(world, AFTER_TICKS)], [frugal]),
    ]


def famine(world: World) -> Finding:
    starts, survived = world.starts(range(TWINS), threads=1), True
    traits: list[Series] = []
    numbers: list[Series] = []
    for name, level in (("starved", FAMINE), ("well-fed twin", PLENTY)):
        program = [push(world, ERA_TICKS, level), rest(world, AFTER_TICKS)]
        runs = world.ensemble(starts, program, threads=1, mode_stride=STRIDE)
        for curves, label in ((traits, TRAIT), (numbers, ORGANISMS)):
            mean = np.mean([mode(run, label) for run in runs], axis=0, dtype=float)
            curves.append(series(name, runs[0].mode_ticks, mean))
        survived &= all(mode(run, TRAIT).min() > EXTINCT for run in runs)
    band = [(0.0, float(ERA_TICKS), "famine")]
    charts = [
        Chart(f"The gene pool, mean of {TWINS} starts", "tick", "mean trait", traits, band),
        Chart("The population", "tick", "organisms", numbers, band),
    ]
    if not survived:
        return Finding(False, "A population dies out.", charts)
    starved, fed = (np.array(curve.y)[[0, ERA_TICKS // STRIDE, -1]] for curve in traits)
    return Finding(
        bool(starved[0] - starved[1] > 0.2 and (fed - starved)[1:].min() > 0.2),
        f"From {starved[0]:.2f}, the mean trait goes to {starved[1]:.2f} in famine and to "
        f"{fed[1]:.2f} in the well-fed twin. After {AFTER_TICKS:,} more ticks on equal food, they "
        f"stand at {starved[2]:.2f} and {fed[2]:.2f}.",
        charts,
    )


def _weather(world: World, start: State, ticks: int) -> list[tuple[bool, int]]:
    """The coming spells: whether each is a storm, and how many ticks it lasts."""
    clock = world.layout.clocks["storm"]
    stormy = (start.tick + np.arange(ticks) + start.clock_phases[0]) % clock.period < clock.width
    return [(is_storm, len(list(spell))) for is_storm, spell in groupby(stormy.tolist())]


def _against(
    world: World, start: State, ticks: int, in_storm: float, in_calm: float
) -> list[Segment]:
    """All dials at one level during storms, and at another between them."""
    spells = _weather(world, start, ticks)
    return [push(world, length, in_storm if on else in_calm) for on, length in spells]


def _climate_story(world: World) -> list[Phase]:
    spells = _weather(world, world.start(0), round(2 * world.parameters["period"]))
    storm = "storm: the frugal gain", [falls(TRAIT, 0.05)]
    calm = "calm: the greedy return", [rises(TRAIT, 0.05)]
    # Before the first storm, the greedy have not been away.
    first = storm if spells[0][0] else ("calm", [])
    captions = [first, *(storm if is_storm else calm for is_storm, _ in spells[1:])]
    return [
        Phase(caption, [rest(world, ticks)], claims)
        for (caption, claims), (_, ticks) in zip(captions, spells, strict=True)
    ]


def _cycle(world: World, starts: list[State], curves: list[Series]) -> tuple[float, float]:
    """The swing of the best sine at the storms' period, and its trough's lag behind mid-storm.

    The lag is in periods. A straight line is fitted too, for the drift away from the founders.
    """
    clock, ticks = world.layout.clocks["storm"], np.array(curves[0].x)
    since = np.concatenate([ticks + start.clock_phases[0] for start in starts]) - clock.width / 2
    angle = 2 * np.pi * since / clock.period
    terms = np.stack([np.cos(angle), np.sin(angle), np.ones_like(angle), angle], axis=1)
    along, across = np.linalg.lstsq(terms, -np.concatenate([curve.y for curve in curves]))[0][:2]
    return float(2 * np.hypot(along, across)), float(np.arctan2(across, along) / (2 * np.pi))


def _storm_bands(world: World, start: State, ticks: int) -> list[tuple[float, float, str]]:
    spells = _weather(world, start, ticks)
    edges = pairwise(np.cumsum([0, *(length for _, length in spells)]).tolist())
    return [(*span, "storm") for span, (on, _) in zip(edges, spells, strict=True) if on]


def climate(world: World) -> Finding:
    starts, period = world.starts(range(2), threads=1), world.parameters["period"]
    ticks = round(CYCLES * period)
    storms = _storm_bands(world, starts[0], ticks)
    charts, cycles, survived = [], [], True
    for title, level in (("Dials at rest", 0), ("Dials feed in storms, and starve in calms", 1)):
        curves = []
        for number, start in enumerate(starts, 1):
            program = _against(world, start, ticks, in_storm=level, in_calm=-level)
            run = world.run(start, program, mode_stride=STRIDE)
            trait = mode(run, TRAIT)
            curves.append(series(f"start {number}", run.mode_ticks, trait))
            survived &= trait.min() > EXTINCT
        cycles.append(_cycle(world, starts, curves))
        charts.append(Chart(title, "tick", "mean trait", curves, storms))
    if not survived:
        return Finding(False, "The population dies out.", charts)
    (swing, lag), (reversed_swing, reversed_lag) = cycles
    shift = (reversed_lag - lag) % 1
    summary = f"At the storms' period of {period:,.0f} ticks, the mean trait swings by {swing:.2f}"
    if swing < LEAST_SWING:
        return Finding(False, f"{summary}: too little to have a phase.", charts)
    return Finding(
        bool(reversed_swing > LEAST_SWING and 0.03 < lag < 0.25 and abs(shift - 0.5) < 0.15),
        f"{summary}, and runs {lag % 1 * period:,.0f} ticks behind them. When the dials reverse "
        f"the climate, it swings by {reversed_swing:.2f}, shifted by {shift:.2f} of a period.",
        charts,
    )


def _holding(world: World, start: State, ticks: int, level: float) -> list[Segment]:
    """Cancels the storms, so that the resource regrows toward this level throughout."""
    strength = float(np.abs([dial.footprint for dial in world.wiring.dials]).sum(axis=0).mean())
    richness, severity = world.parameters["richness"], world.parameters["severity"]
    natural = np.array([richness * (1 - severity), richness])
    in_storm, in_calm = np.clip((level - natural) / strength, -1, 1)
    return _against(world, start, ticks, in_storm, in_calm)


def _ledger_story(world: World) -> list[Phase]:
    phases, state = [], world.start(0)
    for caption, ticks, level in (
        ("plenty: greed spreads", 800, LEVELS[-1]),
        ("famine: thrift", 550, LEVELS[0]),
        ("plenty: greed returns", 2250, LEVELS[-1]),
    ):
        change = (rises if level == LEVELS[-1] else falls)(TRAIT, 0.15)
        phases.append(Phase(caption, _holding(world, state, ticks, level), [change]))
        state = world.run(state, phases[-1].program).state
    return phases


def break_even(world: World) -> Finding:
    start = world.start(0)
    programs = [_holding(world, start, TRIAL_TICKS, level) for level in LEVELS]
    runs = [world.run(start, program, mode_stride=25) for program in programs]
    kept = runs[0].mode_ticks >= WARM_UP_TICKS
    traits = np.array([mode(run, TRAIT) for run in runs])
    resource = np.array([mode(run, "resource: mean")[kept].mean() for run in runs])
    change = traits[:, -1] - traits[:, kept][:, 0]
    expected = world.parameters["cost"] / world.parameters["harvest"]
    found = first_crossing(resource, change)
    sweep = [
        series("measured", resource, change, "points"),
        series("cost ÷ harvest", [expected] * 2, [change.min(), change.max()], "dashed"),
    ]
    extremes = [
        series(f"resource at {resource[at]:.2f}", runs[at].mode_ticks, traits[at]) for at in (0, -1)
    ]
    label = f"change of the mean trait in {TRIAL_TICKS - WARM_UP_TICKS} ticks"
    charts = [
        Chart("Which way selection points", "mean resource", label, sweep),
        Chart("Famine and plenty", "tick", "mean trait", extremes),
    ]
    if traits.min() == EXTINCT:
        return Finding(False, "The population dies out.", charts)
    summary = (
        f"The mean trait moves by {change[0]:+z.2f} at a resource of {resource[0]:.2f}, and by "
        f"{change[-1]:+z.2f} at {resource[-1]:.2f}."
    )
    if not (change[0] < -0.04 and change[-1] > 0.04):
        return Finding(False, summary, charts)
    return Finding(
        bool(abs(found - expected) < 0.06 and (change[resource > found] > 0).all()),
        f"{summary} Selection turns at {found:.2f}. The ledger breaks even at {expected:.2f}.",
        charts,
    )


NEUTRAL = "The same world with a trait that is inherited and mutates, but has no effect."
_selection_law = partial(
    Law,
    control_description=NEUTRAL,
    control=lambda world: world.altered(expression=0),
    mechanism="selection on the trait",
)
LAWS = {
    "famine": _selection_law(
        "Famine makes the gene pool frugal, and the change outlasts the famine.",
        _famine_story,
        famine,
    ),
    "climate": _selection_law(
        "The gene pool follows the climate, with a lag.",
        _climate_story,
        climate,
    ),
    "break_even": _selection_law(
        "Plenty selects for greed and famine for thrift, either side of a break-even resource.",
        _ledger_story,
        break_even,
    ),
}
