"""Worlds as tasks for language models."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from physim.adapters.tasks import DEFAULT_TASKS, Outcome, Rollout, task_numbers, tighter
from physim.agents.llm.world import DEFAULT_TURNS, WorldDialogue, opening
from physim.errors import PhysimError, quoted, suggestion
from physim.evaluator import Episode
from physim.evaluator.salt import salt_from_environment
from physim.interface.client import Client
from physim.interface.tools import SYSTEM_PROMPT
from physim.presets import load_preset

METRICS = ("preparation", "theory", "answered", "questions", "coverage", "ticks_used")


class WorldTask(BaseModel, frozen=True):
    world: str = Field("D0", description="A world or a preset file; several, with commas between.")
    seed: int = Field(0, ge=0, description="The seed of each world's first task.")
    max_turns: int = Field(DEFAULT_TURNS, ge=2, description="Replies of the model.")
    max_tokens: int | None = Field(None, ge=1, description="Tokens in and out, over all replies.")
    transcripts: str | None = Field(None, description="A folder for `physim replay` transcripts.")

    @property
    def name(self) -> str:
        return f"{load_preset(self.world).id}-{self.seed}"

    @property
    def system_prompt(self) -> str:
        return SYSTEM_PROMPT

    @property
    def opening(self) -> str:
        return opening(self.max_turns)

    def begin(self, max_turns: int | None = None, max_tokens: int | None = None) -> Rollout:
        file = f"{self.name}-{secrets.token_hex(4)}.jsonl"
        episode = Episode(
            self.world,
            self.seed,
            salt_from_environment(),
            transcript=Path(self.transcripts, file) if self.transcripts else None,
            threads=1,  # Harnesses fill the cores with rollouts.
        )
        turns = min(self.max_turns, max_turns or self.max_turns)
        return WorldRollout(episode, turns, tighter(self.max_tokens, max_tokens), self.max_turns)


class WorldRollout(WorldDialogue, Rollout):
    def __init__(
        self, episode: Episode, max_turns: int, max_tokens: int | None, promised_turns: int
    ) -> None:
        super().__init__(Client(episode.handle), max_turns, max_tokens)
        self._episode = episode
        self._promised_turns = promised_turns

    def conclude(self) -> Outcome:
        episode = self._episode
        if episode.phase == "exploring":
            self.lab.ready(confirm=True)
        if episode.phase == "answering":
            self.lab.finish()
        assert episode.report is not None
        figures = episode.report.summary() | {"ticks_used": episode.ticks_used}
        path = episode.transcript.path
        about = episode.transcript.header.model_dump(exclude={"format", "version"}) | {
            "stopped": self.stopped or "interrupted",
            "hurried": self.hurried,
            "strata": figures["strata"],
            "transcript": str(path) if path else None,
        }
        metrics = {name: figures[name] for name in METRICS}
        return Outcome(figures["prediction"], metrics | {"failed_calls": self.failed_calls}, about)

    def close(self) -> None:
        self._episode.close()

    def _follow_up(self, tokens: int) -> str | None:
        """The opening was written before the harness set a limit of its own."""
        said = super()._follow_up(tokens)
        if self.turns > 1 or self.stopped or self.max_turns == self._promised_turns:
            return said
        return f"Correction: you have at most {self.max_turns} replies in all. {said or ''}".strip()


def world_tasks(
    world: str | Sequence[str] = "D0", num_tasks: int = DEFAULT_TASKS, **settings: Any
) -> list[WorldTask]:
    """The worlds in turn, and each with one seed after another."""
    for key in settings.keys() - WorldTask.model_fields.keys():
        known = [*WorldTask.model_fields, "num_tasks"]
        advice = suggestion(key, known) or f" The settings are {', '.join(known)}."
        raise PhysimError(f"unknown setting {quoted(key)}.{advice}")
    try:
        first = WorldTask(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        raise PhysimError(f"{fault['loc'][0]}: {fault['msg']}") from None
    listed = world if isinstance(world, list | tuple) else str(world).split(",")
    names = [str(name).strip() for name in listed]
    ids = [load_preset(name).id for name in names]
    if not ids or len(set(ids)) < len(ids):
        raise PhysimError(f"world: must name one world or more, each once, not {quoted(world)}")
    return [
        first.model_copy(
            update={"world": names[index % len(names)], "seed": first.seed + index // len(names)}
        )
        for index in task_numbers(num_tasks)
    ]
