import base64
import dataclasses
import pickle
import re

import imageio.v2 as imageio
import numpy as np
import pytest

import physim
from physim import PhysimError


@pytest.fixture(scope="module")
def world():
    return physim.load_world("C1", 1, "")


@pytest.fixture(scope="module")
def run(world):
    program = [physim.ramp(60, [0] * world.dials, [1] * world.dials)]
    return world.run(world.start(0), program, mode_stride=20, frame_stride=30)


def test_a_run_prints_short_and_still_pickles(world, run):
    counts = f"dials=8, gauges=36, modes={len(world.mode_names)}"
    assert repr(pickle.loads(pickle.dumps(run))) == f"Run(ticks=60, {counts}, frames=3)"


def test_the_plot_holds_the_runs_own_numbers(world, run):
    lines = {line.name: line for line in run.plot([3, 7]).data}
    assert [name for name in lines if name.startswith("gauge")] == ["gauge 3", "gauge 7"]
    assert np.array_equal(lines["gauge 7"].y, run.gauges[:, 7])
    assert np.array_equal(lines["dial 2"].y, run.dials[:, 2])
    assert np.array_equal(run.plot(3).data[-1].y, run.modes[:, -1])
    assert f"gauge {run.gauges.std(axis=0).argmax()}" in [line.name for line in run.plot().data]
    with pytest.raises(PhysimError, match="no gauge 36"):
        run.plot([36])


def test_the_table_has_each_tick_with_the_modes_that_follow_it(world, run):
    table = run.to_frame()
    assert table.loc[60, "gauge_5"] == run.gauges[-1, 5]
    assert table.loc[40, world.mode_names[0]] == run.modes[2, 0]
    assert table[world.mode_names[0]].count() == 3 and "device_0" in table
    assert world.run(run.state, run.dials).to_frame().shape[0] == 60


def test_the_film_plays_every_frame(run, tmp_path):
    (encoded,) = re.findall(r'base64,([^"]+)"', run.film()._repr_html_())
    (tmp_path / "film.mp4").write_bytes(base64.b64decode(encoded))
    assert len(imageio.mimread(tmp_path / "film.mp4")) == 3


def test_a_world_shows_its_wiring_and_equations_and_its_name_stays_text(world):
    page = dataclasses.replace(world, id="<script>")._repr_html_()
    ports = [d for d in world.wiring.dials if d.device is None]
    ports += [gauge for gauge in world.wiring.gauges if not gauge.dead]
    assert page.count("<circle") == len(ports) and "works the stage of gauge" in page
    assert page.count("<math") == len(world.family.equations) > 0
    assert "<script" not in page
