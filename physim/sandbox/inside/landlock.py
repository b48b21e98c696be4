"""Landlock: which files a process may open. See landlock(7)."""

import os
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


def version() -> int:
    return syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION)


def read_only_ruleset(paths: Iterable[Path]) -> int:
    """A descriptor of rules that allow reading these files and folders, and nothing else."""
    handled = struct.pack("=Q", _ALL_RIGHTS_OF_VERSION_1)
    ruleset = syscall(_CREATE_RULESET, handled, len(handled), 0)
    for path in paths:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        rights = _READ_FILE | _READ_FOLDER if path.is_dir() else _READ_FILE
        syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    return ruleset


def enforce(ruleset: int) -> None:
    syscall(_RESTRICT_SELF, ruleset, 0)
