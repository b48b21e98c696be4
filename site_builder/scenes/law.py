"""A world's law, examined as its test examines it, beside the control in which it must vanish."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from physim.arrays import Floats
from physim.engine.world import World
from physim.laws import Chart, Finding, Law, examine, laws_of
from physim.presets import Preset, draw_world
from site_builder.media import Media
from site_builder.scenes.charts import figure, line, match_film, padded_range

MOST_FLATTENING = 3


def examine_law(media: Media, preset: Preset) -> dict[str, Any]:
    """The first law, with those of any further mechanisms under "others"."""
    world = draw_world(preset, preset.showcase_seed, salt="")
    first, *others = (_law(media, f"{n}-", law, world) for n, law in enumerate(laws_of(preset)))
    return {**first, "others": others}


def _law(media: Media, prefix: str, law: Law, world: World) -> dict[str, Any]:
    verdict = examine(law, world)
    found, control = verdict.finding.charts, verdict.control.charts
    scales = [_scale(chart, control) for chart in found]
    # The control is drawn on the scale of the experiment, or on a wider one if it needs that.
    wider = [_range([chart, *_matching(chart, found)]) for chart in control]
    return {
        "mechanism": law.mechanism,
        "statement": law.statement,
        "control_description": law.control_description,
        "holds": verdict.holds,
        "scales_differ": any(
            scale != _range([chart, *_matching(chart, control)])
            for chart, scale in zip(found, scales, strict=True)
        ),
        "finding": _finding(media, f"{prefix}finding", verdict.finding, scales, world),
        "control": _finding(media, f"{prefix}control", verdict.control, wider, world),
    }


def _finding(
    media: Media, name: str, finding: Finding, scales: list[Any], world: World
) -> dict[str, Any]:
    figures = [
        {
            "title": chart.title,
            "src": media.figure(f"{name}{n}.json", match_film(_figure(chart, scale), world)),
            "alt": f"{chart.y_label} against {chart.x_label}. {finding.summary}",
        }
        for n, (chart, scale) in enumerate(zip(finding.charts, scales, strict=True))
        if np.isfinite(_values(chart)).any()
    ]
    return {"holds": finding.holds, "summary": finding.summary, "figures": figures}


def _figure(chart: Chart, scale: Any) -> Any:
    lines = [line(series.name, series.x, series.y, series.style) for series in chart.series]
    return figure(lines, chart.x_label, chart.y_label, chart.bands).update_yaxes(range=scale)


def _scale(chart: Chart, control: Sequence[Chart]) -> list[float] | None:
    """One that holds the control too, for a comparison at a glance, unless it flattens the law."""
    own, shared = _range([chart]), _range([chart, *_matching(chart, control)])
    return own if own and shared and np.ptp(shared) > MOST_FLATTENING * np.ptp(own) else shared


def _range(charts: Sequence[Chart]) -> list[float] | None:
    return padded_range(np.concatenate([_values(chart) for chart in charts]))


def _matching(chart: Chart, others: Sequence[Chart]) -> list[Chart]:
    return [
        other for other in others if (other.title, other.y_label) == (chart.title, chart.y_label)
    ]


def _values(chart: Chart) -> Floats:
    return np.concatenate([[], *(series.y for series in chart.series)])
