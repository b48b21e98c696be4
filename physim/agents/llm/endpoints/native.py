"""OpenAI's Responses API and Anthropic's Messages API, through the model layer of pydantic-ai.

It carries reasoning from turn to turn, places cache breakpoints, and knows each model's limits.
The rest of that library is not used: its `Agent` class checks the web for updates.
"""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import exceptions
from pydantic_ai import messages as parts
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from physim.agents import Unavailable
from physim.agents.llm.dialogue import Json, ToolCall
from physim.agents.llm.endpoints.api import NATIVE, Completion, call_entry
from physim.agents.llm.endpoints.failures import Cause, EndpointError, replies_dropped
from physim.agents.llm.options import ModelOptions
from physim.agents.llm.tally import Usage
from physim.errors import PhysimError

_RESPONSE = TypeAdapter(parts.ModelResponse)
# Breakpoints on blocks, since not every gateway takes Anthropic's automatic one.
_ANTHROPIC_CACHING = {"anthropic_cache_instructions": True, "anthropic_cache_messages": True}
_NEWEST_CLAUDE = "claude-opus-5-5"


class NativeApi:
    def __init__(self, model: Model, client: Any, settings: Any) -> None:
        self._model, self._client, self._settings = model, client, settings

    async def complete(self, messages: list[Json], tools: list[Json]) -> Completion:
        offered = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["parameters"],
                strict=False,
            )
            for tool in tools
        ]
        try:
            response = await model_request(
                self._model,
                list(_translated(messages)),
                model_settings=self._settings,
                model_request_parameters=ModelRequestParameters(function_tools=offered),
                instrument=False,
            )
        except exceptions.ModelHTTPError as error:
            raise EndpointError(error.status_code, str(error.body), error.headers) from None
        except exceptions.ModelConnectionError as error:
            raise EndpointError(None, str(error)) from None
        except exceptions.AgentRunError as error:
            raise EndpointError(200, str(error)) from None
        except exceptions.UserError as error:
            raise EndpointError(400, str(error)) from None
        return _completion(response)

    async def close(self) -> None:
        await self._client.close()


def responses_api(options: ModelOptions, url: str | None, key: str) -> NativeApi:
    import openai

    try:
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider
    except ImportError:
        raise PhysimError(
            f"The Responses API needs openai 3.67 or later, and this is {openai.__version__}."
        ) from None

    client = openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0, timeout=options.timeout)
    # A run may have begun on chat completions, whose names for these fields differ.
    fields = dict(options.sampling or {})
    if effort := fields.pop("reasoning_effort", None):
        fields.setdefault("reasoning", {"effort": effort})
    for name in fields.keys() & {"max_tokens", "max_completion_tokens"}:
        fields["max_output_tokens"] = fields.pop(name)
    # The library drops the reasoning of a model that is too new for it, unless it is told.
    is_reasoning = options.api is None or "reasoning" in fields
    profile: Any = {"openai_supports_encrypted_reasoning_content": True} if is_reasoning else None
    provider = OpenAIProvider(openai_client=client)
    model = OpenAIResponsesModel(options.model, provider=provider, profile=profile)
    return NativeApi(model, client, {"cache": True, "openai_store": False, "extra_body": fields})


def anthropic_api(options: ModelOptions, url: str | None, key: str) -> NativeApi:
    import anthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicStaleThinkingBlockWarning
    from pydantic_ai.providers.anthropic import AnthropicProvider

    root = url and url.rstrip("/").removesuffix("/v1")
    client = anthropic.AsyncAnthropic(
        base_url=root, api_key=key, max_retries=0, timeout=options.timeout
    )
    provider = AnthropicProvider(anthropic_client=client)
    model = AnthropicModel(options.model, provider=provider, profile=_profile(provider, options))
    warnings.simplefilter("ignore", AnthropicStaleThinkingBlockWarning)  # The record counts these.
    fields = dict(options.sampling or {})
    # The library must know of these, since what else it may send depends on them.
    settings = {"max_tokens": fields.pop("max_tokens", None)}
    settings["anthropic_thinking"] = fields.pop("thinking", None)
    given = {name: value for name, value in settings.items() if value is not None}
    _check_sent(model, given, fields)
    return NativeApi(model, client, _ANTHROPIC_CACHING | given | {"extra_body": fields})


