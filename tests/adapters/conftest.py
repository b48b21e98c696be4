from functools import cache

import pytest

from tests.adapters.scripts import small_world, world_reference

pytest.register_assert_rewrite("tests.adapters.commands", "tests.adapters.conformance")


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return small_world(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def reference(world):
    return cache(lambda seed: world_reference(world, seed))
