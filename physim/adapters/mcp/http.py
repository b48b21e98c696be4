"""MCP over HTTP. A bearer token is the one way to an episode, and leads to no other."""

import os
import re
import secrets
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings

from physim.adapters.mcp.plain import DATA_PATH, plain_routes
from physim.adapters.mcp.served import ServedEpisode
from physim.adapters.mcp.server import build_server
from physim.errors import PhysimError, quoted
from physim.interface.limits import MAX_LINE_BYTES

TOKEN_VARIABLE = "PHYSIM_TOKEN"
_HOST_NAME = re.compile(r"([\w.-]{1,253}|\[[0-9A-Fa-f:]+\])(:\d{1,5})?")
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
    return f"http://{_in_url(host)}:{port}/mcp"


def http_server(
    episodes: Mapping[str, ServedEpisode],
    listener: socket.socket,
    tools_off: Sequence[str] = (),
    host_names: Sequence[str] = (),
    session_seconds: float | None = None,
) -> uvicorn.Server:
    """Serves each episode to the bearer of its token.

    It keeps sessions, although the token alone picks the episode: without them, an older client's
    notice that it gave up on a call would not reach that call. Clients that vanish leave theirs
    open, so one that is unused for `session_seconds` is dropped.
    """

    def episode_of(request: Any) -> ServedEpisode:
        return episodes[request.user.access_token.token]

    host = listener.getsockname()[0]
    server = build_server(lambda context: episode_of(context.request), tools_off, DATA_PATH)
    app = server.streamable_http_app(
        host=host,
        max_request_body_size=MAX_LINE_BYTES,
        transport_security=_only_for(host, host_names) if host_names else None,
        auth=AuthSettings.model_validate(
            {"issuer_url": url_of(listener), "resource_server_url": None}
        ),
        token_verifier=_Tokens(episodes),
        custom_starlette_routes=plain_routes(episode_of, tools_off),
    )
    server.session_manager.session_idle_timeout = session_seconds  # mcp 2.0 has no argument for it.
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    return uvicorn.Server(config)


@contextmanager
def on_loopback(episodes: Mapping[str, ServedEpisode], tools_off: Sequence[str]) -> Iterator[str]:
    """Serves them from a thread, at the URL that this gives."""
    with listen("127.0.0.1", 0) as listener:
        url = url_of(listener)
        with running(http_server(episodes, listener, tools_off), listener):
            yield url


@contextmanager
def running(server: uvicorn.Server, listener: socket.socket) -> Iterator[None]:
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def checked_host_name(name: str) -> str:
    if not _HOST_NAME.fullmatch(name):
        raise PhysimError(f"--allow-host: must be a name such as lab.example, not {quoted(name)}")
    return name.lower()


def _only_for(address: str, names: Sequence[str]) -> TransportSecuritySettings:
    """Requests under any other name are refused, which stops a web page from rebinding its own."""
    own = ["127.0.0.1", "localhost", "[::1]", _in_url(address)]
    hosts = [host for name in [*own, *names] for host in (name, f"{name}:*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def _in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address


class _Tokens:
    """Looked up by digest, so that the time taken tells nothing of a token."""

    def __init__(self, episodes: Mapping[str, ServedEpisode]) -> None:
        self._known = {
            sha256(token.encode()).digest(): AccessToken(
                token=token, client_id=f"episode {number}", scopes=[]
            )
            for number, token in enumerate(episodes)
        }

    async def verify_token(self, token: str) -> AccessToken | None:
        return self._known.get(sha256(token.encode()).digest())
