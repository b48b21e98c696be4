"""The environment protocol. Its docstrings are the contract."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from physim.agents.llm.dialogue import Dialogue
from physim.environments.story import Story
from physim.errors import PhysimError, quoted, suggestion
from physim.host.files import cache_folder, replacing
from physim.interface.validation import validated

Json = dict[str, Any]
Send = Callable[[Json], Json]
"""A function from a message to its reply."""
Agent = Callable[..., Any]


@dataclass(frozen=True)
class Result:
    figures: Json
    """Each score and metric by name. None where one does not apply."""
    story: Story = field(default_factory=Story)
    about: Json = field(default_factory=dict)
    """Versions and conditions, for a harness's log."""
    bounded: dict[str, float] = field(default_factory=dict)
    """From 0 to 1, each of the scores that this episode offered. See `bounded_reward`."""


class Session(ABC):
    """The evaluator's side of one episode. An agent can affect it only through `handle`."""

    client: Callable[[Send], Any]
    """Makes what an agent is given. It is pickled for the agent's process, so it has no secret."""
    briefing: Any = None
    """Public facts, for agents that have a parameter of this name."""

    @property
    def is_finished(self) -> bool:
        """Whether the episode has ended, so that its score can never change."""
        return False

    @abstractmethod
    def handle(self, message: Any) -> Json:
        """The reply to a message. Bad input is refused in the reply, and never raises."""

    @abstractmethod
    def conclude(self) -> Result:
        """Score the episode as it stands. One that was cut short is scored like any other."""

    def conclude_attempt(self, is_last: bool) -> Result:
        """Like `conclude`. But if it is cut short, or is not the last, the agent can carry on."""
        return self.conclude()

    def look(self, message: Any) -> Json:
        """Like `handle`, for retelling what an agent did. It may change no score."""
        return {"note": "The episode was cut off before this call was answered."}

    def close(self) -> None:  # noqa: B027
        """Let go of the episode's processes and files."""


class Environment(ABC):
    """A kind of task under fixed settings. Each seed draws one episode of it."""

    title: ClassVar[str]
    Settings: ClassVar[type[BaseModel]]
    """What a user may set. It has a `seed`, which is that of a harness's first task."""
    scores: ClassVar[tuple[str, ...]] = ("reward",)
    """Figures that reports average. The first is the one that counts."""
    metrics: ClassVar[tuple[str, ...]] = ()
    """Further figures, which harnesses log."""
    step_unit: ClassVar[str] = "steps"
    """What the figure `ticks_used` counts."""
    is_salted: ClassVar[bool] = False
    """Whether it hides anything, so that the salt matters."""
    is_briefed: ClassVar[bool] = False
    """Whether its sessions have a briefing."""
    scoring_version: ClassVar[int] = 1
    references: ClassVar[tuple[str, ...]] = ()
    """Scores that only the evaluator can earn, which `reference` gives."""

    explanation: ClassVar[str] = "Higher rewards are better."
    """What the first score means, in a sentence for reports."""

    id: str
    version: int = 1
    system_prompt: str
    tools: list[Json]
    """The name, description and parameters (a JSON Schema) of each of a model's tools."""
    secret_files: tuple[Path, ...] = ()
    """The user's files that state what an agent is to find out."""

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @classmethod
    def create(cls, **values: Any) -> list[Self]:
        """All that these settings name. A bad setting raises PhysimError."""
        known = cls.Settings.model_fields
        for key in values.keys() - known.keys():
            advice = suggestion(key, known) or f" The settings are {', '.join(known)}."
            raise PhysimError(f"unknown setting {quoted(key)}.{advice}")
        return cls.named_by(validated(cls.Settings, values))

    @classmethod
    def named_by(cls, settings: Any) -> list[Self]:
        return [cls(settings)]

    @property
    def digest(self) -> str:
        """Tells apart two of one id and version whose scores must not be pooled."""
        return digest(self.settings.model_dump(exclude={"seed"}))

    @classmethod
    def baselines(cls) -> Mapping[str, Agent]:
        """The scripted agents, weakest first. They take no options."""
        return {}

    @classmethod
    def agents(cls) -> Mapping[str, Agent]:
        """Other built-in agents. They run as a user's would, in a process of their own."""
        return {}

    @classmethod
    def disclosure(cls, agent: str, track: str) -> tuple[str, str] | None:
        """What a built-in agent or reference is told that others are not: in short, and in full."""
        return None

    @classmethod
    def ladder(cls) -> list[str]:
        return [*cls.baselines(), *cls.references]

    @abstractmethod
    def begin(
        self, seed: int, salt: str | None = None, transcript: Path | None = None, threads: int = 1
    ) -> Session:
        """An episode, resumed if the transcript exists. The salt defaults to PHYSIM_SALT."""

    @abstractmethod
    def opening(self, seed: int) -> str:
        """What a model is told first, after the system prompt."""

    @abstractmethod
    def dialogue(self, client: Any, max_turns: int | None, max_tokens: int | None) -> Dialogue:
        """A model's conversation with a session's client, within a harness's own limits."""

    def reward(self, result: Result) -> float:
        """The one number that a harness is given."""
        return float(result.figures[self.scores[0]])

    def check(self) -> None:  # noqa: B027
        """Raise PhysimError if this machine cannot play it."""

    @property
    def conditions(self) -> Json:
        """Further fields of its records: `track`, `tools_off` and `budget_scale`."""
        return {}

    def reference(self, name: str, seed: int, salt: str, threads: int) -> Result:
        raise PhysimError(f"{self.id} has no reference {quoted(name)}")

    def relocated(self) -> Self:
        """Itself, fit to run on a machine that cannot see the user's files."""
        return self


def check_weights(kind: type[Environment], weights: Mapping[str, float]) -> None:
    for name, weight in weights.items():
        if name not in kind.scores:
            raise PhysimError(f"weights: {quoted(name)} is not one of {', '.join(kind.scores)}")
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise PhysimError(f"weights: {name} must be a number from 0 up, not {quoted(weight)}")
    if not any(weights.values()):
        raise PhysimError("weights: at least one must be above 0")


def bounded_reward(result: Result, weights: Mapping[str, float]) -> float:
    """A reward from 0 to 1: the weighted mean of the bounded scores.

    A part that the episode did not offer, such as a preparation, gives its weight to the others.
    """
    total = sum(weights.get(name, 0) for name in result.bounded)
    earned = sum(weights.get(name, 0) * score for name, score in result.bounded.items())
    return earned / total if total else 0.0


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def cached_copy(name: str, text: str) -> Path:
    """A user's file, written to this machine's cache."""
    path = cache_folder("shipped") / digest([name, text]) / name
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path
