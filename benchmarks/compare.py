"""This checkout's kernel against another's, to see what a change did to its speed.

The two take turns on the same worlds, and each ratio is the median over those turns.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

ROUNDS = 15
# It uses the public interface alone, so that it runs under any release.
TIMER = """
import functools, sys, time
import numpy as np, physim

@functools.cache
def prepared(name):
    world = physim.load_world(name, salt="")
    ticks = 2_000_000 // world.side**2
    return world, world.start(), np.linspace(np.full(world.dials, -0.2), 0.2, ticks, dtype="f4")

for name in sys.stdin:
    world, start, ramp = prepared(name.strip())
    began = time.process_time()
    world.run(start, ramp)
    print((time.process_time() - began) / len(ramp) * 1e6, flush=True)
"""


def main(
    python: Annotated[Path, typer.Argument(help="The Python of the other checkout's environment.")],
    worlds: list[str],
) -> None:
    def start(program: object) -> subprocess.Popen[str]:
        command, pipe = [str(program), "-c", TIMER], subprocess.PIPE
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, cwd=tempfile.gettempdir()
        )

    def microseconds(timer: subprocess.Popen[str], world: str) -> float:
        print(world, file=timer.stdin, flush=True)
        return float(timer.stdout.readline())

    ratios = []
    with start(python.absolute()) as other, start(sys.executable) as this:
        for world in worlds:
            turns = [(microseconds(other, world), microseconds(this, world)) for _ in range(ROUNDS)]
            ratios.append(statistics.median(theirs / ours for theirs, ours in turns))
            theirs, ours = map(min, zip(*turns, strict=True))
            print(f"{world}: {theirs:.1f} µs a tick there, {ours:.1f} here, ratio {ratios[-1]:.2f}")
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    typer.run(main)
