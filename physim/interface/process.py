"""A child process and its parent, which speak to each other in JSON lines."""

import base64
import contextlib
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from physim.errors import PhysimError
from physim.interface.lenient import Refusal, as_json
from physim.interface.tools import Message, refusal_reply

MAX_OUTPUT = 10_000
PYTHON_MODULE = (sys.executable, "-P", "-u", "-m")
_GRACE_SECONDS = 10
_SIGNALLED = 128


class ChildLost(Exception):
    """The process ended, or was stopped. The text says how."""


class Child:
    """A program, by default `python -m`, in a process group of its own, which ends with it.

    A variable given as None is unset. Unless `echo`, the end of its stderr is kept in `output`.
    A `launcher` is a program that starts it and that, on SIGTERM, ends all that it started.
    """

    def __init__(
        self,
        *command: str,
        variables: Mapping[str, str | None],
        seconds: float | None = None,
        echo: bool = False,
        launcher: Sequence[str] = (),
        program: Sequence[str] = PYTHON_MODULE,
        folder: Path | None = None,
    ) -> None:
        self._has_launcher = bool(launcher)
        self._process = process = subprocess.Popen(
            [*launcher, *program, *command],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if echo else subprocess.PIPE,
            env={k: v for k, v in {**os.environ, **variables}.items() if v is not None},
            process_group=0,
        )
        assert process.stdin and process.stdout
        self.pid, self._sink, self._source = process.pid, process.stdin, process.stdout
        self.output, self.bytes_printed, self.exit_reason = b"", 0, ""
        self.code: int | None = None
        """Its exit code, if it ended within its time."""
        self._watcher = _started(self._watch, seconds)
        self._reader = _started(self._read, process.stderr)

    def ask(self, message: Any) -> Any:
        line = as_json(message).encode() + b"\n"
        with contextlib.suppress(OSError, ValueError):  # Either end may have been closed.
            self._sink.write(line)
            self._sink.flush()
            return json.loads(self._source.readline())
        self.close(_GRACE_SECONDS)
        raise ChildLost(self.exit_reason)

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""
        self._watcher.join(seconds)
        return not self._watcher.is_alive()

    def close(self, grace: float = 0) -> None:
        """Hang up, and kill it after `grace` seconds. With none, any thread may call this."""
        if grace:
            with contextlib.suppress(OSError):
                self._sink.close()
            self._watcher.join(grace)
        if self._watcher.is_alive():
            self._end()
        self._watcher.join()
        self._reader.join(5)  # A process that left the group may hold the pipe open for good.
        for stream in (self._sink, self._source):
            with contextlib.suppress(OSError):
                stream.close()

    def _watch(self, seconds: float | None) -> None:
        try:
            code = self.code = self._process.wait(seconds)
            if self._has_launcher and _SIGNALLED < code < _SIGNALLED + signal.NSIG:
                code = _SIGNALLED - code  # As bubblewrap and shells report it.
            self.exit_reason = (
                f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
            )
        except subprocess.TimeoutExpired:
            self.exit_reason = f"was stopped at the time limit of {seconds:g} s"
        self._end()
        self._process.wait()

    def _end(self) -> None:
        if self._has_launcher:
            self._process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
        _end_group(self.pid)

    def _read(self, stream: IO[bytes] | None) -> None:
        with stream or contextlib.nullcontext():
            while stream and (chunk := os.read(stream.fileno(), 2**16)):
                self.output = (self.output + chunk)[-MAX_OUTPUT:]
                self.bytes_printed += len(chunk)


class Parent:
    """The child's end. It takes over stdin and stdout, so that stray prints cannot spoil a line.

    When the parent hangs up or dies, this process and all that it started end at once.
    """

    def __init__(self) -> None:
        source, self._sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._turn = threading.Lock()
        self.receive = self._inbox.get
        _started(self._listen, source)

    def ask(self, message: Any) -> Any:
        with self._turn:
            self._sink.write(as_json(message).encode() + b"\n")
            self._sink.flush()
            return self.receive()

    def _listen(self, source: IO[bytes]) -> None:
        try:
            for line in source:
                self._inbox.put(json.loads(line))
        finally:
            _end_group(os.getpid())
            os._exit(1)


class EvaluatorLost(PhysimError):
    """The evaluator's process ended, or never began."""


class EvaluatorProcess:
    """`physim play --jsonl` as a function from message to reply."""

    def __init__(self, arguments: list[str], salt: str | None) -> None:
        variables = {} if salt is None else {"PHYSIM_SALT": salt}
        self._child = Child("physim", "play", "--jsonl", *arguments, variables=variables)
        self.pid = self._child.pid
        self._turn = threading.Lock()
        self.close = weakref.finalize(self, self._child.close, _GRACE_SECONDS)

    def __call__(self, message: Message) -> Message:
        with self._turn:
            if not self.close.alive:
                raise EvaluatorLost("The connection to the evaluator is closed.")
            try:
                return dict(self._child.ask(message))
            except Refusal as refusal:
                return refusal_reply(refusal)
            except BaseException as error:
                self.close()  # After an interrupt, the next reply would belong to this message.
                if not isinstance(error, ChildLost):
                    raise
                said = self._child.output.decode(errors="replace").strip().rpartition("\n")[2]
                reason = f"The evaluator {error}. {said.removeprefix('error: ')}"
                raise EvaluatorLost(reason.strip()) from None


def pickled(value: Any) -> str:
    """An object as text for a message. Only a child unpickles, and only what its parent sent."""
    return base64.b64encode(pickle.dumps(value)).decode()


def unpickled(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


def _started(target: Callable[..., None], argument: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=(argument,), daemon=True)
    thread.start()
    return thread


def _end_group(leader: int) -> None:
    with contextlib.suppress(OSError):  # They have all gone already.
        if hasattr(os, "killpg"):
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)
