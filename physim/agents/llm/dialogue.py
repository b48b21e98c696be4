"""An episode as a conversation, whichever harness carries the messages."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from physim.agents.llm.journal import Journal
from physim.agents.llm.tally import Tally

Json = dict[str, Any]
FORGOTTEN = "(This result was dropped to make room.)"
OUT_OF_ROOM = "The conversation outgrew the model's context, which ended the episode early."
REFUSED = "refused"
"""The value of `stopped` when the provider would not let the model reply."""
REFUSAL = "The provider refused to reply, so the episode has no score."
MOST_REFUSALS = 3


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Any
    """A mapping, or text that ought to be the JSON of one."""


@dataclass(frozen=True)
class ToolReply:
    text: str
    failed: bool = False


class Allowance(NamedTuple):
    """A limit on tokens, in its own measure, which may count only some of them."""

    left: float
    latest: float
    """What the latest reply took of it."""


class Dialogue(ABC):
    """For each reply of the model, a harness makes its `call`s in order, then calls `end_turn`.

    It goes on until `stopped` is set. Nothing that a model sends can make either method raise.
    The model is sent what is `visible`, and if that overflows its context, `make_room` is called.
    """

    tools: list[Json]
    """The name, description and parameters (a JSON Schema) of each tool."""

    def __init__(self, max_turns: int | None = None, max_tokens: int | None = None) -> None:
        self.max_turns = max_turns
        self.max_tokens = max_tokens
        self.turns = 0
        self.tokens = 0
        self.tool_calls = 0
        self.failed_calls = 0
        self.dropped_results = 0
        self.tally = Tally(self.tools)
        self.journal = Journal()
        """Through this goes whatever could not be found again by replaying the model's calls."""
        self.stopped: str | None = None
        """Why the conversation is over, once it is."""
        self._this_turn: dict[str, ToolReply] = {}
        self._silent_turns = 0
        """The latest replies in a row that made no call."""
        self._refusals = 0
        self._allowances: list[Allowance] = []

    def call(self, call: ToolCall) -> ToolReply:
        """A call that comes twice in a turn, with the same id, is made once."""
        # Some servers number calls afresh in every reply, so an id means nothing across turns.
        key = json.dumps([call.id or len(self._this_turn), call.name, call.arguments])
        if key not in self._this_turn:
            self._count(key, self._answer(call.name, _or_empty(call.arguments)))
        return self._this_turn[key]

    def refuse_malformed(self, reason: str) -> str:
        """Counts a call that the server could not parse. Returns what to tell the model."""
        reply = ToolReply(f"Your tool call could not be read, and did nothing: {reason}", True)
        self._count("malformed", reply)
        return reply.text

    def note_refusal(self) -> None:
        """The provider refused, which is no turn. The same prompt is sent again, a few times."""
        self._refusals += 1
        if self._refusals >= MOST_REFUSALS:
            self.stopped = REFUSED

    def end_turn(self, tokens: int = 0, harness_limit: Allowance | None = None) -> str | None:
        """Counts a reply and its tokens, in and out. Returns what the user says next, if any."""
        self.turns += 1
        self.tokens += tokens
        self._refusals = 0
        self._allowances = [harness_limit] if harness_limit else []
        if self.max_tokens is not None:
            self._allowances.append(Allowance(self.max_tokens - self.tokens, tokens))
        self._silent_turns = 0 if self._this_turn else self._silent_turns + 1
        self._this_turn.clear()
        if self.max_turns is not None and self.turns >= self.max_turns:
            self.stopped = "max_turns"
        elif any(allowance.left <= 0 for allowance in self._allowances):
            self.stopped = "max_tokens"
        return self._follow_up(tokens)

    def trimmed(self, messages: Sequence[Json]) -> list[Json]:
        """The conversation without what has gone out of date."""
        return list(messages)

    def visible(self, messages: Sequence[Json]) -> list[Json]:
        """The conversation as the model is to see it."""
        shown = self.trimmed(messages)
        results = [index for index, message in enumerate(shown) if message["role"] == "tool"]
        for index in results[: self.dropped_results]:
            shown[index] = shown[index] | {"content": FORGOTTEN}
        return shown

    def make_room(self, messages: Sequence[Json]) -> None:
        """Drops the older half of the tools' results, or stops if there is only the latest."""
        left = sum(message["role"] == "tool" for message in messages) - self.dropped_results
        self.dropped_results += left // 2
        if left < 2:
            self.stopped = "context_window"

    def summary(self) -> Json:
        """How the conversation went. `warning` has a line for each thing that seems amiss."""
        counts = ("turns", "tool_calls", "failed_calls", "dropped_results")
        found = {name: getattr(self, name) for name in counts} | self.tally.counts()
        amiss = self.tally.warnings(made_calls=self.tool_calls > 0)
        if self.stopped == "context_window":
            amiss.append(OUT_OF_ROOM)
        if self.stopped == REFUSED:
            amiss.append(REFUSAL)
        if amiss:
            found["warning"] = "\n".join(amiss)
        return {"stopped": self.stopped or "interrupted", **found}

    def _count(self, key: str, reply: ToolReply) -> None:
        self._this_turn[key] = reply
        self.tool_calls += 1
        self.failed_calls += reply.failed

    @abstractmethod
    def _answer(self, name: str, arguments: Any) -> ToolReply: ...

    @abstractmethod
    def _follow_up(self, tokens: int) -> str | None: ...


def _or_empty(arguments: Any) -> Any:
    """Servers spell "no arguments" in several ways."""
    blank = arguments is None or (isinstance(arguments, str) and arguments.strip() in ("", "null"))
    return {} if blank else arguments
