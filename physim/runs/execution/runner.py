"""Playing what a plan's folder lacks, on a pool of workers."""

import contextlib
import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from physim.agents.llm.preflight import check_endpoint
from physim.errors import PhysimError
from physim.runs.execution.agent_call import MAX_ERROR
from physim.runs.execution.cluster import cluster_workers
from physim.runs.execution.command_call import keep_files
from physim.runs.execution.confinement import method_for
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.plan import Plan, resumed
from physim.runs.execution.workers import Worker, WorkerLost, local_workers
from physim.runs.records.folder import (
    FILES,
    LOCK,
    EpisodeFiles,
    earlier_records,
    read_story,
    save,
)
from physim.runs.records.known import make_known
from physim.runs.records.record import Record, Status
from physim.runs.records.workspace import remove_workspace

# An episode that kills every worker it meets must not stop the run.
_TRIES = 3


def run(
    plan: Plan,
    workers: int | None = None,
    scheduler: str | None = None,
    on_start: Callable[[int], None] = lambda settled: None,
    on_record: Callable[[Record], None] = lambda record: None,
) -> Counter[Status]:
    """Play what the plan's folder lacks, and count how all of the plan's episodes ended."""
    with taken_up(plan) as (plan, tally):
        on_start(tally.total())
        if left := len(plan) - tally.total():
            if scheduler is None:
                _check_ready(plan)
            with _workers(workers, scheduler, min(left, len(plan) // len(plan.agents))) as pool:
                for record in _records(plan, pool):
                    tally[record.status] += 1
                    on_record(record)
    return tally


@contextlib.contextmanager
def taken_up(plan: Plan) -> Iterator[tuple[Plan, Counter[Status]]]:
    """As `resumed` gives it, with its folder locked, and hidden from agents from now on."""
    with _locked(plan.folder):
        plan, tally = resumed(plan)
        make_known(plan.folder, (agent.name for agent in plan.agents))
        yield plan, tally


def _check_ready(plan: Plan) -> None:
    """A fault that every episode would meet is told once, and at once."""
    first = plan.environments[0]
    if any(agent.kind == "agent" for agent in plan.agents):
        first.check()
    for agent in plan.agents:
        if agent.command:
            method_for(agent)
        if agent.entry == "llm":
            prompts = first.system_prompt, first.opening(0)
            check_endpoint(*prompts, first.tools, **agent.options)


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
    earlier = earlier_records(job.path)
    if job.path.exists() and plan.is_settled(earlier[0]):
        return None
    if not (earlier or job.transcript.exists()):
        # If an episode's files were deleted, what its agent saved must not reach the new one.
        remove_workspace(job.path)
    attempts = max((record.attempts for record in earlier), default=0)
    # An agent that was once unconfined may have kept what it saw.
    was_open = not job.agent.is_confined or any(each.confinement == "none" for each in earlier)
    marks = {"confinement": "none"} if was_open and job.agent.has_process else {}
    for _ in range(_TRIES):
        attempts += 1
        _check(stopping)
        job.mark_started(attempts=attempts, **marks)
        try:
            played = worker.play(job)
            break
        except WorkerLost as loss:
            _check(stopping)
            played = EpisodeFiles(record=job.record("infrastructure_failed", str(loss)[:MAX_ERROR]))
    record = played.record.model_copy(update={"attempts": attempts, **marks})
    if record.status == "infrastructure_failed" and job.path.exists() and earlier[0].is_scored:
        # A retry that comes to nothing must not take a poor score out of the means.
        details, story = record.details or earlier[0].details, read_story(job.path)
        if story and played.story and played.story.details:  # What it spent still counts.
            story = story.model_copy(update={"details": played.story.details})
        record = earlier[0].model_copy(update={"attempts": attempts, "details": details})
        played = EpisodeFiles(record=record, story=story)
    if job.agent.command:
        keep_files(job.agent.command, job.workspace, job.path.with_suffix(FILES))
    save(plan.folder, played.model_copy(update={"record": record}))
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
def _locked(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / LOCK)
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
