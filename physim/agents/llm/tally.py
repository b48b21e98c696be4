"""Counting a conversation's tokens, and noticing a server that is not set up for the task."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

NO_CALLS = "The model made no tool call. "
CALLS_AS_TEXT = NO_CALLS + (
    "It wrote calls as text, which the server did not parse: start llama.cpp with --jinja, or "
    "vLLM with --enable-auto-tool-choice and the model's --tool-call-parser."
)
TOOLS_UNSEEN = NO_CALLS + (
    "Its prompts were too short to hold the tools, so the server's chat template probably has none."
)
CALLS_CUT_OFF = NO_CALLS + "Its replies were cut off before one came."
CALLS_UNUSED = NO_CALLS + "Check that it was trained to use tools, and that its server offers them."
TRUNCATED = "Replies were cut off at the server's limit on their length."
UNCOUNTED = "The server did not count tokens, so they were estimated from the length of the text."
HISTORY_LOST = (
    "The prompt's tokens stopped growing while the conversation grew, so the server probably "
    "dropped old messages. Raise its context length (in Ollama, OLLAMA_CONTEXT_LENGTH)."
)
UNCACHED = (
    "No prompt was read from a cache, so every turn was paid for in full. Claude caches only on "
    "request, which this server does not pass on. Use Anthropic's own API if it has that."
)

_BYTES_PER_TOKEN, _MOST_BYTES_PER_TOKEN = 4, 8
# A prompt may also lose tokens now and then because a server has dropped old reasoning.
_FEWEST_STALLS, _SHARE_OF_STALLS = 3, 0.1
_REPLIES_TO_FILL_A_CACHE = 3


@dataclass(frozen=True)
class Usage:
    """Of one reply. A count of 0 means that the server gave none."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """Those of the input that the server had cached."""
    is_truncated: bool = False
    is_refusal: bool = False
    dropped_reasoning: int = 0
    """The earlier replies whose reasoning the model no longer saw."""


class Tally:
    def __init__(self, tools: list[dict[str, Any]]) -> None:
        self.input_tokens = self.output_tokens = self.cached_tokens = self.truncated_replies = 0
        self.refusals = self.dropped_reasoning = 0
        self.expects_cache = False
        """Whether the model is one that is much dearer without a cache."""
        self._tool_bytes = len(json.dumps(tools))
        names = "|".join(re.escape(tool["name"]) for tool in tools)
        self._written_call = re.compile(rf"<tool_call|<function|\b({names})\(|\"({names})\"")
        self._causes: set[str] = set()
        self._latest = (0, 0)
        """The tokens and the bytes of the latest prompt that the server counted."""
        self._replies = 0
        self._stalls = 0
        """Prompts that had more text than the one before, and no more tokens."""

    def add(self, prompt: Sequence[dict[str, Any]], reply: dict[str, Any], usage: Usage) -> int:
        """Takes messages in the format of chat completions. Returns the tokens, in and out."""
        sent, written = sum(map(_size, prompt)), _size(reply)
        if usage.input_tokens:
            tokens_before, sent_before = self._latest
            self._stalls += sent > sent_before and usage.input_tokens <= tokens_before
            self._latest = usage.input_tokens, sent
        least = (sent + self._tool_bytes) / _MOST_BYTES_PER_TOKEN
        if not self._replies and 0 < usage.input_tokens < least:
            self._causes.add(TOOLS_UNSEEN)
        if self._written_call.search(str(reply.get("content"))):
            self._causes.add(CALLS_AS_TEXT)
        read = usage.input_tokens or (sent + self._tool_bytes) // _BYTES_PER_TOKEN
        output = usage.output_tokens or -(-written // _BYTES_PER_TOKEN)
        self._replies += 1
        self.truncated_replies += usage.is_truncated
        self.charge(replace(usage, input_tokens=read, output_tokens=output))
        return read + output

    def charge(self, usage: Usage) -> None:
        """Counts a request that was billed, whether or not its reply could be used."""
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.cached_tokens += usage.cached_tokens
        self.refusals += usage.is_refusal
        self.dropped_reasoning = max(self.dropped_reasoning, usage.dropped_reasoning)

    def counts(self) -> dict[str, int]:
        names = ("input_tokens", "output_tokens", "cached_tokens", "truncated_replies")
        return {name: getattr(self, name) for name in (*names, "refusals", "dropped_reasoning")}

    def warnings(self, made_calls: bool) -> list[str]:
        """Fixed sentences, so that a report can count the episodes that share one."""
        found = [TRUNCATED] if self.truncated_replies else []
        if self._replies and not made_calls:
            likely = (cause for cause in (CALLS_AS_TEXT, TOOLS_UNSEEN) if cause in self._causes)
            found.insert(0, next(likely, CALLS_CUT_OFF if found else CALLS_UNUSED))
        if self._stalls >= max(_FEWEST_STALLS, _SHARE_OF_STALLS * self._replies):
            found.append(HISTORY_LOST)
        if self._replies and not self._latest[0]:
            found.append(UNCOUNTED)
        if (
            self.expects_cache
            and self._replies >= _REPLIES_TO_FILL_A_CACHE
            and not self.cached_tokens
        ):
            found.append(UNCACHED)
        return found


def _size(message: dict[str, Any]) -> int:
    """Without reasoning, which many servers leave out of later prompts."""
    texts = (str(message.get(key) or "") for key in ("content", "tool_calls"))
    return sum(len(text.encode(errors="replace")) for text in texts)
