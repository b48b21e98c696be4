from dataclasses import replace

import numpy as np
import pytest

import physim
from physim.engine.ports import Device, Dial, Gauge, Wiring
from physim.engine.symbols import Drive, Field
from tests.engine.support import bare_world, world_and_start


def accumulate(level: Field, push: Drive):
    return {"level": level + push}


def wired(kind):
    """The field is each cell's column. Dial 0 works a device on gauge 0, and dial 1 pushes."""
    world = bare_world(accumulate, side=16, level=np.tile(np.arange(16.0), (16, 1)))
    dials = Dial(np.zeros((16, 16)), device=0), Dial(np.full((16, 16), 0.5), "push")
    gauge = Gauge((0, 3), 2, {"level": 2}, gain=-0.5, offset=10, noise=0)
    device = Device(
        kind, dial=0, gauge=0, rate=0.1, rest=0, travel=(0, 8) if kind == "stage" else (0, 0)
    )
    return replace(world, wiring=Wiring(dials, (gauge, gauge), (device,)))


@pytest.mark.parametrize(
    ("kind", "signal"),
    [
        ("stage", lambda setting: 3 + 8 * setting),
        ("gain", lambda setting: 3 * 2 * setting),
        ("switch", lambda setting: 3 * (setting > 0.5)),
    ],
)
def test_apparatus_integrates_its_dial_and_stops_at_the_ends(kind, signal):
    world = wired(kind)
    program = [physim.hold(t, [u, 0]) for t, u in ((4, 0.75), (3, 0), (12, 1), (2, -0.5))]
    run = world.run(world.start(0), program)
    ticks, settings = [3, 6, 18, 20], np.array([0.3, 0.3, 1, 0.9])
    np.testing.assert_allclose(run.apparatus[ticks, 0], settings, atol=1e-6)
    np.testing.assert_allclose(run.gauges[ticks, 0], 10 - signal(settings), atol=1e-4)
    np.testing.assert_allclose(run.gauges[:, 1], 7, atol=1e-5)


def test_a_dial_acts_before_the_same_tick_s_reading_and_is_clipped():
    world = wired("stage")
    run = world.run(world.start(0), np.array([[0, 1], [0, 7], [0, -0.5]]))
    np.testing.assert_allclose(run.gauges[:, 1], [6.5, 6, 6.25], atol=1e-5)


def test_ports_are_shuffled():
    wirings = [physim.load_world("C1", seed).wiring for seed in range(500, 506)]
    assert len({wiring.devices[0].dial for wiring in wirings}) > 2
    assert len({wiring.devices[0].gauge for wiring in wirings}) > 2
    assert len({tuple(gauge.dead for gauge in wiring.gauges) for wiring in wirings}) == 6


def test_seed_and_salt_each_change_the_laws():
    worlds = [physim.load_world("D2", *key) for key in ((1, ""), (2, ""), (1, "pepper"))]
    assert len({world.parameters["coupling"] for world in worlds}) == 3
    assert len({world.wiring.gauges[0].centre for world in worlds}) == 3
    assert len({world.start(0).noise_key for world in worlds}) == 3


@pytest.mark.parametrize(
    ("dials", "message"),
    [
        (np.zeros((5, 2)), "shaped"),
        (np.full((5, 6), np.nan), "finite"),
        (np.array([["a"]]), "numbers"),
    ],
)
def test_bad_dials_are_refused(dials, message):
    world, start = world_and_start("D0")
    with pytest.raises(physim.PhysimError, match=message):
        world.run(start, dials)


def test_a_state_runs_only_in_its_own_world():
    with pytest.raises(physim.PhysimError, match="another world"):
        physim.load_world("D0", 1).run(world_and_start("D0")[1], np.zeros((1, 6)))


def test_a_damaged_or_newer_state_file_is_refused(tmp_path):
    path, start = tmp_path / "state.npz", world_and_start("D0")[1]
    start.save(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(physim.PhysimError, match="damaged"):
        physim.State.load(path)
    np.savez(path, format=2, **vars(start))
    with pytest.raises(physim.PhysimError, match="newer physim"):
        physim.State.load(path)
