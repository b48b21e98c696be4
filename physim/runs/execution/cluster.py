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
from physim.host.files import cache_folder, optional_cache
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.workers import Worker, WorkerLost
from physim.runs.records.folder import EpisodeFiles
from physim.runs.records.workspace import CHECKPOINT, open_workspace, remove_entry, small_files

_TRANSCRIPT = ""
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
        saved = _progress(job)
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
                        _write_from(job, which, start, data)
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
    home = None
    with optional_cache():  # There it is hidden from the agents of other episodes.
        home = cache_folder("episodes")
    with tempfile.TemporaryDirectory("", "physim-", home, ignore_cleanup_errors=True) as scratch:
        path, sent = Path(scratch, *job.path.parts[-3:]), dict(saved)
        world = job.environment.relocated()
        moved = replace(job, path=path, environment=world, origin=job.path.parents[2])
        for which, data in saved.items():
            _write_from(moved, which, 0, data)

        def send_changes() -> None:
            files = _progress(moved)
            for which in sent.keys() - files.keys():
                changes.put([which, 0, None])
                del sent[which]
            for which, now in files.items():
                if now != (before := sent.get(which)):
                    start = len(before) if before and now.startswith(before) else 0
                    changes.put([which, start, now[start:]])
                    sent[which] = now

        played = moved.play(send_changes)
        send_changes()
    begun.clear()
    return get_worker().address, played


def _progress(job: EpisodeJob) -> dict[str, bytes]:
    """The transcript, the checkpoint, and the workspace's small files by their paths in it."""
    files = small_files(open_workspace(job.path)) if job.agent.has_process else {}
    whole = {_TRANSCRIPT: job.transcript, CHECKPOINT: job.checkpoint}
    plain = {
        which: path for which, path in whole.items() if path.is_file() and not path.is_symlink()
    }
    return files | {which: path.read_bytes() for which, path in plain.items()}


def _write_from(job: EpisodeJob, which: str, start: int, data: bytes | None) -> None:
    path = job.transcript if which == _TRANSCRIPT else open_workspace(job.path) / which
    if data is None or not start:
        remove_entry(path)
    if data is None:
        return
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
