"""Input as agents really send it: one test for each row of the table in the protocol."""

import io
import json
import math

import pytest

from physim.evaluator.lines import serve_lines
from physim.interface.limits import MAX_LINE_BYTES
from physim.sandbox import Limits, Sandbox
from tests.evaluator.support import IDLE, PERSISTENCE

U = [0.5] * 6
HOLD = {"t": 100, "u": U}
POLICY = IDLE.format(dials=6)
PROBE = {"op": "run", "program": [{"t": 5, "u": U}], "observe": {"series": True}}


def run(program, **more):
    return {"op": "run", "program": program, **more}


def answer(*answers):
    return {"op": "answer", "answers": list(answers)}


def refusal(episode, message):
    before = episode.handle({"op": "status"})
    reply = episode.handle(message)
    assert list(reply) == ["error"]
    assert list(reply["error"]) == ["code", "message"]
    assert episode.handle({"op": "status"}) == before
    return f"{reply['error']['code']}: {reply['error']['message']}"


def prep_id(episode):
    return episode.handle({"op": "status"})["preparation_contracts"][0]["id"]


def score_after(episode, *messages):
    for message in [{"op": "ready", "confirm": True}, *messages]:
        episode.handle(message)
    return episode.handle({"op": "finish"})["score"]


@pytest.mark.parametrize(
    "message",
    [
        run(json.dumps([HOLD])),
        run(json.dumps(json.dumps([HOLD]))),
        run([json.dumps(HOLD)], observe=json.dumps({"channels": "all", "window": "20"})),
        run([{"t": "100", "u": ["0.5"] * 6}]),
        run([{"t": 100.0, "u": json.dumps(U)}], observe=None),
        run(HOLD),
        run(f"```json\n{json.dumps(HOLD)}\n```"),
        {"op": "run", "segments": [HOLD]},
        json.dumps(run([HOLD])),
    ],
)
def test_a_loose_program_is_the_same_as_the_clean_one(begin, message):
    assert begin().handle(message) == begin().handle(run([HOLD]))


def test_loose_answers_are_the_same_as_clean_ones(begin):
    clean = score_after(begin(), answer({"id": 3, "quantiles": {"0.1": 0, "0.9": 1}}))
    loose = {"id": "3", "quantiles": json.dumps({"90%": "1", ".1": 0.0}), "samples": None}
    assert score_after(begin(), {"op": "answer", "answers": json.dumps(loose)}) == clean
    assert clean["answered"] == 1


@pytest.mark.parametrize("form", ["```python\n{}```", "\n```\n{}\n```\n", "~~~py\r\n{}~~~"])
def test_a_fence_around_code_is_the_same_as_none(begin, form):
    clean = begin().handle({"op": "run_policy", "code": POLICY, "t": 5})
    assert begin().handle({"op": "run_policy", "code": form.format(POLICY), "t": "5"}) == clean
    assert clean["ticks_run"] == 5


def test_a_dial_out_of_range_is_clipped_and_the_reply_says_so(begin):
    clean = begin().handle(run({"t": 9, "u": [1, -1, 0, 0, 0, 0]}))
    wild = begin().handle(run({"t": 9, "u": [7, -1e300, 0, 0, 0, 0]}))
    code = "def policy(t, y, mem): return [7, -2, 0, 0, 0, 0]"
    steered = begin().handle({"op": "run_policy", "code": code, "t": 9})
    assert "clipped" in wild.pop("clipped")
    assert "clipped" in steered.pop("clipped")
    assert wild == clean
    assert steered == clean | {"printed": ""}


