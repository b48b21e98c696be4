import pytest

import physim
from physim.interface.program import parse_program
from physim.laws import examine, law_of
from tests.engine.support import world_and_start


@pytest.mark.parametrize("name", physim.builtin_ids())
def test_the_law_holds_and_vanishes_in_its_control(name):
    preset, world = physim.load_preset(name), world_and_start(name)[0]
    assert preset.law is not None
    verdict = examine(law_of(preset), world)
    assert verdict.finding.holds, verdict.finding.summary
    assert not verdict.control.holds, verdict.control.summary
    for phase in law_of(preset).story(world):
        assert not parse_program(phase.program, world.dials, preset.budget).clipped
