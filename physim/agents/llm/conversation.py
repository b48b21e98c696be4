"""Playing a dialogue against an endpoint."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any, TypeVar

from physim.agents import Unavailable
from physim.agents.llm.dialogue import Dialogue, Json
from physim.agents.llm.endpoints.api import NATIVE, Completion
from physim.agents.llm.endpoints.endpoint import ContextOverflow, Endpoint, Refused
from physim.agents.llm.journal import Checkpoint, Journal
from physim.agents.llm.options import ModelOptions, is_claude
from physim.agents.llm.tally import Usage

T = TypeVar("T")


class Conversation:
    def __init__(self, dialogue: Dialogue, system_prompt: str, opening: str) -> None:
        self.dialogue = dialogue
        self.messages = first_messages(system_prompt, opening)
        self.api: str | None = None
        """The one through which the latest reply came."""

    async def play(self, endpoint: Endpoint | None) -> None:
        """Go on until the dialogue stops, or with no endpoint until its journal ends.

        Raises `Unavailable` if the model cannot be heard.
        """
        dialogue, journal = self.dialogue, self.dialogue.journal
        while not dialogue.stopped:
            if journal.is_replaying:
                reply = journal.replay("reply")
            elif endpoint is None:
                return
            else:
                try:
                    reply = journal.add("reply", await self._ask(endpoint))
                except Refused:  # Saved refusals do not count here, so resuming tries again.
                    dialogue.note_refusal()
                    continue
            if reply is None:
                dialogue.make_room(self.messages)
            elif "unused" in reply:
                dialogue.tally.charge(Usage(**reply["unused"]))
            else:
                self.api = reply.get("api")
                await asyncio.to_thread(self._take_turn, Completion.from_json(reply))

    async def _ask(self, endpoint: Endpoint) -> Json | None:
        """None stands for an overflow of the model's context."""
        dialogue = self.dialogue

        def charge(usage: Usage) -> None:
            dialogue.journal.add("reply", {"unused": asdict(usage)})
            dialogue.tally.charge(usage)

        try:
            reply = await endpoint.complete(dialogue.visible(self.messages), dialogue.tools, charge)
        except ContextOverflow as overflow:
            if not dialogue.turns:
                raise first_prompt_too_long(overflow) from None
            return None
        return asdict(reply) | {"api": endpoint.api_name}

    def _take_turn(self, completion: Completion) -> None:
        dialogue, reply = self.dialogue, completion.message
        tokens = dialogue.tally.add(dialogue.visible(self.messages), reply, completion.usage)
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
    checkpoint: Checkpoint = None,
) -> Json:
    """Play to the end, carrying on from `checkpoint` if it exists, and return the record."""
    conversation = Conversation(dialogue, system_prompt, opening)
    dialogue.journal = checkpoint if isinstance(checkpoint, Journal) else Journal(checkpoint)
    dialogue.tally.expects_cache = is_claude(options.model)

    async def play() -> None:
        async with Endpoint(options) as endpoint:
            await conversation.play(endpoint)

    run_to_end(conversation.play(None) if dialogue.journal.is_read_only else play())
    messages = dialogue.trimmed(conversation.messages)
    return {
        "model": options.model,
        "api": conversation.api or options.first_api,
        **dialogue.summary(),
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
