"""The small calculations behind the figures, and the keys of the cache."""

import numpy as np
import pytest

from site_builder.scenes.traces import binned, heat_map, liveliest_gauges
from site_builder.scenes.wiring import MARKER_ROOM, area, borders, spread_out
from site_builder.sources import CODE, code_behind


def test_a_scene_depends_on_what_it_imports_and_on_families_found_by_name():
    files = {path.relative_to(CODE).as_posix() for path in code_behind("site_builder.scenes.story")}
    assert {
        "physim/engine/backends/kernel/loop.py",
        "physim/families/waves.py",
        "physim/laws/bulk.py",
    } <= files
    assert not any(
        name.endswith(".toml") or "/templates/" in name or "/life/" in name for name in files
    )


def test_binning_takes_means_and_keeps_a_short_run_whole():
    table = np.arange(6, dtype=np.float32)[:, None]
    assert binned(table, 3).ravel().tolist() == [0.5, 2.5, 4.5]
    assert binned(table, 100).tolist() == table.tolist()


def test_a_heat_map_runs_left_to_right_with_sign_as_hue_and_size_as_opacity():
    pixels = np.asarray(heat_map(np.array([[-1.0], [0], [3]])).convert("RGBA")).astype(int)
    (below, zero, above), *other_rows = pixels
    assert not other_rows and (below[3], zero[3], above[3]) == (255, 0, 255)
    assert below[2] > below[0] and above[0] > above[2]


def test_the_liveliest_gauges_are_not_copies_of_each_other():
    time = np.linspace(0, 20, 2000)
    gauges = np.stack([0 * time, 2 * np.sin(time), -1.9 * np.sin(time), np.cos(time)], axis=1)
    assert liveliest_gauges(gauges)[:2] == [1, 3]


def test_shapes_put_columns_on_x_and_rows_on_y():
    cells = np.zeros((4, 4), bool)
    cells[1, 1:3] = True
    assert area(cells) == "M1 1h2v1h-2z"
    assert borders(cells) == "M1 1h2M1 2h2M1 1v1M3 1v1"


def test_only_markers_that_collide_are_moved():
    spots = spread_out(np.array([[20.0, 20], [20, 20], [70, 50]]), 100, MARKER_ROOM)
    moved = np.array([[spot["y"], spot["x"]] for spot in spots])
    assert np.linalg.norm(moved[0] - moved[1]) == pytest.approx(100 * MARKER_ROOM, rel=0.01)
    assert moved[2] == pytest.approx([70, 50], abs=0.011)
