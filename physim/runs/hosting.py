"""Running a user's agent in a process of its own: the evaluator's side."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from physim.errors import PhysimError, quoted
from physim.evaluator.salt import SALT_VARIABLE
from physim.runs.calling import MAX_TEXT, Ending
from physim.runs.pipes import end_group, how_it_ended

Serve = Callable[[BinaryIO, BinaryIO], None]
_LOADING_SECONDS = 600


def environment_without_salt() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if key != SALT_VARIABLE}


def inspect_agent(target: str, folder: str, options: dict[str, Any], on_gas: bool) -> None:
    """Raise unless the agent can be imported, and called with these options."""
    brief = {"target": target, "folder": folder, "options": options, "on_gas": on_gas}
    ending = host_agent(brief, _LOADING_SECONDS)
    if ending.status != "ok":
        raise PhysimError(f"--agent: {quoted(target)} cannot be used: {ending.error}")


def host_agent(brief: dict[str, Any], seconds: float | None, serve: Serve | None = None) -> Ending:
    """Run the agent to its end. `serve(requests, replies)` answers its tool calls."""
    with tempfile.TemporaryDirectory(prefix="physim-agent-") as scratch:
        ending_file = Path(scratch, "ending.json")
        host = _Host(ending_file, seconds)
        try:
            with contextlib.suppress(BrokenPipeError):
                host.replies.write(json.dumps(brief).encode() + b"\n")
                host.replies.flush()
                if serve:
                    serve(host.requests, host.replies)
            host.wait()
        finally:
            host.close()
        try:
            ending = Ending.model_validate(json.loads(ending_file.read_bytes()))
        except (OSError, ValueError):
            ending = Ending(status="agent_failed", error=f"The agent's process {host.fate}.")
    return ending.model_copy(update={"output": host.output.decode(errors="replace")})


class _Host:
    def __init__(self, ending_file: Path, seconds: float | None) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "physim.runs.host", str(ending_file)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment_without_salt(),
            process_group=0,
        )
        self.requests = cast(BinaryIO, self._process.stdout)
        self.replies = cast(BinaryIO, self._process.stdin)
        self.output = b""
        """The end of what the agent printed."""
        self.fate = ""
        self._watcher = threading.Thread(target=self._watch, args=(seconds,), daemon=True)
        self._reader = threading.Thread(
            target=self._read, args=(self._process.stderr,), daemon=True
        )
        self._watcher.start()
        self._reader.start()

    def wait(self) -> None:
        self._watcher.join()

    def close(self) -> None:
        if self._watcher.is_alive():
            end_group(self._process.pid)
            self._watcher.join()
        # A process that left the agent's group may hold the pipe open for good.
        self._reader.join(5)
        for stream in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                stream.close()

    def _watch(self, seconds: float | None) -> None:
        try:
            self.fate = how_it_ended(self._process.wait(seconds))
        except subprocess.TimeoutExpired:
            self.fate = f"was stopped at the time limit of {seconds:g} s"
        end_group(self._process.pid)
        self._process.wait()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self.output = (self.output + chunk)[-MAX_TEXT:]
