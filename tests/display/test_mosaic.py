"""A mosaic's picture shows every output, whatever its messengers do, and needs no colour."""

from itertools import combinations

import imageio.v2 as imageio
import numpy as np
import pytest

import physim
from physim.display.film import draw, paint
from physim.display.mosaic import MosaicView
from physim.display.views import View
from physim.engine.filming import filmed_views
from physim.engine.geometry import nearest

SIDE = 64
NAMES = ("x", "m1", "m2", "m3")
VIEW = MosaicView(
    "the mosaic",
    ({"x": 1},),
    0,
    1,
    regions=nearest(SIDE, np.random.default_rng(0).uniform(0, SIDE, (32, 2))),
    messengers=tuple(View(name, ({name: 1},), 0, 1) for name in NAMES[1:]),
)
TWO_REGIONS = """
format = 1
id = "pair"
version = 1
track = "mine"
budget = 5000
settle = 20
side = 16
equations = {dt = 1.0, inputs = ["push"]}
regions = {count = 2, layout = "patches", centres = [[4, 4], [12, 12]]}
mechanisms = {near = {depth = 0}, far = {depth = 1}}
fields.m = {rate = "(given - m) / 20 + 0.2 * laplacian(m)", start = "0", range = [0, 1]}
dials = {count = 1, radius = 30, strength = 1}
gauges = {count = 2, senses = [{x = 1}]}
[rules.near]
regions = [0]
definitions.given = "x"
fields.x = {rate = "(near * abs(push) - x) / 5", start = "0", range = [0, 1]}
[rules.far]
regions = [1]
fields.x = {rate = "(far * 5 * m - x) / 5", start = "0", range = [0, 1]}
"""


def picture(**levels):
    return draw([VIEW], {name: levels.get(name, 0) + np.zeros((SIDE, SIDE)) for name in NAMES})


def lightness(rgb):
    """CIE L*, from 0 to 100."""
    linear = np.where(rgb < 10.3, rgb / 255 / 12.92, ((rgb / 255 + 0.055) / 1.055) ** 2.4)
    return 116 * (linear @ [0.2126, 0.7152, 0.0722]) ** (1 / 3) - 16


def test_lightness_tells_the_output_in_every_hue():
    shades = lightness(VIEW.palette)
    assert (np.diff(shades) > 0).all() and np.ptp(shades, axis=1).min() > 60
    assert np.ptp(shades, axis=0).max() < 6


def test_the_middle_of_each_tile_keeps_its_colour_under_every_messenger():
    outputs, middle = np.random.default_rng(0).random((SIDE, SIDE)), VIEW.cell_pixels // 2
    lit = picture(x=outputs, m1=1, m2=1, m3=1)[middle :: 2 * middle, middle :: 2 * middle]
    plain = paint(VIEW, dict.fromkeys(NAMES, outputs))
    assert np.abs(lit.astype(int) - plain).max() <= 1


@pytest.mark.parametrize("output", [0, 1])
def test_each_messenger_lights_a_shape_of_its_own(output):
    dark = lightness(picture(x=output))
    shapes = [lightness(picture(x=output, **{name: 0.3})) > dark + 10 for name in NAMES[1:]]
    assert all(shape.mean() > 0.03 for shape in shapes)
    assert not any((one & other).any() for one, other in combinations(shapes, 2))
    assert np.array_equal(picture(m1=-0.3), picture(m1=0.3))


def test_walls_part_regions_whose_outputs_are_alike():
    is_black, size = ~picture(x=0.5, m1=1).any(axis=-1), VIEW.cell_pixels
    on_joints = is_black[size // 2 :: size, ::size]
    assert np.array_equal(on_joints, VIEW.regions != np.roll(VIEW.regions, 1, axis=1))


def test_a_mosaic_films_as_one_picture_and_other_rules_field_by_field(tmp_path):
    (file := tmp_path / "pair.toml").write_text(TWO_REGIONS)
    world = physim.load_world(file, 0, "")
    run = world.run(world.start(0), [physim.hold(60, [1])], frame_stride=30)
    (view,) = filmed_views(world, tiled=True)
    assert np.array_equal(view.regions, world.partition("region"))
    assert [each.title for each in view.messengers] == ["m"]
    physim.write_film(tmp_path / "film.mp4", run)
    filmed = imageio.mimread(tmp_path / "film.mp4")[-1]
    assert np.abs(filmed.astype(int) - draw([view], world.named(run.frames[-1]))).mean() < 5

    file.write_text(TWO_REGIONS.replace("{depth = 1}", "{}"))
    assert [each.title for each in physim.load_world(file, 0, "").family.views] == ["x", "m"]
