"""Each mechanism's experiment and its control, as the laws' own test runs them, on one chart."""

from typing import Any

from physim.engine.world import World
from physim.laws import Chart, examine, laws_of
from physim.presets import Preset
from site_builder.viewer.line_charts import dial_map, line_chart

POINTS = 300


def describe_controls(preset: Preset, world: World) -> list[dict[str, Any]]:
    described = []
    for (name, mechanism), law in zip(preset.mechanisms.items(), laws_of(preset), strict=True):
        verdict = examine(law, world)
        dials = world.expand(mechanism.program)
        (gauge, fields), (gauge_off, fields_off) = verdict.finding.charts, verdict.control.charts
        (start, end, _), ticks = gauge.bands[0], len(dials)
        described.append(
            {
                "name": name,
                "summary": verdict.finding.summary,
                "ticks": ticks,
                "dials": dial_map(dials),
                "gauge": gauge.y_label,
                "gauge_chart": _overlaid(gauge, gauge_off, 0, (start / ticks, end / ticks)),
                "field_charts": {
                    series.name: _overlaid(fields, fields_off, number)
                    for number, series in enumerate(fields.series)
                },
            }
        )
    return described


def _overlaid(
    true: Chart, control: Chart, number: int, shaded: tuple[float, float] | None = None
) -> dict[str, Any]:
    lines = {"without": [control.series[number].y], "truth": [true.series[number].y]}
    return line_chart(lines, shaded, points=POINTS)
