"""The atlas shows what the generator draws, and says of each draw only what it holds."""

import numpy as np
import pytest

from physim.display.film import paint, paint_tiles
from physim.engine.filming import filmed_views
from physim.fingerprints import SEED
from physim.generator.levels import level_ids
from physim.presets import draw_preset, draw_world
from site_builder.generated.atlas import draws, kept_preset
from site_builder.scenes.composition import describe_composition
from site_builder.scenes.lattice import describe_tiles

DRAWS = pytest.mark.parametrize("draw", draws(), ids=lambda draw: draw["slug"])


def drawn(draw):
    preset = kept_preset(draw["level"].id, draw["seed"])
    return preset, draw_world(preset, draw["seed"], "")


@pytest.mark.parametrize("level", level_ids())
@pytest.mark.slow_except("G1")
def test_the_kept_draws_are_the_generators(level):
    """The seed is the fingerprints', so that both tests share one draw."""
    is_kept = kept_preset(level, SEED).source == draw_preset(level, SEED, "").source
    assert is_kept, f"Run `python -m site_builder.generated.atlas {level}`."


@DRAWS
@pytest.mark.slow_except("g1-0", "g2-0", "g3-0")
def test_the_diagram_names_the_dials_that_move_each_mechanism(draw):
    """In one tick a dial reaches only the fields that it pushes directly."""
    preset, world = drawn(draw)
    composition, start = describe_composition(preset, world), world.start(0)
    pushes = np.vstack([np.zeros(world.dials), np.eye(world.dials), -np.eye(world.dials)])
    rest, *pushed = (world.named(world.run(start, push[None]).state.fields) for push in pushes)
    listed = set()
    for mechanism in composition["mechanisms"]:
        names = [field["name"] for field in mechanism["fields"]]
        moved = [any((fields[name] != rest[name]).any() for name in names) for fields in pushed]
        assert set(np.flatnonzero(moved) % world.dials) <= set(mechanism["dials"]), names
        listed |= set(mechanism["dials"])
    assert listed == {n for n, dial in enumerate(world.wiring.dials) if dial.device is None}
    sensed = {name for gauge in preset.instance.gauges for name in gauge.senses}
    assert set(composition["hidden"]) == set(preset.fields) - sensed
    ends = [link[end] for link in composition["couplings"] for end in ("source_y", "target_y")]
    assert len(set(ends)) == 2 * len(preset.instance.couplings)


def test_each_label_of_a_tiled_film_lies_on_its_own_field():
    _, world = drawn(next(draw for draw in draws() if draw["level"].id == "G2"))
    views, fields = filmed_views(world, tiled=True), world.named(world.start(0).fields)
    picture, tiles = paint_tiles(views, fields), describe_tiles(views, world.side)["tiles"]
    assert [tile["field"] for tile in tiles] == list(world.field_names)
    for view, tile in zip(views, tiles, strict=True):
        top, left = (round(tile[edge] * len(picture) / 100) for edge in ("top", "left"))
        shown = picture[top : top + world.side, left : left + world.side]
        assert np.array_equal(shown, paint(view, fields))
