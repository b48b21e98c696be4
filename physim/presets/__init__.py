"""One TOML file per world, and the code that validates them and draws worlds from them."""

from physim.generator.level import Level
from physim.generator.levels import level_ids, mosaic_ids
from physim.presets.drawing import draw_preset, draw_world, load_world
from physim.presets.loader import (
    builtin_ids,
    builtin_presets,
    example_presets,
    load_preset,
    parse_preset,
)
from physim.schema.preset import Preset

__all__ = [
    "Level",
    "Preset",
    "builtin_ids",
    "builtin_presets",
    "draw_preset",
    "draw_world",
    "example_presets",
    "level_ids",
    "load_preset",
    "load_world",
    "mosaic_ids",
    "parse_preset",
]
