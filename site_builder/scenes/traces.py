"""The agent view of a run. Nothing here sees the world: only what went in and what came out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from physim.arrays import Singles
from physim.engine.run import Run
from site_builder.media import Media
from site_builder.scenes.charts import Band, line, time_figure

COLUMNS = 480
LINE_POINTS = 1200
GAUGE_LINES = 4

# Strength is opacity, so that one picture serves the light page and the dark one.
BELOW, ABOVE = (22, 150, 208), (228, 84, 88)
SHADES = 15


def describe_traces(
    media: Media, run: Run, bands: list[Band], featured: list[int], stride: int
) -> dict[str, Any]:
    """Heat maps of every port, and lines of the `featured` gauges and the liveliest others."""
    dials, gauges = run.dials, run.gauges
    swings, limit = gauge_swings(gauges)
    liveliest = list(dict.fromkeys(featured + liveliest_gauges(gauges)))[:GAUGE_LINES]
    # The values at the ticks of the film's frames, after its first.
    settings, readings = (
        each[stride - 1 :: stride].astype(float).round(2) for each in (dials, gauges)
    )
    samples = {"dial": settings.T, "gauge": readings.T}
    first = readings[:, liveliest[0]]
    return {
        "dial_map": media.picture("dials.png", heat_map(binned(dials))),
        "gauge_map": media.picture("gauges.png", heat_map(swings / limit)),
        "limit": f"{limit:.2g}",
        "samples": media.data("samples.json", samples),
        "first": {"gauge": liveliest[0], "readings": first, "line": sparkline(first[::2])},
        "liveliest": liveliest,
        "dial_figure": media.figure("dial-lines.json", _dial_figure(dials, bands)),
        "gauge_figure": media.figure("gauge-lines.json", _gauge_figure(gauges, liveliest, bands)),
    }


def binned(table: Singles, columns: int = COLUMNS) -> NDArray[np.float64]:
    """Means over equal stretches of time."""
    edges = np.unique(np.linspace(0, len(table), columns + 1).astype(int))
    return np.asarray(np.add.reduceat(table.astype(float), edges[:-1]) / np.diff(edges)[:, None])


def sampled(table: Singles, points: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Single ticks' values, evenly spaced, with their noise left in."""
    rows = np.unique(np.linspace(0, len(table) - 1, points).round().astype(int))
    return rows + 1, table[rows].astype(float).round(2)


def gauge_swings(gauges: Singles) -> tuple[NDArray[np.float64], float]:
    """Each gauge less its own mean, and a common scale at which few readings saturate."""
    swings = binned(gauges - gauges.mean(axis=0))
    limit = max(np.percentile(np.abs(swings), 97), np.abs(swings).max() / 2, 1e-6)
    return swings, float(f"{limit:.2g}")


def liveliest_gauges(gauges: Singles) -> list[int]:
    """Gauges that move much, and unlike one another: each adds most to those before it."""
    left = binned(gauges - gauges.mean(axis=0), COLUMNS // 2)
    spread = left.std(axis=0)
    chosen: list[int] = []
    for _ in range(min(GAUGE_LINES, gauges.shape[1])):
        merit = left.std(axis=0) * spread
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        direction = left[:, chosen[-1]] / max(float(np.linalg.norm(left[:, chosen[-1]])), 1e-12)
        left = left - np.outer(direction, direction @ left)
    return chosen


def sparkline(values: ArrayLike, span: float = 0.0) -> str:
    """An SVG path in a box of 100 by 100, centred, where `span` fills the height."""
    levels = np.asarray(values, float)
    middle = (levels.max() + levels.min()) / 2
    heights = 50 - 84 * (levels - middle) / (span or float(np.ptp(levels)) or 1)
    points = zip(np.linspace(0, 100, len(levels)), heights, strict=True)
    return "M" + " ".join(f"{x:.1f} {y:.0f}" for x, y in points)


def heat_map(values: NDArray[np.float64]) -> Image.Image:
    """Time runs to the right, with one row of pixels per column of `values`, from -1 to 1."""
    levels = np.rint(values.T.clip(-1, 1) * SHADES) + SHADES
    image = Image.fromarray(levels.astype(np.uint8))
    steps = range(-SHADES, SHADES + 1)
    shades = [(*(BELOW if step < 0 else ABOVE), 255 * abs(step) // SHADES) for step in steps]
    image.putpalette([part for shade in shades for part in shade], "RGBA")
    return image


def dial_lines(dials: Singles) -> list[Any]:
    """Dials that move alike share a line."""
    alike: dict[bytes, list[int]] = {}
    for dial, settings in enumerate(dials.T):
        alike.setdefault((settings + 0.0).tobytes(), []).append(dial)
    # A line needs only the ticks at which the dials change course.
    bends = np.abs(np.diff(dials, 2, axis=0)).max(axis=1, initial=0) > 1e-5
    rows = np.unique([0, *np.flatnonzero(bends) + 1, len(dials) - 1])
    lines = [
        line(_dial_names(group, dials.shape[1]), rows + 1, dials[rows, group[0]])
        for group in alike.values()
    ]
    for trace in lines:
        if len(lines) > 1 and not any(trace.y):
            trace.update(
                name="the others", line={"color": "var(--muted)", "width": 1}, legendrank=2e3
            )
    return lines


def _dial_figure(dials: Singles, bands: list[Band]) -> Any:
    drawn = time_figure(dial_lines(dials), "setting", bands)
    return drawn.update_yaxes(range=[-1.1, 1.5], tickvals=[-1, 0, 1])


def _dial_names(group: list[int], count: int) -> str:
    if len(group) == count:
        return "every dial"
    return ("dial " if len(group) == 1 else "dials ") + ", ".join(map(str, group))


def _gauge_figure(gauges: Singles, chosen: list[int], bands: list[Band]) -> Any:
    """One row for each gauge, on one scale and over one time axis."""
    ticks, readings = sampled(gauges, LINE_POINTS)
    drawn = time_figure([], "", bands).update_layout(showlegend=False, hovermode="x")
    span = max(float(np.ptp(readings[:, chosen], axis=0).max()), 0.01)
    for row, gauge in enumerate(sorted(chosen, reverse=True), 1):
        trace = line(f"gauge {gauge}", ticks, readings[:, gauge], width=1.2)
        drawn.add_trace(trace.update(yaxis=f"y{row}", line_color="var(--agent)"))
        domain = [(row - 1) / len(chosen), (row - 0.1) / len(chosen)]
        middle = (readings[:, gauge].min() + readings[:, gauge].max()) / 2
        axis = {"domain": domain, "range": [middle - 0.55 * span, middle + 0.75 * span]}
        drawn.layout[f"yaxis{row}"] = {**axis, "title": trace.name, "nticks": 4}
    return drawn
