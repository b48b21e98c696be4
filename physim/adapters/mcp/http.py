"""MCP over HTTP. A bearer token is the one way to an episode, and leads to no other."""

import os
import re
import secrets
import socket
from collections.abc import Mapping

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from physim.adapters.mcp.resumable import ResumableEpisode
from physim.adapters.mcp.server import build_server
from physim.errors import PhysimError, quoted
from physim.interface.limits import MAX_LINE_BYTES

TOKEN_VARIABLE = "PHYSIM_TOKEN"
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,500}")
_SHUTDOWN_SECONDS = 5


def tokens_for(episodes: int) -> list[str]:
    """Those in PHYSIM_TOKEN, with commas between, or else new ones."""
    if not (given := os.environ.get(TOKEN_VARIABLE)):
        return [secrets.token_urlsafe(24) for _ in range(episodes)]
    tokens = [token.strip() for token in given.split(",")]
    if not all(map(_TOKEN.fullmatch, tokens)):
        raise PhysimError(f"{TOKEN_VARIABLE}: a token needs 16 to 500 letters, digits, - or _")
    if not len(tokens) == len(set(tokens)) == episodes:
        raise PhysimError(
            f"{TOKEN_VARIABLE}: needs a different token for each episode, {episodes} in all, "
            "with commas between"
        )
    return tokens


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = (error.strerror or str(error)).split(" (while")[0]
        raise PhysimError(f"cannot listen on port {port} of {quoted(host)}: {reason}") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"


def http_server(served: Mapping[str, ResumableEpisode], listener: socket.socket) -> uvicorn.Server:
    """Serves each episode to the bearer of its token.

    It keeps sessions, although the token alone picks the episode: without them, an older client's
    notice that it gave up on a call would not reach that call.
    """
    server = build_server(lambda context: served[context.request.user.access_token.token])  # type: ignore[union-attr]
    app = server.streamable_http_app(
        host=listener.getsockname()[0],
        max_request_body_size=MAX_LINE_BYTES,
        auth=AuthSettings.model_validate(
            {"issuer_url": url_of(listener), "resource_server_url": None}
        ),
        token_verifier=_Tokens(served),
    )
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    return uvicorn.Server(config)


class _Tokens:
    def __init__(self, served: Mapping[str, ResumableEpisode]) -> None:
        self._seats = served

    async def verify_token(self, token: str) -> AccessToken | None:
        for known, episode in self._seats.items():
            if secrets.compare_digest(known.encode(), token.encode()):
                return AccessToken(token=known, client_id=f"seed {episode.seed}", scopes=[])
        return None
