"""A worker that runs one piece of an agent's analysis after another, and keeps its variables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from physim.sandbox.connection import WorkerConnection
from physim.sandbox.errors import CodeError

Json = dict[str, Any]

_MAX_REPLY_BYTES = 16_000_000


@dataclass(frozen=True)
class Evaluation:
    printed: str
    calls: list[Json]
    """The tool calls that the code made. They are the agent's, and as little to be trusted."""
    error: CodeError | None
    seconds: float


class Interpreter:
    """It is suspended between calls, so that no code can run without being timed."""

    def __init__(self, worker: WorkerConnection) -> None:
        self._worker = worker

    @property
    def alive(self) -> bool:
        """False once a failure has ended the worker, and its variables with it."""
        return not self._worker.closed

    def run(self, code: str, data: Mapping[str, Sequence[Json]], seconds: float) -> Evaluation:
        """Each list in `data` becomes a variable, and the keys of its items become attributes."""
        worker, calls, error = self._worker, [], None
        worker.resume(seconds)
        try:
            calls = self._calls_in(worker.ask_up_to(_request(code, data), _MAX_REPLY_BYTES))
        except CodeError as fault:
            error = fault
        except BaseException:
            worker.close()  # after Ctrl-C, the unread reply would answer the next call
            raise
        return Evaluation(worker.output, calls, error, worker.suspend())

    def close(self) -> None:
        self._worker.close()

    def _calls_in(self, reply: bytes) -> list[Json]:
        try:
            calls = json.loads(reply)
        except (ValueError, RecursionError):
            calls = None
        if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
            self._worker.fail_as_garbled()
        return calls


def _request(code: str, data: Mapping[str, Sequence[Json]]) -> bytes:
    """JSON, in which each array is replaced by its shape, and then the arrays' bytes."""
    numbers: list[bytes] = []

    def described(item: Json) -> Json:
        arrays = {key: value for key, value in item.items() if isinstance(value, np.ndarray)}
        numbers.extend(array.astype(np.float32).tobytes() for array in arrays.values())
        rest = {key: value for key, value in item.items() if key not in arrays}
        return rest | {"arrays": {key: array.shape for key, array in arrays.items()}}

    shapes = {name: list(map(described, items)) for name, items in data.items()}
    return b"".join([json.dumps({"code": code, "data": shapes}).encode(), b"\0", *numbers])
