"""A run whose agents are elsewhere, and call a server. Its records are those of any run."""

import time
from collections.abc import Callable
from dataclasses import replace

from physim.adapters.mcp.resumable import ResumableEpisode
from physim.environments.worlds import WorldEnvironment
from physim.environments.worlds.session import WorldSession
from physim.evaluator import Episode
from physim.evaluator.transcript import read_transcript
from physim.interface.lenient import Refusal
from physim.interface.tools import Message, refusal_reply
from physim.runs.execution.agent_call import Ending
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.plan import Plan
from physim.runs.records.folder import earlier_records, save
from physim.runs.records.record import Record

SERVED = AgentSpec("served", "served", has_shell=True)
_LOOK_SECONDS = 0.5
# For the last reply to reach its agent.
_LINGER_SECONDS = 2
_TIME_IS_OVER = "This episode reached its time limit, and was graded as it stood."


class RecordedEpisode(ResumableEpisode):
    """It writes its record before it replies to `finish`."""

    def __init__(self, job: EpisodeJob, on_record: Callable[[Record], None]) -> None:
        world = job.environment
        assert isinstance(world, WorldEnvironment)
        super().__init__(world.preset, job.seed, job.salt, job.path.parent, world.tools_off)
        self.job, self.transcript, self._on_record = job, job.transcript, on_record
        self.record: Record | None = None
        self._attempts = max((each.attempts for each in earlier_records(job.path)), default=0)
        self._began: float | None = None

    def recover(self) -> None:
        """An earlier server may have died between `finish` and the record."""
        if self.is_resumed and any(entry.result for entry in read_transcript(self.transcript)[1]):
            self._using(lambda _: None)

    def check_time(self) -> None:
        limit = self.job.timeout
        if limit and self._began and not self.record and time.monotonic() - self._began > limit:
            error = f"The agent was stopped at the time limit of {limit:g} s."
            with self._in_use:
                self._conclude(self.open(), Ending(status="agent_failed", error=error))
                self.close()

    def _begin(self) -> Episode:
        job = self.job
        session = job.environment.begin(job.seed, job.salt, job.transcript, job.threads)
        assert isinstance(session, WorldSession)
        return session.episode

    def _handle(self, message: Message) -> Message:
        with self._in_use:
            if self.record and not self.record.finished:
                return refusal_reply(Refusal(_TIME_IS_OVER, "time_limit"))
            if self._began is None:
                self.job.mark_started(attempts=self._attempts + 1)
                self._began, self._attempts = time.monotonic(), self._attempts + 1
            return self._using(lambda episode: episode.handle(message))

    def _finished(self, episode: Episode) -> None:
        self._conclude(episode, Ending())

    def _conclude(self, episode: Episode, ending: Ending) -> None:
        if self.record is None:
            finished = episode.phase == "finished"
            result = WorldSession(episode).conclude_attempt(finished)
            known = {"finished": finished, "attempts": max(1, self._attempts)}
            result = replace(result, figures=result.figures | known)
            files = self.job.files(ending, result, self._began or time.monotonic())
            save(self.job.path.parents[2], files)
            self._on_record(files.record)
            self.record = files.record


def unsettled(plan: Plan, on_record: Callable[[Record], None]) -> dict[int, RecordedEpisode]:
    """The episodes that are still to be played, by their places in the plan."""
    settled = {path for path, record in plan.records().items() if plan.is_settled(record)}
    jobs = enumerate(job for batch in plan.batches() for job in batch)
    left = {at: RecordedEpisode(job, on_record) for at, job in jobs if job.path not in settled}
    for episode in left.values():
        episode.recover()
    return {at: episode for at, episode in left.items() if not episode.record}


def wait_for_records(episodes: list[RecordedEpisode]) -> None:
    while not all(episode.record for episode in episodes):
        time.sleep(_LOOK_SECONDS)
        for episode in episodes:
            episode.check_time()
    time.sleep(_LINGER_SECONDS)
