"""`readings`, `test_theory`, answers from the theory, what replies say, and tools that are off."""

import json

import numpy as np
import pytest

from physim.engine.run import record_tail
from physim.errors import PhysimError
from physim.evaluator.lab.hints import sample_contracts, sample_preparations
from physim.evaluator.replays.rescoring import replay_transcript
from physim.interface.client import Client, CodeFailed, connect
from physim.interface.compact import for_model
from physim.interface.contracts import Preparation
from physim.interface.lenient import Refusal
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.program import hold, parse_program
from physim.interface.tools import CODE_TOOLS, SYSTEM_PROMPT, system_prompt, tools_offered
from physim.presets import load_preset
from physim.sandbox import Sandbox, SandboxUnavailable
from tests.evaluator.support import PERSISTENCE, SALT, reduced

UP, DOWN, REST = hold(100, [1] * 6), hold(100, [-1] * 6), hold(200, [0] * 6)
ECHO = "def init(h): print([h[0][0], h[-1][0], len(h)])\ndef step(s, u): return s, [0] * 24"


@pytest.fixture
def lab(episode):
    return Client(episode.handle)


def test_readings_gives_any_part_of_an_experiment_again_for_nothing(lab):
    lab.run(REST)
    paid = lab.run(UP, series=True)
    again = lab.readings(paid.experiment)
    assert (again.series == paid.series).all() and (again.tail_sd == paid.tail_sd).all()
    part = lab.readings(1, 10, 50, channels=[3, 5], stride=4)
    assert (part.series == paid.series[10:50:4, [3, 5]]).all()
    assert len(lab.readings(1, 90, 10**9).series) == 10
    assert lab.status().budget_left == paid.budget_left
    with pytest.raises(Refusal, match=r"none numbered 2\. Use one from 0 to 1"):
        lab.readings(2)
    with pytest.raises(Refusal, match="start: must be before tick 100"):
        lab.readings(1, 100)
    lab.ready(confirm=True)
    assert (lab.readings(1).series == paid.series).all()


def test_all_the_data_comes_in_one_step(episode, lab):
    paid = lab.run(UP, series=True)
    assert "contracts" not in episode.export_data()
    issued = lab.ready(confirm=True)
    data = json.loads(json.dumps(episode.export_data()))
    assert data["experiments"] == [
        {"number": 0, "fresh_start": True, "dials": [[1] * 6] * 100, "gauges": paid.series.tolist()}
    ]
    assert [c["program"] for c in data["contracts"]] == [c.program for c in issued.predictions]


def test_a_theory_is_judged_by_gauge_and_by_experiment_beside_the_noise(episode, lab):
    rest, still = lab.run(REST, series=True), lab.run(REST)
    up, down = lab.run(UP, series=True), lab.run(DOWN, series=True)
    errors = lab.test_theory(PERSISTENCE)
    true_noise = [gauge.noise for gauge in episode.world.wiring.gauges]
    np.testing.assert_allclose(errors.noise, true_noise, rtol=0.3)
    assert list(errors.rmse_by_experiment) == [1, 2, 3]  # The first served as the history.
    np.testing.assert_allclose(errors.rmse_by_experiment[still.experiment], true_noise, rtol=0.3)
    for run in (up, down):
        expected = np.sqrt(((run.series - rest.series.mean(axis=0)) ** 2).mean(axis=0))
        np.testing.assert_allclose(errors.rmse_by_experiment[run.experiment], expected, atol=2e-4)
    assert (errors.rmse / errors.noise).max() > 3
    assert episode.ticks_used == 600


def test_the_summary_says_when_a_theory_first_goes_wrong(lab):
    lab.run([hold(300, [0] * 6), UP, DOWN])
    summary = lab.test_theory(PERSISTENCE).summary
    onset = int(summary.rpartition(" ")[2].rstrip("."))
    assert "in experiment 0" in summary and onset - 300 in {*range(20), *range(100, 120)}


@pytest.mark.parametrize("rest", [0, 7, 200, 250])
def test_a_theory_under_test_sees_only_readings_that_were_paid_for(lab, rest):
    program = [hold(rest, [0] * 6), UP] if rest else [UP]
    paid = lab.run(program, series=True).series[:, 0]
    reply = lab.call({"op": "test_theory", "code": ECHO})
    oldest, newest, length = json.loads(reply["printed"])
    kept = min(max(rest, 1), 200)
    assert (oldest, newest) == pytest.approx(paid[[-200 % kept, kept - 1]].tolist(), abs=1e-4)
    assert (length, "note" in reply) == (200, rest < 200)


def test_a_theory_that_fails_its_test_says_where(lab):
    with pytest.raises(Refusal, match="no experiment"):
        lab.test_theory(PERSISTENCE)
    lab.run(REST)
    lab.reset()
    lab.run(UP)
    with pytest.raises(CodeFailed, match="experiment 1 onward: line 2, tick 0: ZeroDivisionError"):
        lab.test_theory("def init(h): pass\ndef step(s, u): return s, [1 / (1 - u[0])] * 24")


