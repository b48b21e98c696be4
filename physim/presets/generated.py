"""The preset that a level of the generated track gives for a seed and a salt."""

from functools import lru_cache
from typing import Any

import tomlkit

from physim.cache import Cache
from physim.generator import drawing
from physim.generator.levels import Level
from physim.presets.loader import parse_preset
from physim.presets.schema import Preset
from physim.sources import source_digest

_DRAWN = Cache("generated", 256 * 2**20)


@lru_cache(maxsize=16)
def generated_preset(level: Level, secret: bytes) -> Preset:
    def draw() -> bytes:
        return tomlkit.dumps(_laid_out(drawing.draw_tables(level, secret))).encode()

    key = f"{secret.hex()} {level} {source_digest(drawing.__name__)}"
    return parse_preset(_DRAWN.fetch(key, draw).decode())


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
