"""One episode, from all that a worker needs for it, even on another machine, to its files."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from physim.agents.llm.dialogue import REFUSAL, REFUSED
from physim.agents.llm.journal import Journal
from physim.environments.protocol import Environment, Json, Result, Session
from physim.environments.story import Story
from physim.environments.worlds.session import WorldSession
from physim.errors import PhysimError
from physim.host.release import __version__
from physim.host.salt import salt_fingerprint
from physim.runs.execution.agent_call import Ending, call_agent, call_in_process, failure
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.command_call import call_command, details_of
from physim.runs.execution.confinement import confinement_of, method_for
from physim.runs.records.folder import (
    TRANSCRIPT,
    EpisodeFiles,
    mark_started,
    read_story,
    save_story,
)
from physim.runs.records.keys import keys_in, with_keys_hidden
from physim.runs.records.record import Record, Status
from physim.runs.records.workspace import CHECKPOINT, open_workspace, workspace_path

_LONGEST_DETAIL = 2_000


@dataclass(frozen=True)
class EpisodeJob:
    agent: AgentSpec
    environment: Environment
    seed: int
    salt: str = field(repr=False)
    path: Path
    """Its record's. The transcript is written beside that, as it is played."""
    suite: str | None = None
    timeout: float | None = None
    threads: int = 1
    package: str = __version__
    origin: Path | None = None
    """The run's folder, if `path` is in a copy of it. A cluster's workers may see both."""

    @property
    def transcript(self) -> Path:
        return self.path.with_suffix(TRANSCRIPT)

    @property
    def workspace(self) -> Path:
        return workspace_path(self.path)

    @property
    def checkpoint(self) -> Path:
        return self.workspace / CHECKPOINT

    def record(self, status: Status, error: str | None = None, **figures: Any) -> Record:
        agent, environment = self.agent, self.environment
        conditions: Json = {
            "agent": agent.name,
            "entry": agent.entry,
            "kind": agent.kind,
            "options": agent.recorded_options,
            "briefed": agent.briefed,
            "shell": agent.has_shell,
            "agent_digest": agent.digest,
            "pooled_with": agent.pooled_with,
            "server": agent.server,
            "first_server": agent.first_server,
            "suite": self.suite,
            "world": environment.id,
            "world_version": environment.version,
            "world_digest": environment.digest,
            "scoring_version": environment.scoring_version,
            "package_version": self.package,
            "seed": self.seed,
            "salt_fingerprint": salt_fingerprint(self.salt) if environment.is_salted else None,
        }
        return Record(**figures | environment.conditions | conditions, status=status, error=error)

    def mark_started(self, **figures: Any) -> None:
        mark_started(self.path, self.record("infrastructure_failed", "Cut short.", **figures))

    def play(self, before_reply: Callable[[], None] = lambda: None) -> EpisodeFiles:
        """Never raises: a fault outside the agent is recorded as one of infrastructure."""
        began = time.monotonic()
        try:
            if self.package != __version__:
                raise PhysimError(f"this worker has physim {__version__}, not {self.package}")
            ending, result = self._play(before_reply)
        except Exception as error:
            ending, result = failure("infrastructure_failed", error), Result({})
        return self.files(ending, result, began)

    def files(self, ending: Ending, result: Result, began: float) -> EpisodeFiles:
        """`began` is by the monotonic clock."""
        details = result.story.details | ending.details
        short = {
            key: value
            for key, value in details.items()
            if not isinstance(value, list | dict) and len(str(value)) <= _LONGEST_DETAIL
        }
        seconds = round(time.monotonic() - began, 2)
        known = result.figures | {"bounded": result.bounded, "details": short, "seconds": seconds}
        said = {"output": ending.output, "traceback": ending.traceback, "details": details}
        record = self.record(ending.status, ending.error, **known)
        return EpisodeFiles(record=record, story=result.story.model_copy(update=said))

    def _play(self, before_reply: Callable[[], None]) -> tuple[Ending, Result]:
        environment, draw = self.environment, (self.seed, self.salt)
        if self.agent.kind != "agent":
            return Ending(), environment.reference(self.agent.entry, *draw, self.threads)
        transcript = self.transcript
        ran: Json = {}
        if self.agent.has_process:
            ran = {"confinement": method_for(self.agent)}
            open_workspace(self.path)
        else:
            transcript.unlink(missing_ok=True)  # A baseline remembers nothing, and plays the same.
        with closing(environment.begin(*draw, transcript, self.threads)) as session:
            # Once it is finished, an agent gets no chance to keep its score from the record.
            if session.is_finished:
                ending = self._earlier_ending()
            else:
                ending = self._call_agent(session, before_reply)
            if self.agent.entry == "llm" and not ending.details:
                ending.details = self._saved_conversation(session)
            finished = session.is_finished
            if ending.details.get("stopped") == REFUSED and not finished:
                ending.status, ending.error = "infrastructure_failed", REFUSAL
            if ending.status == "infrastructure_failed":
                if not finished:
                    return ending, Result(ran)
                ending.status = "agent_failed"
            is_last = finished or ending.status == "ok"
            if is_last and ending.details and self.agent.has_process:
                # The agent may not be called again, and the runner may die before the record.
                save_story(self.path, Story(details=ending.details, output=ending.output))
            result = session.conclude_attempt(is_last)
        return ending, replace(result, figures=result.figures | ran | {"finished": finished})

    def _earlier_ending(self) -> Ending:
        """What the agent returned in the attempt that ended the episode, if it got so far."""
        story = read_story(self.path)
        if command := self.agent.command:
            output = story.output if story else ""
            return Ending(details=details_of(command, self.workspace), output=output)
        if story is None or story.traceback or self.agent.entry == "llm":
            return Ending()
        return Ending(details=story.details, output=story.output)

    def _saved_conversation(self, session: Session) -> Json:
        """The details that the `llm` agent did not live to return. No request is made."""
        if not self.checkpoint.exists():
            return {}

        def retell(client: Any) -> Any:
            journal = Journal(self.checkpoint, is_read_only=True)
            return self.environment.agents()["llm"](
                client, checkpoint=journal, **self.agent.options
            )

        ending = call_agent(retell, session.client(session.look), {}, {})
        keys = keys_in([self.agent.options, os.environ])
        return with_keys_hidden(ending, keys, "details").details

    def _call_agent(self, session: Session, before_reply: Callable[[], None]) -> Ending:
        faults: list[Exception] = []

        def handle(message: Json) -> Json:
            """Notes the evaluator's faults, which an agent might catch or be blamed for."""
            try:
                reply = session.handle(message)
                before_reply()
            except Exception as error:
                faults.append(error)
                raise
            if reply.get("error", {}).get("code") == "no_sandbox":
                faults.append(PhysimError(reply["error"]["message"]))
            return reply

        agent, client = self.agent, session.client
        own = self.workspace.resolve()
        offered = {"briefing": session.briefing, "checkpoint": own / CHECKPOINT}
        if agent.has_process:
            runs = filter(None, (self.path.parents[2], self.origin))
            files = self.environment.secret_files
            limits = self.timeout, confinement_of(agent, runs, own, self.salt, files)
            if agent.command and isinstance(session, WorldSession):
                ending = call_command(agent.command, session.episode, handle, own, *limits)
            else:
                ending = call_in_process(agent, client, offered, handle, *limits)
        else:
            script = self.environment.baselines()[agent.entry]
            ending = call_agent(script, client(handle), offered, {})
        if faults and not session.is_finished:
            return failure("infrastructure_failed", faults[0])
        return ending
