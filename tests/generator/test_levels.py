"""What each level draws, before any world is run."""

from itertools import islice

import pytest

from physim.engine.world import derive
from physim.generator import drawing
from physim.generator.drawing import Ports, screened
from physim.generator.levels import LEVELS, level_ids
from physim.generator.structure import structure_of


def candidates(level, count):
    secrets = [derive(b"test", level, seed) for seed in range(count)]
    return [next(islice(screened(LEVELS[level], Ports.drawn(s), s), 1)) for s in secrets]


@pytest.mark.parametrize("level", level_ids())
@pytest.mark.slow_except("G1")
def test_a_level_and_its_twin_share_no_structure(level):
    own, twin = (
        {structure_of(family.plan) for _, family in candidates(id, 20)}
        for id in (level, f"{level}-train")
    )
    assert min(len(own), len(twin)) >= 15
    assert not own & twin
    assert {int(s, 16) % 2 for s in own}.isdisjoint(int(s, 16) % 2 for s in twin)


def test_the_third_level_has_regions_time_scales_and_a_dormant_mechanism():
    for laws, family in candidates("G3", 5):
        times = laws.draft.times
        assert max(times) >= 50 * min(times)
        assert len({mechanism.part.region for mechanism in laws.mechanisms}) >= 2
        assert sum(mechanism.cue is not None for mechanism in laws.mechanisms) == 1
        assert 6 <= len(family.plan.fields) <= 10


@pytest.mark.parametrize(("level", "scarce"), [("G4", 1), ("G5", 2)])
def test_a_few_rejections_leave_the_carrier_population_and_trait_alone(level, scarce):
    secret = derive(b"test", level)
    tries = islice(screened(LEVELS[level], Ports.drawn(secret), secret), 7)
    casts = {tuple(mechanism.name for mechanism in laws.mechanisms) for laws, _ in tries}
    assert len(casts) > 1 and len({cast[:scarce] for cast in casts}) == 1


def test_a_population_and_trait_that_never_pass_are_given_up(monkeypatch):
    monkeypatch.setattr(drawing, "_CASTS_WITH_THE_SAME_POOLS", 1)
    tries = islice(screened(LEVELS["G5"], Ports.drawn(b"test"), b"test"), 7)
    assert len({tuple(m.name for m in laws.mechanisms[:2]) for laws, _ in tries}) > 1
