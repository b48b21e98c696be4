import json
import os
import subprocess
import sys

import imageio.v2 as imageio
import numpy as np
import pytest

import physim

PROGRAM = [physim.hold(30, [-1] * 6), physim.ramp(70, [-1] * 6, [1] * 6)]


@pytest.fixture
def command(tmp_path):
    (tmp_path / "program.json").write_text(json.dumps(PROGRAM))

    def run(line, **environment):
        return subprocess.run(
            [sys.executable, "-m", "physim", *line.split()],
            cwd=tmp_path,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
        )

    return run


def test_worlds_lists_every_preset(command):
    rows = json.loads(command("worlds --json").stdout)
    assert sorted(row["id"] for row in rows) == physim.builtin_ids()
    assert rows[0].keys() >= {"id", "track", "side", "dials", "gauges", "budget"}
    assert "One switch" in command("worlds").stdout


@pytest.mark.parametrize("suffix", ["mp4", "gif"])
def test_simulate_saves_what_the_api_gives_and_a_film(command, tmp_path, suffix):
    text = json.dumps(PROGRAM, indent=1).replace("\n", "\r\n")
    (tmp_path / "program.json").write_bytes(text.encode("utf-8-sig"))
    line = f"simulate d0 --seed 4 --start 2 --program program.json --out a.npz --film a.{suffix}"
    assert command(line, PHYSIM_SALT="pepper").returncode == 0
    world = physim.load_world("D0", 4, "pepper")
    run = world.run(world.start(2), PROGRAM, mode_stride=10)
    expected = {"dials": run.dials, "gauges": run.gauges, "last": run.state.fields}
    with np.load(tmp_path / "a.npz") as saved:
        for name, array in {**expected, "first": world.start(2).fields}.items():
            np.testing.assert_array_equal(saved[name], array)
        np.testing.assert_allclose(saved["modes"], run.modes, atol=1e-6)
        assert saved["mode_names"].tolist() == ["spin: region 1"]
        assert saved["field_names"].tolist() == ["spin"]
    with imageio.get_reader(tmp_path / f"a.{suffix}") as film:
        redness = [frame[..., 0].mean() - frame[..., 2].mean() for frame in film]
    assert redness[25] < -30 < 30 < redness[-1]


@pytest.mark.parametrize(
    ("arguments", "program", "message"),
    [
        ("D9", None, "no world 'D9'"),
        ("D0", '[{"t": 5, "u": [NaN, 0, 0, 0, 0, 0]}]', "u[0]"),
        ("D0", '[{"t": "soon", "u": [0, 0, 0, 0, 0, 0]}]', "program[0].t"),
        ("D0", '[{"t": 1e15, "u": [0, 0, 0, 0, 0, 0]}]', "20,000,000"),
        ("D0 --film a.avi", None, ".mp4 or .gif"),
        ("D0 --mode-stride 0", None, "mode_stride"),
        ("D0 --out program.json", None, "would overwrite"),
        ("D0 --out program.json/a.npz", None, "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_keeps_the_old_output(
    command, tmp_path, arguments, program, message
):
    if program:
        (tmp_path / "program.json").write_text(program)
    (tmp_path / "a.npz").write_text("old")
    result = command(f"simulate --program program.json --out a.npz {arguments}")
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert message in line
    assert (tmp_path / "a.npz").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npz", "program.json"]


def test_bench_reports_a_ratio_of_its_own_timings(command):
    (row,) = json.loads(command("bench D0 --seconds 0.05 --json").stdout)
    assert row["speedup"] == pytest.approx(row["reference_us"] / row["kernel_us"], rel=0.05)
    (row,) = json.loads(command("bench D0 --seconds 0.02 --ensemble --json").stdout)
    assert row.keys() == {"id", "threads", "speedup"}


@pytest.mark.parametrize(
    ("module", "unloaded"),
    [
        ("physim.cli.main", "numba"),
        ("physim.cli.main", "llvmlite"),
        ("physim.interface.client", "physim.engine"),
    ],
)
def test_light_imports_stay_light(module, unloaded):
    check = f"import sys, {module}; sys.exit({unloaded!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
