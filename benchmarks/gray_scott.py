"""Gray-Scott on a 96 × 96 torus, in physim and in py-pde's numba back end.

Both take the same explicit Euler steps from the same spots. physim's
time also covers ramping dials, noise and gauges; py-pde's covers the bare equations, in float64.
"""

import time
from collections.abc import Callable

import numpy as np
import pde

import physim

TICKS = 1000
FEED, KILL = 0.03, 0.066


def seconds(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began


def main() -> None:
    world = physim.load_world("C1", salt="").altered(feed=FEED, kill=KILL)
    start, steps = world.start(0), TICKS * world.family.substeps
    grid = pde.UnitGrid([world.side] * 2, periodic=True)
    fields = pde.FieldCollection([pde.ScalarField(grid, f.astype(float)) for f in start.fields])
    equations = pde.PDE(
        {
            "u": f"0.16 * laplace(u) - u * v**2 + {FEED} * (1 - u)",
            "v": f"0.08 * laplace(v) + u * v**2 - {FEED + KILL} * v",
        }
    )
    solver = pde.solvers.EulerSolver(equations, backend="numba", adaptive=False)
    advance = solver.make_stepper(fields, dt=1.0)

    theirs = fields.copy()
    advance(theirs, 0, steps)
    ours = world.altered(noise=0).run(start, np.zeros((TICKS, world.dials))).state.fields
    print(f"Largest difference after {steps} steps: {np.abs(theirs.data - ours).max():.1e}")

    ramp = [physim.ramp(TICKS, [-0.1] * world.dials, [0.1] * world.dials)]
    jobs = (lambda: world.run(start, ramp), lambda: advance(fields.copy(), 0, steps))
    fast, slow = np.min([[seconds(job) for job in jobs] for _ in range(5)], axis=0) / TICKS * 1e6
    print(f"physim {fast:.1f} µs per tick, py-pde {slow:.0f} µs: {slow / fast:.1f} times faster")


if __name__ == "__main__":
    main()
