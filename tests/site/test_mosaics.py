"""What the site says of each stored mosaic is true of its equations and of its runs."""

import re
from dataclasses import replace

import numpy as np
import pytest

from physim.generator.levels import MOSAICS
from physim.presets import draw_preset, draw_world
from site_builder.generated.atlas import BLIND_MOSAIC, kept_preset
from site_builder.mosaics.atlas import mosaics, switches_of
from site_builder.mosaics.story import LEAST_MOVE, story_of
from site_builder.scenes.regions import describe_map, describe_messengers, describe_ties

DRAWS = pytest.mark.parametrize("draw", mosaics(), ids=lambda draw: draw["slug"])


def drawn(draw):
    preset = kept_preset(draw["level"].id, draw["seed"])
    world = draw_world(preset, draw["seed"], "")
    return preset, world, describe_messengers(preset, world)


def changed_regions(world, one, other):
    is_changed = world.named(one.fields)["x"] != world.named(other.fields)["x"]
    return set(world.partition("region")[is_changed].tolist())


@pytest.mark.slow
def test_the_kept_mosaics_are_the_generators():
    """One recipe draws every size, so the quickest stands for all."""
    level, seed = BLIND_MOSAIC
    is_kept = kept_preset(level, seed).source == draw_preset(level, seed, "").source
    assert is_kept, "Run `python -m site_builder.generated.atlas M4 M8 M16 M32`."


@DRAWS
@pytest.mark.slow_except("m8-0")
def test_each_region_responds_to_just_what_its_card_lists(draw):
    preset, world, messengers = drawn(draw)
    start, rest = world.start(0), np.zeros((1, world.dials))
    ties = {
        rule.regions[0]: describe_ties(preset, world, name, messengers)
        for name, rule in preset.rules.items()
    }
    assert len(ties) == MOSAICS[preset.id].regions and all(t["gauges"] for t in ties.values())
    resting = world.run(start, rest).state
    for dial, push in enumerate(np.eye(world.dials)):
        moved = changed_regions(world, world.run(start, push[None]).state, resting)
        assert moved <= {number for number, own in ties.items() if dial in own["dials"]}
    for place, messenger in enumerate(messengers):
        hearers = {n for n, t in ties.items() for tie in t["hears"] if tie["messenger"] == place}
        named = {
            n
            for t in ties.values()
            for tie in t["sends"]
            if tie["messenger"] == place
            for n in tie["regions"]
        }
        assert hearers == named != set()
        fields = start.fields.copy()
        fields[[world.field_names.index(name) for name in messenger["fields"]]] += 0.01
        raised = world.run(replace(start, fields=fields), rest).state
        assert set() != changed_regions(world, raised, resting) <= hearers
    regions = world.partition("region")
    for region in describe_map(preset, world, [])["regions"]:
        assert regions[int(region["spot"]["y"]), int(region["spot"]["x"])] == region["number"]


@DRAWS
@pytest.mark.slow_except("m8-0")
def test_no_dial_gets_past_silenced_messengers_or_into_a_silenced_region(draw):
    preset, world, messengers = drawn(draw)
    switches = {each.name: each.changes for each in switches_of(preset, world, messengers)}
    dials = world.expand(story_of(preset, world)[1].program)

    def moved(*names):
        altered = world.altered(**{key: 0 for name in names for key in switches[name]})
        pushed, resting = (altered.run(world.start(0), u).state for u in (dials, 0 * dials))
        return changed_regions(world, pushed, resting)

    far = {preset.rules[name].regions[0] for name, each in preset.mechanisms.items() if each.depth}
    assert moved() & far and not moved(*(each["field"] for each in messengers)) & far
    for region in sorted(moved())[:4]:
        assert region not in moved(f"silent_region_{region}")


@DRAWS
@pytest.mark.slow_except("m4-0")
def test_each_caption_counts_the_regions_that_the_filmed_run_moves(draw):
    preset, world, _ = drawn(draw)
    state, regions, counts = world.start(0), world.partition("region"), []
    for phase in story_of(preset, world):
        dials = world.expand(phase.program)
        pushed, resting = (world.run(state, u, frame_stride=10) for u in (dials, 0 * dials))
        gap = (pushed.frames - resting.frames)[:, 0]
        gaps = [np.abs(gap[:, regions == n].mean(axis=1)).max() for n in np.unique(regions)]
        said = re.search(r"moves (\d+) of", phase.caption)
        counts.append(int(said[1]) if said else 0)
        assert counts[-1] == sum(each >= LEAST_MOVE for each in gaps)
        state = pushed.state
    assert max(counts) >= len(gaps) / 2
