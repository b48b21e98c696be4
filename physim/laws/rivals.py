"""The laws of two variants on one resource: they coexist, until food runs short."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from physim.arrays import Floats
from physim.engine.run import Run
from physim.engine.state import State
from physim.engine.world import World
from physim.families.rivals import VARIANTS
from physim.interface.program import Segment, ramp
from physim.laws.captions import preview
from physim.laws.claims import falls_through, rises, stays
from physim.laws.grazing import CENSUS_STRIDE, UNEATEN, census, settled_census, supply_at
from physim.laws.law import Chart, Finding, Law, Phase, Series, series
from physim.laws.tools import push, pushing, rest

# Regrowth at which the greedy variant starves and the frugal one does not.
FAMINE_REGROWTH = 0.00042
FAMINE_TICKS = 1500
# The regrowth in each stage of a famine that deepens slowly.
STAGES = (*np.linspace(0.0008, 0.00045, 8).tolist(), *[FAMINE_REGROWTH] * 4)
STAGE_TICKS = 250
NO_TISSUE = 0.01
LIVING_TICKS = 4000
DEPTHS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
LEVELS = (-0.6, -0.4, -0.2, 0.0, 0.25, 0.5, 1.0)
TRIAL_TICKS = 2500
TRIAL_STARTS = 2
MAX_STARTS_TRIED = 10
GREEDY, FRUGAL = "population: greedy", "population: frugal"
STAY_GONE = stays(GREEDY, below=0.5)


def _famine_depth(world: World, regrowth: float = FAMINE_REGROWTH) -> float:
    """How far down all dials must go to bring the regrowth to that of a famine."""
    cut = 1 - regrowth / max(world.parameters["regrowth"], regrowth)
    return min(cut / (supply_at(world, 1) - 1), 1.0)


def _famine(world: World, ticks: int = FAMINE_TICKS) -> list[Segment]:
    """It sets in gradually. A sudden one crashes both populations together."""
    lowest, onset = pushing(world, -_famine_depth(world)), ticks // 4
    return [ramp(onset, 0 * lowest, lowest), push(world, ticks - onset, -_famine_depth(world))]


def _deepening_famine(world: World, state: State) -> tuple[list[Segment], State]:
    """It ends once no greedy tissue is left. No single depth is right for every start."""
    program = []
    for regrowth in STAGES:
        program.append(push(world, STAGE_TICKS, -_famine_depth(world, regrowth)))
        state = world.run(state, program[-1:]).state
        if world.named(state.fields)["greedy"].max() < NO_TISSUE:
            break
    return program, state


def _histories(run: Run) -> list[Series]:
    counts = census(run).T
    return [series(name, run.mode_ticks, at) for name, at in zip(VARIANTS, counts, strict=True)]


def _census_of(world: World, state: State) -> Floats:
    return np.asarray(world.modes(state.fields[None])[0, : len(VARIANTS)], float)


def _final_census(world: World, start: State, program: list[Segment]) -> Floats:
    return _census_of(world, world.run(start, program).state)


def _famine_phases(world: World, lead: Phase, ticks: int) -> list[Phase]:
    """A phase in which both persist, then a famine, cut where the last greedy organism dies."""
    onset, depth = _famine(world, ticks)
    samples, greedy = preview(world, [*lead.program, onset], [depth], GREEDY)
    gone = samples[min(np.flatnonzero(greedy).max(initial=-1) + 1, len(samples) - 1)]
    return [
        replace(lead, claims=[stays("population", above=0)]),
        Phase(
            "famine kills the greedy", [onset, {**depth, "t": gone}], [falls_through(GREEDY, 0.5)]
        ),
        Phase(
            "alone, the frugal multiply",
            [{**depth, "t": depth["t"] - gone}],
            [rises(FRUGAL, 15), STAY_GONE],
        ),
    ]


def coexistence_story(world: World) -> list[Phase]:
    famine = _famine_phases(world, Phase("both persist", [rest(world, 1200)]), 1300)
    return [*famine, Phase("fed again: more still", [rest(world, 800)], [rises(FRUGAL, 5)])]


def coexistence(world: World) -> Finding:
    """No dial can remove the frugal variant alone, so each variant also gets a start to itself."""

    def living(chosen: World) -> Run:
        return chosen.run(chosen.start(0), [rest(world, LIVING_TICKS)], mode_stride=CENSUS_STRIDE)

    shared = living(world)
    together, alone, charts = settled_census(shared), [], []
    for own, (name, rival) in enumerate(zip(VARIANTS, reversed(VARIANTS), strict=True)):
        single = living(world.altered(**{f"{rival}_founders": 0}))
        alone.append(settled_census(single)[own])
        curves = [
            series(label, run.mode_ticks, census(run)[:, own])
            for label, run in (("with its rival", shared), ("alone", single))
        ]
        curves += [
            series(label, [0, LIVING_TICKS], [mean, mean], "dashed")
            for label, mean in (("mean with its rival", together[own]), ("mean alone", alone[own]))
        ]
        charts.append(Chart(f"The {name} variant", "tick", "organisms", curves))
    _, starved = _deepening_famine(world, world.start(0))
    greedy, frugal = _final_census(world, starved, [rest(world, 1000)])
    both_persist = census(shared).min() > 0
    is_released = greedy == 0 and frugal > 1.1 * together[1]
    return Finding(
        bool(both_persist and (together < 0.95 * np.array(alone)).all() and is_released),
        f"Together there are {together[0]:.0f} greedy and {together[1]:.0f} frugal organisms. "
        f"Alone there are {alone[0]:.0f} or {alone[1]:.0f}. A famine and 1,000 ticks of rest leave "
        f"{greedy:.0f} greedy and {frugal:.0f} frugal.",
        charts,
    )


def exclusion_story(world: World) -> list[Phase]:
    famine = _famine_phases(world, Phase("both persist", [rest(world, 600)]), FAMINE_TICKS)
    return [*famine, Phase("plenty: the greedy stay gone", [push(world, 900, 1)], [STAY_GONE])]


def exclusion(world: World) -> Finding:
    start, lead, plenty = world.start(0), 500, 1500
    famine, starved = _deepening_famine(world, world.run(start, [rest(world, lead)]).state)
    program = [rest(world, lead), *famine, push(world, plenty, 1)]
    run = world.run(start, program, mode_stride=CENSUS_STRIDE)
    before, after = census(run)[[lead // CENSUS_STRIDE, -1]]
    left = np.array(
        [
            _final_census(world, start, [push(world, FAMINE_TICKS, -depth), rest(world, 1000)])
            for depth in DEPTHS
        ]
    )
    supplies = [supply_at(world, -depth) for depth in DEPTHS]
    outcomes = [series(name, supplies, left[:, at], "points") for at, name in enumerate(VARIANTS)]
    end, deepest = float(starved.tick), -_famine_depth(world, STAGES[len(famine) - 1])
    bands = [(float(lead), end, "famine"), (end, end + plenty, "plenty")]
    ending = (
        "until the greedy are gone" if after[0] == 0 else "to its end, since the greedy live on"
    )
    return Finding(
        bool(before.min() > 0 and left[0].min() > 0 and after[0] == 0 and after[1] > before[1]),
        f"There are {before[0]:.0f} greedy and {before[1]:.0f} frugal organisms before a famine "
        f"that deepens {ending}: for {end - lead:,.0f} ticks, to {supply_at(world, deepest):.0%} "
        f"of the resting regrowth. After it and {plenty:,} ticks of plenty, there are "
        f"{after[0]:.0f} and {after[1]:.0f}.",
        [
            Chart("Famine, then plenty", "tick", "organisms", _histories(run), bands),
            Chart(
                "What sudden famines leave",
                "regrowth in the famine, as a multiple of rest",
                "organisms 1,000 ticks later",
                outcomes,
            ),
        ],
    )


def _starts_with_both(world: World, count: int) -> list[State]:
    """In the poorest worlds, some starts lose a variant as they settle. No dial brings it back."""
    states = (world.start(number) for number in range(MAX_STARTS_TRIED))
    mixed = list(islice((state for state in states if _census_of(world, state).all()), count))
    return mixed + [world.start(0)] * (count - len(mixed))


def trials(world: World, levels: tuple[float, ...], starts: int = TRIAL_STARTS) -> Floats:
    """What is left after holding all dials at each level: levels by starts by variants."""
    states = _starts_with_both(world, starts)
    return np.array(
        [
            [_final_census(world, state, [push(world, TRIAL_TICKS, level)]) for state in states]
            for level in levels
        ]
    )


def boundary_story(world: World) -> list[Phase]:
    return _famine_phases(world, Phase("more food: both persist", [push(world, 1300, 1)]), 1700)


def boundary(world: World) -> Finding:
    left = trials(world, LEVELS)
    supplies = np.array([supply_at(world, level) for level in LEVELS])
    stayed = np.count_nonzero(left[LEVELS.index(0), :, 0])
    excluded = ((left[..., 0] == 0) & (left[..., 1] > 0)).all(axis=1)
    curves = [
        series(name, supplies.repeat(TRIAL_STARTS), left[..., at].ravel(), "points")
        for at, name in enumerate(VARIANTS)
    ]
    label = f"organisms after {TRIAL_TICKS:,} ticks"
    chart = Chart("Either side of the boundary", "regrowth, as a multiple of rest", label, curves)
    shared = left.all(axis=(1, 2))
    if not (excluded.any() and shared.any() and supplies[excluded].max() < supplies[shared].max()):
        summary = "The dials cross no boundary between both variants and the frugal one alone."
        return Finding(False, summary, [chart])
    low = supplies[excluded].max()
    high = supplies[shared & (supplies > low)].min()
    return Finding(
        True,
        f"At {low:.0%} of the resting regrowth only the frugal variant lasts, and at {high:.0%} "
        f"both do. At rest, the greedy one lasts in {stayed} of {TRIAL_STARTS} starts.",
        [replace(chart, bands=[(float(low), float(high), "boundary")])],
    )


EQUAL_APPETITES = "The same world, except that the greedy variant eats no more than the frugal one."
_appetite_law = partial(
    Law,
    control_description=EQUAL_APPETITES,
    control=lambda world: world.altered(greedy_appetite=world.parameters["frugal_appetite"]),
    mechanism="the larger appetite of the greedy",
)
LAWS = {
    "coexistence": Law(
        "Both variants persist, each in smaller numbers than it would alone.",
        coexistence_story,
        coexistence,
        "The same world with food that stays near its grazed level, and is never used up.",
        lambda world: world.altered(greedy_appetite=0, frugal_appetite=0, capacity=UNEATEN),
        "grazing",
    ),
    "exclusion": _appetite_law(
        "A famine removes the greedy variant for good.",
        exclusion_story,
        exclusion,
    ),
    "boundary": _appetite_law(
        "The greedy variant needs a minimum supply of food. Seeds fall on both sides of that "
        "boundary, and the dials carry a world across it.",
        boundary_story,
        boundary,
    ),
}
