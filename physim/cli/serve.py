"""`physim serve`."""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from physim.errors import PhysimError

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8765


def serve(
    world: Annotated[str, typer.Argument(help="A world such as D0, or a preset file.")],
    seed: Annotated[
        int, typer.Option(min=0, help="Draws the laws, with the salt in PHYSIM_SALT.")
    ] = 0,
    http: Annotated[
        bool, typer.Option("--http", help="Serve over HTTP, and print each episode's token.")
    ] = False,
    host: Annotated[str, typer.Option(help="With --http, the address to bind.")] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="With --http, the port; 0 picks a free one.")
    ] = DEFAULT_PORT,
    episodes: Annotated[
        int, typer.Option(min=1, max=256, help="With --http, how many seeds, from --seed up.")
    ] = 1,
    transcripts: Annotated[
        Path | None,
        typer.Option(help="The folder that episodes resume from. By default, one in the cache."),
    ] = None,
) -> None:
    """Offer a world's tools to an agent over MCP. A restart resumes the same episode."""
    if not http and (host, port, episodes) != (DEFAULT_HOST, DEFAULT_PORT, 1):
        raise PhysimError("--host, --port and --episodes need --http")

    from physim.adapters.mcp.http import http_server, listen, tokens_for, url_of
    from physim.adapters.mcp.resumable import ResumableEpisode
    from physim.adapters.mcp.server import serve_stdio
    from physim.evaluator.salt import salt_from_environment
    from physim.files import cache_folder
    from physim.presets import load_preset

    preset, salt = load_preset(world), salt_from_environment()
    folder = transcripts or cache_folder("served")
    with ExitStack() as stack:
        served = [
            stack.enter_context(closing(ResumableEpisode(preset, seed + number, salt, folder)))
            for number in range(episodes)
        ]
        # The others open on their first call. A fault that they share shows here.
        phase = served[0].open().phase
        if not http:
            print(f"Transcript: {served[0].transcript} ({phase})", file=sys.stderr, flush=True)
            serve_stdio(served[0])
            return
        by_token = dict(zip(tokens_for(episodes), served, strict=True))
        listener = stack.enter_context(listen(host, port))
        for token, episode in by_token.items():
            entry = {"seed": episode.seed, "url": url_of(listener), "token": token}
            print(json.dumps(entry | {"transcript": str(episode.transcript)}), flush=True)
        http_server(by_token, listener).run([listener])
