import numpy as np
import pytest

from tests.engine.random_rules import random_dials, random_world


@pytest.mark.parametrize(
    ("seed", "options"), [*((s, 0) for s in range(12)), *enumerate((1, 2, 5, 9))]
)
def test_the_browser_gives_the_kernels_very_bits(engine, seed, options):
    # Means are left out: the browser sums them in doubles, and so differs in the last bit.
    world = random_world(seed, (7, 12, 16, 24)[seed % 4], substeps=2, means=False, options=options)
    start, dials = world.start(0), random_dials(3)
    (end,) = engine.run(world, start, dials)
    np.testing.assert_array_equal(end["fields"], world.run(start, dials).state.fields)
