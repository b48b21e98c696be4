"""Starts the supervisor, and asks it to start, signal and stop workers."""

import importlib.util
import os
import socket
import subprocess
import sys
import threading
import weakref
from pathlib import Path

from physim.sandbox.errors import SandboxUnavailable
from physim.sandbox.inside import wire

# `inside` is loaded as a package of its own, so that no other module of ours is in memory.
_BOOT = """
import sys
owner, confined, library, *folders = sys.argv[1:]
sys.path += folders
from inside.supervisor import main
__import__(library)
del sys.path[-len(folders):]
main(int(owner), confined == "confined")
"""
_FIXED_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # the order of a set must not change a replayed score
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
_NEEDED_TO_START_PYTHON = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
_PATIENCE_SECONDS = 120


class Launcher:
    """The owner's handle on one supervisor, which ends when this handle's socket closes."""

    def __init__(self, confined: bool, library: str) -> None:
        """`library` is the most that its workers can import: numpy, or scipy with it."""
        self._lock = threading.Lock()
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_PATIENCE_SECONDS)
        with theirs:
            self._process = _start_supervisor(theirs, confined, library)
        self.close = weakref.finalize(self, _shut_down, self._control, self._process, os.getpid())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def start(self, requests: int, replies: int) -> int:
        """The process id of a new worker that reads one descriptor and writes the other."""
        pid = self._ask(wire.START, 0, requests, replies)
        if pid is None or pid < 0:
            cause = self._last_error() if pid is None else os.strerror(-pid)
            raise SandboxUnavailable(f"The process that runs code could not start: {cause}")
        return pid

    def signal(self, order: bytes, pid: int) -> None:
        self._ask(order, pid)

    def stop(self, pid: int) -> int | None:
        """Ends a worker. Returns its exit code, which is negative for a signal."""
        return self._ask(wire.STOP, pid)

    def _ask(self, order: bytes, pid: int, *descriptors: int) -> int | None:
        message = wire.ORDER.pack(order, pid)
        with self._lock:
            try:
                if descriptors:
                    socket.send_fds(self._control, [message], descriptors)
                else:
                    self._control.sendall(message)
                reply = self._control.recv(wire.ORDER.size)
            except OSError:
                reply = b""
            except BaseException:
                self.close()  # after Ctrl-C, the unread reply would answer the next order
                raise
        return int(wire.ORDER.unpack(reply)[1]) if len(reply) == wire.ORDER.size else None

    def _last_error(self) -> str:
        self._process.kill()
        self._process.wait()
        errors = self._process.stderr
        lines = errors.read().splitlines() if errors and not errors.closed else []
        self.close()
        return lines[-1].decode(errors="replace") if lines else "it was stopped"


def _start_supervisor(
    control: socket.socket, confined: bool, library: str
) -> subprocess.Popen[bytes]:
    specs = [importlib.util.find_spec(name) for name in ("numpy", library)]
    homes = [str(Path(spec.origin).parent.parent) for spec in specs if spec and spec.origin]
    mode = "confined" if confined else "unconfined"
    arguments = [str(os.getpid()), mode, library, str(Path(__file__).parent), *homes]
    inherited = {name: os.environ[name] for name in _NEEDED_TO_START_PYTHON if name in os.environ}
    try:
        return subprocess.Popen(
            [sys.executable, "-S", "-s", "-P", "-c", _BOOT, *arguments],
            stdin=control.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=_FIXED_ENVIRONMENT | inherited,
            cwd="/",
            start_new_session=True,  # no terminal to read from, and no Ctrl-C meant for the owner
        )
    except OSError as error:
        raise SandboxUnavailable(
            f"The process that runs code could not start: {error.strerror}"
        ) from None


def _shut_down(control: socket.socket, process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:  # a fork of the owner must leave the owner's supervisor alone
        return
    with control, process:
        try:
            control.shutdown(socket.SHUT_RDWR)
            process.wait(timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            process.kill()
