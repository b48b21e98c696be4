"""One TOML file per world, and the code that validates them and draws worlds from them."""

from physim.presets.drawing import draw_world, load_world
from physim.presets.loader import (
    builtin_ids,
    builtin_presets,
    example_presets,
    load_preset,
    parse_preset,
)
from physim.presets.schema import Preset

__all__ = [
    "Preset",
    "builtin_ids",
    "builtin_presets",
    "draw_world",
    "example_presets",
    "load_preset",
    "load_world",
    "parse_preset",
]
