"""A model's conversation with a world, and the `llm` agent."""

from collections.abc import Iterable, Mapping
from typing import Any

from physim.agents.llm.conversation import play_directly
from physim.agents.llm.dialogue import Dialogue, Json, ToolReply
from physim.agents.llm.journal import Checkpoint
from physim.agents.llm.options import ModelOptions
from physim.interface import lenient
from physim.interface.client import Client
from physim.interface.compact import for_model, page_count
from physim.interface.lenient import Refusal
from physim.interface.tools import refusal_reply, system_prompt, tools_offered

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


def tool_specs(tools_off: Iterable[str]) -> list[Json]:
    return [tool.spec for tool in tools_offered(tools_off).values()]


class WorldDialogue(Dialogue):
    """Shows the contracts to a model that is about to run out of turns or tokens without them.

    `promised_turns` is what the opening said, if a harness has since set a tighter limit.
    """

    def __init__(
        self,
        lab: Client,
        max_turns: int = DEFAULT_TURNS,
        max_tokens: int | None = None,
        promised_turns: int | None = None,
    ) -> None:
        self.tools_off = lab.status().tools_off
        self.tools = tool_specs(self.tools_off)
        super().__init__(max_turns, max_tokens)
        self.lab = lab
        self.hurried = False
        """Whether the experiments were ended for the model."""
        self._promised_turns = promised_turns or max_turns

    def summary(self) -> Json:
        return super().summary() | {"hurried": self.hurried}

    def _answer(self, name: str, arguments: Any) -> ToolReply:
        return ToolReply(*self.journal.remembered("result", lambda: self._send(name, arguments)))

    def _send(self, name: str, arguments: Any) -> tuple[str, bool]:
        try:
            given = lenient.decoded(arguments, "arguments")
            if not isinstance(given, Mapping):
                raise Refusal(f"arguments: must be a mapping, not {lenient.described(given)}")
        except Refusal as refusal:
            reply = refusal_reply(refusal)
        else:
            id = given.get("request_id") or self.journal.request_id
            reply = self.lab.call({**given, "op": name, "request_id": id})
        return for_model(reply), "error" in reply

    def _follow_up(self, tokens: int) -> str | None:
        said = self._reminder(tokens)
        if self.turns > 1 or self.stopped or self.max_turns == self._promised_turns:
            return said
        return f"Correction: you have at most {self.max_turns} replies in all. {said or ''}".strip()

    def _reminder(self, tokens: int) -> str | None:
        phase = self.journal.remembered("phase", lambda: self.lab.status().phase)
        has_given_up = self._silent_turns >= _MOST_SILENT_TURNS
        if phase == "finished":
            self.stopped = "finished"
        elif phase == "answering" and has_given_up:
            self.stopped = "no_tool_calls"
        if self.stopped:
            return None
        if phase == "exploring" and (has_given_up or self._is_short_of_time(tokens)):
            self.hurried, self._silent_turns = True, 0
            return "\n\n".join([TIME_IS_SHORT, *self._contracts()])
        if self.turns + 1 == self.max_turns:
            return LAST_REPLY
        return NUDGE if self._silent_turns else None

    def _contracts(self) -> list[str]:
        """Ends the experiments. Every page is shown, as there may be no turn left to fetch one."""
        first = self._answer("ready", {"confirm": True}).text
        later = range(2, page_count(first) + 1)
        return [first, *(self._answer("status", {"page": page}).text for page in later)]

    def _is_short_of_time(self, latest_tokens: int) -> bool:
        assert self.max_turns is not None
        for_answers = min(_MOST_ANSWERING_TURNS, max(2, self.max_turns // 4))
        if self.max_turns - self.turns <= for_answers:
            return True
        for left, latest in self._allowances:
            # The answers are written once. A limit may not count their being read again.
            share = latest / latest_tokens if latest_tokens else 1
            answering = _ANSWERING_TOKENS * (1 + (_REPLIES_KEPT_BACK - 1) * share)
            if left <= _REPLIES_KEPT_BACK * latest + answering:
                return True
        return False


def llm(lab: Client, *, model: str, checkpoint: Checkpoint = None, **options: Any) -> Json:
    """Let a language model play, under `ModelOptions`. The caller asks for the score."""
    given = ModelOptions.checked(model=model, **options)
    max_turns = lenient.integer(given.max_turns or DEFAULT_TURNS, "max_turns", least=2)
    dialogue = WorldDialogue(lab, max_turns, given.max_tokens)
    prompts = system_prompt(dialogue.tools_off), opening(max_turns)
    return play_directly(dialogue, *prompts, given, checkpoint)
