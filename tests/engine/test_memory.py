import json
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import physim
from tests.engine.support import world_and_start


def test_memory_does_not_grow_beyond_the_output():
    world, start = world_and_start("D4")

    def overhead(ticks):
        dials = np.zeros((ticks, world.dials), np.float32)
        tracemalloc.start()
        run = world.run(start, dials, mode_stride=10)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - run.gauges.nbytes - run.modes.nbytes - run.mode_ticks.nbytes

    assert overhead(100_000) < overhead(10_000) + 100_000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_a_huge_simulation_is_refused_with_the_size_that_it_needs(tmp_path):
    preset = (Path(physim.__file__).parent / "presets" / "D0.toml").read_text()
    (tmp_path / "wide.toml").write_text(re.sub(r"(\[dials\]\ncount = )6", r"\g<1>64", preset))
    (tmp_path / "long.json").write_text(json.dumps([physim.hold(20_000_000, [0] * 64)]))
    capped = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2);"
        "from physim.cli.main import main; main()"
    )
    arguments = ["simulate", "wide.toml", "--program", "long.json", "--out", "run.npz"]
    refused = subprocess.run(
        [sys.executable, "-c", capped, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    (line,) = refused.stderr.splitlines()
    assert "20,000,000 ticks of 64 dials and 24 gauges need 6.6 GiB" in line
    assert refused.returncode and not (tmp_path / "run.npz").exists()


def test_an_ensemble_counts_all_its_runs_against_a_containers_memory(monkeypatch):
    monkeypatch.setattr("physim.engine.run.memory_limit", lambda: 2**30)
    world, start = world_and_start("D4")
    with pytest.raises(physim.PhysimError, match=r"from 50 starts need 1\.1 GiB"):
        world.ensemble([start] * 50, [physim.hold(100_000, [0] * world.dials)])
