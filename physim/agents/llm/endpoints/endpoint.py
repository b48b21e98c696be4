"""A model's server: which API it speaks, and how long to keep trying it."""

import os
import random
from asyncio import sleep
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from physim.agents import Unavailable
from physim.agents.llm.dialogue import Json
from physim.agents.llm.endpoints.api import Api, Completion, has_reasoning, without_reasoning
from physim.agents.llm.endpoints.failures import Cause, EndpointError
from physim.agents.llm.options import ModelOptions, is_claude
from physim.agents.llm.tally import Usage
from physim.errors import quoted
from physim.host.extras import require

MAX_ADVISED_WAIT = 600
_FIRST_PAUSE = 0.5
# Limits on rate are counted by the minute.
_LONGEST_PAUSES = {Cause.TRANSIENT: 8, Cause.RATE_LIMIT: 60}


class ContextOverflow(Unavailable):
    """The conversation does not fit the model's context."""


class Refused(Unavailable):
    """The provider would not let the model reply."""


class Endpoint:
    """`key` defaults to the provider's own variable, and is never sent to another provider.

    With `verbatim`, messages get no marks for a cache, since a trainer is recording them.
    """

    def __init__(
        self, options: ModelOptions, key: str | None = None, verbatim: bool = False
    ) -> None:
        self._options, self.api_name, self.url = options, options.first_api, options.url
        self._marks_cache = is_claude(options.model) and not verbatim
        self._stale = 0
        """So many of the first messages are sent without their reasoning."""
        provider = options.provider
        require(provider.lower(), "llm")
        self._key = key or os.environ.get(f"{provider}_API_KEY")
        if not (self._key or self.url):
            raise Unavailable(f"Set {provider}_API_KEY, or give the --base-url of your endpoint.")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise Unavailable(f"base_url: must start with http:// or https://: {quoted(self.url)}")
        self._api = self._connect()

    async def complete(
        self,
        messages: list[Json],
        tools: list[Json],
        charge: Callable[[Usage], None] = lambda usage: None,
    ) -> Completion:
        """Raises `Unavailable` if the server refuses, or keeps failing.

        `charge` is told of each request that was billed or refused, and brought no usable reply.
        """
        attempt = 0
        while True:
            stale, fresh = messages[: self._stale], messages[self._stale :]
            try:
                completion = await self._request([*map(without_reasoning, stale), *fresh], tools)
                usage = completion.usage
                # Silence from a model that has spoken is its own choice.
                if completion.is_empty and all(m["role"] != "assistant" for m in messages):
                    raise EndpointError(200, "the reply is empty", usage=usage)
                dropped = usage.dropped_reasoning + sum(map(has_reasoning, stale))
                return replace(completion, usage=replace(usage, dropped_reasoning=dropped))
            except EndpointError as error:
                reason = self._without_key(str(error))
                if error.cause is Cause.MALFORMED_CALL:
                    return Completion({"role": "assistant"}, usage=error.usage, malformed=reason)
                if error.cause is Cause.REFUSAL:
                    charge(replace(error.usage, is_refusal=True))
                    raise Refused(f"The provider refused to reply: {reason}") from None
                if error.usage != Usage():
                    charge(error.usage)
                if error.cause is Cause.STALE_REASONING and any(map(has_reasoning, fresh)):
                    self._stale = len(messages)
                    continue
                if error.cause is Cause.OVERFLOW:
                    raise ContextOverflow(reason) from None
                pause = _pause(error, attempt)
                if pause is None or attempt >= self._options.retries:
                    raise Unavailable(f"The model's endpoint failed: {reason}") from None
            attempt += 1
            await sleep(pause)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._api.close()

    async def _request(self, messages: list[Json], tools: list[Json]) -> Completion:
        try:
            return await self._api.complete(messages, tools)
        except EndpointError as error:
            may_change = self.api_name == "chat" and self._options.api is None
            if not (error.cause is Cause.NEEDS_RESPONSES and may_change):
                raise
        await self._api.close()
        self.api_name = "responses"
        self._api = self._connect()
        return await self._api.complete(messages, tools)

    def _without_key(self, text: str) -> str:
        """Errors go into records. A short key is a local server's stand-in for one."""
        return text.replace(self._key, "[key]") if self._key and len(self._key) >= 8 else text

    def _connect(self) -> Api:
        access = self._options, self.url, self._key or "none"
        if self.api_name == "chat":
            from physim.agents.llm.endpoints.chat import ChatApi

            return ChatApi(*access, self._marks_cache)
        require("pydantic_ai", "llm")
        from physim.agents.llm.endpoints.native import anthropic_api, responses_api

        return (anthropic_api if self.api_name == "anthropic" else responses_api)(*access)


def _pause(error: EndpointError, attempt: int) -> float | None:
    """The seconds to wait before the next try, or None if there is no use in one."""
    if error.cause not in _LONGEST_PAUSES or (error.advised_wait or 0) > MAX_ADVISED_WAIT:
        return None
    doubled = min(_FIRST_PAUSE * 2.0 ** min(attempt, 10), _LONGEST_PAUSES[error.cause])
    # Episodes that were refused together should not come back together.
    return (error.advised_wait or doubled) * random.uniform(1, 1.25)
