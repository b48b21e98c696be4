"""Starts a program that has all of the user's files and network, but for some hidden paths.

This is for an agent's own process. The code that it submits has far less: see `Sandbox`.
"""

import sys
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Literal

from physim.sandbox.hiding import bubblewrap
from physim.sandbox.inside import landlock

Method = Literal["bubblewrap", "landlock", "none"]


@cache
def best_method() -> Method:
    if sys.platform != "linux":
        return "none"
    if bubblewrap.works():
        return "bubblewrap"
    try:
        landlock.version()
    except OSError:
        return "none"
    return "landlock"


def launcher(
    method: Method, hidden: Collection[Path], shown: Iterable[Path], read_only: Iterable[Path]
) -> list[str]:
    """Words to put before a program's own. `shown` are folders within the hidden ones.

    A write to one of `read_only` always fails. One to another hidden folder may only be lost, which
    is far quicker to arrange.

    Under each method, all that the program starts ends with it, or when the launcher is sent
    SIGTERM, or when this process dies.
    """
    paths = set(hidden)
    outermost = sorted(str(path) for path in paths if paths.isdisjoint(path.parents))
    inner, python = list(map(str, shown)), [sys.executable, "-P", "-m"]
    if method == "bubblewrap":
        return bubblewrap.launcher(outermost, inner, set(map(str, read_only)))
    if method == "landlock":
        return [*python, "physim.sandbox.hiding.siblings", *outermost, "--", *inner, "--"]
    return [] if sys.platform == "win32" else [*python, "physim.host.reaper"]
