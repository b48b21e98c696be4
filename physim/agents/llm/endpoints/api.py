"""What each API does for an endpoint."""

import json
from dataclasses import dataclass, field
from typing import Any, Protocol

from physim.agents.llm.dialogue import Json, ToolCall
from physim.agents.llm.tally import Usage

NATIVE = "native"
"""The key under which a reply keeps the form that its own API must be sent back."""
_STANDARD_KEYS = ("role", "content", "tool_calls", "tool_call_id")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


@dataclass(frozen=True)
class Completion:
    message: Json
    """The reply, as it goes into the conversation."""
    calls: list[ToolCall] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    malformed: str | None = None
    """Why the server could not read a call that the model made."""

    @property
    def is_empty(self) -> bool:
        written = (value for key, value in self.message.items() if key != "role")
        return not (self.usage.output_tokens or any(written))

    @classmethod
    def from_json(cls, data: Json) -> "Completion":
        calls = [ToolCall(**call) for call in data["calls"]]
        return cls(data["message"], calls, Usage(**data["usage"]), data["malformed"])


class Api(Protocol):
    async def complete(self, messages: list[Json], tools: list[Json]) -> Completion:
        """One request, with no retry. A failure raises `EndpointError`."""

    async def close(self) -> None: ...


def with_standard_keys(message: Json) -> Json:
    return {key: message[key] for key in _STANDARD_KEYS if key in message}


def without_reasoning(message: Json) -> Json:
    """Servers put it under keys of their own, or among the parts of the content."""
    kept = with_standard_keys(message)
    if isinstance(parts := kept.get("content"), list):
        said = [p for p in parts if not (isinstance(p, dict) and p.get("type") in _THOUGHTS)]
        kept["content"] = said or "(no reply)"
    return kept


def has_reasoning(message: Json) -> bool:
    if NATIVE in message:
        return any(part["part_kind"] == "thinking" for part in message[NATIVE]["parts"])
    return without_reasoning(message) != message


def call_entry(call: ToolCall) -> Json:
    """A call as it goes into the conversation. Servers that parse it again reject a broken one."""
    arguments = call.arguments or "{}"
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    if not isinstance(json_or_none(text), dict):
        text = json.dumps({"as_sent": text})
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": text}}


def json_or_none(text: str) -> Any:
    """With no NaN and no half of a surrogate pair, neither of which could be sent back."""
    try:
        value = json.loads(text, parse_constant=lambda _: None)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
