"""Playing a dialogue against an endpoint."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from physim.agents import Unavailable
from physim.agents.llm.dialogue import Dialogue, Json
from physim.agents.llm.endpoints.api import NATIVE, Completion
from physim.agents.llm.endpoints.endpoint import ContextOverflow, Endpoint
from physim.agents.llm.journal import Journal
from physim.agents.llm.options import ModelOptions

T = TypeVar("T")
UNCACHED = "Anthropic caches prompts only on its own API. Pass --option api=anthropic."


class Conversation:
    def __init__(self, dialogue: Dialogue, system_prompt: str, opening: str) -> None:
        self.dialogue = dialogue
        self.messages = first_messages(system_prompt, opening)

    async def play(self, endpoint: Endpoint) -> None:
        """Go on until the dialogue stops. Raises `Unavailable` if the model cannot be heard."""
        dialogue, journal = self.dialogue, self.dialogue.journal
        while not dialogue.stopped:
            prompt = dialogue.visible(self.messages)
            if journal.is_replaying:
                reply = journal.replay("reply")
            else:
                reply = journal.add("reply", await self._ask(endpoint, prompt))
            if reply is None:
                dialogue.make_room(self.messages)
            else:
                await asyncio.to_thread(self._take_turn, prompt, Completion.from_json(reply))

    async def _ask(self, endpoint: Endpoint, prompt: list[Json]) -> Json | None:
        """None stands for an overflow of the model's context."""
        try:
            return asdict(await endpoint.complete(prompt, self.dialogue.tools))
        except ContextOverflow as overflow:
            if not self.dialogue.turns:
                raise first_prompt_too_long(overflow) from None
            return None

    def _take_turn(self, prompt: list[Json], completion: Completion) -> None:
        dialogue, reply = self.dialogue, completion.message
        tokens = dialogue.tally.add(prompt, reply, completion.usage)
        # Some servers reject a history with an empty message, even one of their own.
        self.messages.append(reply if completion.calls else {"content": "(no reply)"} | reply)
        for call in completion.calls:
            text = dialogue.call(call).text
            self.messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
        complaint = completion.malformed and dialogue.refuse_malformed(completion.malformed)
        if said := "\n\n".join(filter(None, [complaint, dialogue.end_turn(tokens)])):
            self.messages.append({"role": "user", "content": said})


def first_messages(system_prompt: str, opening: str) -> list[Json]:
    return [{"role": "system", "content": system_prompt}, {"role": "user", "content": opening}]


def first_prompt_too_long(reason: object) -> Unavailable:
    return Unavailable(f"The first prompt does not fit the model's context: {reason}")


def play_directly(
    dialogue: Dialogue,
    system_prompt: str,
    opening: str,
    options: ModelOptions,
    checkpoint: Path | None = None,
) -> Json:
    """Play to the end, carrying on from `checkpoint` if it exists, and return the record."""
    conversation, endpoint = Conversation(dialogue, system_prompt, opening), Endpoint(options)
    dialogue.journal = Journal(checkpoint)

    async def play() -> None:
        async with endpoint:
            await conversation.play(endpoint)

    run_to_end(play())
    is_uncached = endpoint.api_name == "chat" and "//api.anthropic.com" in (endpoint.url or "")
    messages = dialogue.trimmed(conversation.messages)
    return {
        "model": options.model,
        "api": endpoint.api_name,
        **dialogue.summary(*[UNCACHED] * is_uncached),
        "messages": [{key: m[key] for key in m if key != NATIVE} for m in messages],
    }


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Also in a notebook, on whose thread a second event loop cannot start."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as elsewhere:
            return elsewhere.submit(asyncio.run, work).result()
    return asyncio.run(work)
