"""How many processors this process can keep busy."""

import math
import os
from functools import cache
from pathlib import Path


def available_cores() -> int:
    """The cores that it may run on, or fewer if a container's quota allows fewer."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return math.ceil(min(cores, cgroup_quota()))


@cache
def cgroup_quota(root: Path = Path("/")) -> float:
    """The tightest quota, in cores, on this process's control group and those above it."""
    quotas = [math.inf]
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        # A container may be told the host's path, yet see its own group at the top.
        for level in (path := Path(group.lstrip("/")), *path.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            words = " ".join(_read(folder / name) for name in names).split()
            if len(words) == 2 and words[0].isdigit():
                quotas.append(int(words[0]) / int(words[1]))
    return min(quotas)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
