"""`physim play` and `physim salt`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import Seed, ToolsOff, WorldName
from physim.errors import PhysimError


def play(
    world: WorldName,
    seed: Seed = 0,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Read JSON messages, one a line, and answer each.")
    ] = False,
    transcript: Annotated[
        Path | None, typer.Option(help="The file for the transcript. By default, one in the cache.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on from the transcript, if it exists.")
    ] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, help="Threads that draw the truth. By default, all cores.")
    ] = None,
    without: ToolsOff = None,
) -> None:
    """Explore a world through its dials and gauges, and be graded."""
    from physim.evaluator import Episode
    from physim.evaluator.salt import salt_from_environment
    from physim.evaluator.transcript import new_transcript_path

    if resume and transcript is None:
        raise PhysimError("--resume needs --transcript FILE")
    path = transcript or new_transcript_path()
    salt = salt_from_environment()
    with Episode(
        world, seed, salt, transcript=path, resume=resume, threads=threads, tools_off=without or ()
    ) as episode:
        print(f"Transcript: {path}", file=sys.stderr, flush=True)
        if not jsonl:
            from physim.cli.terminal.game import play_in_terminal

            play_in_terminal(episode)
            return
        from physim.evaluator.lines import serve_lines

        try:
            serve_lines(episode, sys.stdin.buffer, sys.stdout.buffer)
        except BrokenPipeError:
            # The reader has gone. Python would try once more to flush to it at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def salt() -> None:
    """Print a new secret salt, for PHYSIM_SALT. Without one, anyone can rebuild a world."""
    from physim.evaluator.salt import new_salt

    print(new_salt())
