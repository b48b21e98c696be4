"""Playing a dialogue over the chat completions API, with the official client."""

import asyncio
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from physim.agents import Unavailable
from physim.agents.llm.dialogue import Dialogue, Json, ToolCall
from physim.errors import PhysimError, quoted
from physim.extras import require
from physim.interface import lenient

FORGOTTEN = "(This result was dropped to make room.)"
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|(prompt|input) is too long|maximum (prompt length|number "
    r"of tokens)|request[ _](entity )?too[ _]large",
    re.IGNORECASE,
)
_LONGEST_PAUSE = 8.0


class Chat:
    """One conversation. The client backs off from rate limits and server errors by itself."""

    def __init__(
        self,
        dialogue: Dialogue,
        system_prompt: str,
        opening: str,
        model: str,
        sampling: Json | None = None,
    ) -> None:
        self.dialogue = dialogue
        self.model = model
        self.sampling = sampling
        self.messages: list[Json] = [
            {"role": "system", "content": system_prompt},
            {"role": "user", "content": opening},
        ]
        self.input_tokens = 0
        self.output_tokens = 0
        self._forgotten: set[int] = set()

    async def play(self, base_url: str | None, key: str, retries: int, timeout: Any) -> None:
        """Go on until the dialogue stops. Raises `Unavailable` if the endpoint keeps failing."""
        import openai

        async with openai.AsyncOpenAI(
            base_url=base_url, api_key=key, max_retries=retries, timeout=timeout
        ) as client:
            while not self.dialogue.stopped:
                try:
                    completion = await self._complete(client)
                except openai.APIError as error:
                    if not _is_overflow(error):
                        reason = " ".join(str(error).split())[:500]
                        raise Unavailable(f"The model's endpoint failed: {reason}") from None
                    self._make_room()
                else:
                    await asyncio.to_thread(self._take_turn, completion)

    def record(self) -> Json:
        return {
            "model": self.model,
            "stopped": self.dialogue.stopped,
            "turns": self.dialogue.turns,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "failed_calls": self.dialogue.failed_calls,
            "dropped_results": len(self._forgotten),
            "messages": self.dialogue.visible(self.messages),
        }

    async def _complete(self, client: Any) -> Json:
        """Gateways also fail with a status of 200, which the client does not retry."""
        messages = self.dialogue.visible(self.messages)
        for index in self._forgotten:
            messages[index] = {**messages[index], "content": FORGOTTEN}
        for attempt in range(client.max_retries + 1):
            if attempt:
                await asyncio.sleep(min(2**attempt / 4, _LONGEST_PAUSE))
            response = await client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=messages,
                tools=[{"type": "function", "function": tool} for tool in self.dialogue.tools],
                extra_body=self.sampling,
            )
            match _json_or_none(response.text):
                case {"choices": [{"message": dict()}, *_]} as completion:
                    return dict(completion)
        raise Unavailable(f"The model's endpoint sent no reply: {quoted(response.text, 300)}")

    def _make_room(self) -> None:
        """Drop the older half of the tools' results from what the model sees."""
        results = [
            index
            for index, message in enumerate(self.messages)
            if message["role"] == "tool" and index not in self._forgotten
        ]
        self._forgotten.update(results[: len(results) // 2])
        if len(results) < 2:
            self.dialogue.stopped = "context_window"

    def _take_turn(self, completion: Json) -> None:
        sent = completion["choices"][0]["message"]
        reply = {key: value for key, value in sent.items() if value not in (None, [], "")}
        entries = reply.pop("tool_calls", None)
        results = []
        for number, entry in enumerate(entries if isinstance(entries, list) else []):
            call = _tool_call(entry, f"call_{self.dialogue.turns}_{number}")
            text = self.dialogue.call(call).text
            reply.setdefault("tool_calls", []).append(_well_formed(entry, call))
            results.append({"role": "tool", "tool_call_id": call.id, "content": text})
        if not results:
            # Some servers reject a history with an empty message, even one of their own.
            reply.setdefault("content", "(no reply)")
        self.messages += [{**reply, "role": "assistant"}, *results]
        read, written = (
            _count(completion.get("usage"), key) for key in ("prompt_tokens", "completion_tokens")
        )
        self.input_tokens += read
        self.output_tokens += written
        if follow_up := self.dialogue.end_turn(read + written):
            self.messages.append({"role": "user", "content": follow_up})


def _is_overflow(error: Exception) -> bool:
    return getattr(error, "status_code", None) in (400, 413) and bool(_OVERFLOW.search(str(error)))


def _json_or_none(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _count(usage: Any, key: str) -> int:
    count = _mapping(usage).get(key)
    return count if isinstance(count, int) else 0


def _tool_call(entry: Any, spare_id: str) -> ToolCall:
    function = _mapping(_mapping(entry).get("function"))
    id, name = _mapping(entry).get("id") or spare_id, function.get("name") or "unnamed"
    return ToolCall(str(id), str(name), function.get("arguments"))


def _well_formed(entry: Any, call: ToolCall) -> Json:
    """A call as it goes into the history. Servers that parse it again reject a broken one."""
    arguments = call.arguments or "{}"
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    if not isinstance(_json_or_none(text), dict):
        text = json.dumps({"as_sent": text})
    function = {"name": call.name, "arguments": text}
    return {**_mapping(entry), "id": call.id, "type": "function", "function": function}


def play_directly(
    dialogue: Dialogue,
    system_prompt: str,
    opening: str,
    model: str,
    base_url: str | None,
    retries: int,
    timeout: float,
    sampling: Json | None,
) -> Json:
    """Play to the end, and return the record. The key is read from OPENAI_API_KEY."""
    require("openai", "llm")
    base_url = base_url or os.environ.get("OPENAI_BASE_URL")
    key = os.environ.get("OPENAI_API_KEY")
    if not (key or base_url):
        raise Unavailable("Set OPENAI_API_KEY, or give the --base-url of your own endpoint.")
    if base_url and not str(base_url).startswith(("http://", "https://")):
        raise Unavailable(f"base_url: must start with http:// or https://: {quoted(base_url)}")
    if not isinstance(sampling, dict | None):
        raise PhysimError(f'sampling: must be like {{"temperature": 0}}, not {quoted(sampling)}')
    limits = lenient.integer(retries, "retries"), lenient.number(timeout, "timeout")
    chat = Chat(dialogue, system_prompt, opening, str(model), sampling)
    playing = chat.play(base_url, key or "none", *limits)
    if _is_in_event_loop():
        with ThreadPoolExecutor(1) as elsewhere:
            elsewhere.submit(asyncio.run, playing).result()
    else:
        asyncio.run(playing)
    return chat.record()


def _is_in_event_loop() -> bool:
    """As in a notebook, where a second loop cannot start."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
