"""Films of worlds and their runs."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from physim.display.film import write_frames
from physim.display.mosaic import MosaicView
from physim.display.views import View
from physim.engine.run import Run
from physim.engine.world import World
from physim.errors import PhysimError


def filmed_views(world: World, tiled: bool) -> Sequence[View]:
    """No one field tells what a generated world is doing, so its film is tiled with them all.

    A mosaic's first view holds all that matters.
    """
    views = world.family.views
    return views if tiled and not isinstance(views[0], MosaicView) else views[:1]


def write_film(
    path: str | PathLike[str],
    world: World | Run,
    frames: Iterable[NDArray[Any]] | Run | None = None,
    view: View | None = None,
    fps: int = 25,
) -> None:
    """Writes a run, or a world's frames, as H.264 or GIF, by the path's suffix."""
    source = world if frames is None else frames
    if isinstance(source, World):
        raise PhysimError("frames: give a run of the world, or its frames")
    view = view or (world.view if isinstance(world, Run) else world.family.views[0])
    frames = source.frames if isinstance(source, Run) else source
    write_frames(Path(path), frames, world.field_names, view, fps)
