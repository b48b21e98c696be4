"""One worker, seen from outside: whatever it sends or fails to send, the owner carries on."""

import json
import os
import select
import signal
import weakref
from dataclasses import replace
from typing import Any, NoReturn

from physim.errors import PhysimError
from physim.sandbox.clock import WorkerClock
from physim.sandbox.errors import KINDS, CodeError, SandboxUnavailable
from physim.sandbox.inside import wire
from physim.sandbox.inside.eager import EagerWait
from physim.sandbox.launcher import Launcher
from physim.sandbox.limits import Limits

_CUT = "\n[further output was cut]"
_MAX_TEXT_BYTES = 65_536
_FIRST_WAIT_MS, _LONGEST_WAIT_MS = 2, 50
_GRACE_SECONDS = 0.25


class WorkerConnection:
    """A conversation with a fresh worker. A failure is a CodeError, and as a rule ends it."""

    def __init__(self, launcher: Launcher, limits: Limits) -> None:
        self.tick: int | None = None
        """The tick to blame for a failure that the worker cannot report itself."""
        self._launcher = launcher
        self._limits = limits
        # Pipes, since a round trip over them costs half of one over a socket.
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        # While their end stays open here too, writing to a dead worker raises no SIGPIPE.
        ends = their_requests, self._requests, self._replies
        self._close_pipes = weakref.finalize(self, _close_all, ends)
        try:
            self._pid = launcher.start(their_requests, their_replies)
        finally:
            os.close(their_replies)
        os.set_blocking(self._requests, False)
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(self._replies, select.POLLIN)
        self._writable.register(self._requests, select.POLLOUT)
        self._writable.register(self._replies, select.POLLHUP)
        self._eager = EagerWait(self._replies)
        self._clock = WorkerClock(self._pid, limits)
        self._inbox = bytearray()
        self._printed = ""
        self._seconds = 0.0
        self._interrupted = self.closed = False

    @property
    def output(self) -> str:
        kept = self._limits.output_characters
        return self._printed if len(self._printed) <= kept else self._printed[:kept] + _CUT

    def load(self, task: dict[str, Any]) -> None:
        """Sends the code, but only once the worker has confirmed that it is confined."""
        self._send(wire.frame(wire.DATA, json.dumps(vars(self._limits)).encode()))
        kind, payload = self._receive(0)
        if kind != wire.DATA:
            self.close()
            raise SandboxUnavailable(f"Code cannot be confined here: {payload.decode()}")
        self.ask(json.dumps(task).encode(), 0)

    def ask(self, request: bytes, reply_bytes: int, ticks: int = 0) -> bytes:
        """The worker's reply, which is exactly `reply_bytes` long."""
        if self.closed:
            raise PhysimError("This run of the code is over.")
        self._send(wire.frame(wire.DATA, request))
        if not self._inbox:
            # A policy does this on every tick, and its reply nearly always comes whole and alone.
            data = self._read()
            header = wire.HEADER.pack(wire.DATA, reply_bytes)
            if len(data) == len(header) + reply_bytes and data.startswith(header):
                self._clock.credit(ticks)
                return data[len(header) :]
            self._inbox += data
        payload = self._reply(reply_bytes)
        if len(payload) != reply_bytes:
            self.fail_as_garbled()
        self._clock.credit(ticks)
        return payload

    def ask_up_to(self, request: bytes, most_bytes: int) -> bytes:
        self._send(wire.frame(wire.DATA, request))
        return self._reply(most_bytes)

    def suspend(self) -> float:
        """Halts the worker until `resume`. Returns the seconds that it has used since then."""
        if not self.closed:
            self._launcher.signal(wire.SUSPEND, self._pid)
            self._seconds += self._clock.take_used()
        return self._seconds

    def resume(self, seconds: float) -> None:
        """Lets the worker run for so long, with a clean slate of output."""
        self._limits = replace(self._limits, seconds=seconds)
        self._clock.allow_only(seconds)
        self._printed, self._interrupted, self._seconds = "", False, 0.0
        self._launcher.signal(wire.RESUME, self._pid)

    def close(self) -> int | None:
        if self.closed:
            return None
        self.closed = True
        self._seconds += self._clock.take_used()
        exit_code = self._launcher.stop(self._pid)
        self._close_pipes()
        return exit_code

    def fail_as_garbled(self) -> NoReturn:
        self._fail("crash", "the code wrote to a file descriptor that is not its own")

    def _reply(self, most_bytes: int) -> bytes:
        while True:
            kind, payload = self._receive(most_bytes)
            if kind == wire.DATA:
                return payload
            if kind == wire.PRINTED and len(self._printed) <= self._limits.output_characters:
                self._printed += payload.decode(errors="replace")
            elif kind in (wire.FAILED, wire.SURVIVED):
                self._fail_as_reported(payload, survives=kind == wire.SURVIVED)
            else:
                self.fail_as_garbled()

    def _send(self, data: bytes | memoryview) -> None:
        while True:
            try:
                sent = os.write(self._requests, data)
            except BlockingIOError:
                sent = 0
            if sent == len(data):
                return
            data = memoryview(data)[sent:]
            if any(ready == self._replies for ready, _ in self._wait(self._writable)):
                return  # it has gone: the next read finds out why

    def _receive(self, reply_bytes: int) -> tuple[bytes, bytes]:
        inbox, start = self._inbox, wire.HEADER.size
        while len(inbox) < start:
            inbox += self._read()
        kind, size = wire.HEADER.unpack_from(inbox)
        if size > reply_bytes + _MAX_TEXT_BYTES:
            self.fail_as_garbled()
        while len(inbox) < start + size:
            inbox += self._read()
        payload = bytes(inbox[start : start + size])
        del inbox[: start + size]
        return kind, payload

    def _read(self) -> bytes:
        if not (self._clock.has_time() and self._eager.is_ready_soon()):
            self._wait(self._readable)
        data = os.read(self._replies, 65_536)
        if not data:
            self._fail_as_dead()
        return data

    def _wait(self, event: "select.poll") -> list[tuple[int, int]]:
        milliseconds, waited = _FIRST_WAIT_MS, 0.0
        while True:
            if not self._clock.has_time(waited):
                self._interrupt()
            if ready := event.poll(milliseconds):
                return ready
            waited, milliseconds = milliseconds / 1000, min(2 * milliseconds, _LONGEST_WAIT_MS)

    def _interrupt(self) -> None:
        """Out of time: the worker gets a moment to name its line, and no more."""
        if self._interrupted:
            self._fail("time", "")
        self._interrupted = True
        self._launcher.signal(wire.INTERRUPT, self._pid)
        self._clock.allow_only(_GRACE_SECONDS)

    def _fail_as_reported(self, payload: bytes, survives: bool) -> NoReturn:
        try:
            report = json.loads(payload)
        except (ValueError, RecursionError):
            report = None
        match report:
            case [str(kind), str(reason), int() | None as line, int() | None as tick] if (
                kind in KINDS and all(0 <= (number or 0) < 2**31 for number in (line, tick))
            ):
                self.tick = tick
                if survives:
                    raise self._error(kind, reason, line)
                self._fail(kind, reason, line)
        self.fail_as_garbled()

    def _fail_as_dead(self) -> NoReturn:
        exit_code = self.close() or 0
        cause = f" ({signal.strsignal(-exit_code)})" if exit_code < 0 else ""
        self._fail("crash", f"the code's process ended{cause}")

    def _fail(self, kind: str, reason: str, line: int | None = None) -> NoReturn:
        self.close()
        raise self._error(kind, reason, line)

    def _error(self, kind: str, reason: str, line: int | None) -> CodeError:
        if self._interrupted:
            limits, kind = self._limits, "time"
            reason = f"the code ran out of time: it may use {limits.seconds:.3g} s at a stretch"
            if limits.seconds_per_tick:
                reason += f", and {1000 * limits.seconds_per_tick:g} ms a tick on average"
        return CodeError(kind, reason, line, self.tick, self.output)


def _close_all(descriptors: tuple[int, ...]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
