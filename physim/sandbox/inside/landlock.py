"""Landlock: which files a process may open. See landlock(7)."""

import os
import stat
import struct
from collections.abc import Iterable
from pathlib import Path

from .kernel import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_ASK_VERSION = _PATH_BENEATH = 1
_READ_FILE, _READ_FOLDER = 1 << 2, 1 << 3
# Later versions add rights over truncating, devices, sockets and signals. The seccomp filter
# denies those calls outright, so the boundary is the same on every kernel since 5.13.
_ALL_RIGHTS_OF_VERSION_1 = (1 << 13) - 1
_EXECUTE, _WRITE_FILE, _MOVE, _TRUNCATE = 1, 1 << 1, 1 << 13, 1 << 14
_OWN_SIGNALS_ONLY = 1 << 1


def version() -> int:
    return syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION)


def read_only_ruleset(paths: Iterable[Path]) -> int:
    """A descriptor of rules that allow reading these files and folders, and nothing else."""
    handled = struct.pack("=Q", _ALL_RIGHTS_OF_VERSION_1)
    return _ruleset(handled, paths, _READ_FILE | _READ_FOLDER)


def read_write_ruleset(paths: Iterable[Path]) -> int:
    """The same for reading and writing. Any folder can still be listed, as imports need."""
    known = version()
    rights = _ALL_RIGHTS_OF_VERSION_1 & ~(_EXECUTE | _READ_FOLDER)
    rights |= _MOVE * (known >= 2) | _TRUNCATE * (known >= 3)
    return _ruleset(struct.pack("=3Q", rights, 0, _OWN_SIGNALS_ONLY * (known >= 6)), paths, rights)


def _ruleset(handled: bytes, paths: Iterable[Path], allowed: int) -> int:
    ruleset = syscall(_CREATE_RULESET, handled, len(handled), 0)
    for path in paths:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        rights = allowed if is_folder else allowed & (_READ_FILE | _WRITE_FILE | _TRUNCATE)
        syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    return ruleset


def enforce(ruleset: int) -> None:
    syscall(_RESTRICT_SELF, ruleset, 0)
