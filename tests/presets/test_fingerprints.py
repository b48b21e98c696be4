"""A released world cannot change unless its version does."""

from pathlib import Path

import pytest

import physim.presets
from physim.errors import PhysimError
from physim.fingerprints import check_unchanged, pin, read_pins
from physim.presets import builtin_ids, load_preset
from site_builder.results import check_world_unchanged

PINS = read_pins()
# These cover every track, statistic and kind of port. `python -m physim.fingerprints` checks all.
SAMPLED = ("D0", "D1", "D2", "D3", "D4", "C0", "C1", "C2", "C3", "C4", "B2", "E2", "G1", "G2")


def edited(tmp_path, *changes):
    text = (Path(physim.presets.__file__).parent / "D0.toml").read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (tmp_path / "D0.toml").write_text(text, "utf-8")
    return load_preset(tmp_path / "D0.toml")


def test_every_built_in_world_is_pinned():
    assert set(builtin_ids()) <= PINS.keys()


@pytest.mark.parametrize("world", PINS)
@pytest.mark.slow_except(*builtin_ids(), "G1")
def test_readings_and_recipes_are_as_released(world):
    check_unchanged(load_preset(world), PINS[world], contracts=False)


@pytest.mark.parametrize("world", [world for world in PINS if world in SAMPLED])
@pytest.mark.slow_except("D0", "D4")
def test_contracts_and_truth_are_as_released(world):
    check_unchanged(load_preset(world), PINS[world])


@pytest.mark.parametrize("arithmetic", [PINS["D0"]["arithmetic"], "of another processor"])
@pytest.mark.parametrize(
    ("change", "part"),
    [
        (("coupling = [1.35, 1.45]", "coupling = [1.15, 1.25]"), "readings"),
        (("ticks = [100, 200]", "ticks = [100, 201]"), "recipes"),
    ],
)
def test_a_change_under_the_same_version_is_named(tmp_path, change, part, arithmetic):
    pinned = PINS["D0"] | {"arithmetic": arithmetic}
    check_unchanged(load_preset("D0"), pinned, contracts=False)
    with pytest.raises(PhysimError, match=rf"D0: has changed \(.*{part}.*still at version 1"):
        check_unchanged(edited(tmp_path, change), pinned, contracts=False)


def test_a_change_stops_the_results_page(tmp_path):
    edited(tmp_path, ("tilt = 0.03", "tilt = 0.1"))
    with pytest.raises(PhysimError, match="D0: has changed"):
        check_world_unchanged(None, str(tmp_path / "D0.toml"))


def test_a_pin_is_replaced_only_under_a_higher_version(tmp_path):
    pins, change = tmp_path / "pins.json", ("tilt = 0.03", "tilt = 0.1")
    pin(load_preset("D0"), pins)
    with pytest.raises(PhysimError, match="raise the version"):
        pin(edited(tmp_path, change), pins)
    raised = edited(tmp_path, change, ("version = 1", "version = 2"))
    with pytest.raises(PhysimError, match="version 2 has no fingerprint"):
        check_unchanged(raised, read_pins(pins)["D0"])
    pin(raised, pins)
    assert read_pins(pins)["D0"]["version"] == 2
