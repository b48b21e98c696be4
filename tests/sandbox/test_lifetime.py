import gc
import os
import signal
import sys
from pathlib import Path

import pytest

from physim.sandbox import CodeError, Sandbox, SandboxUnavailable
from tests.sandbox.helpers import (
    IDLE,
    all_end,
    failure_of,
    is_running,
    policy_doing,
    printed_by,
    start_python,
    status_of,
)

pytestmark = pytest.mark.usefixtures("sandbox")

SAY_PID = "import os; print(os.getpid())\n"
SPIN = SAY_PID + policy_doing("while True: pass")


def family_of(output):
    worker = int(output)
    return worker, int(status_of(worker)["PPid"])


def test_closing_ends_every_process_at_once():
    with Sandbox() as sandbox:
        with sandbox.policy(SAY_PID + IDLE, dials=2) as policy:
            first, supervisor = family_of(policy.output)
        assert not is_running(first)
        forgotten = sandbox.policy(SAY_PID + IDLE, dials=2)
        assert is_running(int(forgotten.output))
    assert not is_running(int(forgotten.output))
    assert not is_running(supervisor)
    forgotten.close()


def test_a_forgotten_sandbox_ends_its_processes():
    policy = Sandbox().policy(SAY_PID + IDLE, dials=2)
    family = family_of(policy.output)
    del policy
    gc.collect()
    assert all_end(family)


@pytest.mark.parametrize("has_fork", [False, True], ids=["alone", "survived by a fork"])
def test_killing_the_owner_ends_a_spinning_worker(has_fork):
    script = f"""
        import os, sys
        from physim.sandbox import Limits, Sandbox
        policy = Sandbox(Limits(seconds=999)).policy({SPIN!r}, dials=2)
        if {has_fork} and os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        print(policy.output, end="", flush=True)
        policy.act(0, [0])
    """
    with start_python(script) as owner:
        try:
            family = family_of(owner.stdout.readline())
            while not status_of(family[0])["State"].startswith("R"):
                os.sched_yield()
        finally:
            owner.kill()
        assert all_end(family)


def test_killing_the_supervisor_ends_its_workers_and_the_sandbox_recovers():
    with Sandbox() as sandbox:
        with sandbox.policy(SPIN, dials=2) as policy:
            family = family_of(policy.output)
            os.kill(family[1], signal.SIGKILL)
            assert all_end(family)
            with pytest.raises(CodeError, match="process ended"):
                policy.act(0, [0])
        assert printed_by(sandbox, "print('again')") == "again"


@pytest.mark.parametrize("interpreter", ["/no/such/python", "/bin/false"])
def test_an_interpreter_that_cannot_start_is_not_the_codes_fault(monkeypatch, interpreter):
    monkeypatch.setattr(sys, "executable", interpreter)
    with Sandbox() as sandbox, pytest.raises(SandboxUnavailable, match="could not start"):
        sandbox.policy(IDLE, dials=2)


@pytest.mark.parametrize("opt_out", ["", "0", "1"])
def test_without_landlock_code_runs_only_after_the_opt_out(opt_out):
    # The owner hides Landlock from itself, as an old kernel or a strict container would.
    script = f"""
        import errno
        from physim.sandbox import Sandbox, SandboxUnavailable
        from physim.sandbox.inside import kernel, seccomp
        kernel.prctl(38, 1)
        seccomp.enforce([
            (0x20, 0, 0, 0), (0x15, 0, 1, 444),
            (0x06, 0, 0, 0x50000 | errno.ENOSYS), (0x06, 0, 0, seccomp.ALLOW),
        ])
        with Sandbox() as sandbox:
            try:
                with sandbox.policy({IDLE!r}, dials=2) as policy:
                    print(sandbox.confined, policy.act(0, [0]))
            except SandboxUnavailable as refusal:
                print(refusal)
    """
    with start_python(script, env=os.environ | {"PHYSIM_ALLOW_UNCONFINED": opt_out}) as owner:
        said = owner.communicate()[0]
    if opt_out == "1":
        assert said == "False [0. 0.]\n"
    else:
        assert "needs Landlock" in said
        assert "set PHYSIM_ALLOW_UNCONFINED=1" in said


def test_the_opt_out_does_not_loosen_a_machine_that_can_confine():
    with Sandbox(allow_unconfined=True) as sandbox, pytest.raises(CodeError, match="Permission"):
        sandbox.policy(f"open({__file__!r})", dials=2)


def test_many_runs_leak_no_descriptor(sandbox):
    printed_by(sandbox, "pass")
    gc.collect()
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(10):
        failure_of(sandbox, "1 / 0")
    assert len(list(Path("/proc/self/fd").iterdir())) <= before
