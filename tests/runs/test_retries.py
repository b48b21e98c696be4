"""An agent gains nothing by failing: each attempt carries on from the last."""

import contextlib
import random
import shutil
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pytest

from physim.agents import Unavailable
from physim.errors import PhysimError
from physim.evaluator.replays.rescoring import replay_transcript
from physim.interface.lenient import Refusal
from physim.runs.evaluation import plan_run
from physim.runs.execution import job, runner
from physim.runs.execution.agent_call import call_agent
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.code_digest import function_digest, modules_digest
from physim.runs.execution.workers import WorkerLost
from physim.runs.records.folder import EpisodeFiles
from physim.runs.records.workspace import open_workspace
from tests.runs.support import SALT, evaluate, physim, records, rows, saved

CHEAT = """
import json, os
from pathlib import Path
from physim.agents import Unavailable


def peek(lab, how, checkpoint):
    '''Reads the contracts and fails. Called again, it tries their very programs.'''
    if not checkpoint.exists():
        lab.run({"t": 100, "u": [0] * 6})
        checkpoint.write_text(json.dumps(lab.ready(confirm=True).predictions[0].program))
        if how == "crash":
            os._exit(1)
        raise Unavailable("on purpose")
    reply = lab.call({"op": "run", "program": json.loads(checkpoint.read_text())})
    return {"refused": "error" in reply, "left": lab.status().budget_left, "at": str(checkpoint)}


def sulk(lab):
    Path("calls").open("a").write("x")
    lab.ready(confirm=True)
    Path("score").write_text(repr(lab.finish().prediction))
    raise Unavailable("I do not like my score")
"""


@pytest.mark.parametrize(("how", "flags"), [("unavailable", []), ("crash", ["--retry-failed"])])
def test_a_world_whose_contracts_were_shown_stays_closed(inline, here, how, flags):
    (here / "cheat.py").write_text(CHEAT)
    words = ["--option", f"how={how}", *flags]
    assert evaluate("cheat:peek", *words, seeds=918273).exit_code == 1
    result = evaluate("cheat:peek", *words, seeds=918273)
    (record,) = records(here / "out")
    assert (record.status, record.attempts, record.ticks_used) == ("ok", 2, 100)
    assert (record.details["refused"], record.details["left"]) == (True, 3_900)
    assert "1 of 1 episodes were resumed: 2 attempts" in result.stdout
    checkpoint = record.details["at"].removeprefix(str(here))
    assert "918273" not in checkpoint and "small" not in checkpoint
    assert not list((here / "out/.checkpoints").iterdir())


def test_a_finished_episode_keeps_its_score_and_its_transcript(inline, here):
    (here / "cheat.py").write_text(CHEAT)
    evaluate("cheat:sulk")
    evaluate("cheat:sulk", "--retry-failed")
    assert rows("out")[0]["prediction"] == float((here / "score").read_text())
    assert (here / "calls").read_text() == "x"
    (transcript,) = (here / "out").rglob("*.jsonl")
    assert replay_transcript(transcript, SALT, here / "small.toml").matches


def test_an_agent_that_dies_with_its_worker_after_finishing_is_still_scored(
    inline, here, monkeypatch
):
    def fatal_if_called(task):
        played = task.play()
        if played.record.error:
            raise WorkerLost("The worker was killed by signal 9.")
        return played

    (here / "cheat.py").write_text(CHEAT)
    monkeypatch.setattr(inline, "play", fatal_if_called)
    evaluate("cheat:sulk")
    assert rows("out")[0]["prediction"] == float((here / "score").read_text())


def test_a_checkpoint_does_not_outlive_an_episode_that_was_deleted(inline, here, monkeypatch):
    def cut_short(task):
        found.append(task.checkpoint.exists())
        open_workspace(task.path)
        task.checkpoint.write_text("the contracts")
        return EpisodeFiles(record=task.record("infrastructure_failed"))

    found, plan = [], plan_run(["one-replay"], here / "out", worlds="small.toml", seeds=0)
    monkeypatch.setattr(inline, "play", cut_short)
    runner.run(plan)
    runner.run(plan)
    shutil.rmtree(here / "out/one-replay")
    runner.run(plan)
    assert found == [False, True, False]


class Killed(BaseException):
    """Stands for the death of a process, which nothing in it can catch."""


class Erratic:
    """Makes calls at random, tries for readings in every phase, and fails at any point."""

    def __init__(self, rng):
        self.rng, self.ticks, self.calls, self.has_seen_contracts = rng, 0, 0, False
        self.late_readings, self.scores, self.mishaps = 0, [], rng.randint(2, 5)

    def __call__(self, lab):
        self.calls += 1
        for _ in range(12):
            self.stumble(0.2)
            with contextlib.suppress(Refusal):
                self.rng.choices([self.run, self.ready, self.answer, self.finish], [8, 1, 2, 2])[0](
                    lab
                )

    def stumble(self, chance, kinds=(Killed, Unavailable, KeyError)):
        if self.mishaps and self.rng.random() < chance:
            self.mishaps -= 1
            raise self.rng.choice(kinds)

    def run(self, lab):
        self.ticks += lab.run({"t": self.rng.choice([300, 900]), "u": [0.5] * 6}).ticks_run
        self.late_readings += self.has_seen_contracts

    def ready(self, lab):
        lab.ready(confirm=True)
        self.has_seen_contracts = True

    def answer(self, lab):
        lab.answer({"id": self.rng.randrange(12), "mean": self.rng.random()})

    def finish(self, lab):
        self.scores.append(lab.finish().prediction)


