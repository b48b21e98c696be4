"""A use of each required dependency, for `make test-floors` to try at its lowest version."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from physim.cli.main import app


@pytest.fixture(scope="module")
def physim(tmp_path_factory):
    """Runs the command, with a cache apart from that of the pinned versions."""
    folder = tmp_path_factory.mktemp("floors")
    variables = os.environ | {"PHYSIM_CACHE": str(folder / "cache")}

    def run(line):
        command = [Path(sys.executable).with_name("physim"), *line.split()]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
        return done.stdout

    run.folder = folder
    return run


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_help_is_shown(physim, command):
    assert "Usage" in physim(f"{command} --help")


def test_worlds_are_listed(physim):
    assert "D0" in physim("worlds")


def test_a_run_is_filmed(physim):
    (physim.folder / "program.json").write_text(json.dumps([{"t": 20, "u": [1] * 6}]))
    physim("simulate D0 --program program.json --out run.npz --film run.mp4")
    assert (physim.folder / "run.mp4").stat().st_size > 1000


def test_episodes_are_played_and_reported(physim):
    physim("eval --agent lookup --worlds D0 --seeds 0-1 --workers 1 --out runs")
    assert "lookup" in physim("report runs --html report.html --figure headline.pdf")


def test_a_page_of_the_site_is_built(physim):
    physim("site build --only D0 --out site")
    assert any("D0" in page.read_text("utf-8") for page in physim.folder.glob("site/**/*.html"))
