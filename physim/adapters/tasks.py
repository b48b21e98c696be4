"""What the adapters for language models need of either environment."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from physim.agents.llm.dialogue import Dialogue, Json
from physim.errors import PhysimError
from physim.interface import lenient

DEFAULT_TASKS = 100
MAX_TASKS = 100_000


@dataclass(frozen=True)
class Outcome:
    reward: float
    metrics: dict[str, float | None]
    """None where a figure does not apply, such as the score of a theory that was not sent."""
    about: Json
    """Versions, and how the episode ended."""


class Rollout(Dialogue):
    """A dialogue that owns its episode."""

    @abstractmethod
    def conclude(self) -> Outcome:
        """Score the episode as it stands. One that was cut short is scored like any other."""

    def close(self) -> None:
        """Let go of the episode's processes and files."""

    def visible_models(self, messages: list[Any]) -> list[Any]:
        """`visible`, for harnesses whose messages are pydantic models."""
        shown = self.visible([{"role": m.role, "content": m.content} for m in messages])
        return [
            message if message.content is now["content"] else message.model_copy(update=now)
            for message, now in zip(messages, shown, strict=True)
        ]


class Task(Protocol):
    """One episode to be played. Harnesses write it to their logs, so it holds no secret."""

    @property
    def name(self) -> str: ...

    @property
    def system_prompt(self) -> str: ...

    @property
    def opening(self) -> str: ...

    def begin(self, max_turns: int | None = None, max_tokens: int | None = None) -> Rollout:
        """A new episode, which also keeps within these limits of the harness's own."""

    def model_dump(self) -> Json: ...


def tighter(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)


def task_numbers(num_tasks: Any) -> range:
    count = lenient.integer(num_tasks, "num_tasks", least=1)
    if count > MAX_TASKS:
        raise PhysimError(f"num_tasks: is over the limit of {MAX_TASKS:,}")
    return range(count)
