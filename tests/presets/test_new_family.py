"""A family is one module and one preset, with no edit elsewhere."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import physim
from physim.engine.backends.reference import ReferenceStepper
from physim.laws import examine, law_of

TOY = Path(__file__).parents[2] / "examples" / "toy"


@pytest.fixture
def preset(tmp_path):
    return shutil.copytree(TOY, tmp_path / "toy") / "embers.toml"


def test_a_toy_family_gives_a_working_world(preset):
    world = physim.load_world(preset, 1)
    start = world.start(0)
    dials = np.tile([dial.sign for dial in world.wiring.dials], (150, 1))
    run = world.run(start, dials, mode_stride=50)
    assert world.mode_names == ("mean: heat",)
    assert run.modes[-1, 0] > run.modes[0, 0] + 0.1
    np.testing.assert_allclose(run.gauges, ReferenceStepper(world, start).advance(dials), atol=1e-3)
    assert examine(law_of(physim.load_preset(preset)), world).holds


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tanh(6", "tahn(6", r"embers.py, line \d+: NameError"),
        ("leak: Constant", "leak: float", "annotate leak as"),
        ('return {"heat": heat +', 'return {"heet": heat +', "returns heet"),
        ("jolt: Kick", "jolt: Constant", "reads jolt, but no parameter"),
        ('return {"heat": rng', 'return {"heet": rng', "start gives no heat"),
        ("- leak * heat", "+ heat * heat", "did not stay finite"),
    ],
)
def test_a_slip_in_the_module_is_named(preset, old, new, message):
    module = preset.with_suffix(".py")
    module.write_text(module.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(physim.PhysimError, match=message):
        physim.load_world(preset)


def test_the_guide_shows_these_very_files():
    guide = (TOY.parents[1] / "docs" / "guides" / "add-a-world.md").read_text("utf-8")
    for name in ("embers.py", "embers.toml"):
        assert (TOY / name).read_text("utf-8") in guide
