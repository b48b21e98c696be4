"""Times the kernel against the NumPy reference, on the same world in the same run."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from physim.engine.backends.reference import ReferenceStepper
from physim.engine.world import World
from physim.host.processors import available_cores

ENSEMBLE_STARTS = 32
ROUNDS = 5


def compare_with_reference(world: World, seconds: float) -> dict[str, Any]:
    """Processor microseconds per tick on one core, with ramping dials, noise and gauges on."""
    start, stride = world.start(0), world.family.mode_stride

    def kernel(ticks: int) -> object:
        return world.run(start, _ramp(world, ticks), mode_stride=stride)

    def reference(ticks: int) -> object:
        return ReferenceStepper(world, start).advance(_ramp(world, ticks))

    jobs = [(job, _ticks_for(job, seconds / ROUNDS / 2)) for job in (kernel, reference)]
    # Taking turns exposes both to the same disturbances.
    rounds = [[_seconds(job, ticks) / ticks for job, ticks in jobs] for _ in range(ROUNDS)]
    fast, slow = (1e6 * np.min(rounds, axis=0)).tolist()
    return {
        "id": world.id,
        "kernel_us": round(fast, 2),
        "cell_ns": round(1000 * fast / world.side**2, 2),
        "reference_us": round(slow),
        "speedup": round(slow / fast, 1),
    }


def thread_speedup(world: World, seconds: float) -> dict[str, Any]:
    """An ensemble's wall time on one thread, over its time on all cores."""
    starts, cores = world.starts(range(ENSEMBLE_STARTS)), available_cores()

    def on(threads: int) -> Callable[[int], object]:
        return lambda ticks: world.ensemble(starts, _ramp(world, ticks), threads)

    ticks = _ticks_for(on(1), seconds)
    rounds = [
        [_seconds(on(n), ticks, time.perf_counter) for n in (1, cores)] for _ in range(ROUNDS)
    ]
    alone, together = np.min(rounds, axis=0)
    return {"id": world.id, "threads": cores, "speedup": round(float(alone / together), 2)}


def _ramp(world: World, ticks: int) -> Any:
    return np.linspace(np.full(world.dials, -0.2), 0.2, ticks, dtype=np.float32)


def _seconds(
    job: Callable[[int], object], ticks: int, clock: Callable[[], float] = time.process_time
) -> float:
    began = clock()
    job(ticks)
    return clock() - began


def _ticks_for(job: Callable[[int], object], seconds: float) -> int:
    ticks = 8
    while (took := _seconds(job, ticks)) < seconds / 4:
        ticks *= 4
    return max(8, round(ticks * seconds / took))
