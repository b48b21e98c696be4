"""Small charts that need no script. templates/viewer/chart.html.j2 draws them."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from site_builder.scenes.traces import binned, heat_map

POINTS = 100


class Axis:
    """Places values from 0 to 100, with a margin around all those that it was given."""

    def __init__(self, *values: ArrayLike) -> None:
        known = np.concatenate([np.ravel(each) for each in values])
        margin = 0.05 * float(np.ptp(known)) or 0.5
        self._low, self._high = float(known.min()) - margin, float(known.max()) + margin
        # Digits far finer than the axis is long would only push a label out of its margin.
        digits = 1 - math.floor(math.log10(self._high - self._low) - 0.3)
        self.ends = [round(end, digits) + 0.0 for end in (self._low, self._high)]

    def place(self, values: ArrayLike) -> Any:
        return 100 * (np.asarray(values, float) - self._low) / (self._high - self._low)


def line_chart(
    lines: Mapping[str, Sequence[ArrayLike]],
    shaded: tuple[float, float] | None = None,
    threshold: float | None = None,
    band: Sequence[float] = (),
    points: int = POINTS,
    rises: Sequence[int] = (),
) -> dict[str, Any]:
    """Lines of equal length, by kind. `shaded` is a stretch of time, in shares of the whole.

    `rises` are the points that get a dot on the threshold.
    """
    smooth = {
        kind: [binned(np.reshape(line, (-1, 1)), points)[:, 0] for line in own]
        for kind, own in lines.items()
        if own
    }
    every = [line for own in smooth.values() for line in own]
    levels = [] if threshold is None else [threshold]
    axis = Axis(levels, band, *every)
    heights = (100 - axis.place(levels)).round(1).tolist()
    return {
        "axis": axis.ends,
        "points": len(every[0]),
        "shaded": shaded and [round(100 * share, 1) for share in shaded],
        "threshold": heights,
        "rises": "".join(f"M{point} {height}h0" for point in rises for height in heights),
        "band": (100 - axis.place(band)).round(1).tolist(),
        "lines": {kind: "".join(_path(axis, line) for line in own) for kind, own in smooth.items()},
    }


def dial_map(dials: Any) -> str:
    """A heat map of a program's dials to set above a chart, as a data URL."""
    heat_map(binned(dials, 2 * POINTS)).save(picture := io.BytesIO(), "png")
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _path(axis: Axis, line: ArrayLike) -> str:
    heights = np.rint(100 - axis.place(line))
    steps = " ".join(f"1{step:+.0f}" for step in np.diff(heights))
    return f"M.5 {heights[0]:.0f}l{steps}".removesuffix("l")
