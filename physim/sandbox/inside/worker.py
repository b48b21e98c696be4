"""Confines itself, then runs one policy or one replay of a theory.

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
from typing import Any, NoReturn

import numpy as np

from . import wire
from .chance import seed_everything
from .confinement import Confinement
from .source import Fault, Source, line_of_error, line_running
from .vectors import SEQUENCES, BadVector, packed

_MAX_REASON_CHARACTERS = 1_000
_CHARACTERS_PER_FRAME = 8_000
_HINTS = {
    PermissionError: "code has no files, network or processes",
    ImportError: "only numpy and the standard library can be imported",
}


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
        self.this_tick = 0
        self._worker = worker
        self._room = kept + 1  # one more tells the owner that the rest was cut
        self._flood = flood

    def write(self, text: str) -> int:
        if self._room:
            kept = text[: self._room]
            self._room -= len(kept)
            for start in range(0, len(kept), _CHARACTERS_PER_FRAME):
                piece = kept[start : start + _CHARACTERS_PER_FRAME]
                self._worker.channel.send(wire.PRINTED, piece.encode(errors="replace"))
        self.this_tick += len(text)
        if self.this_tick > self._flood:
            reason = f"the code printed over {self._flood:,} characters in one tick"
            self._worker.fail("output", reason, line_running(sys._getframe()))
        return len(text)


class Worker:
    def __init__(self, channel: wire.Channel, limits: dict[str, Any]) -> None:
        self.channel = channel
        self._tick: int | None = None
        self._memory_bytes = limits["memory_bytes"]
        self._printer = Printer(self, limits["output_characters"], limits["flood_characters"])

    def run(self, task: dict[str, Any]) -> None:
        sys.stdout = sys.stderr = self._printer
        sys.argv, sys.dont_write_bytecode = [""], True
        # Ending in the handler, and not raising, defeats a bare `except` around a loop.
        signal.signal(signal.SIGALRM, lambda _, frame: self.fail("time", "", line_running(frame)))
        seed_everything(task["seed"])
        room_to_report = bytes(4 * 2**20)
        try:
            source = Source(task["code"])
            if task["role"] == "policy":
                self._serve_policy(source, task["dials"])
            else:
                self._serve_theory(source, task["dials"], task["gauges"])
        except Fault as fault:
            self.fail(fault.kind, fault.reason, fault.line)
        except MemoryError as error:
            del room_to_report
            reason = f"the code needs more than its {self._memory_bytes // 2**20} MiB of memory"
            self.fail("memory", reason, line_of_error(error))
        except BaseException as error:
            self.fail("exception", _described(error), line_of_error(error))

    def fail(self, kind: str, reason: str, line: int | None) -> NoReturn:
        report = [kind, reason[:_MAX_REASON_CHARACTERS], line, self._tick]
        self.channel.send(wire.FAILED, json.dumps(report).encode())
        os._exit(0)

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
    hints = [hint for kind, hint in _HINTS.items() if isinstance(error, kind)]
    return f"{text} ({hints[0]})" if hints else text
