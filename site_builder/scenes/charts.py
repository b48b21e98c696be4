"""Plotly figures in the site's manner."""

import html
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from physim.display.film import COLOURS
from physim.engine.run import Run
from physim.engine.world import World
from site_builder.media import Media

Band = tuple[float, float, str]

# More lines than this tangle, and are drawn as a heat map.
MOST_LINES = 6
SYMBOLS = ("circle", "square-open", "diamond-open", "triangle-up-open")


def line(name: str, x: ArrayLike, y: ArrayLike, style: str = "line", width: float = 2) -> Any:
    trace = go.Scatter(name=html.escape(name), x=_short(x), y=_short(y))
    if style == "points":
        return trace.update(mode="markers", marker={"size": 9})
    dash = "dash" if style == "dashed" else "solid"
    return trace.update(mode="lines", line={"width": width, "dash": dash})


def figure(traces: Sequence[Any], x_label: str, y_label: str, bands: Sequence[Band] = ()) -> Any:
    layout = {
        "template": "none",
        "xaxis": {"title": {"text": html.escape(x_label)}, "showgrid": not bands},
        "yaxis": {"title": {"text": html.escape(y_label)}},
        "showlegend": True,
        "shapes": _band_shapes(bands),
    }
    drawn = go.Figure(_merged(traces), layout)
    # Open shapes let points that coincide all show.
    for trace, symbol in zip(drawn.select_traces({"mode": "markers"}), cycle(SYMBOLS)):
        trace.update(marker_symbol=symbol, marker_line_width=2 if "open" in symbol else 0)
    return drawn


def _merged(traces: Sequence[Any]) -> list[Any]:
    """Lines that the eye could not part, as often in a control, become one with all their names."""
    lines = [trace for trace in traces if trace.type == "scatter" and trace.mode == "lines"]
    heights = {id(trace): np.array(trace.y, float) for trace in lines}
    span = np.ptp(np.nan_to_num(np.concatenate([[0], *heights.values()])))

    def coincide(one: Any, other: Any) -> bool:
        if not {id(one), id(other)} <= heights.keys() or (one.x, one.line) != (other.x, other.line):
            return False
        gap = np.abs(heights[id(one)] - heights[id(other)])
        return bool(gap.mean() <= 0.01 * span and gap.max() <= 0.06 * span)

    kept: list[Any] = []
    for trace in traces:
        if same := next((other for other in kept if coincide(trace, other)), None):
            same.name = f"{same.name} ≈ {trace.name}"
        else:
            kept.append(trace)
    return kept


def match_film(drawn: Any, world: World) -> Any:
    """Lines that are named after the film's two layers take those layers' colours."""
    labels = world.family.views[0].labels
    if sorted(trace.name for trace in drawn.data) == sorted(labels):
        for trace in drawn.data:
            colour = f"var(--series-{labels.index(trace.name) + 1})"
            trace.update(line_color=colour, marker_color=colour)
    return drawn


def time_figure(traces: Sequence[Any], y_label: str, bands: Sequence[Band]) -> Any:
    """A figure over the whole story, with the story's phases as numbered bands."""
    drawn = figure(traces, "tick", y_label, bands)
    return drawn.update_layout(xaxis_range=[0, bands[-1][1]], hovermode="x unified")


def mode_figures(media: Media, world: World, run: Run, bands: list[Band]) -> list[dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for name, values in zip(world.mode_names, run.modes.T, strict=True):
        group, _, label = name.partition(": ")
        groups.setdefault(group, {})[label or group] = _with_gaps(values)
    apparatus = run.apparatus[np.maximum(run.mode_ticks - 1, 0)].T
    if moved := {
        f"{device.kind} of gauge {device.gauge}": settings
        for device, settings in zip(world.wiring.devices, apparatus, strict=True)
        if np.ptp(settings)
    }:
        groups = {"setting of the apparatus": moved, **groups}
    return [
        {
            "title": group,
            "src": media.figure(f"modes{n}.json", _mode_figure(group, modes, run, bands, world)),
            "alt": f"{group} against time. " + " ".join(map(_course, modes, modes.values())),
        }
        for n, (group, modes) in enumerate(groups.items())
    ]


def _with_gaps(values: Any) -> Any:
    """A position or a trait is -1 while there is nothing to measure, and never negative else."""
    missing = values == -1
    return np.where(missing, np.nan, values) if (values[~missing] >= 0).all() else values


def padded_range(values: ArrayLike) -> list[float] | None:
    """An axis range for these values, with room on top for the bands' labels."""
    known = np.asarray(values, float)[np.isfinite(values)]
    span = float(np.ptp(known)) if len(known) else 0
    return [known.min() - 0.06 * span, known.max() + 0.2 * span] if span else None


def _mode_figure(
    group: str, modes: dict[str, Any], run: Run, bands: list[Band], world: World
) -> Any:
    if len(modes) > MOST_LINES:
        drawn = time_figure([_heat_map(group, modes, run)], "", bands)
        drawn.update_yaxes(type="category", range=[-0.5, 1.16 * len(modes)], showgrid=False)
        return drawn.update_layout(showlegend=False, hovermode="closest")
    lines = [line(label, run.mode_ticks, values) for label, values in modes.items()]
    drawn = time_figure(lines, group if len(modes) > 1 else next(iter(modes)), bands)
    if len(modes) == 1:
        drawn.update_layout(showlegend=False).update_traces(line_color="var(--god)")
    match_film(drawn, world)
    # With zero in view, a steady mode looks steady.
    return drawn.update_yaxes(range=padded_range(np.concatenate([[0], *modes.values()])))


def _heat_map(group: str, modes: dict[str, Any], run: Run) -> Any:
    is_signed = any((values < 0).any() for values in modes.values())
    colours = COLOURS["diverging" if is_signed else "sequential"]
    return go.Heatmap(
        x=run.mode_ticks.tolist(),
        y=[html.escape(label) for label in modes],
        z=[_short(values) for values in modes.values()],
        zmid=0 if is_signed else None,
        colorscale=list(colours),
        colorbar={"thickness": 8, "outlinewidth": 0},
        name=html.escape(group),
    )


def _course(label: str, values: Any) -> str:
    known = values[np.isfinite(values)]
    return f"{label} goes from {known[0]:.3g} to {known[-1]:.3g}." if len(known) else ""


def _band_shapes(bands: Sequence[Band]) -> list[dict[str, Any]]:
    """Bands that touch are shaded in turn, so that each can be told from its neighbours."""
    shapes, shaded_until = [], None
    for start, end, label in bands:
        is_shaded = start != shaded_until
        shaded_until = end if is_shaded else None
        place = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
        text = {"text": html.escape(label), "textposition": "top center", "font": {"size": 10}}
        fill = "var(--band)" if is_shaded else "rgba(0,0,0,0)"
        shapes.append(
            {**place, "fillcolor": fill, "line_width": 0, "layer": "below", "label": text}
        )
    return shapes


def _short(values: ArrayLike) -> list[float | None]:
    """Five figures are more than a screen shows. A value that is not finite leaves a gap."""
    numbers = np.asarray(values, float).tolist()
    return [float(f"{number:.5g}") if np.isfinite(number) else None for number in numbers]
