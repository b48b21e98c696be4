"""A model's conversation with a world, and the `llm` agent."""

from collections.abc import Mapping
from typing import Any, ClassVar

from physim.agents.llm.chat import play_directly
from physim.agents.llm.dialogue import Dialogue, Json, ToolReply
from physim.interface import lenient
from physim.interface.client import Client
from physim.interface.compact import for_model
from physim.interface.lenient import Refusal
from physim.interface.tools import SYSTEM_PROMPT, TOOLS, EpisodePhase, refusal_reply

DEFAULT_TURNS = 100
NUDGE = "Only tool calls have any effect. Go on with one."
TIME_IS_SHORT = (
    "The experiments are over, so that you have time to answer. Answer every contract in your "
    "next reply, then call finish."
)
LAST_REPLY = "Your next reply is the last. Use it to answer the contracts that are still open."

_MOST_SILENT_TURNS = 3
_MOST_ANSWERING_TURNS = 8
# What is kept back from a limit on tokens: this many replies, each dearer than the latest one by
# about the size of the contracts and their answers.
_REPLIES_KEPT_BACK = 3
_ANSWERING_TOKENS = 10_000


def opening(max_turns: int) -> str:
    return f"Begin. You have at most {max_turns} replies, and each may call several tools."


class WorldDialogue(Dialogue):
    """Shows the contracts to a model that is about to run out of turns or tokens without them."""

    tools: ClassVar[list[Json]] = [
        {"name": tool.name, "description": tool.description, "parameters": tool.schema}
        for tool in TOOLS.values()
    ]

    def __init__(
        self, lab: Client, max_turns: int = DEFAULT_TURNS, max_tokens: int | None = None
    ) -> None:
        super().__init__(max_turns, max_tokens)
        self.lab = lab
        self.hurried = False
        """Whether the experiments were ended for the model."""
        self._silent_turns = 0

    def _answer(self, name: str, arguments: Any) -> ToolReply:
        self._silent_turns = -1
        try:
            given = lenient.decoded(arguments, "arguments")
            if not isinstance(given, Mapping):
                raise Refusal(f"arguments: must be a mapping, not {lenient.described(given)}")
        except Refusal as refusal:
            reply = refusal_reply(refusal)
        else:
            reply = self.lab.call({**given, "op": name})
        return ToolReply(for_model(reply), failed="error" in reply)

    def _follow_up(self, tokens: int) -> str | None:
        self._silent_turns += 1
        phase: EpisodePhase = self.lab.status().phase
        has_given_up = self._silent_turns >= _MOST_SILENT_TURNS
        if phase == "finished":
            self.stopped = "finished"
        elif phase == "answering" and has_given_up:
            self.stopped = "no_tool_calls"
        if self.stopped:
            return None
        if phase == "exploring" and (has_given_up or self._is_short_of_time(tokens)):
            self.hurried, self._silent_turns = True, 0
            contracts = self.lab.call({"op": "ready", "confirm": True})
            return f"{TIME_IS_SHORT}\n\n{for_model(contracts)}"
        if self.turns + 1 == self.max_turns:
            return LAST_REPLY
        return NUDGE if self._silent_turns else None

    def _is_short_of_time(self, latest_tokens: int) -> bool:
        assert self.max_turns is not None
        for_answers = min(_MOST_ANSWERING_TURNS, max(2, self.max_turns // 4))
        if self.max_turns - self.turns <= for_answers:
            return True
        kept_back = _REPLIES_KEPT_BACK * (latest_tokens + _ANSWERING_TOKENS)
        return self.max_tokens is not None and self.max_tokens - self.tokens <= kept_back


def llm(
    lab: Client,
    *,
    model: str,
    base_url: str | None = None,
    max_turns: int = DEFAULT_TURNS,
    max_tokens: int | None = None,
    retries: int = 8,
    timeout: float = 600,
    sampling: Json | None = None,
) -> Json:
    """Let a model behind an OpenAI-compatible endpoint play. The caller asks for the score."""
    max_turns = lenient.integer(max_turns, "max_turns", least=2)
    if max_tokens is not None:
        max_tokens = lenient.integer(max_tokens, "max_tokens", least=1)
    dialogue = WorldDialogue(lab, max_turns, max_tokens)
    record = play_directly(
        dialogue, SYSTEM_PROMPT, opening(max_turns), model, base_url, retries, timeout, sampling
    )
    return {**record, "hurried": dialogue.hurried}
