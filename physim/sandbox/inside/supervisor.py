"""Loads numpy once, then forks a worker for each run of the agent's code.

It never runs that code and never reads a worker's pipes, so every worker starts from the
same memory, with no trace of another. It ends its workers when its owner goes.
"""

import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys

import numpy as np

from . import wire, worker
from .confinement import Confinement

# A worker can open no system library, so modules that link to one are loaded beforehand.
_PRELOADED = (
    *("numpy.fft", "numpy.linalg", "numpy.random"),
    *("base64", "bz2", "decimal", "hashlib", "lzma", "zlib"),
)
_PRELOADED_WITH_SCIPY = ("integrate", "interpolate", "linalg", "optimize", "signal", "stats")
_SIGNALS = {wire.INTERRUPT: "SIGALRM", wire.SUSPEND: "SIGSTOP", wire.RESUME: "SIGCONT"}
_SECONDS_BETWEEN_LOOKS_AT_OWNER = 0.5


def main(owner: int, confined: bool) -> None:
    _warm_up()
    confinement = Confinement() if confined else None
    control = socket.socket(fileno=0)
    workers: set[int] = set()
    try:
        # The socket alone would not do: a fork of the owner can hold it open.
        while os.getppid() == owner:
            if select.select([control], [], [], _SECONDS_BETWEEN_LOOKS_AT_OWNER)[0]:
                message, descriptors, _, _ = socket.recv_fds(control, wire.ORDER.size, 2)
                if not message:
                    break
                order, pid = wire.ORDER.unpack(message)
                if order == wire.START:
                    result = _start(descriptors, confinement, workers)
                else:
                    result = _signal(order, pid, workers)
                control.sendall(wire.ORDER.pack(order, result))
    finally:
        for pid in list(workers):
            _signal(wire.STOP, pid, workers)
    os._exit(0)


def _warm_up() -> None:
    for name in _PRELOADED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    if "scipy" in sys.modules:
        for name in _PRELOADED_WITH_SCIPY:
            importlib.import_module(f"scipy.{name}")
    # BLAS loads its kernels and reserves its buffers on first use.
    square = np.eye(200)
    np.linalg.solve(square @ square, square)
    if "scipy" in sys.modules:
        sys.modules["scipy.linalg"].solve(square + 1, square)
    gc.freeze()  # or each worker's first collection would copy every page


def _start(pipes: list[int], confinement: Confinement | None, workers: set[int]) -> int:
    """The new worker's id, or minus the error number."""
    try:
        pid = os.fork()
        if pid == 0:
            try:
                worker.main(wire.Channel(*pipes), confinement)
            finally:
                os._exit(1)
    except OSError as error:
        return -(error.errno or 1)
    finally:
        for pipe in pipes:
            os.close(pipe)
    workers.add(pid)
    return pid


def _signal(order: bytes, pid: int, workers: set[int]) -> int:
    """A worker is reaped only here, so until then its id cannot pass to another process."""
    if pid not in workers:
        return 0
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.Signals[_SIGNALS.get(order, "SIGKILL")])
    if order != wire.STOP:
        return 0
    workers.remove(pid)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
