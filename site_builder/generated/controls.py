"""Each mechanism's experiment and its control, as the laws' own test runs them, on one chart."""

from collections.abc import Sequence
from typing import Any

from physim.engine.world import World
from physim.laws import examine, laws_of
from physim.laws.law import Series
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
                "gauge_chart": _overlaid(
                    gauge.series, gauge_off.series, (start / ticks, end / ticks)
                ),
                "field_charts": {
                    true.name: _overlaid([true], [control])
                    for true, control in zip(fields.series, fields_off.series, strict=True)
                },
            }
        )
    return described


def _overlaid(
    true: Sequence[Series], control: Sequence[Series], shaded: tuple[float, float] | None = None
) -> dict[str, Any]:
    lines = {"without": [each.y for each in control], "truth": [each.y for each in true]}
    return line_chart(lines, shaded, points=POINTS)
