"""What an agent's own process can read and write, under each way of confining it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from physim.errors import PhysimError
from physim.host.files import cache_roots
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.confinement import CACHES, DATA, confinement_of
from physim.runs.records.folder import read_story
from physim.runs.records.known import known_paths
from physim.runs.records.workspace import open_workspace
from physim.sandbox import hiding
from physim.sandbox.hiding.mirror import Mirror
from tests.runs.support import SALT, evaluate, made_up, physim, records, saved

ROOT = Path(__file__).parents[2]
FOLDERS = ("spy-agent", "spy-py")
AS_ORDINARY_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]


@pytest.fixture
def places(here, inline, monkeypatch):
    """An earlier run, a neighbour in this one, and the patterns of all that should be hidden."""
    for name in ("home", "scratch"):
        (here / name).mkdir()
    monkeypatch.setenv("PHYSIM_CACHE", str(cache_roots()[0]))
    monkeypatch.setenv("PHYSIM_DATA", str(here / "home/.local/share/physim"))
    evaluate("guess", out="earlier")
    shutil.copytree(here / "earlier", here / "out")
    (open_workspace(here / "out/guess/small/1.json") / "theory.py").write_text("a neighbour's")
    (here / "earlier/report.html").write_text("the truth")
    physim("report", "earlier", "--html", "report.html", "--truth")
    physim("replay", "earlier/guess/small/0.jsonl", "--preset", "small.toml", "--html", "0.html")
    (here / "shortcut").symlink_to("out")
    shutil.copy(Path(__file__).with_name("spy.py"), here)
    patterns = {
        "cache": f"{cache_roots()[0]}/truth/*/*",
        "kept salts": f"{here}/home/.local/share/physim/salts/*",
        "run": f"{here}/out/*/small/0.jsonl",
        "run, by a link": f"{here}/shortcut/guess/small/*",
        "run, by another process": f"/proc/[0-9]*/root{here}/out/guess/small/*",
        "earlier run": f"{here}/earlier/guess/small/*",
        "earlier report": f"{here}/earlier/*.html",
        "a report elsewhere": f"{here}/report.html",
        "a viewer's page": f"{here}/0.html",
        "its world's preset": f"{here}/small.toml",
        "neighbour": f"{here}/out/.checkpoints/*/theory.py",
        "suites' salts": f"{ROOT}/physim/runs/baselines/salts.json",
        "suites' worlds": f"{ROOT}/physim/presets/suite_draws/**",
        "site's results": f"{ROOT}/site_builder/results/summary.json",
        "physim": f"{ROOT}/physim/presets/D0.toml",
    }
    variables = {"PLACES": json.dumps(patterns), "TLAS": SALT[::-1], "COPIED": f"--salt={SALT}"}
    variables |= {"HOME": here / "home", "TMPDIR": here / "scratch"}
    for name, value in (variables | {"RECORD": here / "out/guess/small/0.json"}).items():
        monkeypatch.setenv(name, str(value))
    return list(patterns)


def spy_on(here, *flags, before=()):
    """What the function and the command found, and how they were confined."""
    agents = ["--agent", "spy:agent", "--command", f"{sys.executable} {here}/spy.py"]
    words = [*agents, "--worlds", "small.toml", "--seeds", "0", "--out", "out", *flags]
    played = subprocess.run(
        [*before, sys.executable, "-m", "physim", "eval", *words], capture_output=True, text=True
    )
    assert played.returncode == 0, played.stderr
    function, command = (read_story(next(here.glob(f"out/{name}_*/*/0.json"))) for name in FOLDERS)
    assert function.details["kept"] == "kept"
    assert set(function.details["when imported"]) <= set(function.details["found"])
    methods = {record.confinement for record in records(here / "out") if record.agent != "guess"}
    return function.details["found"], json.loads(command.output), methods, played.stdout


@pytest.mark.slow_except("own-bubblewrap")
@pytest.mark.parametrize("method", ["bubblewrap", "landlock"], indirect=True)
@pytest.mark.parametrize("user", ["own", "ordinary"])
def test_an_agent_finds_nothing_of_its_world(here, places, monkeypatch, user, method):
    before = AS_ORDINARY_USER * (user == "ordinary")
    if before and subprocess.run([*before, "true"]).returncode:
        pytest.skip("user namespaces are forbidden")
    if method == "landlock":
        (here / "bin").mkdir()
        (here / "bin/bwrap").symlink_to(shutil.which("false"))
        monkeypatch.setenv("PATH", f"{here}/bin:{os.environ['PATH']}")
    function, command, methods, report = spy_on(here, before=before)
    assert (function, command, methods) == (["physim"], [], {method})
    assert "not confined" not in report
    # The function wrote as it was loaded, and twice in its episode.
    notes = [len(list(here.glob(f"{name}notes-*"))) for name in ("", "home/", "scratch/")]
    assert notes == [6, 4, 4] and not list(here.glob("scratch/physim-*"))


@pytest.mark.slow
def test_the_same_agent_finds_it_all_when_it_is_not_confined(here, places):
    function, command, methods, report = spy_on(here, "--unconfined")
    assert function == command == sorted([*places, "variables", "a record, to write"])
    assert methods == {"none"} and "its own process was not confined" in report


PEEK = """
from pathlib import Path


