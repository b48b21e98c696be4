"""CA Gas as a task for language models, and its `llm` agent."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import BaseModel

from physim.adapters.tasks import DEFAULT_TASKS, Outcome, Rollout, task_numbers
from physim.agents.llm.chat import play_directly
from physim.agents.llm.dialogue import Json, ToolReply
from physim.errors import PhysimError, quoted
from physim.interface import lenient
from physim.life import FLIP_CELL, VERSION, CAGas, Settings, system_prompt, trim_viewports

METRICS = ("changes", "area", "population", "flips")
_AXES = ("x", "y")


class GasTask(BaseModel, frozen=True):
    settings: Settings

    @property
    def name(self) -> str:
        return f"ca-gas-{self.settings.seed}"

    @property
    def system_prompt(self) -> str:
        return system_prompt(self.settings)

    @property
    def opening(self) -> str:
        return CAGas(self.settings).observation()

    def begin(self, max_turns: int | None = None, max_tokens: int | None = None) -> Rollout:
        return GasRollout(CAGas(self.settings), max_turns, max_tokens)


class GasRollout(Rollout):
    """Each reply is one generation, with or without flips."""

    tools: ClassVar[list[Json]] = [FLIP_CELL]

    def __init__(self, game: CAGas, max_turns: int | None, max_tokens: int | None) -> None:
        super().__init__(max_turns, max_tokens)
        self.game = game

    def visible(self, messages: Sequence[Json]) -> list[Json]:
        return trim_viewports(messages, self.game.settings.keep_viewports)

    def conclude(self) -> Outcome:
        # The generations that are left run unattended, so that stopping early never pays.
        self.game.wait()
        figures = self.game.figures()
        return Outcome(
            self.game.reward,
            {name: figures[name] for name in METRICS} | {"failed_calls": self.failed_calls},
            {"version": VERSION, "stopped": self.stopped or "interrupted"},
        )

    def _answer(self, name: str, arguments: Any) -> ToolReply:
        try:
            if name != FLIP_CELL["name"]:
                raise PhysimError(f"there is no tool {quoted(name)}, only {FLIP_CELL['name']}")
            given = lenient.record(arguments, "arguments", _AXES, required=_AXES)
            x, y = (lenient.integer(given[axis], axis) for axis in _AXES)
        except PhysimError as refusal:
            return ToolReply(f"Refused: {str(refusal).rstrip('.')}. Nothing changed.", failed=True)
        flips_before = self.game.flips
        return ToolReply(self.game.flip_cell(x, y), failed=self.game.flips == flips_before)

    def _follow_up(self, tokens: int) -> str | None:
        self.game.step()
        if self.game.done:
            self.stopped = "finished"
        return None if self.stopped else self.game.observation()


def gas_tasks(num_tasks: int = DEFAULT_TASKS, **settings: Any) -> list[GasTask]:
    """Task i has the seed `seed` + i."""
    first = Settings(**settings)
    CAGas(first)  # A start that cannot be read is refused now, and not in every rollout.
    return [GasTask(settings=first.for_task(index)) for index in task_numbers(num_tasks)]


def llm(
    game: CAGas,
    *,
    model: str,
    base_url: str | None = None,
    max_turns: int | None = None,
    max_tokens: int | None = None,
    retries: int = 8,
    timeout: float = 600,
    sampling: Json | None = None,
) -> Json:
    """Let a model behind an OpenAI-compatible endpoint play the game to its end."""
    turns, tokens = (
        None if limit is None else lenient.integer(limit, name, least=1)
        for name, limit in (("max_turns", max_turns), ("max_tokens", max_tokens))
    )
    rollout = GasRollout(game, turns, tokens)
    prompts = system_prompt(game.settings), game.observation()
    record = play_directly(rollout, *prompts, model, base_url, retries, timeout, sampling)
    rollout.conclude()
    return record