@pytest.mark.parametrize("bad", [math.nan, math.inf, "NaN", "-inf", "1e999", None, True, 10**400])
def test_what_is_not_a_finite_number_is_refused_by_place(episode, bad):
    dial = run([HOLD, {"t": 5, "u": [0, 0, bad, 0, 0, 0]}])
    assert "program[1].u[2]: must be a finite number" in refusal(episode, dial)
    assert "program[0].t: must be" in refusal(episode, run({"t": bad, "u": U}))
    if bad is not None:
        assert "observe.window: must be" in refusal(episode, run(HOLD, observe={"window": bad}))
    episode.handle({"op": "ready", "confirm": True})
    assert "(id 2)" in refusal(episode, answer({"id": 2, "mean": bad}))
    assert "(id 2).samples[1]" in refusal(episode, answer({"id": 2, "samples": [0, bad]}))
    assert "(id 2).quantiles" in refusal(episode, answer({"id": 2, "quantiles": {0: 0, 1: bad}}))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            run({"t": 5, "u": [0] * 5}),
            "program[0].u: must be a list of 6 numbers, one a dial, not 5",
        ),
        (
            run(HOLD, observe={"channels": [0, 24]}),
            "channels[1]: there is no gauge 24. Use numbers",
        ),
        (run(HOLD, observe={"channels": [-1]}), "no gauge -1"),
        (run(HOLD, observe={"chanels": [0]}), "unknown key 'chanels'. Did you mean channels?"),
        (run({"ticks": 5, "u": U}), "program[0]: has the unknown key 'ticks'"),
        (run({"t": 5, "u_start": U}), "needs the key 'u_end'"),
        (run(HOLD, segments=HOLD), "not both"),
        ({"op": "run"}, "needs the key 'program'"),
        ({"op": "rnu"}, "unknown_tool: op: there is no tool 'rnu'. Did you mean run?"),
        ({}, "needs the key 'op'"),
        ([], "must be a mapping"),
    ],
)
def test_a_wrong_shape_or_name_is_refused_with_the_fix(begin, message, expected):
    episode = begin()
    assert expected in refusal(episode, message)
    assert episode.handle(PROBE) == begin().handle(PROBE)


def test_an_unknown_id_is_refused_with_the_known_ones(answering):
    assert "the id 999. Use one from 0 to" in refusal(answering, answer({"id": 999, "mean": 0}))
    wrong_kind = {"op": "answer_prep", "id": 0, "code": POLICY}
    assert f"Use one from {prep_id(answering)} to" in refusal(answering, wrong_kind)


def test_what_is_over_the_budget_or_a_limit_is_refused(episode):
    budget = episode.preset.budget
    assert refusal(episode, run({"t": budget + 1, "u": U})).startswith("over_budget")
    assert refusal(episode, run({"repeat": 10**200, "program": HOLD})).startswith("over_budget")
    long = {"op": "run_policy", "code": POLICY, "t": budget + 1}
    assert refusal(episode, long).startswith("over_budget")
    assert refusal(episode, {**long, "t": 1, "code": "#" * 100_001}).startswith("over_limit")
    deep = HOLD
    for _ in range(5_000):
        deep = {"repeat": 1, "program": [deep]}
    assert "nest at most 8 deep" in refusal(episode, run(deep))
    assert episode.handle(run({"t": budget - 199, "u": U}))["budget_left"] == 199
    assert "reset: takes 200 ticks, but only 199" in refusal(episode, {"op": "reset"})
    assert episode.handle(run({"t": 199, "u": U}))["budget_left"] == 0


def test_each_bad_line_gets_one_refusal_and_the_next_is_served(episode):
    bad = [b" " * (MAX_LINE_BYTES + 5) + b"{}", b"{", b"\xff", b"[" * 99_999, b"9" * 5_000, b"NaN"]
    lines = [*bad, b"  \r", b'\xef\xbb\xbf{"op": "status"}\r']
    sink = io.BytesIO()
    serve_lines(episode, io.BytesIO(b"\n".join(lines)), sink)
    *refusals, status = map(json.loads, sink.getvalue().splitlines())
    assert [list(reply) for reply in refusals] == [["error"]] * len(bad)
    assert "over the limit of 16,000,000 bytes" in refusals[0]["error"]["message"]
    assert status["budget_left"] == episode.preset.budget


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        ({"id": 4, "quantiles": {"0.1": 1, "0.9": 0}}, "(id 4).quantiles: the quantiles cross"),
        ({"id": 4, "quantiles": {"90": 1}}, "Write 90% as 0.9"),
        ({"id": 4, "quantiles": {"0.5": 1, ".50": 1}}, "given twice"),
        ({"id": "0", "mean": 3}, "id 0 is answered twice"),
    ],
)
def test_a_bad_answer_refuses_its_call_and_earlier_answers_stand(begin, answering, bad, expected):
    first = answer({"id": 0, "mean": 0.1})
    answering.handle(first)
    assert expected in refusal(answering, answer({"id": 0, "mean": 4}, bad))
    assert answering.handle({"op": "finish"})["score"] == score_after(begin(), first)


