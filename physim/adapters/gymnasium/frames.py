"""The picture of a preparation: the world on the left, and the goal's gauge on the right."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from physim.interface.contracts import Preparation

_SIDE, _WIDTH, _MARGIN = 320, 800, 32
_PAPER, _REST, _BAND, _INK, _LINE = "#ffffff", "#eef0f3", "#bfe8cf", "#30343c", "#0b7a75"


def draw_frame(
    lattice: NDArray[np.uint8], goal: Preparation, trace: Sequence[float]
) -> NDArray[np.uint8]:
    frame = Image.new("RGB", (_WIDTH, _SIDE), _PAPER)
    frame.paste(Image.fromarray(lattice).resize((_SIDE, _SIDE), Image.Resampling.NEAREST))
    pen = ImageDraw.Draw(frame)
    end = goal.ticks + goal.hold
    # Only the band of a mean is in the units of the readings.
    band = goal.band if goal.stat == "mean" else []
    low, high = min(*trace, *band, -1), max(*trace, *band, 1)

    def at(tick: float, reading: float) -> tuple[float, float]:
        x = np.interp(tick, (0, end), (_SIDE + _MARGIN, _WIDTH - _MARGIN))
        return float(x), float(np.interp(reading, (low, high), (_SIDE - _MARGIN, _MARGIN)))

    pen.rectangle([at(goal.ticks, high), at(end, low)], fill=_REST)
    if band:
        pen.rectangle([at(end - goal.window, band[1]), at(end, band[0])], fill=_BAND)
    pen.rectangle([at(0, high), at(end, low)], outline=_INK)
    pen.line([at(tick, reading) for tick, reading in enumerate(trace)], fill=_LINE, width=2)
    wanted = f"Gauge {goal.channel}: {goal.stat} to end in [{goal.band[0]:g}, {goal.band[1]:g}]"
    pen.text((_SIDE + _MARGIN, 8), wanted, fill=_INK, font_size=14)
    progress = f"Tick {len(trace) - 1}. The dials rest from tick {goal.ticks} to {end}."
    pen.text((_SIDE + _MARGIN, _SIDE - _MARGIN + 8), progress, fill=_INK, font_size=14)
    return np.array(frame)
