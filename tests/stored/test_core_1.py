"""The worlds of `core-1` are drawn as on the day of its release.

The package has the SHA-256 of each preset's text. With PHYSIM_TEST_ALL_DRAWS=1, all 50 are drawn.
"""

import hashlib
import os

import pytest

import physim
from physim.presets.digests import released_draws
from physim.runs.suites import SUITES

CORE = SUITES["core-1"]
DIGESTS = {
    world: digest
    for (salt, world), (_, digest) in released_draws().items()
    if salt == CORE.fingerprint
}
CHEAP = ("G1/9", "G2/8", "G3/8", "G4/8", "G5/0")


def test_every_world_has_a_digest():
    assert DIGESTS.keys() == {f"{id}/{seed}" for id in CORE.seeds for seed in CORE.seeds[id]}


@pytest.mark.parametrize("world", DIGESTS if os.environ.get("PHYSIM_TEST_ALL_DRAWS") else CHEAP)
@pytest.mark.slow_except("G1/9", "G2/8")
def test_a_preset_is_the_same_byte_for_byte(world):
    level, seed = world.split("/")
    source = physim.draw_preset(level, int(seed), CORE.salt).source
    assert hashlib.sha256(source.encode()).hexdigest() == DIGESTS[world]
