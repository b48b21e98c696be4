import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from physim.adapters.hub import write_project
from physim.errors import PhysimError
from physim.interface.tools import SYSTEM_PROMPT


def test_the_guide_shows_the_system_prompt():
    guide = (Path(__file__).parents[2] / "docs/guides/models.md").read_text("utf-8")
    assert " ".join(SYSTEM_PROMPT.split()) in " ".join(guide.split())


def test_a_missing_extra_is_named_with_its_install_command():
    code = """
import sys
sys.modules.update(mcp=None, gymnasium=None, openai=None)
from physim import *
from physim.agents.llm.preflight import check_endpoint
for attempt in (
    lambda: __import__("physim.adapters.mcp.http"),
    lambda: __import__("physim.adapters.gymnasium"),
    lambda: check_endpoint("", "", [], model="m"),
):
    try:
        attempt()
    except PhysimError as error:
        print(str(error).split("run: ")[1])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    extras = ["mcp", "gymnasium", "llm"]
    assert done.stdout.splitlines() == [f"pip install '.[{extra}]'" for extra in extras]


def test_the_hub_project_builds_a_wheel_that_leaves_physims_name_alone(tmp_path):
    write_project(tmp_path / "project")
    (wheel,) = WheelBuilder(str(tmp_path / "project")).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        sources = b"".join(archive.read(name) for name in names if name.endswith(".py"))
    assert {"ca_gas/__init__.py", "ca_gas/_physim/life/game.py"} < set(names)
    assert not [name for name in names if name.startswith("physim") or "evaluator" in name]
    assert b"from physim" not in sources and b"import physim" not in sources
    with pytest.raises(PhysimError, match="exists already"):
        write_project(tmp_path / "project")


def test_the_hub_project_lists_all_that_it_imports(tmp_path):
    write_project(tmp_path)
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    listed = {Requirement(entry).name for entry in project["dependencies"]}
    # Under verifiers, the model is always spoken to by chat completions.
    files = [file for file in tmp_path.rglob("*.py") if file.name != "native.py"]
    sources = "\n".join(file.read_text("utf-8") for file in files)
    imported = set(re.findall(r"^(?:import|from) (\w+)", sources, re.MULTILINE))
    from_verifiers = {"datasets", "openai"}
    assert imported - sys.stdlib_module_names - from_verifiers - {"ca_gas"} == listed
