import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import physim

ROOT = Path(__file__).parents[1]
PINS = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().split()]
# Logs its arguments, and fails if they hold the word in REFUSED.
PIP = '#!/bin/sh\necho "$@" >> pip.log\ncase "$*" in *"$REFUSED"*) exit 1;; esac\n'


def test_the_command_and_the_package_give_the_version():
    command = [sys.executable, "-m", "physim", "--version"]
    assert subprocess.check_output(command, text=True) == f"physim {physim.__version__}\n"


def test_every_dependency_has_a_floor_and_a_pin_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in PINS}
    for required in map(Requirement, project["dependencies"]):
        assert ">=" in str(required.specifier), required
        assert pinned[canonicalize_name(required.name)] in required.specifier, required


@pytest.mark.parametrize("stamp", ["site", "dev"])
@pytest.mark.parametrize(
    ("refused", "pinned", "is_installed"),
    [
        ("nothing", [True], True),
        ("--constraint", [True, False], True),
        ("install", [True, False], False),
    ],
)
def test_make_falls_back_from_the_pins_to_the_ranges(
    tmp_path, monkeypatch, stamp, refused, pinned, is_installed
):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    pip = tmp_path / ".venv/bin/pip"
    pip.parent.mkdir(parents=True)
    pip.write_text(PIP)
    pip.chmod(0o755)
    monkeypatch.setenv("REFUSED", refused)
    target = f".venv/{stamp}.stamp"
    done = subprocess.run(["make", target], cwd=tmp_path, capture_output=True, text=True)
    tries = (tmp_path / "pip.log").read_text().splitlines()
    assert ["constraints.txt" in line for line in tries] == pinned
    assert ("cannot be installed here" in done.stderr) == (len(tries) == 2)
    assert (done.returncode == 0) == (tmp_path / target).exists() == is_installed
