"""A new environment is one module. `harnesses/test_inspect.py` plays the same one in Inspect."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import physim.runs
from tests.environments.support import physim_with_toy

AGENT = """
def agent(send):
    low, high = 0, 7
    while (hint := send({"number": (guess := (low + high) // 2)})["hint"]) != "right":
        low, high = (guess + 1, high) if hint == "higher" else (low, guess - 1)
"""


def test_a_new_environment_is_played_and_reported_with_no_other_edit(tmp_path):
    variables = os.environ | {"PYTHONPATH": str(physim_with_toy(tmp_path))}
    (tmp_path / "halve.py").write_text(AGENT)

    def physim(words):
        command = [sys.executable, "-m", "physim", *words.split()]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    physim("eval --agent halve:agent,ladder --worlds toy --seeds 3 --out out")
    rows = json.loads(physim("report out --json --html page.html"))
    assert {row["agent"]: row["reward"] for row in rows} == {"count-up": 1 / 4, "halve:agent": 1}
    assert "4 guesses" in (tmp_path / "page.html").read_text("utf-8")


def test_the_runner_names_no_environment_but_the_worlds():
    files = [
        path for path in Path(physim.runs.__file__).parent.rglob("*.*") if path.suffix != ".pyc"
    ]
    named = re.compile(r"(?<![a-z])(ca)?gas(?![a-z])|\bflip|physim\.life", re.IGNORECASE)
    assert files and not [path.name for path in files if named.search(path.read_text("utf-8"))]
