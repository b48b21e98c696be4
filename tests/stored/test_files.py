"""The presets, states, simulations, patterns and site files of each release still open."""

import json
from pathlib import Path

import numpy as np
import pytest

import physim
from physim.fingerprints import read_pins
from site_builder import publish
from site_builder.media import Media
from site_builder.results import episodes, read_summary
from tests.stored.release import assert_keeps, assert_same_arrays, physim_command, since

pytestmark = pytest.mark.usefixtures("results")


@since("0.1")
def test_a_program_gives_the_simulation_that_it_gave():
    physim_command("simulate D0 --seed 1 --program program.json --out again.npz")
    assert_same_arrays("again.npz", "simulated.npz")


@since("0.1")
def test_a_state_runs_on():
    program = json.loads(Path("program.json").read_text())
    run = physim.load_world("D0", 1, "").run(physim.State.load("state.npz"), program)
    assert run.gauges[-1] == pytest.approx(np.load("after-state.npy"), abs=1e-6)


@since("0.2")
def test_a_revealed_world_gives_the_readings_that_it_gave(results):
    world = physim.load_world("revealed.toml", salt="")
    run = world.run(world.start(0), [physim.hold(100, [1] * world.dials)])
    assert_keeps(run.gauges[-1].tolist(), results["revealed"])


@since("0.1")
def test_life_patterns_run_on(results):
    patterns = list(Path().glob("acorn.*"))
    assert patterns
    for pattern in patterns:
        advanced = physim_command(f"life advance {pattern} --generations 50 --json")
        assert_keeps(json.loads(advanced), results["acorn"])


@since("0.1")
def test_a_ladder_summary_opens():
    summary = read_summary((physim.load_preset("D0"),), Path("ladder.json"))
    assert_keeps(summary["worlds"], json.loads(Path("ladder.json").read_text())["worlds"])


@since("0.2")
def test_an_episode_kept_for_the_site_plays_back(tmp_path, monkeypatch):
    monkeypatch.setattr(episodes, "FOLDER", tmp_path)
    shown = episodes.show_episode(Media(tmp_path, "scene"), "site-episode.json")
    assert shown["player"] and shown["calls"] and shown["composition"]
    assert shown["answers"] == json.loads(Path("site-episode.json").read_text())["answers"]


@since("0.2")
def test_a_built_site_is_replaced_and_keeps_what_its_owner_added(tmp_path):
    out = tmp_path / "built"
    (out / "CNAME").write_text("mine")
    with publish.claimed(out):
        assert publish.is_current(out, "a key")
        with publish.staged(out, "another key") as staging:
            (staging / "new.html").touch()
    assert {path.name for path in out.iterdir()} == {"CNAME", "new.html", publish.MANIFEST}


@since("0.2")
def test_a_released_pin_stands_until_its_world_has_a_higher_version():
    present = read_pins()
    for world, released in read_pins(Path("fingerprints.json")).items():
        if present[world]["version"] <= released["version"]:
            assert_keeps(present[world], released, world)
