"""`analyse`: what its code is given, what it cannot reach, and how it fails."""

import json
import socket
import time

import numpy as np
import pytest

from physim.evaluator.replays.rescoring import replay_transcript
from physim.interface.client import Client, CodeFailed
from physim.interface.compact import for_model
from physim.interface.lenient import Refusal
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.program import hold, parse_program, ramp
from physim.sandbox import Limits
from physim.sandbox.connection import WorkerConnection
from tests.evaluator.support import IDLE, PERSISTENCE, SALT, reduced
from tests.sandbox.helpers import all_end, is_running, status_of

PUSH, REST = hold(40, [1] * 6), hold(30, [0] * 6)


@pytest.fixture
def lab(episode):
    return Client(episode.handle)


@pytest.fixture
def hasty(lab, sandbox, monkeypatch):
    monkeypatch.setattr(sandbox, "limits", Limits(analysis_seconds=0.3, analysis_seconds_in_all=9))
    return lab


def value_of(lab, expression):
    return json.loads(lab.analyse(f"import json; print(json.dumps({expression}))"))


def test_code_gets_every_experiment_at_full_resolution(lab):
    assert lab.analyse("experiments") == "[]\n"
    first = lab.run(ramp(50, [0] * 6, [1] * 6), series=True)
    lab.run_policy("def policy(t, y, mem): return [t / 10] * 6", 5, channels=0)
    lab.reset()
    assert lab.run(PUSH, channels=0).experiment == 2
    facts = "[[e.number, e.fresh_start, *e.dials.shape, *e.gauges.shape] for e in experiments]"
    expected = [[0, True, 50, 6, 50, 24], [1, False, 5, 6, 5, 24], [2, True, 40, 6, 40, 24]]
    assert value_of(lab, facts) == expected
    seen = value_of(lab, "experiments[0].gauges[:, 20:].tolist()")
    np.testing.assert_allclose(seen, first.series[:, 20:], atol=5.1e-5)
    chosen = value_of(lab, "experiments[1].dials[:, 0].tolist()")
    np.testing.assert_allclose(chosen, np.arange(5) / 10, atol=1e-7)
    assert lab.status().budget_left == first.budget_left - 245


def test_variables_last_and_a_last_expression_is_shown(lab):
    lab.run(PUSH)
    assert lab.analyse("answer = 20\ndef more(y): return answer + y") == ""
    assert lab.analyse("print('sum:')\nmore(22)") == "sum:\n42\n"
    assert lab.analyse("experiments[0].gauges *= 0\nnp.float64(0.5)") == "0.5\n"
    assert lab.analyse("experiments[0].gauges.any()") == "True\n"


def test_scipy_works_in_analysis_and_stays_out_of_policies(lab):
    code = """
from scipy import cluster, integrate, linalg, optimize, signal, stats
[round(float(x), 6) for x in (
    optimize.curve_fit(lambda x, a: a * x, [1, 2], [3, 6])[0][0],
    integrate.solve_ivp(lambda t, y: [2 * t], [0, 2], [0], method="Radau").y[0, -1],
    linalg.expm(np.zeros((300, 300))).trace(),
    signal.find_peaks([0, 0, 1, 0])[0][0],
    stats.norm.cdf(0),
)]"""
    assert lab.analyse(code) == "[3.0, 4.0, 300.0, 2.0, 0.5]\n"
    reply = lab.call({"op": "run_policy", "code": "import scipy", "t": 1})
    assert "only numpy and the standard library" in reply["error"]["message"]


def test_contracts_come_after_ready_with_their_dials_and_measure(lab):
    series = lab.run(hold(300, [1] * 6), series=True).series
    with pytest.raises(CodeFailed, match="'contracts' is not defined"):
        lab.analyse("contracts")
    issued = lab.ready(confirm=True)
    last = issued.predictions[-1]
    rows = parse_program(last.program, 6, 10**6).expand()
    assert value_of(lab, "contracts[-1].dials.tolist()") == rows.tolist()
    measured = value_of(lab, "[float(c.measure(experiments[0].gauges)) for c in contracts]")
    assert measured == pytest.approx(
        [float(c.measure(series)) for c in issued.predictions], abs=1e-4
    )
    assert value_of(lab, "[p.band for p in preparations]") == [issued.preparations[0].band]


