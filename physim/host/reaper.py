"""`python -m physim.host.reaper PROGRAM...` runs that program, and ends all that it leaves running.

Ending a process group misses a process that began a session of its own. So this process stays
above the program's, and on Linux adopts its orphans. It ends them all when the program ends,
when it is sent SIGTERM, or when the other end of its standard input is closed.
"""

import contextlib
import ctypes
import os
import select
import signal
import sys
import threading
from collections.abc import Callable

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def main(
    program: list[str],
    before: Callable[[], None] = lambda: None,
    after: Callable[[], None] = lambda: None,
) -> None:
    """`before` runs in the program's process, and `after` here, once all have ended."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    if child := os.fork():
        code = _outlive(child)
        after()
        _exit_as(code)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a shell's pipes need it.
    before()
    os.execv(program[0], program)


def _outlive(child: int) -> int:
    """The child's exit code, once nothing that it started is left."""
    threading.Thread(target=_stop_on_hangup, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: _kill_descendants())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    while (ended := os.wait())[0] != child:
        pass
    with contextlib.suppress(ChildProcessError):
        while _kill_descendants():  # Again, for any that were started meanwhile.
            os.wait()
    return os.waitstatus_to_exitcode(ended[1])


def _stop_on_hangup() -> None:
    """The program may be too busy to notice."""
    watch = select.poll()
    watch.register(0, select.POLLHUP)
    watch.poll()
    os.kill(os.getpid(), signal.SIGTERM)


def _kill_descendants() -> bool:
    """Whether a child was among them, for which this process can then wait."""
    has_child = False
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            is_child = process.ppid() == os.getpid()
            process.kill()
            has_child |= is_child
    return has_child


def _exit_as(code: int) -> None:
    if code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


if __name__ == "__main__":
    main(sys.argv[1:])
