"""One request before a run, so that a wrong address, key or model shows at once."""

from typing import Any

from physim.agents.llm.conversation import first_messages, first_prompt_too_long, run_to_end
from physim.agents.llm.dialogue import Json
from physim.agents.llm.endpoints.endpoint import ContextOverflow, Endpoint
from physim.agents.llm.options import ModelOptions

_MOST_RETRIES = 2


def check_endpoint(system_prompt: str, opening: str, tools: list[Json], /, **options: Any) -> None:
    """Sends an episode's first prompt, and raises PhysimError unless a reply comes."""
    given = ModelOptions.checked(**options)
    impatient = given.model_copy(update={"retries": min(given.retries, _MOST_RETRIES)})

    async def ask() -> None:
        async with Endpoint(impatient) as endpoint:
            await endpoint.complete(first_messages(system_prompt, opening), tools)

    try:
        run_to_end(ask())
    except ContextOverflow as overflow:
        raise first_prompt_too_long(overflow) from None
