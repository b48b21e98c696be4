"""`physim simulate`"""

import os
from pathlib import Path
from typing import Annotated

import typer


def simulate(
    world: Annotated[str, typer.Argument(help="A world's id, or the path of a preset file.")],
    program: Annotated[Path, typer.Option(help="A JSON file of holds, ramps and repeats.")],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    seed: Annotated[int, typer.Option(help="Draws the laws and the wiring.")] = 0,
    start: Annotated[int, typer.Option(help="Draws the initial state and the noise.")] = 0,
    film: Annotated[Path | None, typer.Option(help="Also write a .mp4 or .gif film.")] = None,
    mode_stride: Annotated[
        int | None, typer.Option(help="Ticks between samples of the modes.", show_default="10-200")
    ] = None,
) -> None:
    """Run a program on a world, with no tick budget, and save both views of the run.

    PHYSIM_SALT, if set, salts the world as it does in an episode.
    """
    from physim.cli.simulation import simulate_to_files

    salt = os.environ.get("PHYSIM_SALT", "")
    ticks, clipped = simulate_to_files(world, seed, salt, start, program, out, film, mode_stride)
    if clipped:
        typer.echo("note: dials outside [-1, 1] were clipped", err=True)
    typer.echo(f"Wrote {ticks:,} ticks to {out}" + (f", and a film to {film}" if film else ""))
