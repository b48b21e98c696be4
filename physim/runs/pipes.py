"""The child's end of a conversation with the process that started it."""

import os
import queue
import signal
import threading
from collections.abc import Callable
from typing import BinaryIO, Generic, TypeVar

Item = TypeVar("Item")


class Parent(Generic[Item]):
    """Takes over standard input and output, so that stray prints cannot spoil the conversation.

    When the parent hangs up or dies, this process and all that it started end at once, whatever
    they are doing. It must have been started in a process group of its own.
    """

    def __init__(self, read: Callable[[BinaryIO], Item]) -> None:
        source, self._sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._inbox: queue.SimpleQueue[Item] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(read, source), daemon=True).start()

    def send(self, data: bytes) -> None:
        self._sink.write(data)
        self._sink.flush()

    def receive(self) -> Item:
        return self._inbox.get()

    def _listen(self, read: Callable[[BinaryIO], Item], source: BinaryIO) -> None:
        try:
            while True:
                self._inbox.put(read(source))
        finally:
            end_group(os.getpid())
            os._exit(1)


def end_group(leader: int) -> None:
    """Kill a process that leads a group, with whatever it has left running."""
    try:
        if hasattr(os, "killpg"):
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)
    except OSError:
        pass  # They have all gone already.


def how_it_ended(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
