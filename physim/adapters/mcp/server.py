"""The table of tools as an MCP server, and that server on standard input and output."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from physim.adapters.mcp.served import ServedEpisode
from physim.adapters.shell.handout import offers_data
from physim.errors import quoted
from physim.evaluator.transcript import TranscriptInUse
from physim.host.release import __version__
from physim.interface.compact import for_model
from physim.interface.tools import Message, system_prompt, tools_offered

Context = ServerRequestContext[Any, Any]

_PROMPT = types.Prompt(name="study", description="Study the system, and answer its contracts.")
DATA = types.Resource(
    uri="physim://data",
    name="data",
    description="Every experiment's dials and gauges at full resolution and, after ready, the "
    "contracts. It can run to megabytes, so save it to a file.",
    mime_type="application/json",
)
_BROKEN = {"code": "server_error", "message": "The evaluator failed. Its log has the reason."}
_IN_USE = {"code": "in_use", "message": "Another server has this episode open. End that one first."}


async def reply_to(message: Message, episode: ServedEpisode) -> Message:
    try:
        return await episode.call(message)
    except Exception as error:
        return {"error": _told_of(error, str(message.get("op")))}


def build_server(
    episode_of: Callable[[Context], ServedEpisode],
    tools_off: Sequence[str] = (),
    data_path: str | None = None,
) -> Server[Any]:
    """Arguments go to the episode unchecked, since it accepts more forms than the schemas do."""
    prompt, resources = system_prompt(tools_off), [DATA] if offers_data(tools_off) else []

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_tools(tools_off, data_path))

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reply = await reply_to({**(call.arguments or {}), "op": call.name}, episode_of(context))
        text = types.TextContent(type="text", text=for_model(reply))
        return types.CallToolResult(content=[text], is_error="error" in reply)

    async def list_resources(*_: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=resources)

    async def read_resource(
        context: Context, asked: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if not (resources and asked.uri == DATA.uri):
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {quoted(asked.uri)}.")
        try:
            text = await episode_of(context).data()
        except Exception as error:
            raise MCPError(types.INTERNAL_ERROR, _told_of(error, DATA.uri)["message"]) from None
        content = types.TextResourceContents(uri=DATA.uri, mime_type=DATA.mime_type, text=text)
        return types.ReadResourceResult(contents=[content])

    async def list_prompts(*_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT])

    async def get_prompt(_: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        if asked.name != _PROMPT.name:
            raise MCPError(types.INVALID_PARAMS, f"The only prompt is '{_PROMPT.name}'.")
        text = types.TextContent(type="text", text=prompt)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])

    return Server(
        "physim",
        version=__version__,
        instructions=prompt,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def serve_stdio(episode: ServedEpisode, tools_off: Sequence[str] = ()) -> None:
    server = build_server(lambda _: episode, tools_off)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def _tools(tools_off: Sequence[str], data_path: str | None) -> list[types.Tool]:
    """Few clients show resources to a model unasked, so `readings` says where the data is."""
    elsewhere = f" All of it at once is the resource {DATA.uri}."
    if data_path:
        elsewhere += f" From a shell, GET {data_path} on this server, with your bearer token."
    return [
        types.Tool(
            name=name,
            description=tool.description + (elsewhere if name == "readings" else ""),
            input_schema=tool.schema,
            annotations=types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False),
        )
        for name, tool in tools_offered(tools_off).items()
    ]


def _told_of(error: Exception, asked: str) -> Message:
    """The reason itself goes to the log alone, since it may name the world or its files."""
    if isinstance(error, TranscriptInUse):
        return _IN_USE
    logging.getLogger(__name__).error("%s failed", quoted(asked), exc_info=error)
    return _BROKEN
