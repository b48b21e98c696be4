"""A draw as the tables of a preset, and as its text."""

from typing import Any

import tomlkit

from physim.generator.level import Level, Ports
from physim.schema.instance import Instance
from physim.schema.preset import FORMAT


def preset_tables(
    level: Level,
    ports: Ports,
    physics: dict[str, Any],
    instance: Instance,
    dial_radius: tuple[float, float],
    senses: list[dict[str, float]],
) -> dict[str, Any]:
    """`physics` holds the title, the summary and the tables of the equations."""
    return {
        "format": FORMAT,
        "id": level.id,
        "version": level.version,
        "track": level.track,
        "title": physics["title"],
        "summary": physics["summary"],
        "side": level.side,
        "budget": ports.budget,
        "settle": level.settle,
        **physics,
        "dials": {
            "count": ports.dials,
            "radius": list(dial_radius),
            "strength": list(level.dial_strength),
            "inverted": level.inverted,
        },
        "gauges": {"count": ports.gauges, "senses": senses},
        "contracts": level.contracts.model_dump(mode="json", exclude_unset=True),
        "instance": instance.model_dump(mode="json", exclude_defaults=True),
    }


def preset_text(tables: dict[str, Any]) -> str:
    return tomlkit.dumps(_laid_out(tables))


def _laid_out(table: dict[str, Any]) -> dict[str, Any]:
    """Gives each table in a list a line of its own."""
    laid_out: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            laid_out[key] = tomlkit.array().multiline(True)
            for row in value:
                inline = tomlkit.inline_table()
                inline.update(row)
                laid_out[key].append(inline)
        else:
            laid_out[key] = _laid_out(value) if isinstance(value, dict) else value
    return laid_out
