import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from physim.sandbox import CodeError

IDLE = "def policy(t, y, mem):\n    return [0, 0]\n"


def policy_doing(body):
    """A policy whose body starts on line 2."""
    return "def policy(t, y, mem):\n" + textwrap.indent(body, "    ") + "\n    return [0, 0]\n"


def printed_by(sandbox, body, seed=0):
    with sandbox.policy(policy_doing(body), dials=2, seed=seed) as policy:
        policy.act(0, [0.0])
    return policy.output.strip()


def failure_of(sandbox, code, ticks=10):
    """The code's error, after which the sandbox must still work."""
    with pytest.raises(CodeError) as caught, sandbox.policy(code, dials=2) as policy:
        for tick in range(ticks):
            policy.act(tick, [0.0])
    assert printed_by(sandbox, "print('well')") == "well"
    return caught.value


def start_python(script, **options):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_running(pid):
    try:
        return not status_of(pid)["State"].startswith(("Z", "X"))
    except OSError:
        return False


def all_end(pids, seconds=30):
    deadline = time.monotonic() + seconds
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not any(map(is_running, pids))
