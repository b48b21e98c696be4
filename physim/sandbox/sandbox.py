"""Policies, theories and analyses, each run in a fresh confined process."""

import hashlib
import inspect
import math
import os
import struct
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physim.interface import contracts
from physim.sandbox.connection import WorkerConnection
from physim.sandbox.errors import CodeError, SandboxUnavailable
from physim.sandbox.inside.confinement import obstacle
from physim.sandbox.interpreter import Interpreter
from physim.sandbox.launcher import Launcher
from physim.sandbox.limits import Limits

OPT_OUT = "PHYSIM_ALLOW_UNCONFINED"
_GO_WITHOUT = "go without the tools that run code (--without code, or tools_off=code)"
_TICKS_PER_BLOCK = 256


@dataclass(frozen=True)
class Replay:
    """What a theory predicted (ticks x gauges), and what it printed."""

    gauges: NDArray[np.float64]
    output: str


class Policy(AbstractContextManager["Policy"]):
    """A running `policy(t, y, mem)`. Close it, or use it in a `with` block."""

    def __init__(self, worker: WorkerConnection, dials: int) -> None:
        self.clipped = False
        """Whether the code has asked for a dial outside [-1, 1]."""
        self._worker = worker
        self._row = struct.Struct(f"{dials}d")

    @property
    def output(self) -> str:
        return self._worker.output

    def act(self, tick: int, gauges: ArrayLike) -> NDArray[np.float32]:
        """The dials for this tick: finite, and within [-1, 1]."""
        self._worker.tick = tick
        # On so few numbers, plain Python is quicker than numpy's conversions and reductions.
        readings = np.asarray(gauges).tolist()
        request = struct.pack(f"{1 + len(readings)}d", tick, *readings)
        dials = self._row.unpack(self._worker.ask(request, self._row.size, 1))
        for dial in dials:
            if not -1.0 <= dial <= 1.0:
                return self._clip(dials)
        return np.array(dials, np.float32)

    def _clip(self, dials: tuple[float, ...]) -> NDArray[np.float32]:
        if not all(map(math.isfinite, dials)):
            self._worker.fail_as_garbled()
        self.clipped = True
        return np.array([max(-1.0, min(1.0, dial)) for dial in dials], np.float32)

    def close(self) -> None:
        self._worker.close()

    def __exit__(self, *_: object) -> None:
        self.close()


class Sandbox(AbstractContextManager["Sandbox"]):
    """Runs agent code, from any number of threads. It starts no process until it is used.

    Where the system cannot confine code, it refuses to run any, unless `allow_unconfined` is
    true or, by default, PHYSIM_ALLOW_UNCONFINED is 1. Where it can, it always does.
    """

    def __init__(self, limits: Limits | None = None, allow_unconfined: bool | None = None) -> None:
        self.limits = limits or Limits()
        self._allow_unconfined = (
            os.environ.get(OPT_OUT) == "1" if allow_unconfined is None else allow_unconfined
        )
        self._launchers: dict[str, Launcher] = {}
        self._lock = threading.Lock()

    @property
    def confined(self) -> bool:
        return obstacle() is None

    def check(self) -> None:
        """Raises SandboxUnavailable, naming the choices, unless code can really be run here."""
        self.policy("def policy(t, y, mem): pass", dials=1).close()

    def interpreter(self, seed: int = 0) -> Interpreter:
        """Starts an analysis, which has SciPy and can measure the contracts' statistics."""
        return Interpreter(self._load("analysis", inspect.getsource(contracts), seed))

    def policy(self, code: str, dials: int, seed: int = 0) -> Policy:
        """Loads a policy, which shares no memory with any other."""
        return Policy(self._load("policy", code, seed, dials=dials), dials)

    def replay(self, code: str, history: ArrayLike, dials: ArrayLike, seed: int = 0) -> Replay:
        """Calls a theory's `init(history)`, then `step(state, row)` for each row of dials."""
        past, rows = np.asarray(history, np.float64), np.asarray(dials, np.float64)
        gauges = np.empty((len(rows), past.shape[1]))
        worker = self._load("theory", code, seed, dials=rows.shape[1], gauges=past.shape[1])
        try:
            worker.ask(past.tobytes(), 0)
            for start in range(0, len(rows), _TICKS_PER_BLOCK):
                ticks = slice(start, start + _TICKS_PER_BLOCK)
                block = gauges[ticks]
                reply = worker.ask(rows[ticks].tobytes(), block.nbytes, len(block))
                block[:] = np.frombuffer(reply).reshape(block.shape)
            if not np.isfinite(gauges).all():
                worker.fail_as_garbled()
        finally:
            worker.close()
        return Replay(gauges, worker.output)

    def close(self) -> None:
        """Ends every process that this sandbox started."""
        with self._lock:
            while self._launchers:
                self._launchers.popitem()[1].close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _load(self, role: str, code: str, seed: int, **sizes: Any) -> WorkerConnection:
        if role != "analysis" and len(code) > self.limits.code_characters:
            limit = self.limits.code_characters
            raise CodeError("syntax", f"the code is over the limit of {limit:,} characters")
        # The code can read its seed, so it gets one that says nothing about the caller's.
        own_seed = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:4])
        # SciPy is slow to load, so it has a supervisor of its own, which policies never wait for.
        if role == "analysis":
            worker = WorkerConnection(self._launcher("scipy"), self.limits.for_analysis())
        else:
            worker = WorkerConnection(self._launcher("numpy"), self.limits)
        try:
            worker.load({"role": role, "code": code, "seed": own_seed, **sizes})
        except BaseException:
            worker.close()
            raise
        return worker

    def _launcher(self, library: str) -> Launcher:
        if not hasattr(os, "fork"):
            raise SandboxUnavailable(
                f"Code cannot be run on this system. On Windows, use WSL 2, or {_GO_WITHOUT}."
            )
        if not (self.confined or self._allow_unconfined):
            raise SandboxUnavailable(
                f"Code cannot be confined here: {obstacle()}. Use a Linux machine that has it, or "
                f"{_GO_WITHOUT}, or set {OPT_OUT}=1 to run code that you trust with all of your "
                "own rights."
            )
        with self._lock:
            if library not in self._launchers or not self._launchers[library].alive:
                self._launchers[library] = Launcher(self.confined, library)
            return self._launchers[library]
