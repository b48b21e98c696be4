import pytest

from physim.runs.execution import runner
from tests.runs.support import SALT, furnish


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A user's folder, with a small world and some agents in it."""
    monkeypatch.chdir(furnish(tmp_path))
    monkeypatch.setenv("PHYSIM_SALT", SALT)
    return tmp_path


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
