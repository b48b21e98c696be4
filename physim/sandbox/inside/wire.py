"""The bytes that pass between processes: JSON and arrays of doubles, never pickles."""

import os
import struct

from .eager import EagerWait

# Between owner and supervisor: an order and a process id, answered in the same shape.
ORDER = struct.Struct("=ci")
START, INTERRUPT, SUSPEND, RESUME, STOP = b"S", b"I", b"Z", b"R", b"K"

# Between owner and worker: frames, each a kind, a size and that many bytes.
HEADER = struct.Struct("=cI")
DATA, PRINTED, FAILED = b"D", b"P", b"F"
SURVIVED = b"V"
"""A failure after which the worker carries on."""


def frame(kind: bytes, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


class Channel:
    """A worker's ends of its two pipes."""

    def __init__(self, requests: int, replies: int) -> None:
        self._reader = os.fdopen(requests, "rb")
        self._replies = replies
        self._eager = EagerWait(requests)

    def receive(self) -> bytes:
        self._eager.is_ready_soon()
        header = self._reader.read(HEADER.size)
        if len(header) < HEADER.size:
            os._exit(0)
        return self._reader.read(HEADER.unpack(header)[1])

    def send(self, kind: bytes, payload: bytes = b"") -> None:
        data = frame(kind, payload)
        while data:
            data = data[os.write(self._replies, data) :]
