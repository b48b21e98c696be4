import pickle

import numpy as np
import pytest

from physim import hold
from physim.presets import draw_world, parse_preset
from tests.equations.support import WHOLE


@pytest.fixture(scope="module")
def world():
    return draw_world(parse_preset(WHOLE), 3)


def test_gauges_sense_the_mixtures_in_turn_and_dials_push_each_input(world):
    live = [gauge.mixture for gauge in world.wiring.gauges if not gauge.dead]
    assert (live.count({"u": 1}), live.count({"u": 0.3, "β": 1})) == (4, 3)
    assert sorted(dial.drive for dial in world.wiring.dials) == ["a", "a", "b", "b"]


def test_a_definition_shares_one_draw_between_starts(world):
    first, second = (world.named(world.start(name).fields) for name in (0, 1))
    assert np.ptp(first["u"]) == 0 and first["u"][0, 0] != second["u"][0, 0]
    np.testing.assert_allclose(first["u"] ** 2 + first["β"] ** 2, 1, rtol=1e-6)
    np.testing.assert_allclose((first["hidden"] - first["u"])[0], np.arange(12) // 4, atol=1e-6)


def test_region_constants_and_clocks_are_drawn_parameters(world):
    assert 1.1 < world.parameters["k[1]"] < 1.2 and 40 < world.clocks[0].period < 50
    assert world.altered(**{"k[2]": 5}).layout.maps["k"][0, -1] == 5


def test_a_mechanism_is_switched_off_in_the_same_rule(world):
    control, program = world.altered(memory=0), [hold(100, [0] * 4)]
    start = world.start(0)
    start.fields[0] = 2
    held, lost = (each.run(start, program).state.fields[0, :, :4] for each in (world, control))
    assert held.mean() > 1.5 and abs(lost).max() < 0.2
    assert control.family.plan is world.family.plan


def test_a_preset_can_be_sent_to_another_process(world):
    preset = pickle.loads(pickle.dumps(parse_preset(WHOLE)))
    assert draw_world(preset, 3).fingerprint == world.fingerprint


def test_a_field_with_no_range_gets_a_view_that_spans_its_values(world):
    run = world.run(world.start(0), [hold(100, [0] * 4)], frame_stride=10)
    for view, values in zip(world.family.views, world.named(run.frames).values(), strict=True):
        assert view.low <= np.median(values) <= view.high < view.low + 10
    assert run.view == world.family.views[0]
