"""What `record.py` kept of each release."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from physim.cli.main import app

SALT = "a salt for the tests"
RELEASES = {"0.1": "release_0_1", "0.2": "release_0_2"}


def folder_of(release):
    return Path(__file__).with_name(RELEASES[release])


def results_of(release):
    return json.loads((folder_of(release) / "results.json").read_text("utf-8"))


def since(first):
    """Runs a test on the files of this release and of every later one."""
    return pytest.mark.parametrize("release", list(RELEASES)[list(RELEASES).index(first) :])


def physim_command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def assert_keeps(present, released, place="result"):
    """Everything released is still there, with its value. Mappings may have gained keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in present, f"{place} has lost {key!r}"
            assert_keeps(present[key], value, f"{place}.{key}")
    elif isinstance(released, list):
        assert len(present) == len(released), place
        for number, pair in enumerate(zip(present, released, strict=True)):
            assert_keeps(*pair, f"{place}[{number}]")
    elif isinstance(released, float):
        assert present == pytest.approx(released, abs=1e-6), place
    else:
        assert present == released, place


def assert_same_arrays(present, released):
    with np.load(present) as one, np.load(released) as other:
        assert_keeps(*({key: run[key].tolist() for key in run} for run in (one, other)))