def test_code_hands_in_what_the_tools_would_take(begin):
    by_code, by_hand = Client(begin().handle), Client(begin().handle)
    goal = by_hand.ready(confirm=True).preparations[0].id
    by_hand.answer([{"id": 0, "samples": [0, 1]}, {"id": 1, "quantiles": {0.1: 0, 0.9: 1}}])
    by_hand.answer_prep(goal, IDLE.format(dials=6))
    by_hand.submit_theory(PERSISTENCE)
    with pytest.raises(CodeFailed, match="answer: cannot be used in the phase 'exploring'"):
        by_code.analyse("answer(0, mean=1)")
    by_code.ready(confirm=True)
    with pytest.raises(CodeFailed, match="ZeroDivisionError"):
        by_code.analyse("answer(2, mean=1); 1 / 0")
    with pytest.raises(CodeFailed, match=r"id 3\)\.mean: must be a finite number"):
        by_code.analyse("answer(3, mean=np.nan)")
    by_code.analyse(
        "answer(0, mean=9); answer(np.int64(0), samples=np.arange(2))\n"
        "answer([{'id': 1, 'quantiles': {np.float64(0.1): 0, 0.9: np.float32(1)}}])\n"
        f"answer_prep({goal}, {IDLE.format(dials=6)!r}); submit_theory({PERSISTENCE!r})"
    )
    assert by_code.finish() == by_hand.finish()


@pytest.mark.parametrize(
    "code",
    ["answer.__self__._calls.append({'op': 'reset'})", "[test_theory('x') for _ in range(17)]"],
)
def test_code_cannot_call_other_tools_or_call_without_end(episode, lab, code):
    with pytest.raises(CodeFailed, match="may make at most 16 calls of answer, "):
        lab.analyse(code)
    assert episode.ticks_used == 0


def test_an_error_names_its_line_in_this_call_and_keeps_the_variables(lab):
    lab.analyse("\n\n\ndef broken(): return 1 / 0")
    reply = lab.call({"op": "analyse", "code": "x = 7; print('so far')\nbroken()"})
    message = "line 2: ZeroDivisionError: division by zero"
    fault = {"code": "analysis_failed", "message": message, "line": 2}
    assert reply == {"error": fault, "printed": "so far\n"}
    with pytest.raises(CodeFailed, match="line 2: SyntaxError"):
        lab.analyse("x = 8\nx +")
    assert lab.analyse("x") == "7\n"


@pytest.mark.parametrize("is_ready", [False, True], ids=["exploring", "answering"])
def test_code_reaches_no_file_and_no_listener(lab, tmp_path, is_ready):
    if is_ready:
        lab.ready(confirm=True)
    file = tmp_path / "truth.txt"
    file.write_text("hidden")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        for probe in (
            f"open({str(file)!r}).read()",
            f"open({str(file)!r}, 'w')",
            f"np.loadtxt({str(file)!r})",
            f"import socket; socket.socket().connect({address})",
        ):
            with pytest.raises(CodeFailed, match="no files, network or processes"):
                lab.analyse(probe)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert file.read_text() == "hidden"
    with pytest.raises(CodeFailed, match="only numpy, scipy and the standard library"):
        lab.analyse("import physim")


def test_the_worker_is_sent_no_salt_truth_or_unpaid_reading(begin, monkeypatch):
    """A worker's memory begins as a fresh interpreter's, so it can know only what it is sent."""
    sent, send = [], WorkerConnection._send
    monkeypatch.setattr(WorkerConnection, "_send", lambda s, d: (sent.append(d), send(s, d)))
    monkeypatch.setenv("PHYSIM_SALT", SALT)
    episode = begin()
    lab = Client(episode.handle)
    lab.run(PUSH)
    assert SALT not in lab.analyse("import os, sys; os.environ, sys.argv")
    issued = lab.ready(confirm=True)
    lab.analyse("0")
    *opening, before, after = sent
    assert not any(SALT.encode() in message for message in sent)
    assert [json.loads(message[5:]).keys() - {"role", "code", "seed"} for message in opening] == [
        vars(Limits()).keys(),
        set(),
    ]
    paid = episode.export_data()["experiments"][0]
    shown = [parse_program(c.program, 6, 10**6).expand() for c in issued.predictions]
    for request, more in ((before, []), (after, shown)):
        text, _, numbers = request[5:].partition(b"\0")
        expected = np.concatenate([np.ravel(a) for a in (paid["dials"], paid["gauges"], *more)])
        np.testing.assert_allclose(np.frombuffer(numbers, np.float32), expected, atol=5.1e-5)
    public = {"arrays", "threshold", *issued.to_json()["preparation_contracts"][0]}
    public |= {"number", "fresh_start", "program"}
    assert all(
        item.keys() <= public for items in json.loads(text)["data"].values() for item in items
    )


