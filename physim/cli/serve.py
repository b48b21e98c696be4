"""`physim serve`."""

import json
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from physim.cli.evaluate import show_run
from physim.cli.options import ToolsOff, salt_of
from physim.errors import PhysimError
from physim.host.console import inert, say

if TYPE_CHECKING:
    from physim.adapters.mcp.resumable import ResumableEpisode

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8765
DEFAULT_IDLE_SECONDS, DEFAULT_MAX_OPEN, MAX_EPISODES = 600, 32, 10_000
# Opening an episode again needs nothing of a client, but a new session does.
_SESSION_IDLE_PERIODS = 3


def serve(
    world: Annotated[
        str | None,
        typer.Argument(help="A world such as D0, or a preset file. With --out, any number."),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Draws the laws, with the salt in PHYSIM_SALT.")
    ] = 0,
    suite: Annotated[
        str | None, typer.Option(help="Take the world from this suite. With --out, serve it all.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Write records here, as physim eval does, and end when all are done."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="With --out, what to call the agent.")] = None,
    seeds: Annotated[
        str | None,
        typer.Option(help="With --out, such as 3,7,20-29. By default 0-9, or a suite's."),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="With --out, the time from an episode's first call."),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="With --out, serve those that ran out of time.")
    ] = False,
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
    """Offer worlds to agents over MCP. A restart resumes the same episodes."""
    if out and (seed or episodes != 1 or transcripts):
        raise PhysimError("--out: takes --seeds, and not --seed, --episodes or --transcripts")
    if not out and (retry_failed or (name, seeds, timeout) != (None, None, None)):
        raise PhysimError("--name, --seeds, --timeout and --retry-failed need --out")
    if not (world or (suite and out)):
        raise PhysimError("Name a world, as in `physim serve D0`, or give --suite and --out.")
    http = http or bool(out)
    if not http and (host, port, episodes) != (DEFAULT_HOST, DEFAULT_PORT, 1):
        raise PhysimError("--host, --port and --episodes need --http")
    if not http and (
        allow_host or (idle_seconds, max_open) != (DEFAULT_IDLE_SECONDS, DEFAULT_MAX_OPEN)
    ):
        raise PhysimError("--allow-host, --idle-seconds and --max-open need --http")

    from physim.adapters.mcp.http import checked_host_name

    names = [checked_host_name(each) for each in allow_host or ()]
    settings = _Http(host, port, names, idle_seconds, max_open)
    if out:
        choices = {"worlds": world, "seeds": seeds, "suite": suite, "without": without or ()}
        _serve_run(out, settings, name=name, timeout=timeout, retry_failed=retry_failed, **choices)
    elif world:
        chosen = range(seed, seed + episodes)
        _serve_world(world, chosen, suite, transcripts, without or (), settings if http else None)


@dataclass(frozen=True)
class _Http:
    host: str
    port: int
    host_names: Sequence[str]
    idle_seconds: int
    max_open: int

    @contextmanager
    def server(
        self, by_token: Mapping[str, "ResumableEpisode"], tools_off: Sequence[str]
    ) -> Iterator[tuple[Any, socket.socket]]:
        """One that is yet to run, with its socket. This prints a line for each episode."""
        from physim.adapters.mcp.http import http_server, listen, url_of
        from physim.adapters.mcp.resumable import closing_idle

        served = list(by_token.values())
        served[0].open()  # The others open on their first call. A fault that they share shows here.
        with listen(self.host, self.port) as listener:
            for token, episode in by_token.items():
                entry = {"world": episode.world, "seed": episode.seed, "url": url_of(listener)}
                entry |= {"token": token, "transcript": str(episode.transcript)}
                print(json.dumps(entry | {"resumed": episode.is_resumed}), flush=True)
            seconds = _SESSION_IDLE_PERIODS * self.idle_seconds
            with closing_idle(served, self.idle_seconds, self.max_open):
                yield http_server(by_token, listener, tools_off, self.host_names, seconds), listener


def _serve_world(
    world: str,
    seeds: range,
    suite: str | None,
    transcripts: Path | None,
    without: Sequence[str],
    http: _Http | None,
) -> None:
    from physim.adapters.mcp.http import tokens_for
    from physim.adapters.mcp.resumable import ResumableEpisode, salt_served
    from physim.adapters.mcp.server import serve_stdio
    from physim.environments.worlds import WorldEnvironment
    from physim.host.salt import salt_fingerprint
    from physim.runs.suites import whose_world

    environment = WorldEnvironment.of(world, tools_off=without)
    preset, tools_off = environment.preset, environment.tools_off
    if (salt := salt_of(suite, world, seeds[0], len(seeds))) is None:
        salt = salt_served(transcripts) if transcripts else ""
    environment.check()
    with ExitStack() as stack:
        served = [
            stack.enter_context(closing(ResumableEpisode(preset, n, salt, transcripts, tools_off)))
            for n in seeds
        ]
        say(f"This is {whose_world(salt_fingerprint(salt), suite)}.")
        if begun := sum(episode.is_resumed for episode in served):
            say(
                f"Resuming {begun:,} of {len(seeds):,} episodes, with the ticks that were spent in "
                "them. For another agent, name another --transcripts folder."
            )
        if not http:
            # Desktop clients start a server twice, so its transcript is not locked before a call.
            print(f"Transcript: {served[0].transcript}", file=sys.stderr, flush=True)
            serve_stdio(served[0], tools_off)
            return
        by_token = dict(zip(tokens_for(len(seeds)), served, strict=True))
        with http.server(by_token, tools_off) as (server, listener):
            server.run([listener])


def _serve_run(out: Path, http: _Http, **choices: Any) -> None:
    from physim.adapters.mcp.http import running, tokens_for
    from physim.runs.evaluation import plan_run
    from physim.runs.execution.runner import taken_up
    from physim.runs.execution.serving import SERVED, unsettled, wait_for_records
    from physim.runs.records.record import Record

    def count(record: Record) -> None:
        tally[record.status] += 1
        episode = f"{record.world}, seed {record.seed}: {record.error or 'finished'}"
        say(f"{tally.total():,}/{len(plan):,} episodes. {inert(episode).plain}")

    if len(chosen := plan_run([SERVED], out, **choices)) > MAX_EPISODES:
        raise PhysimError(f"--seeds: one server takes at most {MAX_EPISODES:,} episodes")
    tokens = tokens_for(len(chosen))
    chosen.environments[0].check()
    with taken_up(chosen) as (plan, tally), ExitStack() as stack:
        if tally:
            say(f"Resuming: {tally.total():,} of {len(plan):,} episodes are already recorded.")
        left = unsettled(plan, count)
        if by_token := {tokens[at]: stack.enter_context(closing(left[at])) for at in left}:
            tools_off = plan.environments[0].conditions["tools_off"]
            with http.server(by_token, tools_off) as server, running(*server):
                wait_for_records(list(left.values()))
    # Standard output has one line of JSON for each episode, and nothing else.
    show_run(plan, tally, sys.stderr)
