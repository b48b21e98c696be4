"""`physim serve`."""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import SuiteName, ToolsOff, WorldName, salt_of
from physim.errors import PhysimError

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8765
DEFAULT_IDLE_SECONDS, DEFAULT_MAX_OPEN, MAX_EPISODES = 600, 32, 10_000
# Opening an episode again needs nothing of a client, but a new session does.
_SESSION_IDLE_PERIODS = 3


def serve(
    world: WorldName,
    seed: Annotated[
        int, typer.Option(min=0, help="Draws the laws, with the salt in PHYSIM_SALT.")
    ] = 0,
    suite: SuiteName = None,
    http: Annotated[
        bool, typer.Option("--http", help="Serve over HTTP, and print each episode's token.")
    ] = False,
    host: Annotated[str, typer.Option(help="With --http, the address to bind.")] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="With --http, the port; 0 picks a free one.")
    ] = DEFAULT_PORT,
    episodes: Annotated[
        int,
        typer.Option(min=1, max=MAX_EPISODES, help="With --http, how many seeds, from --seed up."),
    ] = 1,
    transcripts: Annotated[
        Path | None,
        typer.Option(help="The folder that episodes resume from. By default, with your data."),
    ] = None,
    without: ToolsOff = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --http, another name by which agents reach it."),
    ] = None,
    idle_seconds: Annotated[
        int, typer.Option(min=1, help="With --http, close an episode that is unused for so long.")
    ] = DEFAULT_IDLE_SECONDS,
    max_open: Annotated[
        int, typer.Option(min=1, help="With --http, how many episodes stay open between calls.")
    ] = DEFAULT_MAX_OPEN,
) -> None:
    """Offer a world's tools to an agent over MCP. A restart resumes the same episode."""
    if not http and (host, port, episodes) != (DEFAULT_HOST, DEFAULT_PORT, 1):
        raise PhysimError("--host, --port and --episodes need --http")
    if not http and (
        allow_host or (idle_seconds, max_open) != (DEFAULT_IDLE_SECONDS, DEFAULT_MAX_OPEN)
    ):
        raise PhysimError("--allow-host, --idle-seconds and --max-open need --http")

    from physim.adapters.mcp.http import checked_host_name, http_server, listen, tokens_for, url_of
    from physim.adapters.mcp.resumable import ResumableEpisode, closing_idle, salt_served
    from physim.adapters.mcp.server import serve_stdio
    from physim.environments.worlds import WorldEnvironment
    from physim.host.console import say
    from physim.host.salt import salt_fingerprint
    from physim.runs.suites import whose_world

    environment = WorldEnvironment.of(world, tools_off=without or ())
    preset, tools_off = environment.preset, environment.tools_off
    if (salt := salt_of(suite, world, seed, episodes)) is None:
        salt = salt_served(transcripts) if transcripts else ""
    names = [checked_host_name(name) for name in allow_host or ()]
    environment.check()
    with ExitStack() as stack:
        served = [
            stack.enter_context(closing(ResumableEpisode(preset, n, salt, transcripts, tools_off)))
            for n in range(seed, seed + episodes)
        ]
        say(f"This is {whose_world(salt_fingerprint(salt), suite)}.")
        if begun := sum(episode.is_resumed for episode in served):
            say(
                f"Resuming {begun:,} of {episodes:,} episodes, with the ticks that were spent in "
                "them. For another agent, name another --transcripts folder."
            )
        if not http:
            # Desktop clients start a server twice, so its transcript is not locked before a call.
            print(f"Transcript: {served[0].transcript}", file=sys.stderr, flush=True)
            serve_stdio(served[0], tools_off)
            return
        served[0].open()  # The others open on their first call. A fault that they share shows here.
        by_token = dict(zip(tokens_for(episodes), served, strict=True))
        listener = stack.enter_context(listen(host, port))
        for token, episode in by_token.items():
            entry = {"seed": episode.seed, "url": url_of(listener), "token": token}
            entry |= {"transcript": str(episode.transcript), "resumed": episode.is_resumed}
            print(json.dumps(entry), flush=True)
        stack.enter_context(closing_idle(served, idle_seconds, max_open))
        http_server(by_token, listener, tools_off, names, _SESSION_IDLE_PERIODS * idle_seconds).run(
            [listener]
        )
