"""A world's law, examined as its test examines it, beside the control in which it must vanish."""

from typing import Any

import numpy as np

from physim.engine.geometry import Floats
from physim.engine.world import World
from physim.laws import Chart, Finding, examine, law_of
from physim.presets import Preset, draw_world
from site_builder.media import Media
from site_builder.scenes.charts import figure, line, match_film, padded_range


def examine_law(media: Media, preset: Preset) -> dict[str, Any]:
    law = law_of(preset)
    world = draw_world(preset, seed=preset.showcase_seed)
    verdict = examine(law, world)
    charts = [*verdict.finding.charts, *verdict.control.charts]
    return {
        "statement": law.statement,
        "control_description": law.control_description,
        "holds": verdict.holds,
        "finding": _finding(media, "finding", verdict.finding, charts, world),
        "control": _finding(media, "control", verdict.control, charts, world),
    }


def _finding(
    media: Media, name: str, finding: Finding, charts: list[Chart], world: World
) -> dict[str, Any]:
    figures = [
        {
            "title": chart.title,
            "src": media.figure(f"{name}{n}.json", match_film(_figure(chart, charts), world)),
            "is_empty": not np.isfinite(_values(chart)).any(),
            "alt": f"{chart.y_label} against {chart.x_label}. {finding.summary}",
        }
        for n, chart in enumerate(finding.charts)
    ]
    return {"holds": finding.holds, "summary": finding.summary, "figures": figures}


def _figure(chart: Chart, charts: list[Chart]) -> Any:
    """A chart and its twin in the control share a scale, so that they compare at a glance."""
    lines = [line(series.name, series.x, series.y, series.style) for series in chart.series]
    # Lines that coincide, as they often do in a control, are nested so that each still shows.
    for n, trace in enumerate(lines):
        if trace.mode == "lines":
            trace.line.width += 3 * sum(later.y == trace.y for later in lines[n + 1 : n + 3])
    drawn = figure(lines, chart.x_label, chart.y_label, chart.bands)
    twins = [other for other in charts if _axes(other) == _axes(chart)]
    values = np.concatenate([_values(twin) for twin in twins])
    return drawn.update_yaxes(range=padded_range(values))


def _values(chart: Chart) -> Floats:
    return np.concatenate([[], *(series.y for series in chart.series)])


def _axes(chart: Chart) -> tuple[str, str]:
    return chart.x_label, chart.y_label
