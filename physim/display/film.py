"""Pictures and films of the lattice: the god view."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.display.mosaic import MosaicView
from physim.display.views import Fields, View
from physim.errors import PhysimError, quoted
from physim.host.files import replacing

Picture = NDArray[np.uint8]

# Evenly spaced stops, safe for colour-blind readers. A pair's colours add over BLANK.
COLOURS = {
    "sequential": ("#0b1026", "#283a7e", "#1f7f98", "#43bb8a", "#d4e157", "#fffbd6"),
    "diverging": ("#15457f", "#4f9ad1", "#f4f1ea", "#ee9a45", "#9c3d0b"),
    "pair": ("#2aa7ff", "#ff9416"),
}
BLANK = "#0b1026"
GUTTER = "#3a4150"
FILM_SUFFIXES = (".mp4", ".gif")
FILM_PIXELS = 384


def paint(view: View, fields: Fields) -> Picture:
    """One RGB pixel per cell, which leaves no room for a mosaic's messengers."""
    if isinstance(view, MosaicView):
        return np.asarray(view.palette[view.regions, view.shades(fields)[0]])
    level = np.clip((view.picture(fields) - view.low) / (view.high - view.low), 0, 1)
    stops, blank = np.array([_rgb(stop) for stop in COLOURS[view.colours]]), _rgb(BLANK)
    if view.colours == "pair":
        colour = blank + np.nan_to_num(level) @ (stops - blank)
    else:
        places = np.linspace(0, 1, len(stops))
        colour = np.stack([np.interp(level, places, channel) for channel in stops.T], axis=-1)
        colour[np.isnan(level)] = blank
    return np.asarray(np.clip(colour, 0, 255).round(), np.uint8)


def tile_corners(count: int, side: int) -> tuple[int, list[tuple[int, int]]]:
    """The side of a square that holds these tiles a cell apart, and each one's top and left."""
    columns = math.ceil(math.sqrt(count))
    margin = (columns - math.ceil(count / columns)) * (side + 1) // 2
    places = (divmod(number, columns) for number in range(count))
    corners = [(margin + row * (side + 1), column * (side + 1)) for row, column in places]
    return columns * (side + 1) - 1, corners


def paint_tiles(views: Sequence[View], fields: Fields) -> Picture:
    tiles = [paint(view, fields) for view in views]
    size, corners = tile_corners(len(tiles), side := len(tiles[0]))
    picture = np.full((size, size, 3), _rgb(GUTTER), np.uint8)
    for tile, (top, left) in zip(tiles, corners, strict=True):
        picture[top : top + side, left : left + side] = tile
    return picture


def draw(views: Sequence[View], fields: Fields) -> Picture:
    """A frame of a film: a mosaic in full, or else these views side by side."""
    if isinstance(first := views[0], MosaicView):
        return first.draw(first.shades(fields))
    return paint_tiles(views, fields)


class Frames:
    """Frames as `draw` gives them. A mosaic's are large, so they are drawn only when asked for."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views, self._kept = views, list[Picture]()
        self._mosaic = views[0] if isinstance(views[0], MosaicView) else None

    def add(self, fields: Fields) -> None:
        mosaic = self._mosaic
        self._kept.append(mosaic.shades(fields) if mosaic else draw(self._views, fields))

    def every(self, step: int) -> Iterator[Picture]:
        return (self[number] for number in range(0, len(self), step))

    def __iter__(self) -> Iterator[Picture]:
        return self.every(1)

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, number: int) -> Picture:
        return self._mosaic.draw(self._kept[number]) if self._mosaic else self._kept[number]


def enlarge(picture: Picture, pixels: int = FILM_PIXELS) -> Picture:
    """Sharp cells survive video compression only if each covers an even block of pixels."""
    if len(picture) >= pixels and len(picture) % 2 == 0:
        return picture
    factor = 2 * max(1, round(pixels / len(picture) / 2))
    return picture.repeat(factor, axis=0).repeat(factor, axis=1)


def check_film_path(path: Path) -> None:
    if path.suffix.lower() not in FILM_SUFFIXES:
        raise PhysimError(f"{path}: a film's name must end in .mp4 or .gif")


def write_frames(
    path: Path, frames: Iterable[NDArray[Any]], names: Sequence[str], view: View | None, fps: int
) -> None:
    """Each frame holds the fields of these names."""

    def picture(frame: NDArray[Any]) -> Picture:
        if view is None:
            raise PhysimError("view: a run made without frame_stride has none, so give one")
        if np.ndim(frame) != 3 or len(frame) != len(names):
            shape = f"({len(names)}, side, side), not {np.shape(frame)}"
            raise PhysimError(f"frames: each must be shaped {shape}")
        return enlarge(draw([view], dict(zip(names, frame, strict=True))))

    write_pictures(path, map(picture, frames), fps)


def write_pictures(path: Path, pictures: Iterable[Picture], fps: int = 25) -> None:
    import imageio.v2 as imageio

    check_film_path(path)
    if not isinstance(fps, int | float | np.number) or not 0 < fps <= 1000:
        raise PhysimError(f"fps: must be a number over 0 and up to 1,000, not {quoted(fps)}")
    rest = iter(pictures)
    if (first := next(rest, None)) is None:
        raise PhysimError("There are no frames to film. Make the run with a frame_stride.")
    options: dict[str, Any] = {"duration": 1000 / fps, "loop": 0}
    if path.suffix.lower() == ".mp4":
        # yuv420p plays in Safari. Without a block size, imageio would resize to multiples of 16.
        options = {"fps": fps, "codec": "libx264", "pixelformat": "yuv420p", "macro_block_size": 2}
        options |= {"quality": None, "ffmpeg_log_level": "error"}
        options["output_params"] = ["-crf", "24", "-preset", "veryfast", "-movflags", "+faststart"]
    with replacing(path) as scratch, imageio.get_writer(scratch, **options) as writer:
        for picture in chain([first], rest):
            writer.append_data(picture)


def _rgb(colour: str) -> NDArray[np.float64]:
    return np.array(list(bytes.fromhex(colour[1:])), float)