def test_the_errors_of_many_experiments_are_cut_to_the_worst_for_a_model(lab):
    for _ in range(300):
        lab.run(hold(2, [0] * 6))
    lab.run([UP, DOWN])
    text = for_model(lab.call({"op": "test_theory", "code": PERSISTENCE}))
    shown = json.loads(text)
    assert len(text) < MAX_REPLY_BYTES and "thinned" in shown
    assert len(shown["rmse"]) == 24 and 20 < len(shown["rmse_by_experiment"]) < 200
    assert "300" in shown["rmse_by_experiment"]


def test_answers_from_the_theory_score_as_the_theory_does_on_the_contracts(begin, tmp_path):
    episode = begin(transcript=tmp_path / "episode.jsonl")
    lab = Client(episode.handle)
    lab.ready(confirm=True)
    with pytest.raises(Refusal, match="Call submit_theory first"):
        lab.answer(from_theory=True)
    lab.answer({"id": 0, "mean": 4})
    lab.submit_theory(PERSISTENCE)
    assert lab.answer({"id": 1, "mean": 4}, from_theory=True) == []
    lab.answer({"id": 2, "mean": 4})
    lab.finish()
    report = episode.report
    same = [
        ours.skill == its.skill
        for ours, its in zip(report.questions, report.theory.seen, strict=True)
    ]
    assert same == [id not in (1, 2) for id in range(len(same))]
    assert replay_transcript(episode.transcript.path, SALT, reduced("D0")).matches


def test_answer_says_what_it_received_and_warns_of_wild_forecasts(lab):
    seen = lab.run([UP, DOWN], series=True).series
    means = [c for c in lab.ready(confirm=True).predictions if c.stat == "mean"]
    sane = {"id": means[0].id, "samples": seen[[50, 150], means[0].channel].tolist()}
    assert "warning" not in lab.call({"op": "answer", "answers": sane})
    wild = {"id": means[1].id, "quantiles": [[0.1, 40], [0.9, 60]]}
    reply = lab.call({"op": "answer", "answers": [sane, wild]})
    expected = (
        f"Forecasts received: 1 as samples, 1 as quantiles. Still open: {len(reply['open'])}."
    )
    assert reply["received"] == expected
    assert f"id {means[1].id} (mean of gauge {means[1].channel}," in reply["warning"]
    assert f"id {means[0].id} " not in reply["warning"]


@pytest.mark.parametrize("salt", ["", SALT])
def test_finish_gives_scores_by_contract_and_on_a_practice_world_the_reveal(begin, salt):
    episode = begin(salt=salt)
    count = len(episode.handle({"op": "ready", "confirm": True})["contracts"])
    reply = episode.handle({"op": "finish"})
    *skills, preparation = reply["by_contract"].values()
    assert (len(skills), preparation) == (count, 0)
    assert np.mean(skills) == pytest.approx(reply["score"]["prediction"], abs=1e-4)
    assert reply.get("reveal", "").endswith("physim reveal D0 --seed 1") == (not salt)


def test_sample_contracts_are_playable_and_owe_nothing_to_the_drawn_world(begin):
    one, other = Client(begin().handle), Client(begin(seed=2, salt="another").handle)
    status = one.status()
    assert status == other.status()
    assert status.limits["reply_bytes"] == MAX_REPLY_BYTES
    assert len(status.sample_contracts) >= 2
    real = [contract.program for contract in one.ready(confirm=True).predictions]
    for sample in status.sample_contracts:
        assert parse_program(sample["program"], 6, 10**6).expand().any()
        assert sample["program"] not in real


@pytest.mark.parametrize("world", ["D0", "D3", "C1", "G1"])
def test_the_samples_show_every_question_and_weak_strong_and_joint_pushes(world):
    grammar = load_preset(world).contracts
    samples = sample_contracts(grammar, 8, 12)
    assert {(s["stat"], s["window"]) for s in samples} == {
        (question.stat, question.window) for question in grammar.questions
    }
    pushes = [abs(parse_program(s["program"], 8, 10**6).expand()) for s in samples]
    peaks = [push.max() for push in pushes]
    assert 0 < min(peaks) < 0.6 and max(peaks) > 0.9
    assert max(np.count_nonzero(push, axis=1).max() for push in pushes) > 1
    (preparation,) = sample_preparations(grammar, 12)
    assert Preparation(id=0, **preparation).hold == grammar.preparations[0].hold


def test_a_sample_preparation_is_shown_only_where_there_will_be_real_ones(begin):
    assert Client(begin().handle).status().sample_preparations
    assert not Client(begin(tools_off="answer_prep").handle).status().sample_preparations


