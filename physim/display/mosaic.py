"""A mosaic in one picture. assets/js/live/mosaic.js draws the same from the same tables.

Each cell is a tile, in the hue of its region, and as light as its output is high. Messengers shine
in the joints between the tiles, so they hide none. Nothing rests on colour alone: all hues are
equally light, walls part the regions, and each messenger has a shape of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.display.views import Fields, View

Bytes = NDArray[np.uint8]

PIXELS = 512
SHADES = 48
LIGHTS = {"dots": (255, 226, 160), "dashes": (160, 225, 255), "bars": (255, 180, 235)}
"""The shape and the colour of each messenger in turn."""
_LIGHTNESS, _CHROMA = (0.27, 0.83), (0.06, 0.15)
_FIRST_HUE, _GOLDEN_ANGLE = np.radians(255), np.pi * (3 - np.sqrt(5))
# Björn Ottosson's Oklab, to the cube roots of cone responses, and those to linear sRGB.
_TO_CONES = [[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]]
_TO_RGB = [[4.0767, -3.3077, 0.231], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]]


@dataclass(frozen=True, eq=False, kw_only=True)
class MosaicView(View):
    """Its one layer is the regions' output. Each messenger has a view of its own field."""

    regions: NDArray[np.intp]
    messengers: tuple[View, ...]

    @property
    def cell_pixels(self) -> int:
        return max(6, 2 * round(PIXELS / len(self.regions) / 2))

    def shades(self, fields: Fields) -> Bytes:
        """The output's shade in each cell, and then each messenger's.

        A messenger may fall below 0, and acts far from its source, where it is faint. So its light
        follows the square root of its size.
        """
        lights = [np.sqrt(np.abs(each.picture(fields)) / each.high) for each in self.messengers]
        return np.array([self.output_shades(self.picture(fields)), *map(_shade, lights)])

    def output_shades(self, outputs: NDArray[Any]) -> Bytes:
        return _shade((outputs - self.low) / (self.high - self.low))

    def draw(self, shades: Bytes) -> Bytes:
        tiles = self._tiles.take(SHADES * self.regions + shades[0], axis=0)
        for light, own in zip(self.lights, shades[1:], strict=True):
            tiles += np.minimum(light.take(own, axis=0), 255 - tiles)
        tiles &= self._walls
        pixels = len(self.regions) * self.cell_pixels
        return np.asarray(tiles.swapaxes(1, 2).reshape(pixels, pixels, 3))

    @cached_property
    def palette(self) -> Bytes:
        """Regions by shades by RGB."""
        hues = _FIRST_HUE + _GOLDEN_ANGLE * np.arange(self.regions.max() + 1)[:, None]
        lightness = np.linspace(*_LIGHTNESS, SHADES) + 0 * hues
        chroma = np.linspace(*_CHROMA, SHADES) + 0 * hues
        while True:
            oklab = np.stack([lightness, chroma * np.cos(hues), chroma * np.sin(hues)], axis=-1)
            rgb = (oklab @ np.transpose(_TO_CONES)) ** 3 @ np.transpose(_TO_RGB)
            if not (is_outside := ((rgb < 0) | (rgb > 1)).any(axis=-1)).any():
                break
            chroma[is_outside] *= 0.97  # To clip it would change its lightness.
        encoded = np.where(rgb < 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
        return _bytes(255 * encoded)

    @cached_property
    def tile(self) -> Bytes:
        """The share of its colour that each pixel of a cell shows, out of 255."""
        down, across = 0.5 - self._from_joints
        inside = (0.48 - (down**5 + across**5) ** 0.2) * self.cell_pixels + 0.5
        return _bytes(255 * (0.5 + 0.5 * inside.clip(0, 1)))

    @cached_property
    def lights(self) -> list[Bytes]:
        """What each messenger adds to a cell's pixels: shades by rows by columns by RGB."""
        down, across = self._from_joints
        distances = [
            np.hypot(down, across),
            np.hypot(1.9 * down, 0.75 * (0.5 - across)),
            np.hypot(1.9 * across, 0.75 * (0.5 - down)),
        ]
        level = np.linspace(0, 1, SHADES)[:, None, None]
        radius, strength = 0.1 + 0.15 * level, (2 * level - 0.2).clip(0, 1)
        glows = [strength * np.exp(-((each / radius) ** 3)) for each in distances]
        shown = zip(self.messengers, glows, LIGHTS.values(), strict=False)
        return [_bytes(glow[..., None] * colour) for _, glow, colour in shown]

    @cached_property
    def is_wall(self) -> NDArray[np.bool_]:
        """For each pixel of the picture."""
        owners = self.regions.repeat(self.cell_pixels, axis=0).repeat(self.cell_pixels, axis=1)
        reach = max(2, self.cell_pixels // 6)
        shifts = [(down, across) for down in (-reach, reach) for across in (-reach, reach)]
        return np.asarray(np.any([np.roll(owners, s, (0, 1)) != owners for s in shifts], axis=0))

    @property
    def _from_joints(self) -> Floats:
        """Each pixel's distance from the nearest joint, down and across, in cells."""
        places = (np.indices((self.cell_pixels, self.cell_pixels)) + 0.5) / self.cell_pixels
        return np.asarray(np.minimum(places, 1 - places))

    @cached_property
    def _tiles(self) -> Bytes:
        colours = self.palette.reshape(-1, 1, 1, 3).astype(int)
        return _bytes(colours * self.tile[..., None] // 255)

    @cached_property
    def _walls(self) -> Bytes:
        """Black on a wall and white elsewhere, cell by cell."""
        shape = (len(self.regions), self.cell_pixels) * 2
        is_open = ~self.is_wall.reshape(shape).swapaxes(1, 2)
        return _bytes(255.0 * is_open[..., None].repeat(3, axis=-1))


def _shade(level: Floats) -> Bytes:
    return np.asarray((SHADES - 1) * np.nan_to_num(level).clip(0, 1) + 0.5, np.uint8)


def _bytes(values: NDArray[Any]) -> Bytes:
    return np.ascontiguousarray(values.round(), np.uint8)
