import json
import shlex

import filelock
import numpy as np
import pytest

from physim.environments.story import RESET, Action
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.evaluator.replays.rescoring import replay_transcript
from physim.host.salt import salt_fingerprint
from physim.interface.tools import RESET_COST, TOOLS_NOT_IN_0_1
from physim.life import CAGas, Settings, play
from physim.runs import evaluation
from physim.runs.execution import agent_call
from physim.runs.execution.plan import Plan
from physim.runs.execution.workers import WorkerLost
from physim.runs.records.folder import read_story, record_files
from tests.runs.support import SALT, evaluate, made_up, physim, records, rows

GAS = {"grid_size": 8, "num_generations": 12}


def test_a_users_agent_is_recorded_and_its_transcript_scores_the_same(inline, here):
    result = evaluate("mine:plain", "--option", "level=0.5", seeds="3")
    assert result.exit_code == 0
    assert "mine:plain(level=0.5)" in result.stdout
    (path,), (record,) = record_files([here / "out"]), records(here / "out")
    assert (record.world, record.seed, record.ticks_used) == ("small", 3, 50)
    assert record.salt_fingerprint == salt_fingerprint(SALT)
    assert (record.options, record.briefed) == ({"level": 0.5}, False)
    assert record.details == {"tokens": 7, "lost": None}
    assert read_story(path).details["messages"] == ["a", "b"]
    assert replay_transcript(path.with_suffix(".jsonl"), SALT, here / "small.toml").matches
    assert not any(SALT in file.read_text() for file in path.parent.iterdir())


def test_an_agent_may_return_keys_that_json_lacks():
    returned = {"means": {np.int64(3): np.float32(0.5), (1, 2): [np.arange(2)]}}
    assert agent_call._plain(returned) == {"means": {"3": 0.5, "[1, 2]": [[0, 1]]}}


def test_a_users_agent_is_told_neither_seed_nor_salt_and_loads_no_engine(inline, here):
    assert evaluate("mine.py:curious", seeds="918273645").exit_code == 0
    (path,) = record_files([here / "out"])
    details = read_story(path).details
    assert "track='bulk'" in details["seen"]
    assert SALT not in details["seen"]
    assert "918273645" not in details["seen"]
    assert details["modules"] == []
    assert records(here / "out")[0].briefed


def test_jobs_go_seed_by_seed_and_a_second_run_plays_only_what_is_missing(inline):
    evaluate("one-replay,guess", seeds="0-1")
    evaluate("one-replay,guess", seeds="0-2")
    order = [(job.seed, job.agent.name) for job in inline.jobs]
    assert order == [(seed, name) for seed in range(3) for name in ("one-replay", "guess")]


@pytest.mark.parametrize("change", ["salt", "version", "preset"])
def test_another_experiment_is_not_resumed(inline, here, monkeypatch, change):
    evaluate("one-replay")
    preset = here / "small.toml"
    if change == "salt":
        monkeypatch.setenv("PHYSIM_SALT", "another")
    elif change == "version":
        preset.write_text(preset.read_text().replace("\nversion = 1", "\nversion = 2"))
    else:
        preset.write_text(preset.read_text().replace("4_000", "5_000"))
    with pytest.raises(PhysimError, match=f"was played with another {change}"):
        evaluate("one-replay", seeds="0-1")
    assert len(inline.jobs) == 1


@pytest.mark.parametrize(
    ("mood", "error"),
    [("raise", "KeyError: 'no such idea'"), ("crash", "status 3"), ("hang", "time limit of 2 s")],
)
def test_an_agents_failure_is_scored_and_announced(inline, here, mood, error):
    (here / "mood").write_text(mood)
    result = evaluate("mine:moody", *(["--timeout", 2] if mood == "hang" else []))
    assert result.exit_code == 1
    assert "the agent failed in 1 of 1" in result.stdout
    (record,) = records(here / "out")
    assert record.status == "agent_failed"
    assert error in record.error
    assert rows("out")[0]["prediction"] == record.prediction


def test_resuming_retries_infrastructure_but_not_the_agent_unless_asked(inline, here):
    def sitting(mood, *words):
        (here / "mood").write_text(mood)
        result, (row,) = evaluate("mine:moody", *words), rows("out")
        counts = row["episodes"], row["agent_failures"], row["infrastructure_failures"]
        return result.exit_code, *counts

    assert sitting("unavailable") == (1, 0, 0, 1)
    assert "left out of the means. Unavailable: the model" in physim("report", "out").stdout
    assert sitting("raise") == (1, 1, 1, 0)
    assert sitting("fine") == (1, 1, 1, 0)
    assert sitting("fine", "--retry-failed") == (0, 1, 0, 0)
    assert records(here / "out")[0].attempts == 3


def test_a_fault_of_the_evaluator_is_not_blamed_on_the_agent(inline, here, monkeypatch):
    monkeypatch.setattr(Episode, "handle", lambda *_, **__: 1 / 0)
    assert evaluate("guess").exit_code == 1
    (record,) = records(here / "out")
    assert (record.status, record.prediction) == ("infrastructure_failed", None)


def test_an_episode_that_kills_every_worker_does_not_stop_the_run(inline, here, monkeypatch):
    def fatal_on_seed_0(job, play=inline.play):
        if job.seed == 0:
            raise WorkerLost("The worker was killed by signal 9.")
        return play(job)

    monkeypatch.setattr(inline, "play", fatal_on_seed_0)
    assert evaluate("one-replay", seeds="0-1").exit_code == 1
    endings = [(record.status, record.attempts) for record in records(here / "out")]
    assert endings == [("infrastructure_failed", 3), ("ok", 1)]


