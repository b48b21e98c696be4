"""The folder in which a scene leaves its pictures, films, figures and data."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import imageio.v2 as imageio
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]

# H.264 smears single cells, so lattices are enlarged to about this many pixels first.
FILM_PIXELS = 384


@dataclass(frozen=True)
class Media:
    """Each method writes one file, and returns its path in the site for `url()` in a template."""

    folder: Path
    scene: str

    def text(self, name: str, content: str) -> str:
        (self.folder / name).write_text(content, encoding="utf-8")
        return self.address(name)

    def data(self, name: str, content: Any) -> str:
        return self.text(name, to_json(content))

    def figure(self, name: str, figure: Any) -> str:
        """A plotly figure. The page themes it, and resolves colours such as "var(--god)"."""
        content = json.loads(figure.to_json())
        content["layout"].pop("template", None)
        return self.data(name, content)

    def gzipped(self, name: str, content: bytes) -> str:
        """The name should hide that from servers, some of which would unzip it in passing."""
        (self.folder / name).write_bytes(gzip.compress(content, compresslevel=6, mtime=0))
        return self.address(name)

    def picture(self, name: str, image: Pixels | Image.Image) -> str:
        image = image if isinstance(image, Image.Image) else Image.fromarray(image)
        image.save(self.folder / name)
        return self.address(name)

    def lattice(self, name: str, pixels: Pixels) -> str:
        """A PNG of one pixel per cell, in few enough colours to be a few kilobytes.

        A picture that is already large, as a mosaic's is, has too many colours for that.
        """
        if len(pixels) >= FILM_PIXELS:
            name = f"{Path(name).stem}.webp"
            Image.fromarray(pixels).save(self.folder / name, quality=60)
            return self.address(name)
        return self.picture(name, Image.fromarray(pixels).quantize(96))

    def film(self, name: str, frames: Iterable[Pixels], fps: int = 24, crf: int = 25) -> str:
        """An MP4 of RGB frames, with a key frame every two seconds so that it scrubs well."""
        rest = iter(frames)
        first = next(rest)
        zoom = _zoom(*first.shape[:2])
        options = f"-vf format=yuv444p,scale=iw*{zoom}:ih*{zoom}:flags=neighbor"
        # As small as "veryfast" within a tenth, for four fifths of the work.
        options += " -preset superfast -x264-params mbtree=1:rc-lookahead=10"
        options += f" -crf {crf} -g {2 * fps} -threads 1 -movflags +faststart"
        with imageio.get_writer(
            self.folder / name,
            fps=fps,
            quality=None,
            pixelformat="yuv420p",
            macro_block_size=1,
            output_params=options.split(),
        ) as writer:
            for frame in chain([first], rest):
                writer.append_data(frame)
        return self.address(name)

    def address(self, name: str) -> str:
        """The site path of a file that the scene wrote into `folder` by other means."""
        return f"media/{self.scene}/{name}"


def _zoom(height: int, width: int) -> int:
    """Even where a pixel is a cell, since H.264 stores colour at half size."""
    if width >= FILM_PIXELS and height % 2 == width % 2 == 0:
        return 1
    return 2 * max(1, round(FILM_PIXELS / width / 2))


def to_json(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"), allow_nan=False, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a scene's data cannot hold a {type(value).__name__}")
