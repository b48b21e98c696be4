import numpy as np
import pytest

from tests.engine.random_rules import random_dials, random_world
from tests.equations.support import tables_of, world_of


@pytest.mark.parametrize(
    ("seed", "options"), [*((s, 0) for s in range(12)), *enumerate((1, 2, 5, 9))]
)
def test_the_browser_gives_the_kernels_very_bits(engine, seed, options):
    # Means are left out: the browser sums them in doubles, and so differs in the last bit.
    world = random_world(seed, (7, 12, 16, 24)[seed % 4], substeps=2, means=False, options=options)
    start, dials = world.start(0), random_dials(3)
    (end,) = engine.run(world, start, dials)
    np.testing.assert_array_equal(end["fields"], world.run(start, dials).state.fields)


def test_the_browser_gives_the_same_bits_with_the_time_and_hidden_planes(engine):
    rate = "sin(x - t) - laplacian(laplacian(u))"
    fields = {"u": {"rate": rate, "start": "normal", "compensated": True}}
    world = world_of(tables_of(fields, 0.01, 8, more={"settle": 2}, substeps=3, method="rk4"))
    start, dials = world.start(0), np.zeros((5, 1), np.float32)
    (end,) = engine.run(world, start, dials)
    np.testing.assert_array_equal(end["fields"][:1], world.run(start, dials).state.fields)
