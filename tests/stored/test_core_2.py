"""The worlds of `core-2` ship as presets, and are those that the generator draws."""

import pytest

import physim
from physim.engine.rules.structure import is_for_training, structure_of
from physim.generator.levels import MOSAICS
from physim.generator.mosaic.drawing import draw_mosaic
from physim.generator.mosaic.remote import find_remote_preparation
from physim.presets import drawing
from physim.runs.suites import SUITES
from physim.schema.worlds import instance_world

CORE = SUITES["core-2"]
WORLDS = [(id, seed) for id, seeds in CORE.seeds.items() for seed in seeds]


@pytest.fixture
def no_drawing(monkeypatch):
    def refuse(level, secret):
        raise LookupError(f"{level.id} was drawn")

    monkeypatch.setattr(drawing, "generated_preset", refuse)


def test_only_the_suites_own_salt_and_seeds_are_spared_a_draw(no_drawing):
    assert len(physim.draw_preset("m32", 9, CORE.salt).mechanisms) == 32
    for seed, salt in (10, CORE.salt), (9, "another"), (9, ""):
        with pytest.raises(LookupError, match="M32 was drawn"):
            physim.draw_preset("M32", seed, salt)


@pytest.mark.slow
def test_every_world_ships_whole_and_has_a_structure_of_its_own(no_drawing):
    structures = set()
    for id, seed in WORLDS:
        preset = physim.draw_preset(id, seed, CORE.salt)
        contracts = preset.instance.contracts
        assert {each.mechanism for each in contracts.questions} == preset.mechanisms.keys()
        assert len(preset.mechanisms) == MOSAICS[id].regions and contracts.preparations
        structures.add(structure_of(preset.physics.plan))
    assert len(structures) == len(WORLDS) and not any(map(is_for_training, structures))


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 3])
def test_the_generator_draws_a_shipped_world_on_any_number_of_threads(monkeypatch, threads):
    monkeypatch.setattr("physim.host.processors.available_cores", lambda: threads)
    level = MOSAICS["M4"]
    drawn = draw_mosaic(level, drawing.level_secret(level, 2, CORE.salt))
    assert drawn.source == physim.draw_preset(level, 2, CORE.salt).source


@pytest.mark.slow
def test_a_reservoir_is_steered_through_a_messenger_and_not_without_one():
    def is_remote(preset):
        """The memory under a dial is never given so long."""
        return preset.instance.contracts.preparations[0].ticks > 240

    presets = [physim.draw_preset("M8", seed, CORE.salt) for seed in CORE.seeds["M8"]]
    remote = list(filter(is_remote, presets))
    assert len(remote) >= 3
    (goal,), world = remote[0].instance.contracts.preparations, instance_world(remote[0])
    assert find_remote_preparation(world, goal.channel) == goal
    silent = world.altered(**{name: 0 for name in world.parameters if name.endswith(".emission")})
    assert find_remote_preparation(silent, goal.channel) is None


def test_every_baseline_is_shipped_for_every_episode():
    shipped = {(each.agent, each.world, each.seed) for each in CORE.baselines()}
    assert shipped == {(agent, *world) for agent in CORE.agents for world in WORLDS}
