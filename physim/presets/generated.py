"""The preset that a level of the generated track gives for a seed and a salt."""

from functools import lru_cache

from physim.cache import Cache
from physim.generator.levels import Level
from physim.presets.loader import parse_preset
from physim.presets.schema import Preset
from physim.sources import source_digest

_DRAWN = Cache("generated", 256 * 2**20)


@lru_cache(maxsize=16)
def generated_preset(level: Level, secret: bytes) -> Preset:
    def draw() -> bytes:
        # Imported here, since no other preset needs the generator.
        from physim.generator.drawing import draw_tables
        from physim.generator.writing import preset_text

        return preset_text(draw_tables(level, secret)).encode()

    key = f"{secret.hex()} {level} {source_digest(__name__)}"
    return parse_preset(_DRAWN.fetch(key, draw).decode())
