"""Workers on this machine. Each is a process of its own, so one's death costs one episode."""

import os
from dataclasses import replace
from typing import Protocol

from physim.host.processors import available_cores
from physim.interface.process import Child, ChildLost, Parent, pickled, unpickled
from physim.runs.execution.job import EpisodeJob
from physim.runs.records.folder import EpisodeFiles

# Left to themselves, these libraries spin on every core in every worker.
_THREAD_COUNTS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


class WorkerLost(Exception):
    """The job's worker went away, so the job may be tried on another."""


class Worker(Protocol):
    def play(self, job: EpisodeJob) -> EpisodeFiles: ...

    def close(self) -> None:
        """Stop for good, even in the middle of a job. Any thread may call this."""


class LocalWorker:
    """Starts its process on first use, and again after that process has died."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self._child: Child | None = None
        self._is_closed = False

    def play(self, job: EpisodeJob) -> EpisodeFiles:
        variables = {name: os.environ.get(name, "1") for name in _THREAD_COUNTS}
        child = self._child = self._child or Child(
            __name__, variables={**variables, "PHYSIM_SALT": None}, echo=True
        )
        if self._is_closed:  # `close` may have come before there was a process to end.
            child.close()
        try:
            return EpisodeFiles(**child.ask(pickled(replace(job, threads=self._threads))))
        except ChildLost as loss:
            self._child = None
            raise WorkerLost(f"The worker {loss}.") from None

    def close(self) -> None:
        self._is_closed = True
        if child := self._child:
            child.close()


def local_workers(count: int | None, batches: int) -> list[Worker]:
    """One for each core by default. Cores that are left over help to draw the truth."""
    count = max(1, min(count or available_cores(), batches))
    return [LocalWorker(max(1, available_cores() // count)) for _ in range(count)]


if __name__ == "__main__":
    runner = Parent()
    text = runner.receive()
    while True:
        text = runner.ask(unpickled(text).play().model_dump())
