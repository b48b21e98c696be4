"""What an agent keeps of root's powers: those over other users' files, as containers need."""

import ctypes
import struct

from physim.sandbox.inside import kernel

KEPT = {"CHOWN": 0, "DAC_OVERRIDE": 1, "FOWNER": 3, "FSETID": 4, "SETGID": 6, "SETUID": 7}
_VERSION_3, _SET_NO_NEW_PRIVILEGES = 0x20080522, 38


def drop_the_rest() -> None:
    """For good, and for every program that this process starts."""
    header, held = struct.pack("Ii", _VERSION_3, 0), ctypes.create_string_buffer(24)
    kernel.call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[1] & sum(1 << bit for bit in KEPT.values())
    kernel.call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
    kernel.prctl(_SET_NO_NEW_PRIVILEGES, 1)
