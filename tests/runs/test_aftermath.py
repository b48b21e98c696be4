"""What is left when an agent or the runner dies: all of the work, and none of the processes."""

import os
import signal
from pathlib import Path

import pytest

from physim.evaluator.handlers import Handlers
from physim.interface.process import Child
from physim.runs.evaluation import plan_run
from physim.runs.execution import runner
from physim.runs.records.folder import read_story
from tests.runs.support import evaluate, has_ended, holders_of, records, started, wait_for

AGENTS = """
import os, subprocess, sys, time
from pathlib import Path


def halting(lab, how):
    status = lab.status()
    if not status.experiments:
        lab.run({"t": 100, "u": [0] * 6})
        if how == "crash":
            os._exit(3)
    return {"found": status.phase}


def finishing(lab, checkpoint, how):
    checkpoint.write_text("all that was said")
    lab.ready(confirm=True)
    lab.finish()
    if how == "crash":
        os._exit(3)
    return {"input_tokens": 7, "messages": ["a", "b"]}


def littering(lab, how):
    # The shell ends at once, so its sleeper has no parent, group or variable of ours.
    held = open("litter/held", "w")
    subprocess.run(["/bin/sh", "-c", "sleep 600 &"], stdout=held, start_new_session=True, env={})
    subprocess.Popen(["sleep", "600"], stdout=held, start_new_session=True)
    Path("litter/begun").touch()
    if how == "crash":
        os.abort()
    if how == "hang":
        sum(range(10**15))  # No other thread of this process can run meanwhile.
"""


@pytest.fixture(autouse=True)
def _agents(here):
    (here / "last.py").write_text(AGENTS)


def planned(agent, how):
    choices = {"worlds": "small.toml", "seeds": 0, "retry_failed": True}
    return plan_run([f"last:{agent}"], Path("out"), options={"how": how}, **choices)


def die(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("how", ["crash", "return"])
def test_dying_while_an_agent_is_graded_leaves_its_world_open(inline, here, monkeypatch, how):
    plan = planned("halting", how)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Handlers, "finish", die)
        runner.run(plan)
    runner.run(plan)
    (record,) = records(here / "out")
    assert (record.status, record.ticks_used) == ("ok", 100)
    assert record.details == {"found": "exploring"}


def test_what_an_agent_returned_after_finish_survives_the_runner(inline, here, monkeypatch):
    plan = planned("finishing", "return")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runner, "save", die)
        runner.run(plan)
    runner.run(plan)
    ((path, record),) = plan.records().items()
    assert (record.tokens, read_story(path).details["messages"]) == (7, ["a", "b"])


def test_the_checkpoint_of_an_agent_that_died_after_finish_is_kept(inline, here):
    runner.run(planned("finishing", "crash"))
    (kept,) = {path.resolve() for path in (here / "out/.checkpoints").glob("*/*")}
    assert kept.read_text() == "all that was said"


@pytest.fixture
def litter(here):
    """Gives the ids of the agent's processes, and ends any that a failing test leaves."""
    (folder := here / "litter").mkdir()
    yield lambda: wait_for((folder / "begun").exists) and holders_of(folder / "held")
    for pid in holders_of(folder / "held"):
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("method", ["bubblewrap", "landlock"], indirect=True)
@pytest.mark.parametrize("how", ["return", "crash", "hang"])
def test_nothing_that_an_agent_started_outlives_its_episode(
    inline, here, monkeypatch, litter, how, method
):
    def once_it_has_begun(child, seconds):
        if seconds == 0.1:  # However busy the machine is.
            assert len(litter()) == 3
        watch(child, seconds)

    watch = Child._watch
    monkeypatch.setattr(Child, "_watch", once_it_has_begun)
    evaluate("last:littering", "--option", f"how={how}", *["--timeout", 0.1] * (how == "hang"))
    assert not litter()
    (record,) = records(here / "out")
    reason = {"return": "None", "crash": f"signal {signal.SIGABRT:d}", "hang": "time limit"}[how]
    assert reason in str(record.error)


@pytest.mark.slow
def test_nothing_that_an_agent_started_outlives_a_runner_that_is_killed(litter):
    words = ["--agent", "last:littering", "--option", "how=hang", "--worlds", "small.toml"]
    with started("physim", "eval", *words, "--seeds", 0, "--out", "out"):
        pids = litter()
        assert len(pids) == 3
    wait_for(lambda: all(map(has_ended, pids)), 60)