@pytest.mark.parametrize(
    ("abuse", "words"),
    [
        ("while True: pass", "line 2: the code ran out of time: it may use 0.3 s"),
        ("import time; time.sleep(999)", "line 2: the code ran out of time"),
        ("np.ones(10**10)", "line 2: the code needs more than its 1024 MiB"),
        ("while True: print('x' * 9999)", "line 2: the code printed over 1,000,000 characters"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise SystemExit", "line 2: SystemExit"),
    ],
)
def test_runaway_code_ends_in_a_clear_error_and_keeps_the_variables(hasty, abuse, words):
    reply = hasty.call({"op": "analyse", "code": f"x = 7\n{abuse}"})
    assert words in reply["error"]["message"]
    assert len(for_model(reply)) < MAX_REPLY_BYTES
    assert hasty.analyse("x") == "7\n"
    assert hasty.run(PUSH).ticks_run == 40


@pytest.mark.parametrize(
    ("abuse", "words"),
    [
        ("sum(range(10**13))", "ran out of time"),
        ("import time\nwhile True:\n try: time.sleep(9)\n except: pass", "ran out of time"),
        ("import os; os._exit(0)", "process ended"),
        ("import sys; sys.stdout._worker.channel.send(b'D', b'7')", "file descriptor"),
    ],
)
def test_code_that_must_be_killed_loses_the_variables_and_says_so(hasty, abuse, words):
    with pytest.raises(CodeFailed, match=f"{words}.*variables of earlier calls are gone"):
        hasty.analyse(f"x = 7\n{abuse}")
    assert hasty.analyse("'x' in globals()") == "False\n"


def test_the_allowance_runs_out_and_the_episode_goes_on(lab, sandbox, monkeypatch):
    monkeypatch.setattr(
        sandbox, "limits", Limits(analysis_seconds=0.5, analysis_seconds_in_all=0.9)
    )
    assert lab.status().analysis_seconds_left == 0.9
    for _ in range(2):
        with pytest.raises(CodeFailed, match="ran out of time"):
            lab.analyse("while True: pass")
    with pytest.raises(Refusal, match=r"0\.9 s of analysis are spent"):
        lab.analyse("1")
    assert lab.run(PUSH).ticks_run == 40


def test_the_worker_is_halted_between_calls_and_ends_at_finish(lab):
    worker = int(lab.analyse("import os; os.getpid()"))
    assert is_running(worker)
    deadline = time.monotonic() + 30
    while not status_of(worker)["State"].startswith("T"):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    lab.ready(confirm=True)
    lab.finish()
    assert all_end([worker])


def test_resume_and_replay_work_across_analysis(begin, tmp_path):
    path = tmp_path / "episode.jsonl"
    with begin(transcript=path) as first:
        lab = Client(first.handle)
        lab.run([REST, PUSH])
        lab.readings(0)
        lab.test_theory(PERSISTENCE)
        lab.ready(confirm=True)
        code = "import time; time.sleep(0.3); x = 1; answer(0, mean=time.time() % 1)"
        message = {"op": "analyse", "code": code, "request_id": "once"}
        reply, before = lab.call(message), lab.call({"op": "status"})
    assert before["analysis_seconds_left"] < 600
    lab = Client(begin(transcript=path, resume=True).handle)
    assert lab.call({"op": "status"}) == before
    assert lab.call(message) == reply
    again = lab.call({"op": "analyse", "code": "'x' in globals(), experiments[0].gauges.shape"})
    assert again["printed"] == "(False, (70, 24))\n"
    assert "gone, since the episode was resumed" in again["note"]
    assert "note" not in lab.call({"op": "analyse", "code": "1"})
    assert lab.finish().answered == 1
    assert replay_transcript(path, SALT, reduced("D0")).matches
