"""What `record.py` kept of release 0.1."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from physim.cli.main import app

RELEASE = Path(__file__).with_name("release_0_1")
SALT = "a salt for the tests"


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text("utf-8"))


RESULTS = recorded("results")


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