@pytest.mark.slow_except("0", "1", "2", "3", "4", "5")
@pytest.mark.parametrize("seed", range(30))
def test_no_mishap_wins_ticks_or_late_readings_or_loses_a_score(inline, here, monkeypatch, seed):
    agent = Erratic(rng := random.Random(seed))

    def in_this_process(spec, client, offered, handle, *limits):
        return call_agent(agent, client(handle), offered, {})

    def mortal(task):
        try:
            played = task.play()
            agent.stumble(0.3, [Killed])  # After the episode, and before its record.
        except Killed:
            with task.transcript.open("a") as file:
                file.write(rng.choice(["", '{"request": {"op": "ru']))
            raise rng.choice([WorkerLost, KeyboardInterrupt]) from None
        return played

    monkeypatch.setattr(job, "call_in_process", in_this_process)
    monkeypatch.setattr(inline, "play", mortal)
    plan = plan_run(["one-replay"], here / "out", worlds="small.toml", seeds=0, retry_failed=True)
    plan = replace(plan, agents=[AgentSpec("erratic", "erratic", target="erratic")])
    had_score = False
    for _ in range(agent.mishaps + 1):
        with contextlib.suppress(KeyboardInterrupt):
            runner.run(plan)
        has_score = any(record.is_scored for record in plan.records().values())
        assert has_score or not had_score
        had_score = has_score
    (record,) = plan.records().values()
    assert record.ticks_used == agent.ticks <= record.budget
    assert agent.late_readings == 0
    assert agent.scores in ([], [record.prediction])
    assert record.is_scored and record.attempts >= agent.calls


@pytest.mark.parametrize(
    ("agent", "words", "message"),
    [
        ("mine:plain", ["--option", "level=1"], "other options"),
        ("mine:moody", [], "another agent of this name"),
        ("mine:plain", [], "another salt"),
        ("mine:plain", ["--without", "analyse"], "other tools"),
    ],
)
def test_a_name_keeps_its_meaning_on_other_seeds(inline, here, monkeypatch, agent, words, message):
    plan = plan_run(["guess"], here / "out", worlds="small.toml", seeds=0, name="x")
    runner.run(replace(plan, agents=[replace(plan.agents[0], entry="mine:plain", kind="check")]))
    if "salt" in message:
        monkeypatch.setenv("PHYSIM_SALT", "another")
    with pytest.raises(PhysimError, match=message):
        evaluate(agent, "--name", "x", *words, seeds=1)


@pytest.mark.parametrize("edited", ["outer.py", "mine.py"])
def test_changed_code_is_refused_unless_the_user_insists(inline, here, edited):
    (here / "outer.py").write_text("import mine\ndef agent(lab):\n    mine.plain(lab)\n")
    evaluate("outer:agent")
    with (here / edited).open("a") as file:
        file.write("LEVEL = 2\n")
    with pytest.raises(PhysimError, match=r"code of outer:agent has changed.*--allow-changed"):
        evaluate("outer:agent", seeds=1)
    evaluate("outer:agent", "--allow-changed", seeds=1)
    assert [row["episodes"] for row in rows("out")] == [2]
    assert "its code changed during the run" in physim("report", "out").stdout


@pytest.mark.parametrize("late", ["import tools.fit", "from tools import fit", "import tools.via"])
def test_an_edit_to_a_module_that_is_imported_later_is_noticed(tmp_path, monkeypatch, late):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/via.py").write_text("def f():\n    from .fit import LEVEL")
    (tmp_path / "late.py").write_text(f"def agent(lab):\n    {late}")
    monkeypatch.setitem(sys.modules, "late", module := ModuleType("late"))
    module.__file__ = str(tmp_path / "late.py")

    def digest_with(name, text):
        (tmp_path / name).write_text(text)
        return modules_digest("late", [str(tmp_path)])

    first = digest_with("tools/fit.py", "LEVEL = 1")
    assert first == digest_with("unused.py", "") != digest_with("tools/fit.py", "LEVEL = 2")


def test_an_edit_to_a_module_that_a_cell_names_is_noticed(tmp_path):
    def digest_with(text):
        (file := tmp_path / "fit.py").write_text(text)
        scope = {"__name__": "__main__", "fit": ModuleType("fit")}
        scope["fit"].__file__ = str(file)
        exec("def agent(lab):\n    return fit.LEVEL", scope)
        return function_digest(scope["agent"])

    assert digest_with("LEVEL = 1") == digest_with("LEVEL = 1") != digest_with("LEVEL = 2")


@pytest.mark.parametrize("data", ["np.array([1.0, 2.0])", "np.int64(2)", "{'a', 2}", "range(2)"])
def test_an_edit_to_an_array_or_a_set_that_a_cell_names_is_noticed(data):
    def digest_with(text):
        scope = {"__name__": "__main__", "np": np}
        exec(f"DATA = {text}\ndef agent(lab):\n    return DATA", scope)
        return function_digest(scope["agent"])

    assert digest_with(data) == digest_with(data) != digest_with(data.replace("2", "3"))


@pytest.mark.parametrize("level", [(0, 1), {1: "a"}, np.int64(3)], ids=repr)
def test_options_that_json_changes_still_resume(tmp_path, level):
    plan = plan_run(["one-replay"], tmp_path, worlds="D0", seeds=0)
    plan = replace(plan, agents=[replace(plan.agents[0], options={"level": level})])
    ((task,),) = plan.batches()
    saved(tmp_path, task.record("ok"))
    assert runner.run(plan) == {"ok": 1}


@pytest.mark.parametrize("level", [b"a", float("inf")], ids=repr)
def test_an_option_that_a_record_cannot_hold_is_refused(tmp_path, level):
    with pytest.raises(PhysimError, match="options: 'level' must be"):
        plan_run([lambda lab, level: None], tmp_path, worlds="D0", options={"level": level})
