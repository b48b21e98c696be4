import tracemalloc

import numpy as np

from tests.engine.support import world_and_start


def test_memory_does_not_grow_beyond_the_output():
    world, start = world_and_start("D4")

    def overhead(ticks):
        dials = np.zeros((ticks, world.dials), np.float32)
        tracemalloc.start()
        run = world.run(start, dials, mode_stride=10)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - run.gauges.nbytes - run.modes.nbytes - run.mode_ticks.nbytes

    assert overhead(100_000) < overhead(10_000) + 100_000
