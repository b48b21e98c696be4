"""A draw as the text of a preset."""

from typing import Any

import tomlkit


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
