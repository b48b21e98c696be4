"""Playing every agent on every world and seed, and picking up where a run left off."""

import contextlib
import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from physim.environments.protocol import Environment
from physim.errors import PhysimError, quoted
from physim.runs.execution.agent_call import MAX_ERROR, AgentSpec
from physim.runs.execution.cluster import cluster_workers
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.selection import Seeds
from physim.runs.execution.workers import Worker, WorkerLost, local_workers
from physim.runs.records.folder import EpisodeFiles, read_record, record_path, save
from physim.runs.records.record import Record, Status

# An episode that kills every worker it meets must not stop the run.
_TRIES = 3
_SAME_ON_RESUME = {
    "salt_fingerprint": "another salt (PHYSIM_SALT)",
    "world_version": "another version of the world",
    "scoring_version": "another version of the scoring",
    "world_digest": "another preset or other settings",
    "entry": "another agent of this name",
    "options": "other options",
}


@dataclass(frozen=True)
class Plan:
    agents: list[AgentSpec]
    environments: list[Environment]
    seeds: Seeds
    folder: Path
    salt: str = field(default="", repr=False)
    timeout: float | None = None
    retry_failed: bool = False
    """Also play again the episodes in which the agent failed."""

    def __len__(self) -> int:
        return len(self.agents) * len(self.environments) * len(self.seeds)

    def batches(self) -> Iterator[list[EpisodeJob]]:
        """The jobs that share a truth. Seed by seed, so that a short run covers every world."""
        for seed in self.seeds:
            for world in self.environments:
                yield [
                    EpisodeJob(each, world, seed, self.salt, self.timeout) for each in self.agents
                ]

    def path(self, job: EpisodeJob) -> Path:
        return record_path(self.folder, job.agent.name, job.environment.id, job.seed)

    def earlier(self, job: EpisodeJob) -> Record | None:
        """The record that the job already has. It is an error if that is of another experiment."""
        path = self.path(job)
        if not path.exists():
            return None
        record, expected = read_record(path), job.record("ok")
        for key, what in _SAME_ON_RESUME.items():
            if getattr(record, key) != getattr(expected, key):
                raise PhysimError(
                    f"{path}: was played with {what}: its {key} is {quoted(getattr(record, key))}, "
                    f"not {quoted(getattr(expected, key))}. Give another --out."
                )
        return record

    def records(self) -> Iterator[Record]:
        return filter(None, (self.earlier(job) for batch in self.batches() for job in batch))

    def is_settled(self, record: Record) -> bool:
        return record.status == "ok" or (record.status == "agent_failed" and not self.retry_failed)


def run(
    plan: Plan,
    workers: int | None = None,
    scheduler: str | None = None,
    on_start: Callable[[int], None] = lambda settled: None,
    on_record: Callable[[Record], None] = lambda record: None,
) -> Counter[Status]:
    """Play what the plan's folder lacks, and count how all of the plan's episodes ended."""
    with _alone_in(plan.folder):
        tally, open_batches = _take_stock(plan)
        on_start(tally.total())
        if open_batches:
            with _workers(workers, scheduler, open_batches) as pool:
                for record in _records(plan, pool):
                    tally[record.status] += 1
                    on_record(record)
    return tally


def _take_stock(plan: Plan) -> tuple[Counter[Status], int]:
    """How the settled episodes ended, and how many batches have others."""
    tally, open_batches = Counter[Status](), 0
    for batch in plan.batches():
        settled = [r.status for r in map(plan.earlier, batch) if r and plan.is_settled(r)]
        tally.update(settled)
        open_batches += len(settled) < len(batch)
    return tally, open_batches


def _records(plan: Plan, pool: list[Worker]) -> Iterator[Record]:
    """Each worker has a thread, which takes a whole batch at a time and saves as it goes."""
    batches, turn, stopping = plan.batches(), threading.Lock(), threading.Event()
    news: queue.SimpleQueue[Record | BaseException | None] = queue.SimpleQueue()

    def next_batch() -> list[EpisodeJob] | None:
        with turn:
            return next(batches, None)

    def work(worker: Worker) -> None:
        try:
            for batch in iter(next_batch, None):
                for job in batch:
                    if record := _settle(plan, job, worker, stopping):
                        news.put(record)
            news.put(None)
        except BaseException as error:
            news.put(error)

    for worker in pool:
        threading.Thread(target=work, args=(worker,), daemon=True).start()
    try:
        for _ in pool:
            while (item := news.get()) is not None:
                if isinstance(item, BaseException):
                    raise item
                yield item
    finally:
        stopping.set()
        for worker in pool:
            worker.close()


def _settle(
    plan: Plan, job: EpisodeJob, worker: Worker, stopping: threading.Event
) -> Record | None:
    """Play the job and save its files, unless it is settled already."""
    earlier = plan.earlier(job)
    if earlier and plan.is_settled(earlier):
        return None
    attempts = earlier.attempts if earlier else 0
    for _ in range(_TRIES):
        attempts += 1
        try:
            _check(stopping)
            files = worker.play(job)
            break
        except WorkerLost as loss:
            _check(stopping)
            files = EpisodeFiles(record=job.record("infrastructure_failed", str(loss)[:MAX_ERROR]))
    record = files.record.model_copy(update={"attempts": attempts})
    save(plan.folder, files.model_copy(update={"record": record}))
    return record


def _check(stopping: threading.Event) -> None:
    if stopping.is_set():
        raise InterruptedError


def _workers(
    count: int | None, scheduler: str | None, batches: int
) -> contextlib.AbstractContextManager[list[Worker]]:
    if scheduler is None:
        return contextlib.nullcontext(local_workers(count, batches))
    return cluster_workers(scheduler, count)


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise PhysimError(f"{folder}: another run is writing there. Give another --out.") from None
    except OSError as error:
        raise PhysimError(f"{folder}: cannot hold a run: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