def _profile(provider: Any, options: ModelOptions) -> Any:
    """A Claude that the library does not know is newer than those that it does."""
    if not (named := re.search("claude.*", options.model)):
        return None
    known = provider.model_profile(named[0].replace(".", "-"))  # Gateways write 4.5 for 4-5.
    limits = ("anthropic_max_output_tokens", "anthropic_rejects_max_tokens_beyond_context_window")
    return known if any(map(known.get, limits)) else provider.model_profile(_NEWEST_CLAUDE)


def _check_sent(model: Model, settings: Any, fields: Json) -> None:
    """The library leaves out what a model does not take, and a record would still name it."""
    with warnings.catch_warnings(action="ignore"):
        prepared: Any = model.prepare_request(
            settings | {"extra_body": dict(fields)}, ModelRequestParameters()
        )[0]
    sent = prepared | prepared["extra_body"]
    if lost := [name for name, value in (settings | fields).items() if sent.get(name) != value]:
        raise Unavailable(
            f"sampling: {model.model_name} cannot be sent this {' or '.join(lost)}. Leave it out."
        )


def _translated(messages: list[Json]) -> Iterator[parts.ModelMessage]:
    request: list[parts.ModelRequestPart] = []
    names: dict[str, str] = {}
    for message in messages:
        role, content = message["role"], message.get("content", "")
        if role == "system":
            request.append(parts.SystemPromptPart(content))
        elif role == "user":
            request.append(parts.UserPromptPart(content))
        elif role == "tool":
            id = message["tool_call_id"]
            request.append(parts.ToolReturnPart(names[id], content, id))
        else:
            yield parts.ModelRequest(request)
            yield (response := _response(message))
            request, names = [], {call.tool_call_id: call.tool_name for call in response.tool_calls}
    yield parts.ModelRequest(request)


def _response(message: Json) -> parts.ModelResponse:
    if NATIVE in message:
        return _RESPONSE.validate_python(message[NATIVE])
    said = [parts.TextPart(str(message["content"]))] if message.get("content") else []
    calls = [
        parts.ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"])
        for call in message.get("tool_calls", [])
    ]
    return parts.ModelResponse([*said, *calls])


def _completion(response: parts.ModelResponse) -> Completion:
    usage, ending = _usage(response), response.finish_reason
    if ending == "content_filter":
        reason = (response.provider_details or {}).get("refusal", "no reason was given")
        raise EndpointError(200, str(reason), cause=Cause.REFUSAL, usage=usage)
    if ending == "error" or (ending is None and response.state == "incomplete"):
        raise EndpointError(200, "the reply broke off before its end", usage=usage)
    calls = [ToolCall(c.tool_call_id, c.tool_name, c.args) for c in response.tool_calls]
    message = {
        "role": "assistant",
        "content": response.text,
        "reasoning_content": response.thinking,
        "tool_calls": [call_entry(call) for call in calls],
    }
    # Neither API takes back a reply that holds reasoning alone.
    if calls or response.text:
        message[NATIVE] = _RESPONSE.dump_python(response, mode="json")
    return Completion({key: value for key, value in message.items() if value}, calls, usage)


def _usage(response: parts.ModelResponse) -> Usage:
    changes = (response.provider_details or {}).get("input_transformations") or []
    tokens, is_truncated = response.usage, response.finish_reason == "length"
    counts = tokens.input_tokens, tokens.output_tokens, tokens.cache_read_tokens
    return Usage(*counts, is_truncated, dropped_reasoning=replies_dropped(changes))