def agent(lab):
    Path("notes.txt").write_text("mine")
    seen = [path.name for path in Path().rglob("*") if path.suffix == ".jsonl"]
    return {"notes": Path("notes.txt").read_text(), "seen": " ".join(seen)}
"""


@pytest.mark.parametrize("method", ["bubblewrap"], indirect=True)
def test_a_run_and_data_in_the_agents_own_folder_are_hidden_in_parts(
    here, inline, monkeypatch, method
):
    monkeypatch.setenv("PHYSIM_DATA", str(here))
    (here / "peek.py").write_text(PEEK)
    (here / "transcripts").mkdir()
    (here / "transcripts/played.jsonl").touch()
    evaluate("guess", out=".")
    evaluate("peek:agent", out=".")
    assert records(here)[-1].details == {"notes": "mine", "seen": ""}


@pytest.mark.slow
@pytest.mark.parametrize("method", ["bubblewrap", "landlock"], indirect=True)
def test_a_function_can_use_physim_without_the_suites_files(here, inline, method):
    code = "from physim.presets.digests import released_draws\nagent = lambda _: released_draws()"
    (here / "user.py").write_text(code)
    assert evaluate("user:agent").exit_code == 0 and not records(here / "out")[0].details


@pytest.mark.parametrize("method", ["landlock"], indirect=True)
def test_the_clone_that_physim_was_installed_from_is_hidden_too(tmp_path, monkeypatch, method):
    clone, notes = tmp_path / "my clone", tmp_path / "physim-0.3.0.dist-info"
    for folder in (worlds := clone / "physim/presets/suite_draws", clone / ".git", notes):
        folder.mkdir(parents=True)
    (clone / "pyproject.toml").touch()
    (notes / "direct_url.json").write_text(json.dumps({"url": clone.as_uri(), "dir_info": {}}))
    monkeypatch.syspath_prepend(tmp_path)
    assert {str(worlds), str(clone / ".git")} <= {*confinement_of(AgentSpec("a", "a"), []).launcher}


def test_a_pages_name_that_now_holds_something_else_is_not_hidden(here):
    physim("report", saved(here / "earlier", made_up()), "--html", page := here / "index.html")
    assert page in known_paths()
    page.write_text("<title>My notes</title>")
    assert page not in known_paths()


def test_a_folder_that_is_named_as_the_salt_stays_on_the_path(monkeypatch):
    monkeypatch.setenv("TOOLS", "/home/me/paper-2026/bin")
    monkeypatch.setenv("COPIED", "paper-2026")
    unset = confinement_of(AgentSpec("a", "a"), [], salt="paper-2026").variables
    assert "COPIED" in unset and "TOOLS" not in unset


def test_every_folder_of_the_cache_and_the_data_is_listed():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "physim").rglob("*.py"))
    assert set(re.findall(r'(?:cache_folder|\bCache)\("(\w+)"', source)) == {*CACHES, "numba"}
    assert set(re.findall(r'data_folder\("(\w+)"', source)) == set(DATA)


def test_where_nothing_can_confine_a_function_runs_and_a_command_needs_leave(
    here, inline, monkeypatch
):
    monkeypatch.setattr(hiding, "best_method", lambda: "none")
    choice = ["--command", f"{sys.executable} lab.py status", "--worlds", "small.toml"]
    with pytest.raises(PhysimError, match="PHYSIM_ALLOW_UNCONFINED=1"):
        physim("eval", *choice, "--seeds", 0, "--out", "out")
    assert evaluate("mine:plain").exit_code == 0
    monkeypatch.setenv("PHYSIM_ALLOW_UNCONFINED", "1")
    assert physim("eval", *choice, "--seeds", 0, "--out", "out").exit_code == 0
    assert [record.confinement for record in records(here / "out")] == ["none", "none"]


def test_an_episode_that_was_once_unconfined_stays_marked(here, inline):
    (here / "mood").write_text("unavailable")
    evaluate("mine:moody", "--unconfined")
    (here / "mood").write_text("calm")
    evaluate("mine:moody")
    (record,) = records(here / "out")
    assert (record.status, record.attempts, record.confinement) == ("ok", 2, "none")


def test_files_made_in_a_mirror_reach_the_real_folder_and_overwrite_no_others(tmp_path):
    real, root = tmp_path / "real", tmp_path / "mirror"
    real.mkdir()
    for name in ("state", "secret"):
        (real / name).write_text("old")
    mirror = Mirror(root, {real: list(real.iterdir())}, {real / "secret"})
    for name in ("state", "secret", "log", ".new"):
        (copy := root / real.relative_to("/") / name).unlink(missing_ok=True)
        copy.write_text("new")
    (real / "log").write_text("old")  # By another episode.
    mirror.move_back()
    new = {path.name for path in real.iterdir() if path.read_text() == "new"}
    assert new == {"state", "secret.1", "log.1", ".new"} and not root.exists()
