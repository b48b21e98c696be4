"""Playing every player on every world and seed, and picking up where a run left off."""

import contextlib
import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import filelock

from physim.errors import PhysimError, quoted
from physim.runs.calling import MAX_ERROR, Status
from physim.runs.jobs import Job
from physim.runs.players import Player
from physim.runs.records import Outcome, Record, read_record, record_path, save
from physim.runs.selection import Seeds
from physim.runs.subjects import Subject
from physim.runs.workers import Worker, WorkerLost, local_workers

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
    players: list[Player]
    subjects: list[Subject]
    seeds: Seeds
    folder: Path
    salt: str = field(default="", repr=False)
    timeout: float | None = None
    retry_failed: bool = False
    """Also play again the episodes in which the agent failed."""

    def __len__(self) -> int:
        return len(self.players) * len(self.subjects) * len(self.seeds)

    def batches(self) -> Iterator[list[Job]]:
        """The jobs that share a truth. Seed by seed, so that a short run covers every world."""
        for seed in self.seeds:
            for subject in self.subjects:
                yield [Job(each, subject, seed, self.salt, self.timeout) for each in self.players]

    def path(self, job: Job) -> Path:
        return record_path(self.folder, job.player.name, job.subject.id, job.seed)

    def earlier(self, job: Job) -> Record | None:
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
            with _workers(workers, scheduler, open_batches) as crew:
                for record in _records(plan, crew):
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


def _records(plan: Plan, crew: list[Worker]) -> Iterator[Record]:
    """Each worker has a thread, which takes a whole batch at a time and saves as it goes."""
    batches, turn, stopping = plan.batches(), threading.Lock(), threading.Event()
    news: queue.SimpleQueue[Record | BaseException | None] = queue.SimpleQueue()

    def next_batch() -> list[Job] | None:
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

    for worker in crew:
        threading.Thread(target=work, args=(worker,), daemon=True).start()
    try:
        for _ in crew:
            while (item := news.get()) is not None:
                if isinstance(item, BaseException):
                    raise item
                yield item
    finally:
        stopping.set()
        for worker in crew:
            worker.close()


def _settle(plan: Plan, job: Job, worker: Worker, stopping: threading.Event) -> Record | None:
    """Play the job and save its outcome, unless it is settled already."""
    earlier = plan.earlier(job)
    if earlier and plan.is_settled(earlier):
        return None
    attempts = earlier.attempts if earlier else 0
    for _ in range(_TRIES):
        attempts += 1
        try:
            _check(stopping)
            outcome = worker.play(job)
            break
        except WorkerLost as loss:
            _check(stopping)
            outcome = Outcome(job.record("infrastructure_failed", str(loss)[:MAX_ERROR]))
    record = outcome.record.model_copy(update={"attempts": attempts})
    save(plan.folder, replace(outcome, record=record))
    return record


def _check(stopping: threading.Event) -> None:
    if stopping.is_set():
        raise InterruptedError


def _workers(
    count: int | None, scheduler: str | None, batches: int
) -> contextlib.AbstractContextManager[list[Worker]]:
    if scheduler is None:
        return contextlib.nullcontext(local_workers(count, batches))
    from physim.runs.cluster import cluster_workers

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