def test_a_program_begins_where_the_history_of_a_theory_ends_as_the_tools_say(begin):
    assert "no further rest" in tools_offered()["ready"].description
    episode = begin()
    starts = episode.truth_cache.starts.of("pilot", 1)
    (start,), rest = starts.starts, np.zeros((len(starts.starts[0].history), 6), np.float32)
    earlier = np.zeros((max(episode.world.settle, 250) - len(rest), 6), np.float32)
    push = np.ones((5, 6), np.float32)
    whole = np.concatenate([earlier, rest, push])
    readings, _ = record_tail(episode.world, episode.world.unsettled_start("pilot/0"), whole, 205)
    assert (readings == np.concatenate([start.history, starts.play(push)[0]])).all()


def test_calls_from_code_are_answered_in_order_and_say_all_that_is_open(begin):
    lab = Client(begin().handle)
    contracts = lab.ready(confirm=True)
    goal, policy = contracts.preparations[0].id, "def policy(t, y, mem): return [0] * 6"
    code = (
        f"answer(0, mean=0); answer(1, mean=0); answer_prep({goal}, {policy!r}); answer(2, mean=0)"
    )
    calls = lab.call({"op": "analyse", "code": code})["calls"]
    assert [call["accepted"] for call in calls] == [[0, 1], [goal], [2]]
    assert [call["open_preparations"] for call in calls] == [[goal], [], []]
    assert calls[1]["open"] == calls[0]["open"] == list(range(2, len(contracts.predictions)))


def test_a_plot_reaches_a_model_as_lines_and_shows_a_spike_of_one_tick(begin):
    lab = Client(begin().handle)
    assert "plot(" in tools_offered()["analyse"].description
    code = "y = np.zeros(10_000); y[5_000] = 4; y[7] = np.nan; plot(y, width=41, height=5)"
    _, _, _, *chart, axis, labels, note = for_model(
        lab.call({"op": "analyse", "code": code})
    ).split("\n")
    assert chart == ["4 |" + " " * 20 + "*", "3 |", "2 |", "1 |", "0 |" + "*" * 41]
    assert (axis.count("+"), labels.split()[0], note[:2]) == (2, "0", "1 ")
    crossing = lab.analyse("plot([0, 1, 2], [[0, 2], [1, 1], [2, 0]], width=11, height=3)")
    assert crossing.split("\n")[:3] == ["2 |o         *", "1 |     #", "0 |*         o"]
    assert "*" in lab.analyse("plot([3.0])")
    with pytest.raises(CodeFailed, match="at most 8 columns"):
        lab.analyse("plot(np.zeros((5, 9)))")


def test_without_the_code_tools_no_sandbox_is_needed(begin, tmp_path, monkeypatch):
    monkeypatch.setattr("physim.sandbox.sandbox.obstacle", lambda: "that needs Linux")
    unconfined, path = Sandbox(allow_unconfined=False), tmp_path / "episode.jsonl"
    with pytest.raises(SandboxUnavailable, match=r"needs Linux.*--without code.*UNCONFINED=1"):
        unconfined.check()
    with begin(sandbox=unconfined, transcript=path, tools_off="code") as episode:
        lab = Client(episode.handle)
        assert set(lab.status().tools_off) == set(CODE_TOOLS)
        refusal = lab.call({"op": "analyse", "code": "1"})["error"]
        assert refusal["code"] == "tool_off"
        assert refusal["message"].endswith("Allowed now: status, run, reset, readings, ready.")
        assert lab.ready(confirm=True).preparations == []
        assert lab.finish().preparation is None
    replayed = replay_transcript(path, SALT, reduced("D0"))
    assert replayed.matches and replayed.header.tools_off == sorted(CODE_TOOLS)


def test_tools_that_are_off_are_not_offered_or_spoken_of():
    assert list(tools_offered("code")) == [
        "status",
        "run",
        "reset",
        "readings",
        "ready",
        "answer",
        "finish",
    ]
    for word in ("analyse", "policy", "theory"):
        assert word in SYSTEM_PROMPT and word not in system_prompt(["code"])
    with pytest.raises(PhysimError, match=r"'analyze' is not a tool that can be.*mean analyse"):
        tools_offered("readings, analyze")


def test_a_resumed_episode_keeps_its_conditions(begin, tmp_path):
    path = tmp_path / "episode.jsonl"
    begin(transcript=path, tools_off="analyse", budget_scale=0.1).close()
    with pytest.raises(PhysimError, match="was played with readings, which cannot now be off"):
        begin(transcript=path, resume=True, tools_off="readings", budget_scale=0.1)
    with pytest.raises(PhysimError, match="its budget is"):
        begin(transcript=path, resume=True)
    status = Client(begin(transcript=path, resume=True, budget_scale=0.1).handle).status()
    assert (status.tools_off, status.budget_left) == (["analyse"], reduced("D0").budget // 10)


@pytest.mark.slow
def test_the_client_switches_tools_off_in_its_own_process(tmp_path):
    with connect("D0", 1, transcript=tmp_path / "episode.jsonl", tools_off=["analyse"]) as lab:
        assert lab.status().tools_off == ["analyse"]
