"""From a program file to a saved run, as `physim simulate` does it."""

from pathlib import Path
from typing import Any

import numpy as np

from physim.display.film import check_film_path
from physim.engine.filming import write_film
from physim.engine.run import Run
from physim.engine.state import State
from physim.engine.world import MAX_TICKS, World
from physim.errors import PhysimError
from physim.host.files import replacing
from physim.interface.program import read_program
from physim.presets import draw_preset, draw_world

FORMAT = 1
FILM_FRAMES = 300


def simulate_to_files(
    name: str,
    seed: int,
    salt: str,
    start: int,
    program_file: Path,
    out: Path,
    film: Path | None = None,
    mode_stride: int | None = None,
) -> tuple[int, bool]:
    """Returns the ticks run, and whether any dial was clipped."""
    preset = draw_preset(name, seed, salt)
    program = read_program(program_file, preset.dials.count, MAX_TICKS)
    if film:
        check_film_path(film)
    for other in (program_file, Path(name), film):
        if other and out.resolve() == other.resolve():
            raise PhysimError(f"--out: would overwrite {other}")
    mode_stride = preset.physics.mode_stride if mode_stride is None else mode_stride
    # Opened first, so that a path that cannot be written fails before a long run, not after.
    with replacing(out) as scratch, scratch.open("wb") as file:
        world = draw_world(preset, seed, salt)
        first = world.start(start)
        frame_stride = _frame_stride(program.ticks, mode_stride) if film else None
        run = world.run(first, program, mode_stride=mode_stride, frame_stride=frame_stride)
        np.savez(file, **_arrays(world, first, run), start=str(start), salted=bool(salt))
    if film:
        write_film(film, world, run.frames)
    return program.ticks, program.clipped


def _frame_stride(ticks: int, mode_stride: int) -> int:
    stride = -(-ticks // FILM_FRAMES)
    # On a long run, frames that fall on the modes' ticks need no snapshots of their own.
    return stride if stride <= mode_stride or mode_stride < 1 else stride + -stride % mode_stride


def _arrays(world: World, first: State, run: Run) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "world": world.id,
        "world_version": world.version,
        "seed": world.seed,
        "dials": run.dials,
        "gauges": run.gauges,
        "apparatus": run.apparatus,
        "modes": run.modes,
        "mode_ticks": run.mode_ticks,
        "mode_names": world.mode_names,
        "field_names": world.field_names,
        "first": first.fields,
        "last": run.state.fields,
    }
