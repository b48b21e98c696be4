"""Any environment as tasks for a harness that runs language models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, cycle, islice
from typing import Any, Self

from physim.agents.llm.conversation import first_prompt_too_long
from physim.agents.llm.dialogue import REFUSAL, REFUSED, Allowance, Json
from physim.agents.llm.tally import Usage
from physim.environments import environment_of
from physim.environments.protocol import Environment
from physim.errors import PhysimError, quoted
from physim.interface import lenient

DEFAULT_TASKS = 100
MAX_TASKS = 100_000
MAX_MIX = 10_000
UNHEARD = "No reply came from the model, so the episode has no score."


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
        self._stale = self._dropped_reasoning = 0

    def conclude(self, failure: str | None = None) -> tuple[dict[str, float | None], Json]:
        """The figures, of which `reward` is one, and how the episode went.

        Every figure is None if no reply ever came, the provider refused, or the harness gives a
        `failure`: the blanks that are left would not be the model's.
        """
        kind, about = self._environment, self.dialogue.summary()
        names = (*kind.scores, *kind.metrics)
        counts = {name: about.pop(name) for name in ("tool_calls", "failed_calls")}
        if self.dialogue.stopped == REFUSED:
            failure = REFUSAL
        elif not self.dialogue.turns:
            failure = UNHEARD
        if failure:
            return dict.fromkeys([*names, *counts, "reward"]), about | {"warning": failure}
        result = self._session.conclude()
        figures = {name: result.figures[name] for name in names}
        return figures | counts | {"reward": kind.reward(result)}, result.about | about

    # The rest is for harnesses that carry the messages themselves, as pydantic models.

    def visible(self, messages: Sequence[Any]) -> list[Any]:
        shown = self.dialogue.visible([{"role": m.role, "content": m.content} for m in messages])
        seen = [
            message if message.content is now["content"] else _with_content(message, now["content"])
            for message, now in zip(messages, shown, strict=True)
        ]
        return [*map(_without_reasoning, seen[: self._stale]), *seen[self._stale :]]

    def drop_reasoning(self, messages: Sequence[Any]) -> bool:
        """After a server has refused it as stale. Returns whether there was any left to drop."""
        fresh = sum(_without_reasoning(each) != each for each in messages[self._stale :])
        self._stale, self._dropped_reasoning = len(messages), self._dropped_reasoning + fresh
        return fresh > 0

    def note_refusal(self, usage: Usage) -> None:
        self.dialogue.tally.charge(replace(usage, is_refusal=True))
        self.dialogue.note_refusal()

    def make_room(self, messages: Sequence[Any], reason: object) -> None:
        """After an overflow of the model's context. Raises `Unavailable` at the first prompt."""
        if not self.dialogue.turns:
            raise first_prompt_too_long(reason)
        self.dialogue.make_room(_plain(messages))

    def end_turn(
        self, prompt: Sequence[Any], reply: Any, usage: Usage, limit: Allowance | None = None
    ) -> str | None:
        *sent, written = _plain([*prompt, reply])
        usage = replace(usage, dropped_reasoning=usage.dropped_reasoning + self._dropped_reasoning)
        return self.dialogue.end_turn(self.dialogue.tally.add(sent, written, usage), limit)


def task_stream(kind: type[Environment], /, mix: Any = None, **settings: Any) -> Iterator[Task]:
    """Without end: all that the settings name in turn, each with one seed after another.

    `mix` gives each a whole number of turns in every round, where the default is one.
    """
    named = kind.create(**settings)
    shares = _shares(mix, len(named))
    named[0].check()
    seeds = [count(each.settings.seed) for each in named]
    # Each one's turns are spread evenly over the round.
    turns = sorted(((turn + 0.5) / n, at) for at, n in enumerate(shares) for turn in range(n))
    return (Task(named[at], next(seeds[at])) for _, at in cycle(turns))


def tasks_of(
    kind: type[Environment], /, num_tasks: int = DEFAULT_TASKS, **settings: Any
) -> list[Task]:
    """The first tasks of `task_stream`."""
    if (wanted := lenient.integer(num_tasks, "num_tasks", least=1)) > MAX_TASKS:
        raise PhysimError(f"num_tasks: is over the limit of {MAX_TASKS:,}")
    return list(islice(task_stream(kind, **settings), wanted))


def _shares(mix: Any, worlds: int) -> list[int]:
    if mix is None:
        return [1] * worlds
    listed = mix if isinstance(mix, list | tuple) else str(mix).split(",")
    shares = [lenient.integer(share, "mix") for share in listed]
    if len(shares) != worlds or not 0 < sum(shares) <= MAX_MIX:
        raise PhysimError(
            f"mix: needs one whole number for each world, {worlds} in all, with a sum from 1 to "
            f"{MAX_MIX:,}, not {quoted(mix)}"
        )
    return shares


def _with_content(message: Any, content: str) -> Any:
    """For a call that failed, Inspect sends the `error` in place of the content."""
    no_error = {"error": None} if hasattr(message, "error") else {}
    return message.model_copy(update={"content": content, **no_error})


def _without_reasoning(message: Any) -> Any:
    """Inspect keeps it among the parts of the content, and verifiers beside that."""
    keys = ("reasoning_content", "thinking_blocks")
    changes: Json = {key: None for key in keys if getattr(message, key, None)}
    if message.role == "assistant" and isinstance(parts := message.content, list):
        changes["content"] = [part for part in parts if getattr(part, "type", "") != "reasoning"]
    return message.model_copy(update=changes) if changes else message


def _plain(messages: Sequence[Any]) -> list[Json]:
    return [
        {"role": m.role, "content": getattr(m, "text", m.content)}
        | {"tool_calls": getattr(m, "tool_calls", None)}
        for m in messages
    ]