def test_a_name_from_0_1_may_hold_both_worlds_and_ca_gas(tmp_path, monkeypatch):
    gas, world = made_up(version=1, world="ca-gas"), made_up(version=1, tools_off=TOOLS_NOT_IN_0_1)
    for found in ([gas, world], [world, gas]):  # A folder lists its files in any order.
        monkeypatch.setattr(evaluation, "records_by", lambda *_, found=found: enumerate(found))
        (resumed,) = evaluation.plan_run(["one-replay"], tmp_path, worlds="D0").environments
        assert resumed.conditions["tools_off"] == TOOLS_NOT_IN_0_1
        assert evaluation.plan_run(["idle"], tmp_path, worlds="ca-gas")


def test_two_runs_do_not_share_a_folder(inline, here):
    with filelock.FileLock(here / "out" / ".lock"), pytest.raises(PhysimError, match="another run"):
        evaluate("guess")


def test_ca_gas_is_scored_by_playing_the_flips_again(inline):
    result = evaluate("mine:gardener,stir", "--settings", json.dumps(GAS), worlds="ca-gas", seeds=5)
    assert result.exit_code == 0
    game = CAGas(**GAS, seed=5)
    for _ in range(3):
        game.step([(4, 4)])
    game.wait()
    stirred = play("stir", Settings(**GAS, seed=5))
    rewards = {row["agent"]: row["reward"] for row in rows("out")}
    assert rewards == {"mine:gardener": game.reward, "stir": stirred.reward}


@pytest.mark.parametrize(
    ("agent", "words", "choices", "message"),
    [
        ("lookop", [], {}, "Did you mean lookup?"),
        ("mine:absent", [], {}, "has no attribute 'absent'"),
        ("absent.py:agent", [], {}, "there is no file"),
        ("mine:plain", ["--option", "levle=1"], {}, "unexpected keyword argument 'levle'"),
        ("guess", ["--option", "level=1"], {}, "guess takes no options"),
        ("guess", ["--option", "level"], {}, "KEY=VALUE"),
        ("guess,resting", ["--name", "both"], {}, "must name one agent"),
        ("guess", ["--timeout", "nan"], {}, "must be above 0"),
        ("guess", ["--settings", "{}"], {}, "are for CA Gas"),
        ("guess", [], {"worlds": "ca-gas"}, "no agent 'guess' plays here"),
        ("guess", [], {"worlds": "D0,ca-gas"}, "run it by itself"),
        ("guess", [], {"worlds": "chemestry"}, "Did you mean chemistry?"),
        ("guess", [], {"seeds": "9-0"}, "runs backward"),
        ("guess", [], {"seeds": "0..9"}, "not a seed or a range"),
        ("guess", [], {"seeds": "0-99999999999"}, "over the limit"),
        ("guess", [], {"out": "mine.py"}, "cannot hold a run"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(inline, here, agent, words, choices, message):
    with pytest.raises(PhysimError) as refusal:
        evaluate(agent, *words, **choices)
    assert message in str(refusal.value)
    assert not inline.jobs
    assert not (here / "out").exists()


@pytest.mark.slow_except("my-agent.py", "random.py")
@pytest.mark.parametrize(
    "name", ["my-agent.py", "agent.v2.py", "2024_agent.py", "random.py", "my agent, new.py"]
)
def test_an_agents_file_may_have_any_name(inline, here, name):
    code = "import random, mine\ndef agent(lab):\n    mine.plain(lab, random.uniform(0, 1))\n"
    (here / name).write_text(code, "utf-8-sig")
    assert evaluate(f"{name}:agent").exit_code == 0


def test_a_million_seeds_are_not_visited_before_the_first_episode(inline, monkeypatch):
    def stop(job):
        raise KeyboardInterrupt

    made, make = [], Plan.job
    monkeypatch.setattr(Plan, "job", lambda *given: made.append(1) or make(*given))
    monkeypatch.setattr(inline, "play", stop)
    assert evaluate("guess", seeds="0-999999").exit_code == 130
    assert len(made) < 10


def test_the_hint_can_be_pasted(inline):
    hint = evaluate("one-replay", out="my run's folder").stderr.partition("with: physim ")[2]
    assert physim(*shlex.split(hint)).exit_code == 0


def test_the_experiments_add_up_to_the_ticks_used(inline, here):
    evaluate("pooled", "--budget-scale", 0.5)
    (path,), (record,) = record_files([here / "out"]), records(here / "out")
    actions = read_story(path).actions
    assert sum(action.ticks for action in actions) == record.ticks_used
    assert (record.budget, record.budget_scale) == (2_000, 0.5)
    assert {action.ticks for action in actions if action.what == RESET} == {RESET_COST}
    assert Action(what=RESET, ticks=0).ticks == 200  # As release 0.1 stored it.


def test_a_report_of_ca_gas_explains_its_own_reward(inline, here):
    evaluate("idle", "--settings", json.dumps(GAS), worlds="ca-gas")
    printed = physim("report", "out", "--html", "page.html").stdout
    for text in (printed, (here / "page.html").read_text("utf-8").partition("<main>")[2]):
        assert "reward of CA Gas" in text and "gauge" not in text


def test_a_file_and_a_built_in_agent_can_share_one_list(inline, here):
    assert evaluate("mine.py:plain,guess").exit_code == 0
    assert {record.agent for record in records(here / "out")} == {"mine.py:plain", "guess"}
