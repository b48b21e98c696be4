"""How fast a sandboxed policy runs, against the same ticks in open loop.

Usage: python benchmarks/sandbox.py [WORLD]
"""

import resource
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

from physim.evaluator.lab.steering import steer
from physim.presets import draw_world, load_preset
from physim.sandbox import Sandbox

TICKS = 5_000
ROUNDS = 7


def processor_seconds() -> float:
    """Of this process, and of the sandboxes that it has closed."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cost(work: Callable[[], object]) -> np.ndarray:
    """Wall and processor seconds."""
    before = time.perf_counter(), processor_seconds()
    work()
    return np.subtract((time.perf_counter(), processor_seconds()), before)


def main(name: str = "B0") -> None:
    world = draw_world(load_preset(name), seed=0, salt="")
    state, rest = world.start(0), np.zeros((TICKS, world.dials), np.float32)
    reading = world.run(state, rest[:1]).gauges[-1]
    code = f"def policy(t, y, mem):\n    return [0.0] * {world.dials}"

    def steered(ticks: int) -> None:
        with Sandbox() as sandbox:
            if error := steer(world, state, reading, sandbox, code, ticks, "benchmark").error:
                raise error

    # Taking turns lets a change in the machine's load fall on all three.
    works = (lambda: steered(1), lambda: world.run(state, rest), lambda: steered(1 + TICKS))
    rounds = np.array([[cost(work) for work in works] for _ in range(ROUNDS)])
    for clock, (start_up, open_loop, total) in zip(("wall", "processor"), rounds.T, strict=True):
        policy = total - statistics.median(start_up)
        ratios = open_loop / policy
        print(
            f"{name}, {clock} time: start-up {1e3 * np.median(start_up):.0f} ms; a tick takes "
            f"{1e6 * np.median(open_loop) / TICKS:.0f} µs in open loop and "
            f"{1e6 * np.median(policy) / TICKS:.0f} µs under a policy; speed ratio "
            f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
