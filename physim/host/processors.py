"""The processors and memory that this process can use."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

from physim.errors import PhysimError

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    """The cores that it may run on, or fewer if a container's quota allows fewer."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return math.ceil(min(cores, cgroup_quota()))


def in_threads(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> list[Result]:
    """The job's result for each item, on all cores unless `threads` says otherwise."""
    if threads is not None and threads < 1:
        raise PhysimError(f"threads: must be at least 1, not {threads}")
    items = list(items)
    if (threads := min(threads or available_cores(), len(items))) < 2:
        return [job(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(job, items))


def memory_limit(root: Path = Path("/")) -> float:
    """The machine's memory in bytes, or less if a container allows less."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):  # Windows does not tell.
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    groups = _settings(root, "memory", ["memory.limit_in_bytes"], ["memory.max"])
    return min(limits + [limit for (limit,) in groups])


@cache
def cgroup_quota(root: Path = Path("/")) -> float:
    """The tightest quota, in cores."""
    groups = _settings(root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"])
    return min((quota / period for quota, period in groups), default=math.inf)


def _settings(
    root: Path, controller: str, files_of_v1: list[str], files_of_v2: list[str]
) -> Iterator[list[int]]:
    """The numbers in those files, for each control group around this process that sets a limit."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        names = files_of_v1 if controllers else files_of_v2
        # A container may be told the host's path, yet see its own group at the top.
        for level in (path := Path(group.lstrip("/")), *path.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            words = " ".join(_read(folder / name) for name in names).split()
            if words and all(word.isdigit() for word in words):
                yield [int(word) for word in words]


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
