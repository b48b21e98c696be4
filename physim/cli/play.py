"""`physim play` and `physim salt`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import Seed, SuiteName, ToolsOff, WorldName, salt_of
from physim.errors import PhysimError


def play(
    world: WorldName,
    seed: Seed = 0,
    suite: SuiteName = None,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Read JSON messages, one a line, and answer each.")
    ] = False,
    transcript: Annotated[
        Path | None, typer.Option(help="The file for the transcript. By default, with your data.")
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
    from physim.evaluator.transcript import new_transcript_path
    from physim.runs.suites import whose_world

    if resume and transcript is None:
        raise PhysimError("--resume needs --transcript FILE")
    path = transcript or new_transcript_path()
    salt = salt_of(suite, world, seed)
    with Episode(
        world, seed, salt, transcript=path, resume=resume, threads=threads, tools_off=without or ()
    ) as episode:
        whose = whose_world(episode.transcript.header.salt_fingerprint, suite)
        print(f"Transcript: {path}\nThis is {whose}.", file=sys.stderr, flush=True)
        if suite:
            episode.reveal_command += f" --suite {suite.lower()}"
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


def salt(
    fingerprint: Annotated[
        str | None, typer.Argument(help="Print the kept salt that has this fingerprint instead.")
    ] = None,
) -> None:
    """Make, keep and print a secret salt, for PHYSIM_SALT. Without one, worlds are public."""
    from physim.host.salt import find_salt, new_salt

    print(new_salt() if fingerprint is None else find_salt(fingerprint.strip() or "?", "the run"))
