"""On one world of each track, the law appears in the browser's own long run of the story."""

import numpy as np
import pytest

from physim.interface.program import parse_program
from physim.laws import law_of
from physim.laws.tools import upward_crossings
from physim.laws.waves import FAST, TOO_FAST
from physim.presets import draw_world, load_preset

SEED = 501


class Story:
    """`modes[name]` has a value for the start and for the end of each phase."""

    def __init__(self, engine, name):
        preset = load_preset(name)
        self.world = world = draw_world(preset, SEED)
        start, phases = world.start(0), law_of(preset).story(world)
        dials = [parse_program(phase.program, world.dials, 10**6).expand() for phase in phases]
        ends = engine.run(world, start, *dials)
        self.gauges = [end["gauges"] for end in ends]
        self.modes = self._modes([start.fields, *(end["fields"] for end in ends)])
        every = np.concatenate(dials)
        self.at_rest = self._modes([world.run(start, 0 * every).state.fields])
        # However long the run, Python repeats what the visitor saw.
        again = world.run(start, every).gauges
        np.testing.assert_allclose(np.concatenate(self.gauges), again, rtol=0, atol=0.005)

    def _modes(self, frames):
        values = self.world.modes(np.stack(frames)).T
        return dict(zip(self.world.mode_names, values, strict=True))


def test_bulk_matter_keeps_the_branch_that_it_was_last_pushed_to(engine):
    spin = Story(engine, "D0").modes["spin: region 1"]
    released_from_below, released_from_above = spin[2], spin[4]
    assert released_from_below < -0.5 and released_from_above > 0.5


def test_a_faster_dial_takes_over_the_waves_until_beats_drop(engine):
    story = Story(engine, "C4")

    def period(readings):
        gaps = []
        for gauge, trace in zip(story.world.wiring.gauges, readings.T, strict=True):
            if not gauge.dead:
                ticks = np.arange(len(trace))
                rises = upward_crossings(ticks, (trace - gauge.offset) / gauge.gain, 0.1)
                gaps += [gap for gap in np.diff(rises) if gap > 15][-2:]
        return np.median(gaps)

    own, paced, rushed = map(period, story.gauges)
    assert own == pytest.approx(story.world.parameters["period"], abs=2)
    assert paced == pytest.approx(FAST, abs=2)
    assert rushed > 1.2 * TOO_FAST


@pytest.mark.slow
def test_famine_removes_the_greedy_variant_for_good(engine):
    story = Story(engine, "B0")
    greedy, frugal = story.world.mode_names[:2]
    assert "greedy" in greedy and story.modes[greedy][0] > 5
    assert story.modes[greedy][-1] == 0 and story.modes[frugal][-1] > 5
    assert story.at_rest[greedy][0] > 0


@pytest.mark.slow
def test_famine_leaves_the_gene_pool_frugal(engine):
    story = Story(engine, "E0")
    trait = story.modes["trait: mean"]
    assert 0 < trait[-1] < min(trait[0], story.at_rest["trait: mean"][0]) - 0.1
