"""From the same state and dials, the browser's engine gives Python's fields and gauges."""

from dataclasses import replace

import numpy as np
import pytest

from physim import load_world
from physim.display.film import draw
from physim.presets import builtin_ids
from tests.site.fixtures import ROOT

SEED = 500
TICKS = 24
TOLERANCE = 2e-5


def restless_dials(world, ticks=TICKS):
    """Each setting is held for two ticks, since an engine may skip work when none has changed."""
    settings = np.random.default_rng(0).uniform(-1, 1, (ticks // 2, world.dials))
    return settings.repeat(2, axis=0).astype(np.float32)


def assert_agrees(engine, world, state, dials):
    first, last = engine.run(world, state, dials[:5], dials[5:])
    run = world.run(state, dials)
    np.testing.assert_allclose(last["fields"], run.state.fields, rtol=0, atol=TOLERANCE)
    gauges = np.concatenate([first["gauges"], last["gauges"]])
    np.testing.assert_allclose(gauges, run.gauges, rtol=0, atol=5 * TOLERANCE)
    assert last["apparatus"] == pytest.approx(run.state.apparatus)
    for view, picture in zip(world.family.views, last["pictures"], strict=True):
        assert np.abs(picture - draw([view], world.named(last["fields"]))).max() <= 1
    return run


def test_every_preset_and_the_toy_family_agree(engine):
    names = [*builtin_ids(), ROOT / "examples" / "toy" / "embers.toml"]
    assert len(names) == 19
    for name in names:
        print(name)
        world = load_world(name, SEED)
        state, dials = world.start(0), restless_dials(world)
        run = assert_agrees(engine, world, state, dials)
        # The tolerance is tight enough to tell other dials from these.
        assert np.abs(world.run(state, -dials).state.fields - run.state.fields).max() > TOLERANCE


@pytest.mark.parametrize("kind", ["stage", "gain", "switch"])
def test_apparatus_agrees_from_one_end_of_its_range_to_the_other(engine, kind):
    world = load_world("C1", SEED)
    stage = next(device for device in world.wiring.devices if device.kind == "stage")
    travel = stage.travel if kind == "stage" else (0.0, 0.0)
    device = replace(stage, kind=kind, rate=0.13, travel=travel)
    world = replace(world, wiring=replace(world.wiring, devices=(device,)))
    dials = np.zeros((TICKS, world.dials), np.float32)
    dials[:, device.dial] = np.repeat([1, -1], TICKS // 2)
    run = assert_agrees(engine, world, world.start(0), dials)
    assert (run.apparatus.min(), run.apparatus.max()) == (0, 1)


@pytest.mark.parametrize("tick", [-150, 2**32 - 40])
def test_clocks_and_noise_agree_before_tick_zero_and_past_32_bits(engine, tick):
    world = load_world("C4", SEED)
    state = replace(world.start(0), tick=tick, noise_key=(2**32 - 1, 2**31))
    assert_agrees(engine, world, state, restless_dials(world, 100))
