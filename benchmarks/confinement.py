"""What confining an agent's process adds to an episode, against starting it unconfined.

Usage: python benchmarks/confinement.py [EARLIER_RUNS]
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from physim.runs.execution.agent_call import call_in_process
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.confinement import confinement_of
from physim.runs.records.known import make_known
from physim.sandbox import hiding

ROUNDS = 5
AGENT = AgentSpec("idle", "idle", target="operator:truth")


def seconds_to_start(method: str, run: Path) -> float:
    began = time.perf_counter()
    with patch.object(hiding, "best_method", lambda: method):
        ending = call_in_process(AGENT, None, {}, None, None, confinement_of(AGENT, [run]))
    assert ending.status == "ok", ending
    return time.perf_counter() - began


def main(earlier_runs: str = "10") -> None:
    methods = ["none", "landlock", *["bubblewrap"] * (hiding.best_method() == "bubblewrap")]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PHYSIM_DATA"] = f"{scratch}/data"
        for number in range(1 + int(earlier_runs)):
            (run := Path(scratch, str(number))).mkdir()
            make_known(run, [AGENT.name])
        # Taking turns lets a change in the machine's load fall on all.
        rounds = [[seconds_to_start(method, run) for method in methods] for _ in range(ROUNDS)]
    times = list(map(statistics.median, zip(*rounds, strict=True)))
    for method, seconds in zip(methods, times, strict=True):
        print(f"{method}: {1000 * seconds:.0f} ms, {seconds / times[0]:.2f} of the unconfined time")


if __name__ == "__main__":
    main(*sys.argv[1:])
