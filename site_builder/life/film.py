"""Films of an episode: the reward so far, over the plane with its growing box."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from physim.life import BASELINES, CAGas, Settings
from physim.life.plane import Box, Integers
from site_builder.media import Pixels

SIDE = 384
PLANE_TOP = 160
HEIGHT = PLANE_TOP + SIDE + 64  # The player's controls cover the bottom.
CHART = Box(52, 44, SIDE - 22, PLANE_TOP - 28)
LOWEST, HIGHEST = 0.1, 400  # One logarithmic scale serves every film.

NIGHT, VIEWPORT, RULE = "#0f1218", "#1b212c", "#39414f"
CELL, FLIP, WORDS = "#e9e7e2", "#ff6fb5", "#b9bfca"
BOX, VIEWPORT_EDGE, CURVE = "#f5a623", "#35c1d3", "#56b4e9"


@dataclass(frozen=True)
class Moment:
    """A generation, with the flips that the player then chose."""

    cells: Integers
    flips: Sequence[Sequence[int]]
    box: Box
    reward: float


def record(player: str, settings: Settings) -> tuple[list[Moment], CAGas]:
    game, moments = CAGas(settings), []
    while True:
        flips = [] if game.done else BASELINES[player](game)
        assert game.universe.bounds is not None
        moments.append(Moment(game.universe.cells(), flips, game.universe.bounds, game.reward))
        if game.done:
            return moments, game
        game.step(flips)


class Animation:
    """Draws each frame over the one before, so that the curve grows."""

    def __init__(self, moments: list[Moment], settings: Settings) -> None:
        self._moments, self._settings = moments, settings
        self._page = _chart_axes(settings.num_generations)

    def last_frame(self) -> Pixels:
        return np.asarray(self._page)

    def frames(self) -> Iterator[Pixels]:
        moments, settings, page = self._moments, self._settings, self._page
        pen = ImageDraw.Draw(page)
        points = [
            (
                CHART.left + CHART.width * generation / settings.num_generations,
                _height(moment.reward),
            )
            for generation, moment in enumerate(moments)
        ]
        camera = _framing(moments[0].box)
        for generation, moment in enumerate(moments):
            camera += 0.25 * (_framing(moment.box) - camera)
            page.paste(_plane(moment, camera, settings.grid_size), (0, PLANE_TOP))
            pen.line(points[max(0, generation - 1) : generation + 1], fill=CURVE, width=3)
            pen.rectangle((0, 0, SIDE, 34), fill=NIGHT)
            area = moment.box.width * moment.box.height
            pen.text((12, 8), f"reward {moment.reward:.1f}", fill=CURVE, font=_font(20))
            pen.text((SIDE - 12, 8), f"area {area:,}", fill=BOX, font=_font(20), anchor="ra")
            yield np.asarray(page)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _height(reward: float) -> float:
    rise = math.log(min(max(reward, LOWEST), HIGHEST) / LOWEST) / math.log(HIGHEST / LOWEST)
    return CHART.bottom - rise * CHART.height


def _chart_axes(length: int) -> Image.Image:
    page = Image.new("RGB", (SIDE, HEIGHT), NIGHT)
    pen = ImageDraw.Draw(page)
    pen.line((0, PLANE_TOP - 1, SIDE, PLANE_TOP - 1), fill=RULE)
    for reward in (1, 10, 100):
        y = _height(reward)
        pen.line((CHART.left, y, CHART.right, y), fill=RULE)
        pen.text((CHART.left - 8, y), str(reward), fill=WORDS, font=_font(16), anchor="rm")
    middle = (CHART.left + CHART.right) // 2
    for x, label in ((CHART.left, "0"), (middle, "generation"), (CHART.right, str(length))):
        pen.text((x, CHART.bottom + 4), label, fill=WORDS, font=_font(16), anchor="ma")
    return page


def _framing(box: Box) -> np.ndarray:
    """The left, top and side of a square of the plane that shows the box with room around it."""
    side = max(28, 1.2 * max(box.width, box.height))
    return np.array([box.left + (box.width - side) / 2, box.top + (box.height - side) / 2, side])


def _plane(moment: Moment, camera: np.ndarray, grid_size: int) -> Image.Image:
    left, top, side = camera.tolist()
    scale = SIDE / side
    picture = Image.new("RGB", (SIDE, SIDE), NIGHT)
    pen = ImageDraw.Draw(picture)

    def area(x: int, y: int, width: int = 1, height: int = 1) -> tuple[float, ...]:
        corner = (x - left) * scale, (y - top) * scale
        return (
            *corner,
            corner[0] + max(2, width * scale - 2),
            corner[1] + max(2, height * scale - 2),
        )

    pen.rectangle(area(0, 0, grid_size, grid_size), fill=VIEWPORT, outline=VIEWPORT_EDGE, width=2)
    for x, y in moment.cells.tolist():
        pen.rectangle(area(x, y), fill=CELL)
    box = moment.box
    x0, y0, x1, y1 = area(box.left, box.top, box.width, box.height)
    pen.rectangle((x0 - 3, y0 - 3, x1 + 3, y1 + 3), outline=BOX, width=2)
    for x, y in moment.flips:
        pen.rectangle(area(x, y), outline=FLIP, width=3)
    return picture
