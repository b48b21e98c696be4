"""The chat completions API, which most servers speak, each with demands of its own.

Replies go back to the server as they came. That keeps whatever a provider hides in them, such as
signatures of its reasoning, and lets a trainer match them to the tokens that it sampled.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import openai

from physim.agents.llm.dialogue import Json, ToolCall
from physim.agents.llm.endpoints.api import (
    NATIVE,
    Completion,
    call_entry,
    json_or_none,
    with_standard_keys,
)
from physim.agents.llm.endpoints.failures import Cause, EndpointError, cause_of_ending
from physim.agents.llm.options import ModelOptions
from physim.agents.llm.tally import Usage

Adjustment = Callable[[list[Json]], list[Json]]
_FINISH_REASONS = ("finish_reason", "native_finish_reason")


class ChatApi:
    def __init__(self, options: ModelOptions, url: str | None, key: str, marks_cache: bool) -> None:
        self._options = options
        self._client = openai.AsyncOpenAI(
            base_url=url, api_key=key, max_retries=0, timeout=options.timeout
        )
        self._adjustments: list[Adjustment] = []
        self._marks_cache = marks_cache

    async def complete(self, messages: list[Json], tools: list[Json]) -> Completion:
        """A conversation that is refused is adjusted, and stays so, in each way that may help."""
        messages = [{key: m[key] for key in m if key != NATIVE} for m in messages]
        for adjust in self._adjustments:
            messages = adjust(messages)
        try:
            sent = _with_cache_marks(messages) if self._marks_cache else messages
            return await self._request(sent, tools)
        except EndpointError as error:
            # A gateway that takes no such marks may say so in any words.
            is_unreadable = error.cause is Cause.BAD_REQUEST or "cache_control" in str(error)
            remedies = [] if "cache_control" in str(error) else _remedies(error)
            for adjust in remedies:
                if adjust not in self._adjustments and adjust(messages) != messages:
                    self._adjustments.append(adjust)
                    return await self.complete(messages, tools)
            if self._marks_cache and is_unreadable:
                self._marks_cache = False
                return await self.complete(messages, tools)
            raise

    async def close(self) -> None:
        await self._client.close()

    async def _request(self, messages: Any, tools: Any) -> Completion:
        try:
            response = await self._client.chat.completions.with_raw_response.create(
                model=self._options.model,
                messages=messages,
                tools=[{"type": "function", "function": tool} for tool in tools],
                extra_body=self._options.sampling,
            )
        except openai.APIStatusError as error:
            refusal = error.response
            raise EndpointError(refusal.status_code, refusal.text, refusal.headers) from None
        except openai.APIError as error:
            raise EndpointError(None, f"{error} {error.__cause__ or ''}") from None
        body = _mapping(json_or_none(response.text))
        choices = body.get("choices")
        choice = _mapping(choices[0] if isinstance(choices, list) and choices else None)
        usage, sent = _usage(_mapping(body.get("usage")), choice), choice.get("message")
        ending = " ".join(str(choice.get(key) or "") for key in _FINISH_REASONS).strip()
        if excuse := _mapping(sent).get("refusal"):
            ending = f"refusal: {excuse}"
        cause = cause_of_ending(ending)
        if cause in (Cause.MALFORMED_CALL, Cause.REFUSAL):
            raise EndpointError(200, f"the reply ended with {ending}", cause=cause, usage=usage)
        if cause or not isinstance(sent, dict):
            raise EndpointError(200, f"no reply in {response.text}", response.headers, usage=usage)
        return _completion(sent, usage, len(messages))


def _remedies(error: EndpointError) -> list[Adjustment]:
    """Those that an error's words suggest. A chat template's own refusal comes as a 500."""
    if error.cause is not Cause.BAD_REQUEST and error.status != 500:
        return []
    words = str(error).lower()
    is_unwanted = any(word in words for word in ("unsupported", "not permitted", "not allowed"))
    return [
        *([_with_turns_alternating] if "role" in words else []),
        *([_with_reasoning] if "reasoning_content" in words and not is_unwanted else []),
        *([_with_standard_keys] if "reasoning" in words or is_unwanted else []),
    ]


def _with_turns_alternating(messages: list[Json]) -> list[Json]:
    """Mistral refuses a user's message straight after a tool's."""
    mended = messages[:1]
    for before, message in pairwise(messages):
        if (before["role"], message["role"]) == ("tool", "user"):
            mended.append({"role": "assistant", "content": "Noted."})
        mended.append(message)
    return mended


def _with_reasoning(messages: list[Json]) -> list[Json]:
    """DeepSeek wants this key in every reply, even in one that came without it."""
    return [{"reasoning_content": ""} | m if m["role"] == "assistant" else m for m in messages]


def _with_standard_keys(messages: list[Json]) -> list[Json]:
    """Some servers refuse the keys that they added themselves."""
    return list(map(with_standard_keys, messages))


def _with_cache_marks(messages: list[Json]) -> list[Json]:
    """Claude caches a prompt only up to a mark. Here are two: the system prompt, and the end."""
    marked = list(messages)
    for at in (0, -1):
        part = {"type": "text", "text": messages[at]["content"]}
        marked[at] = messages[at] | {"content": [part | {"cache_control": {"type": "ephemeral"}}]}
    return marked


def _completion(sent: Json, usage: Usage, position: int) -> Completion:
    message = {key: value for key, value in sent.items() if value not in (None, [], "")}
    if sent.get("reasoning_content") == "":
        message["reasoning_content"] = ""
    entries = message.pop("tool_calls", None)
    calls: list[ToolCall] = []
    for entry in map(_mapping, entries if isinstance(entries, list) else []):
        function = _mapping(entry.get("function"))
        # Mistral takes only ids of nine letters and digits.
        id = entry.get("id") or f"c{position:05}{len(calls):03}"
        call = ToolCall(str(id), str(function.get("name") or "unnamed"), function.get("arguments"))
        calls.append(call)
        message.setdefault("tool_calls", []).append(entry | call_entry(call))
    return Completion(message | {"role": "assistant"}, calls, usage)


def _usage(usage: Json, choice: Json) -> Usage:
    read = _count(usage, "prompt_tokens")
    # Gemini and xAI count reasoning in the total alone.
    written = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - read)
    cached = (
        _count(_mapping(usage.get("prompt_tokens_details")), "cached_tokens")
        or _count(usage, "prompt_cache_hit_tokens")
        or _count(usage, "cache_read_input_tokens")
    )
    return Usage(read, written, cached, choice.get("finish_reason") in ("length", "model_length"))


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _count(usage: Json, key: str) -> int:
    count = usage.get(key)
    return max(count, 0) if isinstance(count, int) else 0
