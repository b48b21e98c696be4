"""Plain HTTP beside MCP, for a shell: calls, the data, and the files to start from."""

import json
from collections.abc import Awaitable, Callable, Sequence

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from physim.adapters.mcp.served import ServedEpisode
from physim.adapters.mcp.server import reply_to
from physim.adapters.shell.handout import CLIENT, PROMPT, client_text, offers_data, prompt_text
from physim.evaluator.lines import parse_line
from physim.interface.compact import for_model
from physim.interface.lenient import Refusal, mapping
from physim.interface.limits import MAX_LINE_BYTES
from physim.interface.tools import refusal_reply

DATA_PATH = "/data"
Endpoint = Callable[[Request], Awaitable[Response]]


def plain_routes(
    episode_of: Callable[[Request], ServedEpisode], tools_off: Sequence[str]
) -> list[Route]:
    async def call(request: Request) -> Response:
        try:
            message = mapping(parse_line(await _body(request)), "message")
        except Refusal as refusal:
            reply = refusal_reply(refusal)
        else:
            reply = await reply_to(dict(message), episode_of(request))
        if request.query_params.get("form") == "text":
            return PlainTextResponse(for_model(reply))
        return Response(json.dumps(reply), media_type="application/json")

    async def data(request: Request) -> Response:
        return Response(await episode_of(request).data(), media_type="application/json")

    async def file(request: Request) -> Response:
        is_client = request.url.path == f"/{CLIENT}"
        return PlainTextResponse(client_text() if is_client else prompt_text(tools_off))

    downloads = {f"/{CLIENT}": file, f"/{PROMPT}": file}
    downloads |= {DATA_PATH: data} if offers_data(tools_off) else {}
    routes = [Route(path, _for_bearers(endpoint)) for path, endpoint in downloads.items()]
    return [*routes, Route("/call", _for_bearers(call), methods=["POST"])]


def _for_bearers(endpoint: Endpoint) -> Endpoint:
    async def checked(request: Request) -> Response:
        if not request.user.is_authenticated:
            return PlainTextResponse("Send your bearer token.", 401, {"WWW-Authenticate": "Bearer"})
        return await endpoint(request)

    return checked


async def _body(request: Request) -> bytes:
    """One that is too long is cut off just past the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk[: MAX_LINE_BYTES + 1 - len(body)]
    return bytes(body)
