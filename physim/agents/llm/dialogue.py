"""An episode as a conversation, whichever harness carries the messages."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

Json = dict[str, Any]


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


class Dialogue(ABC):
    """For each reply of the model, a harness makes its `call`s in order, then calls `end_turn`.

    It goes on until `stopped` is set. Nothing that a model sends can make either method raise.
    """

    tools: ClassVar[list[Json]]
    """The name, description and parameters (a JSON Schema) of each tool."""

    def __init__(self, max_turns: int | None = None, max_tokens: int | None = None) -> None:
        self.max_turns = max_turns
        self.max_tokens = max_tokens
        self.turns = 0
        self.tokens = 0
        self.failed_calls = 0
        self.stopped: str | None = None
        """Why the conversation is over, once it is."""
        self._this_turn: dict[str, ToolReply] = {}

    def call(self, call: ToolCall) -> ToolReply:
        """A call that comes twice in a turn, with the same id, is made once."""
        # Some servers number calls afresh in every reply, so an id means nothing across turns.
        key = json.dumps([call.id or len(self._this_turn), call.name, call.arguments])
        if key not in self._this_turn:
            reply = self._this_turn[key] = self._answer(call.name, _or_empty(call.arguments))
            self.failed_calls += reply.failed
        return self._this_turn[key]

    def end_turn(self, tokens: int = 0) -> str | None:
        """Counts a reply and its tokens, in and out. Returns what the user says next, if any."""
        self.turns += 1
        self.tokens += tokens
        self._this_turn.clear()
        if self.max_turns is not None and self.turns >= self.max_turns:
            self.stopped = "max_turns"
        elif self.max_tokens is not None and self.tokens >= self.max_tokens:
            self.stopped = "max_tokens"
        return self._follow_up(tokens)

    def visible(self, messages: Sequence[Json]) -> list[Json]:
        """The conversation as the model is to see it."""
        return list(messages)

    @abstractmethod
    def _answer(self, name: str, arguments: Any) -> ToolReply: ...

    @abstractmethod
    def _follow_up(self, tokens: int) -> str | None: ...


def _or_empty(arguments: Any) -> Any:
    """Servers spell "no arguments" in several ways."""
    blank = arguments is None or (isinstance(arguments, str) and arguments.strip() in ("", "null"))
    return {} if blank else arguments
