"""Workers on this machine. Each is a process of its own, so one's death costs one episode."""

import contextlib
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from typing import Protocol

from physim.runs.hosting import environment_without_salt
from physim.runs.jobs import Job
from physim.runs.pipes import Parent, end_group, how_it_ended
from physim.runs.records import Outcome

# Left to themselves, these libraries spin on every core in every worker.
_ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class WorkerLost(Exception):
    """The job's worker went away, so the job may be tried on another."""


class Worker(Protocol):
    def play(self, job: Job) -> Outcome: ...

    def close(self) -> None:
        """Stop for good, even in the middle of a job. Any thread may call this."""


class LocalWorker:
    """Starts its process on first use, and again after that process has died."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self._process: subprocess.Popen[bytes] | None = None

    def play(self, job: Job) -> Outcome:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", "physim.runs.workers"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_THREAD | environment_without_salt(),
            process_group=0,
        )
        assert process.stdin and process.stdout
        try:
            pickle.dump(replace(job, threads=self._threads), process.stdin)
            process.stdin.flush()
            outcome: Outcome = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.close()
            raise WorkerLost(f"The worker {how_it_ended(process.wait())}.") from None
        return outcome

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            end_group(process.pid)
            process.wait()
            for stream in filter(None, (process.stdin, process.stdout)):
                with contextlib.suppress(OSError):
                    stream.close()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_workers(count: int | None, batches: int) -> list[Worker]:
    """One for each core by default. Cores that are left over help to draw the truth."""
    count = max(1, min(count or cores(), batches))
    return [LocalWorker(max(1, cores() // count)) for _ in range(count)]


def _serve() -> None:
    from physim.runs.playing import play

    runner: Parent[Job] = Parent(pickle.load)
    while True:
        runner.send(pickle.dumps(play(runner.receive())))


if __name__ == "__main__":
    _serve()
