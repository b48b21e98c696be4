"""A conversation on disk, so that one that is cut off carries on without being paid for again.

The journal holds, in order, everything that came from outside the conversation: the model's
replies and the tools' results. To resume, the conversation is played again with these.
Version 2 adds the requests that were billed but brought no usable reply.
"""

import json
import secrets
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from physim.agents import Unavailable

FORMAT, VERSION = "physim-conversation", 2


class Journal:
    """JSON lines: a header, and then [kind, value] for each event. With no path, it keeps none."""

    def __init__(self, path: Path | None = None, is_read_only: bool = False) -> None:
        self._path, self.is_read_only = path, is_read_only
        self._id = secrets.token_hex(4)
        self._past: deque[Any] = deque()
        self._position = 0
        if path is not None and not self._read(path):
            self._append({"format": FORMAT, "version": VERSION, "id": self._id})

    @property
    def is_replaying(self) -> bool:
        return bool(self._past)

    @property
    def request_id(self) -> str | None:
        """Names the next event, so that a call whose result was lost is not charged again."""
        return f"{self._id}-{self._position}" if self._path else None

    def replay(self, kind: str) -> Any:
        self._position += 1
        match self._past.popleft():
            case [recorded, value] if recorded == kind:
                return value
        raise self._unusable(f"event {self._position} does not fit this conversation")

    def add(self, kind: str, value: Any) -> Any:
        self._position += 1
        self._append([kind, value])
        return value

    def remembered(self, kind: str, find: Callable[[], Any]) -> Any:
        return self.replay(kind) if self.is_replaying else self.add(kind, find())

    def _read(self, path: Path) -> bool:
        """Whether it had begun. A last line that was cut short is dropped."""
        try:
            with path.open("a+b") as file:
                file.seek(0)
                whole = file.read().rpartition(b"\n")[0]
                file.truncate(len(whole) and len(whole) + 1)
            self._past.extend(map(json.loads, whole.splitlines()))
        except OSError as error:
            raise Unavailable(f"{path}: cannot be opened: {error.strerror}") from None
        except (ValueError, RecursionError):
            raise self._unusable("is damaged") from None
        if not self._past:
            return False
        match self._past.popleft():
            case {"format": name, "version": version, "id": str(id)} if name == FORMAT:
                if version in range(1, VERSION + 1):
                    self._id = id
                    return True
        raise self._unusable(f"is not a saved conversation of version 1 to {VERSION}")

    def _append(self, entry: Any) -> None:
        if self._path is None or self.is_read_only:
            return
        try:
            with self._path.open("a", encoding="ascii", newline="\n") as file:
                file.write(json.dumps(entry) + "\n")
        except OSError as error:
            raise Unavailable(f"{self._path}: cannot be written: {error.strerror}") from None

    def _unusable(self, fault: str) -> Unavailable:
        return Unavailable(f"{self._path}: {fault}. Delete it to begin a new conversation.")


Checkpoint = Path | Journal | None
"""Where a conversation is saved. With a read-only journal it is retold, and no model is asked."""
