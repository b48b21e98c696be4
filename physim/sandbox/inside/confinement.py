"""Takes away a worker's rights, for good, before it sees any code."""

import functools
import os
import signal
import struct
import sys
from pathlib import Path

from . import kernel, landlock, seccomp

_SET_PARENT_DEATH_SIGNAL, _SET_DUMPABLE, _SET_NO_NEW_PRIVILEGES = 1, 4, 38
_CAPABILITY_VERSION_3 = 0x20080522
_INSTALLED_PACKAGES = ("site-packages", "dist-packages")


@functools.cache
def obstacle() -> str | None:
    """Why this machine cannot confine code, or None if it can. Asking changes nothing."""
    if sys.platform != "linux":
        return "that needs Linux"
    if os.uname().machine not in seccomp.ARCHITECTURES or sys.maxsize < 2**32:
        return "that needs a 64-bit Python on x86-64 or arm64"
    try:
        landlock.version()
    except OSError:
        return "that needs Landlock (Linux 5.13 or later), which is absent, off or blocked"
    return None if seccomp.is_supported() else "that needs seccomp filters, which are absent"


class Confinement:
    """Built once in the supervisor, and entered by each worker."""

    def __init__(self) -> None:
        self._ruleset = landlock.read_only_ruleset(_interpreter_files())
        self._filter = seccomp.program(os.uname().machine)
        self._supervisor = os.getpid()

    def enter(self, memory_bytes: int) -> None:
        _limit_resources(memory_bytes)
        # Root stays root by name, but with no capability.
        kernel.call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
        kernel.prctl(_SET_NO_NEW_PRIVILEGES, 1)
        kernel.prctl(_SET_DUMPABLE, 0)  # a crash must not wake the system's crash reporter
        kernel.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        if os.getppid() != self._supervisor:
            os._exit(1)
        landlock.enforce(self._ruleset)
        os.close(self._ruleset)
        seccomp.enforce(self._filter)


def _interpreter_files() -> list[Path]:
    """The standard library, numpy, and SciPy if this supervisor has loaded it.

    Installed packages often lie within the standard library's folder, so that folder is not
    granted whole. Imports need not list it: the supervisor's import system has done so.
    """
    paths = [
        Path(sys.modules[name].__path__[0]) for name in ("numpy", "scipy") if name in sys.modules
    ]
    for entry in map(Path, sys.path):
        children = entry.iterdir() if entry.is_dir() else [entry]
        paths += [child for child in children if child.name not in _INSTALLED_PACKAGES]
    return paths


def _limit_resources(memory_bytes: int) -> None:
    import resource

    in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    for name, limit in (
        (resource.RLIMIT_AS, in_use + memory_bytes),
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(name)[1]
        lowest = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(name, (lowest, lowest))
