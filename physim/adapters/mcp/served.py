"""An episode as a server's clients meet it: one call at a time, and none charged twice."""

import json
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import anyio

from physim.evaluator.episode import EpisodeClosed
from physim.interface.lenient import is_empty
from physim.interface.tools import Message


class ServedEpisode(ABC):
    def __init__(self) -> None:
        self._in_use = threading.RLock()
        self._in_order = anyio.Lock()
        self._abandoned: dict[str, str] = {}
        self._notice: Message = {}

    async def data(self) -> str:
        """All that the agent has paid for, as JSON."""
        return await anyio.to_thread.run_sync(
            lambda: json.dumps(self._export(), separators=(",", ":"))
        )

    async def call(self, message: Message) -> Message:
        """If a client gives up on a call and sends it again, it gets the reply that it missed."""
        key = json.dumps(message, sort_keys=True)
        request_id: Any = message.get("request_id")
        if is_empty(request_id):  # As the episode sees it, where 0 is an id like any other.
            request_id = self._abandoned.get(key) or secrets.token_hex(8)
        if message.get("op") != "status":
            self._abandoned.clear()
        try:
            async with self._in_order:
                reply = await anyio.to_thread.run_sync(
                    self._handle, message | {"request_id": request_id}, abandon_on_cancel=True
                )
                notice, self._notice = self._notice, {}
                return notice | reply
        except anyio.get_cancelled_exc_class():
            self._abandoned[key] = request_id
            raise

    @abstractmethod
    def _handle(self, message: Message) -> Message: ...

    @abstractmethod
    def _export(self) -> Message: ...


class OpenEpisode(ServedEpisode):
    """One that its owner has opened, and will grade."""

    def __init__(self, handle: Callable[[Message], Message], export: Callable[[], Message]) -> None:
        super().__init__()
        self._send, self._all_data = handle, export
        self._is_withdrawn = False
        self.was_called = False

    def withdraw(self) -> None:
        """Waits for any call that is under way. None is taken after this."""
        with self._in_use:
            self._is_withdrawn = True

    def _handle(self, message: Message) -> Message:
        with self._in_use:
            if self._is_withdrawn:
                raise EpisodeClosed("The agent's time is over.")
            self.was_called = True
            return self._send(message)

    def _export(self) -> Message:
        return self._all_data()
