"""Workers on a Dask cluster. Jobs and their files travel by value, so no disk need be shared."""

import contextlib
import secrets
import tempfile
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from physim.errors import PhysimError, quoted
from physim.host.extras import require
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.workers import Worker, WorkerLost
from physim.runs.records.folder import EpisodeFiles

_MIRRORED = ("transcript", "checkpoint")
_POLL_SECONDS = 0.25
_CONNECT_SECONDS = 20
_FIRST_WORKER_SECONDS = 600


class DaskWorker:
    """One place in the cluster's queue."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._last: tuple[str, int] | None = None
        self._address: str | None = None

    def play(self, job: EpisodeJob) -> EpisodeFiles:
        """Each call of the agent's reaches the run's folder, so a lost worker loses no tick."""
        from distributed import Queue

        # The worker that last played this world and seed has their truth in its cache.
        is_cached = self._last == (job.environment.id, job.seed)
        where = {"workers": [self._address], "allow_other_workers": True} if is_cached else {}
        files = {which: getattr(job, which) for which in _MIRRORED}
        saved = {which: file.read_bytes() for which, file in files.items() if file.exists()}
        name = f"physim-{secrets.token_hex(8)}"
        try:
            with contextlib.closing(Queue(name, self._client)) as changes:
                future = self._client.submit(_play, job, saved, name, pure=False, **where)
                is_done = False
                while not is_done:
                    with contextlib.suppress(TimeoutError):
                        future.exception(timeout=_POLL_SECONDS)
                    is_done = future.done()
                    for which, start, data in changes.get(batch=True):
                        _write_from(files[which], start, data)
                result: tuple[str, EpisodeFiles] = future.result()
        except (Exception, CancelledError) as error:
            if self._client.status != "running":
                raise PhysimError("--scheduler: the connection to it was lost") from None
            raise WorkerLost(f"{type(error).__name__}: {error}") from None
        self._last = job.environment.id, job.seed
        self._address, played = result
        return played

    def close(self) -> None:
        """Closing the client cancels its jobs."""


def _play(job: EpisodeJob, saved: dict[str, bytes], name: str) -> tuple[str, EpisodeFiles]:
    from distributed import Event, Queue, get_client, get_worker

    begun, changes = Event(name, get_client()), Queue(name, get_client())
    if begun.is_set():  # Dask would play it again from the files as they first were.
        begun.clear()
        raise WorkerLost("The worker was lost.")
    begun.set()
    with tempfile.TemporaryDirectory(prefix="physim-episode-") as scratch:
        path, sent = Path(scratch, *job.path.parts[-3:]), dict(saved)
        moved = replace(job, path=path, environment=job.environment.relocated())
        for which, data in saved.items():
            _write_from(getattr(moved, which), 0, data)

        def send_changes() -> None:
            for which in _MIRRORED:
                file, before = getattr(moved, which), sent.get(which, b"")
                if file.exists() and (now := file.read_bytes()) != before:
                    start = len(before) if now.startswith(before) else 0
                    changes.put([which, start, now[start:]])
                    sent[which] = now

        played = moved.play(send_changes)
        send_changes()
    begun.clear()
    return get_worker().address, played


def _write_from(path: Path, start: int, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.truncate(start)
        file.write(data)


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
