import pytest

from physim.evaluator import Episode
from physim.sandbox import Limits, Sandbox
from tests.caches import move_cache
from tests.evaluator.support import SALT, reduced

SMALL = reduced("D0")


@pytest.fixture(scope="session")
def truth_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("truth")


@pytest.fixture(autouse=True)
def _own_truth_cache(truth_folder, monkeypatch):
    move_cache(monkeypatch, "truth", truth_folder)


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(Limits(seconds=2)) as shared:
        yield shared


@pytest.fixture
def begin(sandbox, _own_truth_cache):
    """Starts episodes, of a small D0 unless told otherwise, and closes them after the test."""
    begun = []

    def begin(world=SMALL, seed=1, salt=SALT, **options):
        begun.append(Episode(world, seed, salt, **{"sandbox": sandbox, "threads": 1, **options}))
        return begun[-1]

    yield begin
    for episode in begun:
        episode.close()


@pytest.fixture
def episode(begin):
    return begin()


@pytest.fixture
def answering(begin):
    episode = begin()
    assert "contracts" in episode.handle({"op": "ready", "confirm": True})
    return episode
