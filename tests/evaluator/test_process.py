"""The evaluator in a process of its own."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

from physim.errors import PhysimError
from physim.evaluator.transcript import read_transcript
from physim.interface.client import Client, PolicyFailed, connect
from physim.interface.lenient import Refusal
from physim.interface.process import EvaluatorLost
from physim.interface.program import hold
from tests.evaluator.support import IDLE, SALT

PUSH = hold(50, [1] * 6)


def play(lab):
    readings = lab.run(hold(30, np.ones(6)), channels=np.array([5, 2]), series=True, stride=10)
    assert (readings.channels, readings.series.shape) == ([5, 2], (3, 2))
    with pytest.raises(Refusal, match="6 numbers") as refused:
        lab.run(hold(1, [0]))
    assert refused.value.code == "bad_input"
    with pytest.raises(PolicyFailed) as failed:
        lab.run_policy("def policy(t, y, mem):\n    return [1 / (4 - t)] * 6", 9)
    assert (failed.value.line, failed.value.readings.ticks_run) == (2, 4)
    assert lab.reset() == lab.status().budget_left
    contracts = lab.ready(confirm=True)
    assert 0 not in lab.answer([{"id": np.int64(0), "samples": np.zeros(3)}])
    lab.answer_prep(contracts.preparations[0].id, IDLE.format(dials=6))
    return readings.series.tolist(), contracts, lab.finish()


def test_the_client_gets_the_same_from_another_process_and_leaves_none(begin, tmp_path):
    with connect("D0", 1, salt=SALT, transcript=tmp_path / "t.jsonl") as lab:
        assert play(lab) == play(Client(begin("D0").handle))
    assert not Path(f"/proc/{lab.transport.pid}").exists()
    with pytest.raises(EvaluatorLost, match="closed"):
        lab.status()


def test_killing_the_evaluator_loses_no_acknowledged_step_and_the_client_is_told(begin, tmp_path):
    path, acknowledged = tmp_path / "t.jsonl", []
    with connect("D0", 1, salt=SALT, transcript=path) as lab:
        for _ in range(5):
            acknowledged.append(lab.call({"op": "run", "program": PUSH}))
        killer = threading.Timer(0.3, os.kill, (lab.transport.pid, signal.SIGKILL))
        killer.start()
        # This call would last for many seconds, so the kill finds the client waiting.
        slow = "import time\ndef policy(t, y, mem):\n    time.sleep(0.001)\n    return [0] * 6"
        with pytest.raises(EvaluatorLost, match="killed by signal 9"):
            lab.run_policy(slow, 20_000)
        killer.join()
    assert [step.reply for step in read_transcript(path)[1]] == acknowledged
    assert begin("D0", transcript=path, resume=True).ticks_used == 250


def test_an_evaluator_that_cannot_start_says_why():
    with pytest.raises(PhysimError, match=r"D9.*Did you mean"):
        connect("D9")
