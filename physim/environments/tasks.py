"""Any environment as tasks for a harness that runs language models."""

from dataclasses import dataclass
from typing import Any, Self

from physim.agents.llm.dialogue import Json
from physim.environments import environment_of
from physim.environments.protocol import Environment
from physim.errors import PhysimError
from physim.interface import lenient

DEFAULT_TASKS = 100
MAX_TASKS = 100_000


@dataclass(frozen=True)
class Task:
    """One episode to be played."""

    environment: Environment
    seed: int

    @property
    def name(self) -> str:
        return f"{self.environment.id}-{self.seed}"

    @property
    def opening(self) -> str:
        return self.environment.opening(self.seed)

    def to_json(self) -> Json:
        """Harnesses write this to their logs, so it holds no secret."""
        settings = self.environment.settings.model_dump()
        return {"environment": self.environment.id, **settings, "seed": self.seed}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        settings = dict(data)
        (environment,) = environment_of(settings.pop("environment")).create(**settings)
        return cls(environment, data["seed"])


class Rollout:
    """A model's attempt at a task, within these limits of the harness's own."""

    def __init__(
        self, task: Task, max_turns: int | None = None, max_tokens: int | None = None
    ) -> None:
        self._environment = task.environment
        self._session = task.environment.begin(task.seed)
        client = self._session.client(self._session.handle)
        self.dialogue = task.environment.dialogue(client, max_turns, max_tokens)
        self.close = self._session.close

    def conclude(self) -> tuple[dict[str, float | None], Json]:
        """The figures, of which `reward` is one, and how the episode went."""
        result, dialogue, kind = self._session.conclude(), self.dialogue, self._environment
        figures = {name: result.figures[name] for name in (*kind.scores, *kind.metrics)}
        figures |= {"reward": figures[kind.scores[0]], "failed_calls": dialogue.failed_calls}
        ending: Json = {"stopped": dialogue.stopped or "interrupted"}
        return figures, result.about | ending | {"hurried": getattr(dialogue, "hurried", False)}

    def visible_models(self, messages: list[Any]) -> list[Any]:
        """`Dialogue.visible`, for harnesses whose messages are pydantic models."""
        shown = self.dialogue.visible([{"role": m.role, "content": m.content} for m in messages])
        return [
            message if message.content is now["content"] else message.model_copy(update=now)
            for message, now in zip(messages, shown, strict=True)
        ]


def tasks_of(
    kind: type[Environment], /, num_tasks: int = DEFAULT_TASKS, **settings: Any
) -> list[Task]:
    """All that the settings name in turn, and each with one seed after another."""
    count = lenient.integer(num_tasks, "num_tasks", least=1)
    if count > MAX_TASKS:
        raise PhysimError(f"num_tasks: is over the limit of {MAX_TASKS:,}")
    named = kind.create(**settings)
    rounds = (divmod(index, len(named)) for index in range(count))
    return [Task(named[place], named[place].settings.seed + lap) for lap, place in rounds]
