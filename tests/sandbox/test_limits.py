import os
import time

import pytest

from physim.sandbox import Limits
from physim.sandbox.clock import WorkerClock
from tests.sandbox.helpers import IDLE, failure_of, policy_doing

WRITE = """
import gc, os, struct
channel = next(o for o in gc.get_objects() if type(o).__name__ == "Channel")
write = lambda data: os.write(channel._replies, data)
frame = lambda kind, data: write(struct.pack("=cI", kind, len(data)) + data)
"""


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("while t == 4: pass", {2}),
        ("while t == 4:\n    try: sum(range(999))\n    except BaseException: pass", {2, 3, 4}),
        ("import time; time.sleep(999 * (t == 4))", {2}),
        ("import threading; t == 4 and threading.Event().wait()", {2}),
        ("sum(range(10**18 * (t == 4)))", {None}),
        ("import signal; signal.signal(14, signal.SIG_IGN)\nwhile t == 4: pass", {None}),
    ],
    ids=["loop", "catching loop", "sleep", "deadlock", "loop in C", "deaf loop"],
)
def test_a_hang_ends_in_a_clear_error(hasty_sandbox, body, lines):
    error = failure_of(hasty_sandbox, policy_doing(body))
    assert (error.kind, error.tick) == ("time", 4)
    assert error.line in lines
    assert "ran out of time: it may use 0.3 s" in str(error)


def test_a_hang_while_loading_ends_too(hasty_sandbox):
    error = failure_of(hasty_sandbox, "print('begun')\nwhile True: pass")
    assert (error.kind, error.line, error.tick, error.output) == ("time", 2, None, "begun\n")


def spending(seconds):
    return policy_doing(
        f"import time; end = time.process_time() + {seconds}\nwhile time.process_time() < end: pass"
    )


def test_steady_slowness_drains_the_reserve(hasty_sandbox):
    error = failure_of(hasty_sandbox, spending(0.02), ticks=200)
    assert error.kind == "time"
    assert error.tick > 3


def test_a_long_run_of_quick_ticks_may_exceed_the_reserve(hasty_sandbox):
    with hasty_sandbox.policy(spending(0.0004), dials=2) as policy:
        assert len([policy.act(tick, [0]) for tick in range(1200)]) == 1200


def test_waiting_for_the_owner_is_free(hasty_sandbox):
    with hasty_sandbox.policy(IDLE, dials=2) as policy:
        time.sleep(0.5)
        assert policy.act(0, [0]).tolist() == [0, 0]


def test_waiting_for_a_busy_machine_is_free(sandbox):
    # This process is runnable, like a worker in the queue; the one that it has loaded is asleep.
    limits = Limits(seconds=10**6)
    assert WorkerClock(os.getpid(), limits).has_time(waited=10**7)
    with sandbox.policy("import os; print(os.getpid())\n" + IDLE, dials=2) as policy:
        clock = WorkerClock(int(policy.output), limits)
        deadline = time.monotonic() + 30
        while clock.has_time(waited=10**7) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not clock.has_time()


@pytest.mark.parametrize(
    "body",
    ["np.ones(10**10)", "b'x' * 2**30", "while True: mem[len(mem)] = np.empty(10**6)"],
)
def test_a_huge_allocation_ends_in_a_clear_error(sandbox, body):
    error = failure_of(sandbox, policy_doing(body))
    assert str(error) == "line 2, tick 0: the code needs more than its 512 MiB of memory"


def test_a_flood_of_output_ends_in_a_clear_error(sandbox):
    error = failure_of(sandbox, policy_doing("while True: print('x' * 99)"))
    assert str(error) == "line 2, tick 0: the code printed over 1,000,000 characters in one tick"
    assert len(error.output) < 2100


def test_a_flood_below_python_goes_nowhere(hasty_sandbox, capfd):
    code = "import os\nwhile True: os.write(1, b'x' * 999), os.write(2, b'x' * 999)"
    assert failure_of(hasty_sandbox, code).kind == "time"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("import ctypes; ctypes.string_at(0)", "process ended (Segmentation fault)"),
        ("import os; os._exit(3)", "process ended"),
    ],
)
def test_a_crash_ends_in_a_clear_error(sandbox, body, words):
    error = failure_of(sandbox, policy_doing(f"print('so far')\n{body}"))
    assert (error.kind, error.tick, error.output) == ("crash", 0, "so far\n")
    assert words in str(error)


@pytest.mark.parametrize(
    "body",
    [
        r"write(b'\xff' * 99)",
        "frame(b'D', b'short')",
        "frame(b'D', struct.pack('2d', 0, math.nan))",
        "frame(b'F', b'[' * 50_000)",
        """frame(b'F', b'["result", "", "one", null]')""",
        "while True: frame(b'P', b'x' * 999)",
    ],
)
def test_a_garbled_reply_is_the_codes_fault(sandbox, body):
    error = failure_of(sandbox, WRITE + policy_doing(body))
    assert error.kind == "crash"
    assert "file descriptor" in str(error)


def test_code_that_never_reads_cannot_block_the_owner(hasty_sandbox):
    code = WRITE + policy_doing("while True: frame(b'D', bytes(16))")
    assert failure_of(hasty_sandbox, code, ticks=10**6).kind == "time"
