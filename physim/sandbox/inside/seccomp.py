"""Seccomp: which system calls a process may make. See seccomp(2).

The filter lists what computing and importing need. Every other call, including any that a
later kernel adds, fails with EPERM, which Python raises as PermissionError.
"""

import ctypes
import errno
import struct

from .kernel import prctl

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# Each call's number on x86-64 and on arm64, which lacks some of the older calls.
CALLS: dict[str, tuple[int, int | None]] = {
    # Descriptors that are already open.
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "lseek": (8, 62),
    "close": (3, 57),
    "fcntl": (72, 25),
    "poll": (7, None),
    "ppoll": (271, 73),
    # Importing.
    "open": (2, None),
    "openat": (257, 56),
    "getdents64": (217, 61),
    "getcwd": (79, 17),
    "stat": (4, None),
    "fstat": (5, 80),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    # Memory.
    "brk": (12, 214),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "futex": (202, 98),
    # Receiving signals.
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    # Time and chance.
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "gettimeofday": (96, 169),
    "getrusage": (98, 165),
    "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115),
    "getrandom": (318, 278),
    # The process itself.
    "getpid": (39, 172),
    "gettid": (186, 178),
    "sched_yield": (24, 124),
    "exit": (60, 93),
    "exit_group": (231, 94),
}

# Landlock's first version checks neither O_TRUNC nor O_PATH.
_OPEN_BEYOND_READING = 0o3 | 0o100 | 0o1000 | 0o10000000  # access mode, CREAT, TRUNC, PATH
_PRIVATE_FUTEX = 128

# Calls that are allowed only if (argument & mask) == value, as (argument, mask, value).
CONDITIONS = {
    "open": (1, _OPEN_BEYOND_READING, 0),
    "openat": (2, _OPEN_BEYOND_READING, 0),
    "fcntl": (1, 0xFFFFFFFC, 0),  # commands 0 to 3: F_SETOWN would send signals, F_SETLK messages
    "futex": (1, _PRIVATE_FUTEX, _PRIVATE_FUTEX),  # a shared one would link two workers
}

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
ALLOW, DENY, KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
_SET_SECCOMP, _FILTER_MODE = 22, 2

Instruction = tuple[int, int, int, int]
"""Classic BPF: an operation, the instructions to skip if true and if false, and a constant."""


def program(machine: str) -> list[Instruction]:
    column = list(ARCHITECTURES).index(machine)
    instructions = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[machine]),
        (_RETURN, 0, 0, KILL),  # a 32-bit call, whose numbers mean other things
        (_LOAD, 0, 0, _NUMBER),
    ]
    for name, numbers in CALLS.items():
        if (number := numbers[column]) is not None:
            verdict = _verdict(name)
            instructions += [(_JUMP_IF_EQUAL, 0, len(verdict), number), *verdict]
    return [*instructions, (_RETURN, 0, 0, DENY)]


def _verdict(name: str) -> list[Instruction]:
    if name not in CONDITIONS:
        return [(_RETURN, 0, 0, ALLOW)]
    argument, mask, value = CONDITIONS[name]
    return [
        (_LOAD, 0, 0, _ARGUMENTS + 8 * argument),
        (_AND, 0, 0, mask),
        (_JUMP_IF_EQUAL, 0, 1, value),
        (_RETURN, 0, 0, ALLOW),
        (_RETURN, 0, 0, DENY),
    ]


def is_supported() -> bool:
    """A kernel with filters tries to read the one at address 0, and installs nothing."""
    try:
        prctl(_SET_SECCOMP, _FILTER_MODE, 0)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


def enforce(instructions: list[Instruction]) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    prctl(_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(instructions), ctypes.addressof(code)))
