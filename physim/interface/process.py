"""An evaluator in a child process, spoken to in JSON lines."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from typing import IO

from physim.errors import PhysimError
from physim.interface.lenient import Refusal, as_json
from physim.interface.tools import Message, refusal_reply

_GRACE_SECONDS = 10


class EvaluatorLost(PhysimError):
    """The evaluator's process ended, or never began."""


class EvaluatorProcess:
    """`physim play --jsonl` as a function from message to reply."""

    def __init__(self, arguments: list[str], salt: str | None) -> None:
        # A file, not a pipe: nobody reads it until the end, and a full pipe would block.
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "physim", "play", "--jsonl", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            env=os.environ if salt is None else {**os.environ, "PHYSIM_SALT": salt},
        )
        self.pid = self._process.pid
        self._turn = threading.Lock()
        self._end = weakref.finalize(self, _end, self._process, self._complaints)

    def __call__(self, message: Message) -> Message:
        try:
            line = as_json(message).encode() + b"\n"
        except Refusal as refusal:
            return refusal_reply(refusal)
        with self._turn:
            if not self._end.alive:
                raise EvaluatorLost("The connection to the evaluator is closed.")
            reply: Message = json.loads(self._exchange(line))
        return reply

    def _exchange(self, line: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(line)
                self._process.stdin.flush()
            reply: bytes = self._process.stdout.readline()
            if not reply.endswith(b"\n"):
                raise EvaluatorLost(self._last_words())
        except BaseException:
            # After an interrupt, the next reply would belong to this message.
            self.close()
            raise
        return reply

    def _last_words(self) -> str:
        status = self._process.wait()
        self._complaints.seek(0)
        lines = self._complaints.read().decode(errors="replace").strip().splitlines()
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return f"The evaluator {how}. {lines[-1].removeprefix('error: ') if lines else ''}".strip()

    def close(self) -> None:
        self._end()


def _end(process: subprocess.Popen[bytes], complaints: IO[bytes]) -> None:
    for stream in (process.stdin, process.stdout, complaints):
        if stream:
            with contextlib.suppress(OSError):
                stream.close()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
