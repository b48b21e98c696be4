"""One episode, from all that a worker needs for it, even on another machine, to its files."""

import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from physim import __version__
from physim.environments.protocol import Environment, Json, Result, Session, cached_copy
from physim.errors import PhysimError
from physim.evaluator.salt import salt_fingerprint
from physim.runs.execution.agent_call import (
    MAX_ERROR,
    AgentSpec,
    Ending,
    call_agent,
    call_in_process,
    failure,
)
from physim.runs.records.folder import EpisodeFiles
from physim.runs.records.record import Record, Status


@dataclass(frozen=True)
class EpisodeJob:
    agent: AgentSpec
    environment: Environment
    seed: int
    salt: str = field(repr=False)
    timeout: float | None = None
    threads: int = 1
    is_remote: bool = False
    package: str = __version__

    def record(self, status: Status, error: str | None = None, **figures: Any) -> Record:
        environment = self.environment
        conditions: Json = {
            "agent": self.agent.name,
            "entry": self.agent.entry,
            "kind": self.agent.kind,
            "options": self.agent.recorded_options,
            "world": environment.id,
            "world_version": environment.version,
            "world_digest": environment.digest,
            "scoring_version": environment.scoring_version,
            "package_version": self.package,
            "seed": self.seed,
            "salt_fingerprint": salt_fingerprint(self.salt) if environment.is_salted else None,
        }
        return Record(**figures | conditions, status=status, error=error)

    def play(self) -> EpisodeFiles:
        """Never raises: a fault outside the agent is recorded as one of infrastructure."""
        began = time.monotonic()
        try:
            with tempfile.TemporaryDirectory(prefix="physim-episode-") as scratch:
                file = Path(scratch, "transcript.jsonl")
                ending, result = self._unpacked()._play(file)
                transcript = file.read_text("utf-8") if result.figures and file.exists() else None
        except Exception as error:
            ending, result, transcript = failure("infrastructure_failed", error), Result({}), None
        details = result.story.details | ending.details
        short = {
            key: value
            for key, value in details.items()
            if not isinstance(value, list | dict) and len(str(value)) <= MAX_ERROR
        }
        seconds = round(time.monotonic() - began, 2)
        known = result.figures | {"briefed": ending.briefed, "details": short, "seconds": seconds}
        said = {"output": ending.output, "traceback": ending.traceback, "details": details}
        record = self.record(ending.status, ending.error, **known)
        story = result.story.model_copy(update=said)
        return EpisodeFiles(record=record, story=story, transcript=transcript)

    def _unpacked(self) -> Self:
        """The job as a worker can run it, with the user's files written to that worker's disk."""
        if self.package != __version__:
            raise PhysimError(f"this worker has physim {__version__}, not {self.package}")
        if not self.is_remote:
            return self
        agent = self.agent
        if agent.target and agent.source is not None:
            file = cached_copy(f"{agent.target.partition(':')[0]}.py", agent.source)
            agent = replace(agent, folder=str(file.parent))
        return replace(self, agent=agent, environment=self.environment.relocated())

    def _play(self, transcript: Path) -> tuple[Ending, Result]:
        environment, draw = self.environment, (self.seed, self.salt)
        if self.agent.kind != "agent":
            return Ending(), environment.reference(self.agent.entry, *draw, self.threads)
        with closing(environment.begin(*draw, transcript, self.threads)) as session:
            ending = self._call_agent(session)
            is_scored = ending.status != "infrastructure_failed"
            return ending, session.conclude() if is_scored else Result({})

    def _call_agent(self, session: Session) -> Ending:
        faults: list[Exception] = []

        def handle(message: Json) -> Json:
            """Notes the evaluator's faults, which an agent might catch or be blamed for."""
            try:
                reply = session.handle(message)
            except Exception as error:
                faults.append(error)
                raise
            if reply.get("error", {}).get("code") == "no_sandbox":
                faults.append(PhysimError(reply["error"]["message"]))
            return reply

        client, briefing = session.client, session.briefing
        if self.agent.target:
            ending = call_in_process(self.agent, client, briefing, handle, self.timeout)
        else:
            script = self.environment.baselines()[self.agent.entry]
            ending = call_agent(script, client(handle), briefing, {})
        if faults:
            raise faults[0]
        return ending
