"""What each level draws, before any world is run."""

from dataclasses import replace
from itertools import islice

import pytest

import physim
from physim.engine.world import derive
from physim.generator import drawing, kinds
from physim.generator.composed import ComposedLevel
from physim.generator.composition import Mechanism
from physim.generator.criteria import Criteria
from physim.generator.drawing import screened, structure_of_composition
from physim.generator.kinds import KINDS, Kind
from physim.generator.levels import LEVELS, level_ids
from physim.generator.roles.dormant import Dormant
from physim.generator.roles.population import Population
from physim.presets import draw_world


def tries(level, secret, count):
    return list(islice(screened(level, level.draw_ports(secret), secret), count))


def candidates(id, count):
    return [tries(LEVELS[id], derive(b"test", id, seed), 1)[0] for seed in range(count)]


@pytest.mark.parametrize("level", level_ids())
@pytest.mark.slow_except("G1")
def test_a_level_and_its_twin_share_no_structure(level):
    own, twin = (
        {structure_of_composition(each, LEVELS[id].side) for each in candidates(id, 20)}
        for id in (level, f"{level}-train")
    )
    assert min(len(own), len(twin)) >= 15
    assert not own & twin
    assert {int(s, 16) % 2 for s in own}.isdisjoint(int(s, 16) % 2 for s in twin)


def test_the_third_level_has_regions_time_scales_and_a_dormant_mechanism():
    for composition in candidates("G3", 5):
        times = composition.draft.times
        assert max(times) >= 50 * min(times)
        assert len({mechanism.part.region for mechanism in composition.mechanisms}) >= 2
        assert sum(not mechanism.is_awake for mechanism in composition.mechanisms) == 1
        assert 6 <= len(composition.draft.fields) <= 10


@pytest.mark.parametrize(("level", "scarce"), [("G4", 1), ("G5", 2)])
def test_a_few_rejections_leave_the_carrier_population_and_trait_alone(level, scarce):
    drawn = tries(LEVELS[level], derive(b"test", level), 7)
    sets = {tuple(mechanism.name for mechanism in composition.mechanisms) for composition in drawn}
    assert len(sets) > 1 and len({cast[:scarce] for cast in sets}) == 1


def test_a_population_and_trait_that_never_pass_are_given_up(monkeypatch):
    monkeypatch.setattr(drawing, "_KINDS_FROM_THE_SAME_POOLS", 1)
    drawn = tries(LEVELS["G5"], b"test", 7)
    assert len({tuple(m.name for m in composition.mechanisms[:2]) for composition in drawn}) > 1


def rectifier(part):
    (x,), (s,) = part.fields, part.signals
    target = f"{part.constant('gain', 0.6, 1.2)} * ({part.on} * abs({s}) + (1 - {part.on}) * {s})"
    part.evolve(x, "rectified push", f"{target} - {x}", part.time(x, 10, 90))
    return f"{x} rises under a push either way."


def test_a_new_kind_and_a_new_level_give_a_world_and_leave_the_others_alone(monkeypatch):
    def released():
        return [candidates(id, 2)[1].tables() for id in level_ids()]

    before = released()
    kind = Kind("rectifier", "Rectifier", rectifier, fields=1)
    level = ComposedLevel(
        "R1",
        "Rectified",
        "A rectifier and a memory.",
        roles=((Mechanism, Mechanism),),
        kinds={Mechanism: (kind, KINDS["integrator"], KINDS["creep"])},
        fields=(2, 3),
        side=12,
        diffusion=0.12,
        dial_radius=(13, 18),
        hidden=0,
        budget=(5000, 5000),
        criteria=Criteria(testing_programs=10),
    )
    monkeypatch.setitem(kinds.KINDS, kind.name, kind)
    preset = physim.draw_preset(level, seed=1)
    assert "rectifier" in preset.mechanisms and preset.budget == 5000
    assert len(preset.instance.contracts.programs) == 12
    assert draw_world(preset).start(0).fields.shape[1:] == (12, 12)
    assert released() == before


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"fields": (11, 12)}, "no distinct kinds have 11 to 12 fields"),
        ({"fields": (7, 4)}, "fields must be a least and a most"),
        ({"fields": (4, 13)}, "at most 12 fields"),
        ({"roles": ()}, "a list of roles"),
        ({"roles": ((Mechanism,) * 12,)}, "no distinct kinds"),
        ({"roles": ((Dormant, Mechanism),)}, "out of order"),
        ({"roles": ((Mechanism, Dormant),)}, "no kind for the role Dormant"),
        (
            {"kinds": {Mechanism: (KINDS["clock"], KINDS["ring"])}},
            "no kind that is awake remembers",
        ),
        ({"kinds": {Mechanism: (KINDS["creep"], KINDS["ring"])}}, "no distinct kinds"),
        ({"roles": ((Dormant,),), "kinds": {Dormant: (KINDS["ring"],)}}, "ring cannot be dormant"),
        ({"roles": ((Population,),), "kinds": LEVELS["G5"].kinds}, "and its trait must come first"),
        ({"devices": 3}, "2 dials"),
        ({"gauges": (3, 9)}, "a gauge for each field"),
        ({"regions": (2, 4)}, "a mechanism for each region"),
        ({"time_ratio": 1e6}, "times 1e\\+06-fold apart"),
    ],
)
def test_a_level_that_cannot_be_drawn_is_refused_as_it_is_made(change, fault):
    with pytest.raises(physim.PhysimError, match=f"G2: cannot be drawn: .*{fault}"):
        replace(LEVELS["G2"], **change)
