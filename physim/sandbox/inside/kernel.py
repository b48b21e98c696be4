"""Linux calls that Python does not wrap. Each raises OSError if the kernel refuses."""

import ctypes
import functools
import os
from typing import Any


def syscall(number: int, *arguments: Any) -> int:
    return call("syscall", number, *arguments)


def prctl(option: int, first: int = 0, second: Any = 0) -> int:
    return call("prctl", option, first, second, 0, 0)


def call(name: str, *arguments: Any) -> int:
    # These functions are variadic, so a plain int would leave half of its register undefined.
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result = int(getattr(_libc(), name)(*words))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
