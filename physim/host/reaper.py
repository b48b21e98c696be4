"""`python -m physim.host.reaper MODULE` runs that module, and ends all that it leaves running.

Ending a process group misses a process that began a session of its own. So this process stays
above the module's, and on Linux adopts its orphans. It ends them all when the module's process
ends, when it is sent SIGTERM, or when the other end of its standard input is closed.
"""

import contextlib
import ctypes
import os
import runpy
import select
import signal
import sys
import threading

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def main(module: str) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if child := os.fork():
            _exit_as(_outlive(child))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    del sys.argv[1:]
    runpy.run_module(module, run_name="__main__", alter_sys=True)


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
    """The module's process may be too busy to notice."""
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
    main(sys.argv[1])
