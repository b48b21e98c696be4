"""`physim simulate`"""

from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import Seed, SuiteName, WorldName, salt_of
from physim.errors import PhysimError

FORMAT = 1
FILM_FRAMES = 300


def simulate(
    world: WorldName,
    program: Annotated[Path, typer.Option(help="A JSON file of holds, ramps and repeats.")],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    seed: Seed = 0,
    suite: SuiteName = None,
    start: Annotated[int, typer.Option(help="Draws the initial state and the noise.")] = 0,
    film: Annotated[Path | None, typer.Option(help="Also write a .mp4 or .gif film.")] = None,
    mode_stride: Annotated[
        int | None, typer.Option(help="Ticks between samples of the modes.", show_default="10-200")
    ] = None,
) -> None:
    """Run a program on a world, with no tick budget, and save both views of the run.

    PHYSIM_SALT, if set, salts the world as it does in an episode.
    """
    import numpy as np

    from physim.display.film import check_film_path
    from physim.engine.filming import write_film
    from physim.engine.world import MAX_TICKS
    from physim.host.files import replacing
    from physim.host.salt import salt_fingerprint
    from physim.interface.program import read_program
    from physim.presets import draw_preset, draw_world
    from physim.runs.suites import whose_world

    salt = salt_of(suite, world, seed) or ""
    preset = draw_preset(world, seed, salt)
    played = read_program(program, preset.dials.count, MAX_TICKS)
    if film:
        check_film_path(film)
    for other in (program, Path(world), film):
        if other and out.resolve() == other.resolve():
            raise PhysimError(f"--out: would overwrite {other}")
    mode_stride = preset.physics.mode_stride if mode_stride is None else mode_stride
    # Opened first, so that a path that cannot be written fails before a long run, not after.
    with replacing(out) as scratch, scratch.open("wb") as file:
        drawn = draw_world(preset, seed, salt)
        first = drawn.start(start)
        frame_stride = _frame_stride(played.ticks, mode_stride) if film else None
        run = drawn.run(first, played, mode_stride=mode_stride, frame_stride=frame_stride)
        np.savez(
            file,
            format=FORMAT,
            world=drawn.id,
            world_version=drawn.version,
            seed=drawn.seed,
            dials=run.dials,
            gauges=run.gauges,
            apparatus=run.apparatus,
            modes=run.modes,
            mode_ticks=run.mode_ticks,
            mode_names=drawn.mode_names,
            field_names=drawn.field_names,
            first=first.fields,
            last=run.state.fields,
            start=str(start),
            salted=bool(salt),
        )
    if film:
        write_film(film, drawn, run.frames)
    if played.clipped:
        typer.echo("note: dials outside [-1, 1] were clipped", err=True)
    filmed = f", and a film to {film}" if film else ""
    whose = whose_world(salt_fingerprint(salt), suite)
    typer.echo(f"Wrote {played.ticks:,} ticks to {out}{filmed}. This is {whose}.")


def _frame_stride(ticks: int, mode_stride: int) -> int:
    stride = -(-ticks // FILM_FRAMES)
    # On a long run, frames that fall on the modes' ticks need no snapshots of their own.
    return stride if stride <= mode_stride or mode_stride < 1 else stride + -stride % mode_stride
