"""The preset that a level of the generated track gives for a seed and a salt."""

from functools import lru_cache

from physim.generator.drawing import draw_level
from physim.generator.level import Level
from physim.generator.levels import LEVELS
from physim.host.cache import Cache
from physim.host.sources import source_digest
from physim.presets.loader import parse_preset
from physim.schema.preset import Preset

_DRAWN = Cache("generated", 256 * 2**20)


@lru_cache(maxsize=16)
def generated_preset(level: Level, secret: bytes) -> Preset:
    if level != LEVELS.get(level.id):  # No key would cover the code of its kinds.
        return draw_level(level, secret)
    key = f"{secret.hex()} {level.id} {source_digest(__name__)}"
    return parse_preset(
        _DRAWN.fetch(key, lambda: draw_level(level, secret).source.encode()).decode()
    )
