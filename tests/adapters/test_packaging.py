import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from physim.adapters.hub import write_project
from physim.agents.llm.world import NUDGE
from physim.environments.tasks import Rollout, tasks_of
from physim.environments.worlds import WorldEnvironment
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


@pytest.mark.parametrize("worlds", ["d0, C4", ["D0", "c4"]])
def test_tasks_take_turns_among_worlds(worlds):
    assert [task.name for task in tasks_of(WorldEnvironment, 3, world=worlds, seed=7)] == [
        "D0-7",
        "C4-7",
        "D0-8",
    ]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"world": "D0,DO"}, "Did you mean D0"),
        ({"world": "D0,d0"}, "each once"),
        ({"world": []}, "one world or more"),
        ({"maxturns": 3}, "Did you mean max_turns"),
        ({"max_turns": 1}, "max_turns"),
        ({"num_tasks": 10**9}, "limit"),
    ],
)
def test_bad_settings_are_refused_before_any_rollout(settings, reason):
    with pytest.raises(PhysimError, match=reason):
        tasks_of(WorldEnvironment, **settings)


@pytest.mark.parametrize(("limit", "is_corrected"), [(20, True), (500, False), (None, False)])
def test_a_harnesss_tighter_limit_is_told_to_the_model(world, limit, is_corrected):
    (task,) = tasks_of(WorldEnvironment, 1, world=world, seed=500)
    with closing(Rollout(task, max_turns=limit)) as rollout:
        first, second = rollout.dialogue.end_turn(), rollout.dialogue.end_turn()
    assert ("at most 20 replies" in first) == is_corrected and second == NUDGE
