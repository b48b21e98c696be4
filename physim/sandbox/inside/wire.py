"""The bytes that pass between processes: JSON and arrays of doubles, never pickles."""

import os
import socket
import struct

# Between owner and supervisor: an order and a process id, answered in the same shape.
ORDER = struct.Struct("=ci")
START, INTERRUPT, STOP = b"S", b"I", b"K"

# Between owner and worker: frames, each a kind, a size and that many bytes.
HEADER = struct.Struct("=cI")
DATA, PRINTED, FAILED = b"D", b"P", b"F"

NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


def frame(kind: bytes, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


class Channel:
    """A worker's end of its socket. It uses only `read` and `write`, which seccomp allows."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._reader = os.fdopen(descriptor, "rb")

    def receive(self) -> bytes:
        header = self._reader.read(HEADER.size)
        if len(header) < HEADER.size:
            os._exit(0)
        return self._reader.read(HEADER.unpack(header)[1])

    def send(self, kind: bytes, payload: bytes = b"") -> None:
        data = frame(kind, payload)
        while data:
            data = data[os.write(self._descriptor, data) :]
