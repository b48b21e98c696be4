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


@pytest.fixture(autouse=True, scope="module")
def _no_account():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("API_KEY", "BASE_URL"):
            patch.delenv(f"OPENAI_{name}", raising=False)
            patch.delenv(f"ANTHROPIC_{name}", raising=False)
        yield


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the agent would have waited before each retry."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr("physim.agents.llm.endpoints.endpoint.sleep", sleep)
    return asked
