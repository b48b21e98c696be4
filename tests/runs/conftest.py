import pytest

from physim.runs.execution import runner
from physim.sandbox import hiding
from tests.runs.support import SALT, furnish


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A user's folder, with a small world and some agents in it."""
    monkeypatch.chdir(furnish(tmp_path))
    monkeypatch.setenv("PHYSIM_SALT", SALT)
    return tmp_path


@pytest.fixture
def method(request, monkeypatch):
    """Confines the agents that this process starts in the way that the test is given."""
    if request.param == "bubblewrap" and hiding.best_method() != "bubblewrap":
        pytest.skip("bubblewrap is absent, or may not make namespaces")
    monkeypatch.setattr(hiding, "best_method", lambda: request.param)
    return request.param


class _Inline:
    def __init__(self):
        self.jobs = []

    def play(self, job):
        self.jobs.append(job)
        return job.play()

    def close(self):
        pass


@pytest.fixture
def inline(here, monkeypatch):
    """Plays jobs in this process, which saves starting a worker. Holds the jobs it was given."""
    worker = _Inline()
    monkeypatch.setattr(runner, "local_workers", lambda count, batches: [worker])
    return worker
