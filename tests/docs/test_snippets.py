"""Every `python` and `bash` block of the docs runs, page by page, in an empty folder.

A block with a title is a file of that name. `console` blocks cannot run unattended, so only their
physim commands and flags are checked.
"""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from typer.main import get_command

from physim.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r'^( *)```(\w+)(?: title="([^"]+)")?[^\n]*\n(.*?)^\1```', re.M | re.S)


def blocks(page):
    for _, language, title, body in FENCE.findall(page.read_text("utf-8")):
        yield language, title, textwrap.dedent(body)


def pages_with(*languages):
    chosen = [page for page in PAGES if any(block[0] in languages for block in blocks(page))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


def run(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [sys.executable, script],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]


@pages_with("python", "bash")
@pytest.mark.slow_except("README", "api", "presets", "boundary")
def test_snippets_run(page, tmp_path):
    steps = ["import pathlib, subprocess"]
    for language, title, body in blocks(page):
        if title:
            steps.append(f"pathlib.Path({title!r}).write_text({body!r}, 'utf-8')")
        elif language == "python":
            steps.append(body)
        elif language == "bash":
            steps.append(
                f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {body!r}], check=True)"
            )
    (tmp_path / "snippets.py").write_text("\n".join(steps), "utf-8")
    run("snippets.py", tmp_path)


@pages_with("console")
def test_commands_that_cannot_run_here_exist(page):
    text = "\n".join(body for language, _, body in blocks(page) if language == "console")
    for line in re.findall(
        r"^(?:\$ )?(?:\w+=\S+ )*(?:\S*/)?physim (.*)", text.replace("\\\n", ""), re.M
    ):
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= flags, line
