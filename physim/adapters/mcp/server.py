"""The table of tools as an MCP server, and that server on standard input and output."""

import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from physim.adapters.mcp.resumable import ResumableEpisode
from physim.errors import quoted
from physim.interface.compact import for_model
from physim.interface.tools import SYSTEM_PROMPT, TOOLS

Context = ServerRequestContext[Any, Any]

_PROMPT = types.Prompt(name="study", description="Study the system, and answer its contracts.")
_BROKEN = {"code": "server_error", "message": "The evaluator failed. Its log has the reason."}


def build_server(episode_of: Callable[[Context], ResumableEpisode]) -> Server[Any]:
    """Arguments go to the episode unchecked, since it accepts more forms than the schemas do."""

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            reply = await episode_of(context).call({**(call.arguments or {}), "op": call.name})
        except Exception:
            # The reason may name the world or its files.
            logging.getLogger(__name__).exception("A call to %s failed", quoted(call.name))
            reply = {"error": _BROKEN}
        text = types.TextContent(type="text", text=for_model(reply))
        return types.CallToolResult(content=[text], is_error="error" in reply)

    return Server(
        "physim",
        version=version("physim"),
        instructions=SYSTEM_PROMPT,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


def serve_stdio(episode: ResumableEpisode) -> None:
    server = build_server(lambda _: episode)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


async def _list_tools(*_: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.schema,
            annotations=types.ToolAnnotations(
                read_only_hint=tool.name == "status", open_world_hint=False
            ),
        )
        for tool in TOOLS.values()
    ]
    return types.ListToolsResult(tools=tools)


async def _list_prompts(*_: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[_PROMPT])


async def _get_prompt(_: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    if asked.name != _PROMPT.name:
        raise MCPError(types.INVALID_PARAMS, f"The only prompt is '{_PROMPT.name}'.")
    text = types.TextContent(type="text", text=SYSTEM_PROMPT)
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])