def test_any_levels_and_extra_bounds_are_accepted(answering):
    reply = answering.handle(
        answer(
            {"id": 0, "quantiles": {"0.9": 1, "0.03": -1}},
            {"id": 1, "quantiles": {"0": -1, "0.5": 0, "1": 1}, "low": -1, "high": 1},
            {"id": 2, "quantiles": {"0.5": 0}},
            {"id": 3, "mean": 0, "low": -1, "high": 1},
        )
    )
    assert reply["accepted"] == [0, 1, 2, 3]
    assert reply["open"][0] == 4
    assert "Not scored: high, low" in reply["note"]


def test_what_a_policy_prints_comes_back_capped(episode):
    code = "def policy(t, y, mem):\n    print('tick', t, 'x' * 50)\n    return [0] * 6"
    reply = episode.handle({"op": "run_policy", "code": code, "t": 500})
    assert reply["ticks_run"] == 500
    assert reply["printed"].startswith("tick 0 x")
    assert len(reply["printed"]) < 2_200


@pytest.mark.parametrize(
    "fault", ["1 / 0", "return [0] * 5", "return [math.nan] * 6", "while 1: t"]
)
def test_a_policy_that_fails_is_charged_its_ticks_and_the_episode_goes_on(begin, fault):
    code = f"def policy(t, y, mem):\n    if t == 7:\n        {fault}\n    return {U}"
    twin = begin()
    with Sandbox(Limits(seconds=0.5)) as impatient:
        episode = begin(sandbox=impatient)
        reply = episode.handle({"op": "run_policy", "code": code, "t": 50})
    error = reply.pop("error")
    assert (error["code"], error["line"]) == ("policy_failed", 3)
    assert "line 3" in error["message"]
    assert reply == twin.handle(run({"t": 7, "u": U})) | {"printed": ""}
    assert episode.handle(PROBE) == twin.handle(PROBE)


def test_a_policy_that_does_not_load_costs_nothing(episode):
    reply = episode.handle({"op": "run_policy", "code": "\ndef policy(", "t": 50})
    assert reply["error"]["line"] == 2
    assert (reply["ticks_run"], reply["budget_left"]) == (0, episode.preset.budget)


def test_broken_code_is_reported_when_it_is_submitted(answering):
    late = "def policy(t, y, mem):\n    return [1 / (t - 20)] * 6"
    message = {"op": "answer_prep", "id": prep_id(answering), "code": late}
    assert "line 2, tick 20: ZeroDivisionError" in refusal(answering, message)
    short = PERSISTENCE.replace("state, state", "state, state[1:]")
    assert refusal(answering, {"op": "submit_theory", "code": short}).startswith("code_failed")
    assert answering.handle({"op": "finish"})["score"]["theory"] is None


def test_code_that_breaks_only_when_graded_spoils_no_other_score(begin, answering):
    # The made-up readings are always the same, so code can tell them from real ones.
    spy = "def init(h):\n    print(h[0][0])\ndef step(s, u):\n    return s, [0] * 24"
    made_up = answering.handle({"op": "submit_theory", "code": spy})["printed"].strip()
    theory = PERSISTENCE.replace(
        "    return np", f"    assert history[0][0] == {made_up}\n    return np"
    )
    said = answer({"id": 0, "mean": 0.1})
    episode = begin()
    score = score_after(episode, said, {"op": "submit_theory", "code": theory})
    assert "AssertionError" in episode.report.theory.error
    assert score["theory"] < 0
    assert score | {"theory": None} == score_after(begin(), said)


def test_a_tool_in_the_wrong_phase_is_refused_with_those_allowed(episode):
    expected = "wrong_phase: finish: cannot be used in the phase 'exploring'. Allowed now: "
    expected += "status, run, run_policy, reset, readings, analyse, test_theory, ready."
    assert refusal(episode, {"op": "finish"}) == expected
    assert refusal(episode, {"op": "ready"}).startswith("needs_confirm")
    episode.handle(run({"t": math.ceil(episode.preset.budget / 20), "u": U}))
    assert "contracts" in episode.handle({"op": "ready"})
    for message in (run(HOLD), {"op": "reset"}, {"op": "ready"}):
        assert "analyse, test_theory, answer, answer_prep" in refusal(episode, message)
    episode.handle({"op": "finish"})
    assert refusal(episode, answer({"id": 0, "mean": 0})).endswith("Allowed now: status.")


def test_a_retried_request_is_answered_again_but_charged_once(episode):
    message = run(HOLD, request_id="call 1")
    assert episode.handle(message) == episode.handle(message)
    assert episode.ticks_used == 100
    assert "used for another message" in refusal(episode, run([HOLD] * 2, request_id="call 1"))
