"""Each kind shows its effect in its own output, and loses it in the control.

The draws are not screened, so a kind need only show on most seeds, and never in a control.
"""

import numpy as np
import pytest

from physim import hold, repeat
from physim.generator.kinds import KINDS
from tests.generator.support import unscreened

SEEDS = (700, 701, 702)


def output(world, *stretches):
    """The first field's mean after each tick, over its size. A stretch is ticks, then dials."""
    program = [hold(t, np.pad(u, (0, world.dials - len(u)))) for t, *u in stretches]
    return traced(world, program)


def traced(world, program):
    frames = world.run(world.start(0), program, frame_stride=1).frames
    return frames[1:, 0].mean(axis=(1, 2)) / world.parameters.get("size_u", 1)


def remembers(world, ticks=400, wait=600):
    up, down = (output(world, (ticks, way), (wait, 0))[-1] for way in (1, -1))
    return abs(up - down) > 0.3


def cycles(world):
    return max(np.ptp(output(world, (2000, level))[-600:]) for level in (0, 0.4)) > 0.25


def sags(world):
    trace = output(world, (1500, -1), (1500, 1))[1500:]
    return trace.max() - trace[-1] > 0.2


def rings(world):
    period = round(2 * np.pi * np.sqrt(world.parameters["tau_u"] * world.parameters["tau_v"]))
    shaking = repeat(12, [hold(period // 2, [0.4]), hold(period - period // 2, [-0.4])])
    shaken = np.ptp(traced(world, [shaking])[-period:])
    return shaken > 2 * np.ptp(output(world, (900, 0.4), (900, -0.4))[[899, -1]])


def is_pinned(world):
    trace = output(world, (400, -1), (400, 0.1), (1500, 0.1))
    return trace[-1] < 0.3


def excludes(world):
    first, second = (output(world, (500, way, -way), (900, 0, 0))[-1] for way in (1, -1))
    return first - second > 0.4


def needs_both(world):
    ends = [output(world, (600, *dials))[-1] for dials in ((1, 1), (1, 0), (0, 1))]
    return ends[0] - max(ends[1:]) > 0.25


def needs_order(world):
    ends = [output(world, (400, *a), (60, *b))[-1] for a, b in (((1, 0), (0, 1)), ((0, 1), (0, 1)))]
    return ends[0] - ends[1] > 0.2


def prefers_moderation(world):
    ends = [output(world, (600, level))[-1] for level in (0.25, 0.35, 0.5, 1)]
    return max(ends) - ends[-1] > 0.25


def overshoots(world):
    """It goes on rising once a short push has ended, and then falls back."""
    traces = {ticks: output(world, (ticks, 1), (300, 0)) for ticks in (5, 10, 20, 40, 80)}
    return any(y[ticks:].max() > y[ticks - 1] + 0.1 and y[-1] < 0.2 for ticks, y in traces.items())


def is_trained(world):
    up, down = (output(world, (600, way), (300, 0), (60, 0.7))[-1] for way in (1, -1))
    return up - down > 0.15


def far_change(world):
    frames = world.run(world.start(0), [hold(200, [1]), hold(300, [0])], frame_stride=10).frames
    far = frames[:, 0, 11:22].max(axis=0), frames[:, 0, :, 11:22].max(axis=0)
    return max(part.max() for part in far) / world.parameters.get("size_u", 1) > 0.2


EFFECTS = {
    "switch": remembers,
    "integrator": remembers,
    "reservoir": remembers,
    "fuse": remembers,
    "creep": remembers,
    "washboard": is_pinned,
    "learning": is_trained,
    "competition": excludes,
    "clock": cycles,
    "ring": cycles,
    "predation": cycles,
    "resonance": rings,
    "adaptation": sags,
    "fatigue": sags,
    "resource": sags,
    "pulse": overshoots,
    "coincidence": needs_both,
    "sequence": needs_order,
    "window": prefers_moderation,
    "front": far_change,
    "wave": far_change,
    "pattern": far_change,
    "plume": far_change,
}


@pytest.mark.parametrize("kind", EFFECTS)
@pytest.mark.slow_except("switch", "clock", "sequence", "wave")
def test_a_kind_has_its_effect_and_its_control_has_not(kind):
    shows = EFFECTS[kind]
    worlds = [unscreened("G4" if shows is far_change else "G1", [kind], seed) for seed in SEEDS]
    assert sum(map(shows, worlds)) >= 2
    assert not any(shows(world.altered(**{kind: 0})) for world in worlds)


@pytest.mark.parametrize("trait", ["resistance", "cheating", "tracking", "greed"])
@pytest.mark.slow_except("resistance")
def test_a_trait_spreads_under_selection_and_only_then(trait):
    def share(state):
        return state.fields[2].sum() / state.fields[0].sum()

    def gain(world):
        rare = min(world.starts(range(6)), key=share)
        after = world.run(rare, [hold(400, [0.5, 0.8])]).state
        return (share(after) - share(rare)) / (1 - share(rare))

    world = unscreened("G5", ["overgrazing", trait], SEEDS[0])
    assert gain(world) > 0.3
    assert abs(gain(world.altered(**{trait: 0}))) < 0.15


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tracking_trait_follows_the_stress_and_keeps_its_variety_at_rest(seed):
    world = unscreened("G5", ["overgrazing", "tracking"], seed)

    def shares(push):
        ends = [world.run(each, [hold(400, [0.5, push])]).state for each in world.starts(range(4))]
        return np.array([end.fields[2].sum() / end.fields[0].sum() for end in ends])

    low, resting, high = map(shares, (-0.8, 0, 0.8))
    assert low.max() < 0.3 and high.min() > 0.7
    assert np.ptp(resting) > 2 * max(np.ptp(low), np.ptp(high))


@pytest.mark.parametrize("population", ["overgrazing", "allee", "engineering"])
@pytest.mark.slow_except("allee")
def test_a_population_that_has_starved_never_returns(population):
    world = unscreened("G5", [population, "resistance"], SEEDS[0]).altered(gain_1=1)
    feed = -1 if population == "allee" else 1
    assert output(world, (2500, feed / 2))[-1] > 0.1
    assert output(world, (1500, -feed, -1), (1500, feed))[-1] < 0.001


def test_a_hormone_arrives_later_and_weaker_the_further_it_goes():
    world = unscreened("G4", ["hormone"], SEEDS[0])
    push = np.eye(world.dials)[0]
    frames = world.run(world.start(0), [hold(600, push)], frame_stride=5).frames
    near, far = frames[:, 0, 0, 4], frames[:, 0, 16, 16]
    control = world.altered(hormone=0)
    assert control.run(control.start(0), [hold(600, push)]).state.fields[0, 16, 16] == 0
    assert near[-1] > 4 * far[-1] > 0
    assert (far > far[-1] / 2).argmax() > 2 * (near > near[-1] / 2).argmax()


def test_every_kind_is_tried_here():
    living = {"resistance", "cheating", "tracking", "greed", "overgrazing", "allee", "engineering"}
    assert {*EFFECTS, *living, "hormone"} == set(KINDS)
