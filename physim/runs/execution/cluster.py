"""Workers on a Dask cluster. Jobs and their files travel by value, so no disk need be shared."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from physim.errors import PhysimError, quoted
from physim.extras import require
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.workers import Worker, WorkerLost
from physim.runs.records.folder import EpisodeFiles

_CONNECT_SECONDS = 20
_FIRST_WORKER_SECONDS = 600


class DaskWorker:
    """One place in the cluster's queue."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._last: tuple[str, int] | None = None
        self._address: str | None = None

    def play(self, job: EpisodeJob) -> EpisodeFiles:
        # The worker that last played this world and seed has their truth in its cache.
        is_cached = self._last == (job.environment.id, job.seed)
        where = {"workers": [self._address], "allow_other_workers": True} if is_cached else {}
        try:
            future = self._client.submit(_play, replace(job, is_remote=True), pure=False, **where)
            result: tuple[str, EpisodeFiles] = future.result()
        except (Exception, CancelledError) as error:
            if self._client.status != "running":
                raise PhysimError("--scheduler: the connection to it was lost") from None
            raise WorkerLost(f"{type(error).__name__}: {error}") from None
        self._last = job.environment.id, job.seed
        self._address, files = result
        return files

    def close(self) -> None:
        """Closing the client cancels its jobs."""


def _play(job: EpisodeJob) -> tuple[str, EpisodeFiles]:
    from distributed import get_worker

    return get_worker().address, job.play()


@contextlib.contextmanager
def cluster_workers(address: str, count: int | None) -> Iterator[list[Worker]]:
    """By default, as many as the cluster has threads once its first worker is there."""
    require("distributed", "dask")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise PhysimError(f"--scheduler: cannot reach {quoted(address)}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise PhysimError(f"--scheduler: {quoted(address)} has no workers") from None
        yield [DaskWorker(client) for _ in range(count or sum(client.nthreads().values()))]
