"""Confines itself, then runs one policy, one replay of a theory, or one analysis.

Nothing here protects the owner, since the agent's code can change all of it. It is here to
give honest code good error messages.
"""

import io
import json
import os
import reprlib
import signal
import struct
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from . import wire
from .confinement import Confinement
from .seeding import seed_everything
from .source import FILENAME, Fault, Source, line_of_error, line_running
from .vectors import SEQUENCES, BadVector, packed
from .workspace import Workspace

_MAX_REASON_CHARACTERS = 1_000
_CHARACTERS_PER_FRAME = 8_000


def main(channel: wire.Channel, confinement: Confinement | None) -> None:
    _detach_standard_streams()
    limits = json.loads(channel.receive())
    try:
        if confinement is not None:
            confinement.enter(limits["memory_bytes"])
    except OSError as error:
        channel.send(wire.FAILED, str(error).encode())
        return
    channel.send(wire.DATA)
    Worker(channel, limits).run(json.loads(channel.receive()))


def _detach_standard_streams() -> None:
    """Standard input is the supervisor's socket, which a worker must not keep."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    os.close(nothing)


class Printer(io.TextIOBase):
    """Passes on the first of what is printed at once, so that it survives a crash."""

    encoding = "utf-8"

    def __init__(self, worker: "Worker", kept: int, flood: int) -> None:
        self._worker = worker
        self._kept, self._flood = kept, flood
        self.begin_again()

    def begin_again(self) -> None:
        self.this_tick = 0
        self._room = self._kept + 1  # one more tells the owner that the rest was cut

    def write(self, text: str) -> int:
        if self._room:
            kept = text[: self._room]
            self._room -= len(kept)
            for start in range(0, len(kept), _CHARACTERS_PER_FRAME):
                piece = kept[start : start + _CHARACTERS_PER_FRAME]
                self._worker.channel.send(wire.PRINTED, piece.encode(errors="replace"))
        self.this_tick += len(text)
        if self.this_tick > self._flood:
            reason = f"the code printed over {self._flood:,} characters {self._worker.period}"
            self._worker.stop_code("output", reason, sys._getframe())
        return len(text)


class Worker:
    def __init__(self, channel: wire.Channel, limits: dict[str, Any]) -> None:
        self.channel = channel
        self.period = "in one tick"
        self._workspace: Workspace | None = None
        self._is_analysing = False
        self._tick: int | None = None
        self._memory_bytes = limits["memory_bytes"]
        self._printer = Printer(self, limits["output_characters"], limits["flood_characters"])

    def run(self, task: dict[str, Any]) -> None:
        sys.stdout = sys.stderr = self._printer
        sys.argv, sys.dont_write_bytecode = [""], True
        signal.signal(signal.SIGALRM, lambda _, frame: self.stop_code("time", "", frame))
        seed_everything(task["seed"])
        room_to_report = bytes(4 * 2**20)
        try:
            if task["role"] == "analysis":
                self._serve_analysis(Workspace(task["code"]))
            elif task["role"] == "policy":
                self._serve_policy(Source(task["code"]), task["dials"])
            else:
                self._serve_theory(Source(task["code"]), task["dials"], task["gauges"])
        except BaseException as error:
            del room_to_report
            self._fail(error)

    def stop_code(self, kind: str, reason: str, frame: FrameType | None) -> None:
        """An analysis keeps its variables. Other code ends here, which defeats a bare `except`."""
        if self._workspace is None:
            self._fail(Fault(kind, reason, line_running(frame)))
        if self._is_analysing:
            raise Fault(kind, reason, line_running(frame, self._workspace.filename))

    def _fail(self, error: BaseException) -> NoReturn:
        self.channel.send(wire.FAILED, self._report(error, FILENAME))
        os._exit(0)

    def _report(self, error: BaseException, filename: str) -> bytes:
        if isinstance(error, Fault):
            kind, reason, line = error.kind, error.reason, error.line
        elif isinstance(error, MemoryError):
            reason = f"the code needs more than its {self._memory_bytes // 2**20} MiB of memory"
            kind, line = "memory", line_of_error(error, filename)
        else:
            kind, reason, line = "exception", _described(error), line_of_error(error, filename)
        return json.dumps([kind, reason[:_MAX_REASON_CHARACTERS], line, self._tick]).encode()

    def _serve_analysis(self, workspace: Workspace) -> None:
        self._workspace, self.period = workspace, "in one call"
        self.channel.send(wire.DATA)
        while True:
            request = self.channel.receive()
            self._printer.begin_again()
            sys.stdout = sys.stderr = self._printer
            self._is_analysing = True
            try:
                kind, reply = wire.DATA, json.dumps(workspace.run(request)).encode()
                self._is_analysing = False
            except BaseException as error:
                self._is_analysing = False
                kind, reply = wire.SURVIVED, self._report(error, workspace.filename)
            self.channel.send(kind, reply)

    def _serve_policy(self, source: Source, dials: int) -> None:
        policy = source.function("policy", "t", "y", "mem")
        layout = struct.Struct(f"{dials}d")
        memory: dict[Any, Any] = {}
        self.channel.send(wire.DATA)
        while True:
            tick, *gauges = memoryview(self.channel.receive()).cast("d").tolist()
            self._begin_tick(int(tick), source)
            try:
                self.channel.send(wire.DATA, packed(policy(int(tick), gauges, memory), layout))
            except BadVector as problem:
                reason = f"policy must return a list of {dials} finite numbers, but {problem}"
                raise Fault("result", reason, source.return_line(policy)) from None

    def _serve_theory(self, source: Source, dials: int, gauges: int) -> None:
        init = source.function("init", "history")
        step = source.function("step", "state", "dials")
        layout = struct.Struct(f"{gauges}d")
        self.channel.send(wire.DATA)
        state = init(self._receive_rows(gauges))
        self.channel.send(wire.DATA)
        while True:
            block = bytearray()
            for row in self._receive_rows(dials):
                self._begin_tick(0 if self._tick is None else self._tick + 1, source)
                state, readings = _stepped(source, step, step(state, row), layout)
                block += readings
            self.channel.send(wire.DATA, bytes(block))

    def _receive_rows(self, width: int) -> Any:
        return np.frombuffer(self.channel.receive()).reshape(-1, width).tolist()

    def _begin_tick(self, tick: int, source: Source) -> None:
        self._tick = tick
        self._printer.this_tick = 0
        source.returns.clear()


def _stepped(
    source: Source, step: Callable[..., Any], result: Any, layout: struct.Struct
) -> tuple[Any, bytes]:
    try:
        if not isinstance(result, SEQUENCES) or len(result) != 2:
            raise BadVector(f"got {reprlib.repr(result)}, which is not a pair")
        return result[0], packed(result[1], layout)
    except BadVector as problem:
        count = layout.size // 8
        reason = f"step must return (state, a list of {count} finite numbers), but {problem}"
        raise Fault("result", reason, source.return_line(step)) from None


def _described(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, PermissionError):
        return f"{text} (code has no files, network or processes)"
    if isinstance(error, ImportError):
        libraries = "numpy, scipy" if "scipy" in sys.modules else "numpy"
        return f"{text} (only {libraries} and the standard library can be imported)"
    return text
